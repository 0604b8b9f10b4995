"""The storage of entities. A `cell` is where a node's words start within its entity's region.

A slot keeps its region when its entity is deleted, and regions and containers only ever double. So
the heap stops growing once every slot has held its largest entity, however long the replay is.
"""

from runtime._core.fast.kernel.layout import CAPACITY, LENGTH, START, Mark, Shape
from runtime._core.fast.kernel.native import Ref, inlined, move, native
from runtime._core.fast.kernel.steps import charge_work, fail, has_room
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
def _make_room(m: Ref, slot: Ref, words: int) -> bool:
    if words > slot.room:
        start, room = m.heap.used, max(words, 2 * slot.room)
        if start + room > m.entity_bytes >> 3:
            fail(m, Problem.TOO_MUCH_STATE)
            return False
        if not (has_room(m, m.heap, start + room) and has_room(m, m.marks, start + room)):
            return False
        _copy_words(m, start, slot.start, slot.used)
        slot.start, slot.room, m.heap.used = start, room, start + room
    return True


@native
def start_empty(m: Ref, slot: Ref, root: int) -> bool:
    words = m.nodes[root].stride
    if not (_make_room(m, slot, words) and charge_work(m, words)):
        return False
    _blank(m, slot.start, words)
    slot.used, slot.cached_length = words, 0
    return True


@native
def copy_region(m: Ref, slot: Ref, source: Ref) -> bool:
    if not (_make_room(m, slot, source.used) and charge_work(m, source.used)):
        return False
    _copy_words(m, slot.start, source.start, source.used)
    slot.used, slot.cached_length = source.used, 0
    return True


@native
def reserve(m: Ref, slot: Ref, cell: int, words: int) -> bool:
    """Give a container room for so many words, by moving its contents to the region's end."""
    capacity = m.heap[slot.start + cell + CAPACITY]
    if words > capacity:
        grown = max(words, 2 * capacity)
        if not _make_room(m, slot, slot.used + grown):
            return False
        container, fresh = slot.start + cell, slot.start + slot.used
        _copy_words(m, fresh, slot.start + m.heap[container + START], capacity)
        _blank(m, fresh + capacity, grown - capacity)
        m.heap[container + CAPACITY], m.heap[container + START] = grown, slot.used
        m.marks[container + CAPACITY] = m.marks[container + START] = Mark.STORAGE
        slot.used += grown
    return True


@native
def resize(m: Ref, slot: Ref, node: Ref, cell: int, size: int) -> bool:
    """Set a vector's length or a pointer's variant, and clear what that newly exposes."""
    old, slot.cached_length = m.heap[slot.start + cell + LENGTH], 0
    if node.shape == Shape.POINTER:
        first, last = 0, node.stride if size != 0 and size != old else 0
    else:
        first, last = old * node.stride, size * node.stride
    if last > first:
        expected = node.count * node.stride if node.shape == Shape.VECTOR else 0
        if not (reserve(m, slot, cell, max(last, expected)) and charge_work(m, last - first)):
            return False
        contents = slot.start + m.heap[slot.start + cell + START]
        for at in range(contents + first, contents + last):
            if m.marks[at] != Mark.STORAGE:
                m.heap[at] = 0
                m.marks[at] = Mark.UNSET
    m.heap[slot.start + cell + LENGTH] = size
    return True


@inlined
def enter(m: Ref, slot: Ref, node: Ref, cell: int, position: int) -> tuple[Ref, int]:
    """Return the node and cell of a struct's field, a vector's element or a pointer's variant."""
    if node.shape != Shape.STRUCT:
        cell = m.heap[slot.start + cell + START]
    if node.shape == Shape.VECTOR:
        return m.nodes[node.first], cell + position * node.stride
    child = m.nodes[node.first + position]
    return child, cell + child.offset
