"""An update mostly writes the same fields as the entity's last one did. So each entity keeps a
route: the bits of those paths, and where each value went. If the same bits come again, only the
values are read. Whatever moves or clears the entity's words ends its route. Only an update that
logs nothing lays one, so following it misses nothing that is watched.
"""

from runtime._core.fast.kernel.blocks import read_numbers, read_values
from runtime._core.fast.kernel.layout import DONE, ROUTE_STOPS
from runtime._core.fast.kernel.native import Ref, inlined, likely
from runtime._core.fast.kernel.steps import WORD_BITS, peek

PARTIAL = -1  # as `route_paths`: the values that no one looks at are left unread
_MOST_CELLS = 1 << 32


@inlined
def is_on_route(m: Ref, holder: Ref, at: int) -> bool:
    length = holder.route_length
    return bool(length != 0 and peek(m, at) & ((1 << length) - 1) == holder.route_bits)


@inlined
def follow_route(m: Ref, holder: Ref, index: int, at: int, end: int) -> int:
    at, stop = at + holder.route_length, index * ROUTE_STOPS
    while m.stops[stop].step != DONE and likely(at <= end):
        at = read_numbers(m, m.stops[stop].step, holder.start + m.stops[stop].cell, at, end)
        stop += 1
    return at


@inlined
def lay_route(m: Ref, holder: Ref, paths: int, start: int, at: int, end: int) -> int:
    """Read the values for the paths from `start` to `at`, and keep their route if it fits."""
    length, stop = at - start, -1
    if length <= WORD_BITS and m.path_count < ROUTE_STOPS and holder.used <= _MOST_CELLS:
        holder.route_bits, stop = peek(m, start) & ((1 << length) - 1), m.index * ROUTE_STOPS
        holder.route_length, holder.route_paths = length, paths
    at = read_values(m, holder, holder.root, 0, 0, stop, at, end)
    if not likely(at <= end):
        holder.route_length = 0
    return at
