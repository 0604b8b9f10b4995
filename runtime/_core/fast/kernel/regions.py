"""Entities' storage. A `cell` is where a node's words start, counted from its region's start.

A holder keeps its region when its entity goes, and regions and containers only ever double. So the
heap stops growing once every slot has held its largest entity, however long the replay is.
"""

from runtime._core.fast.kernel.layout import CAPACITY, LENGTH, START, Mark, Shape
from runtime._core.fast.kernel.native import Ref, inlined, move, native
from runtime._core.fast.kernel.steps import fail, fits, spend
from runtime._core.state.problems import Problem


@inlined
def _copy_words(m: Ref, to: int, source: int, count: int) -> None:
    move(m.heap, to, source, count)
    move(m.marks, to, source, count)


@inlined
def _blank(m: Ref, start: int, count: int) -> None:
    for at in range(start, start + count):
        m.heap[at] = 0
        m.marks[at] = Mark.UNSET


@native
def _make_room(m: Ref, holder: Ref, words: int) -> bool:
    if words > holder.room:
        start, room = m.heap.used, max(words, 2 * holder.room)
        if start + room > m.entity_bytes >> 3:
            fail(m, Problem.TOO_MUCH_STATE)
            return False
        if not (fits(m, m.heap, start + room) and fits(m, m.marks, start + room)):
            return False
        _copy_words(m, start, holder.start, holder.used)
        holder.start, holder.room, m.heap.used = start, room, start + room
    return True


@native
def start_empty(m: Ref, holder: Ref, root: int) -> bool:
    words = m.nodes[root].stride
    if not (_make_room(m, holder, words) and spend(m, words)):
        return False
    _blank(m, holder.start, words)
    holder.used, holder.route_length = words, 0
    return True


@native
def copy_region(m: Ref, holder: Ref, source: Ref) -> bool:
    if not (_make_room(m, holder, source.used) and spend(m, source.used)):
        return False
    _copy_words(m, holder.start, source.start, source.used)
    holder.used, holder.route_length = source.used, 0
    return True


@native
def reserve(m: Ref, holder: Ref, cell: int, words: int) -> bool:
    """Give a container room for so many words, by moving its contents to the region's end."""
    capacity = m.heap[holder.start + cell + CAPACITY]
    if words > capacity:
        grown = max(words, 2 * capacity)
        if not _make_room(m, holder, holder.used + grown):
            return False
        unpacked, fresh = holder.start + cell, holder.start + holder.used
        _copy_words(m, fresh, holder.start + m.heap[unpacked + START], capacity)
        _blank(m, fresh + capacity, grown - capacity)
        m.heap[unpacked + CAPACITY], m.heap[unpacked + START] = grown, holder.used
        m.marks[unpacked + CAPACITY] = m.marks[unpacked + START] = Mark.STORAGE
        holder.used += grown
    return True


@native
def resize(m: Ref, holder: Ref, node: Ref, cell: int, size: int) -> bool:
    """Set a vector's length or a pointer's variant. What comes into view is cleared then."""
    old, holder.route_length = m.heap[holder.start + cell + LENGTH], 0
    if node.shape == Shape.POINTER:
        first, last = 0, node.stride if size != 0 and size != old else 0
    else:
        first, last = old * node.stride, size * node.stride
    if last > first:
        expected = node.count * node.stride if node.shape == Shape.VECTOR else 0
        if not (reserve(m, holder, cell, max(last, expected)) and spend(m, last - first)):
            return False
        contents = holder.start + m.heap[holder.start + cell + START]
        for at in range(contents + first, contents + last):
            if m.marks[at] != Mark.STORAGE:
                m.heap[at] = 0
                m.marks[at] = Mark.UNSET
    m.heap[holder.start + cell + LENGTH] = size
    return True


@inlined
def enter(m: Ref, holder: Ref, node: Ref, cell: int, position: int) -> tuple[Ref, int]:
    """The node and cell of a struct's field, a vector's element or a pointer's variant."""
    if node.shape != Shape.STRUCT:
        cell = m.heap[holder.start + cell + START]
    if node.shape == Shape.VECTOR:
        return m.nodes[node.first], cell + position * node.stride
    child = m.nodes[node.first + position]
    return child, cell + child.offset
