"""The kernel's memory, owned by Python."""

import ctypes
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grammar.errors import Malformed
from runtime._kernel.layout import BUFFERS, MACHINE, Status, Task
from runtime._kernel.loader import load_kernel

_Fields: Any = np.ctypeslib.as_ctypes_type(cast(Any, MACHINE))
_FIRST_SIZE = 1024


class Buffer:
    def __init__(self, name: str, header: Any, byte_limit: int) -> None:
        self._name, self._header, self._byte_limit = name, header, byte_limit
        self.array: NDArray[Any] = np.zeros(0, BUFFERS[name])
        self._nothing = self.array
        self.reserve(_FIRST_SIZE)

    @property
    def used(self) -> int:
        return self._header.used

    @used.setter
    def used(self, count: int) -> None:
        self._header.used = count

    @property
    def contents(self) -> NDArray[Any]:
        """A view, good until the kernel next runs."""
        return self.array[: self.used]

    def reserve(self, size: int) -> None:
        if size <= len(self.array):
            return
        most = self._byte_limit // self.array.itemsize
        if size > most:
            raise Malformed(f"decoding needs more for its {self._name} than limits.buffer_bytes")
        grown = np.zeros(min(max(size, 2 * len(self.array)), most), self.array.dtype)
        grown[: len(self.array)] = self.array
        self.array = grown
        self._header.address, self._header.size = grown.ctypes.data, len(grown)

    def grow_as_wanted(self) -> None:
        self.reserve(self._header.wanted)

    def append(self, items: Any) -> int:
        """Returns the index of the first."""
        first = self.used
        self.reserve(first + len(items))
        self.array[first : first + len(items)] = items
        self.used += len(items)
        return first

    def take(self) -> NDArray[Any]:
        """A copy of the contents, leaving the buffer empty."""
        if not (used := self._header.used):
            return self._nothing
        self._header.used = 0
        return self.array[:used].copy()


class Machine:
    """`m` has the scalars. Each buffer of `layout.BUFFERS` is an attribute."""

    def __init__(self, byte_limit: int) -> None:
        self._kernel = load_kernel()
        self.m = _Fields()
        self.calls = 0
        self._address = ctypes.addressof(self.m)
        names = [name for name in BUFFERS if name != "registers"]
        self._buffers = {name: Buffer(name, getattr(self.m, name), byte_limit) for name in names}
        vars(self).update(self._buffers)
        # The kernel fills registers by number and reads them by name: they are the same words.
        self.m.registers.address = ctypes.addressof(self.m.got)
        self.m.registers.size = ctypes.sizeof(self.m.got) // 8

    def __getattr__(self, name: str) -> Buffer:
        raise AttributeError(name)

    def call(self, task: Task) -> int:
        """Returns a `Status`, but never FULL: buffers grow as the kernel asks."""
        self.m.task = task
        self.calls += 1
        while True:
            self._kernel(self._address)
            if (status := self.m.status) != Status.FULL:
                return status
            for buffer in self._buffers.values():
                buffer.grow_as_wanted()
