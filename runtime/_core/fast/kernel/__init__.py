"""The kernel: native code that runs lowered tables. It knows steps, and no game or type names.

`layout` describes its memory, and `loader` compiles and calls it. Only those two may be imported
from outside: the rest need Numba, and are imported by the compiling process alone.

Rules of the code here:
- Every function takes the machine `m`, a pointer to all the state. Nothing is allocated.
- Positions count bits in `m.data`. A read that fails returns a position past its `end`, and the
  caller must not read on. Nothing else is bounds-checked, so check whatever comes from the file.
- To ask Python for something, set `m.status` and return. The current step (a message, or one
  entity) is then run again from its start, so it must be safe to repeat until it commits.
"""
