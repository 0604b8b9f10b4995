"""A cache of each entity's latest field paths.

An update mostly writes the same fields as the entity's last one did. So each entity keeps the bits
of those paths, and where each value went. If the same bits come again, only the values are read.
Anything that moves or clears the entity's words empties its cache. Only an update that logs nothing
fills it, so using it misses nothing that is watched.
"""

from runtime._core.fast.kernel.blocks import read_numbers, read_values
from runtime._core.fast.kernel.layout import DONE, MAX_CACHED_FIELDS
from runtime._core.fast.kernel.native import Ref, inlined, likely
from runtime._core.fast.kernel.steps import WORD_BITS, peek

PARTIAL = -1  # as `cached_count`: the values that no one looks at are left unread
_MOST_CELLS = 1 << 32


@inlined
def matches_path_cache(m: Ref, slot: Ref, at: int) -> bool:
    """Return whether the block at `at` starts with the entity's cached paths."""
    length = slot.cached_length
    return bool(length != 0 and peek(m, at) & ((1 << length) - 1) == slot.cached_bits)


@inlined
def read_cached_fields(m: Ref, slot: Ref, index: int, at: int, end: int) -> int:
    """Skip the cached paths, and read a value into each cached field."""
    at, cached = at + slot.cached_length, index * MAX_CACHED_FIELDS
    while m.cached_fields[cached].step != DONE and likely(at <= end):
        at = read_numbers(
            m, m.cached_fields[cached].step, slot.start + m.cached_fields[cached].cell, at, end
        )
        cached += 1
    return at


@inlined
def cache_paths(m: Ref, slot: Ref, paths: int, start: int, at: int, end: int) -> int:
    """Read the values for the paths from `start` to `at`, and cache those paths if they fit."""
    length, cached = at - start, -1
    if length <= WORD_BITS and m.path_count < MAX_CACHED_FIELDS and slot.used <= _MOST_CELLS:
        slot.cached_bits, cached = peek(m, start) & ((1 << length) - 1), m.index * MAX_CACHED_FIELDS
        slot.cached_length, slot.cached_count = length, paths
    at = read_values(m, slot, slot.root, 0, 0, cached, at, end)
    if not likely(at <= end):
        slot.cached_length = 0
    return at
