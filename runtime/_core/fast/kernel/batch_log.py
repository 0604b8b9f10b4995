"""The kernel's output: events and writes of whatever is watched."""

from runtime._core.fast.kernel.layout import LENGTH, START, Mark, Shape, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import STOPPED, has_room, words_for


@inlined
def is_watched(m: Ref, watch_node: int, mask: int) -> bool:
    return m.watch_nodes[watch_node].mask & mask != 0


@native
def _request_child(m: Ref, watch_node: int, position: int) -> None:
    m.status, missing = Status.NEED_WATCH_NODES, m.missing_children
    if missing.used < missing.size:
        child, missing.used = missing[missing.used], missing.used + 1
        child.watch_node, child.position = watch_node, position


@inlined
def child_link(m: Ref, watch_node: int, position: int) -> int:
    """Return a child's entry in `m.watch_children`, or request it and pass over all the rest."""
    if likely(position < m.watch_nodes[watch_node].count):
        return m.watch_children[m.watch_nodes[watch_node].first + position]
    _request_child(m, watch_node, position)
    return -STOPPED


@inlined
def child_watch_node(m: Ref, watch_node: int, position: int) -> int:
    return max(child_link(m, watch_node, position), 0)


@native
def log_event(m: Ref, op: int, index: int, serial: int, watch_node: int, mask: int) -> bool:
    """Log an event for the watches in `mask` that watch the entity's class."""
    if not has_room(m, m.events, m.events.used + 1):
        return False
    event = m.events[m.events.used]
    event.offset, event.tick, event.net_tick = m.offset, m.tick, m.net_tick
    event.index, event.serial, event.label, event.op = index, serial, watch_node, op
    event.mask = m.watch_nodes[watch_node].mask & mask
    m.pause_due |= event.mask & m.pausing
    m.events.used += 1
    return True


@native
def _to_extra(m: Ref, slot: Ref, node: Ref, cell: int) -> int:
    """Copy a vector to `m.extra`, or a string after its length. Return where it starts."""
    at, extra, first = slot.start + cell, m.extra, m.extra.used
    is_text = node.shape == Shape.TEXT
    count = words_for(8 * m.heap[at + LENGTH]) if is_text else node.count
    if has_room(m, extra, first + count + 1):
        if is_text:
            extra[first], extra.used = m.heap[at + LENGTH], first + 1
            at = slot.start + m.heap[at + START]
        for word in range(count):
            extra[extra.used + word] = m.heap[at + word]
        extra.used += count
    return first


@inlined
def reference(m: Ref, slot: Ref, node: Ref, cell: int) -> int:
    """Return the word that stands for a value in a batch."""
    if likely(node.shape == Shape.NUMBER):
        return m.heap[slot.start + cell]
    return _to_extra(m, slot, node, cell)


@native
def log_write(m: Ref, slot: Ref, node: Ref, cell: int, watch_node: int, mask: int) -> None:
    """Log a write for the latest event."""
    if not has_room(m, m.writes, m.writes.used + 1):
        return
    write = m.writes[m.writes.used]
    write.event, write.label = m.events.used - 1, watch_node
    write.value = reference(m, slot, node, cell)
    if m.status != Status.OK:
        return
    write.mask = m.watch_nodes[watch_node].mask & mask
    m.events[write.event].mask |= write.mask
    m.pause_due |= write.mask & m.pausing
    m.is_written |= write.mask & m.waking
    m.writes.used += 1


@native
def _is_blank(m: Ref, start: int, words: int) -> bool:
    at = start
    while at < start + words and m.marks[at] == Mark.UNSET:
        at += 1
    return at == start + words


@inlined
def children_to_visit(m: Ref, slot: Ref, node: Ref, cell: int, watch_node: int) -> tuple[int, int]:
    """Return the range of positions under a struct, a vector or a pointer that may hold values."""
    if node.shape == Shape.STRUCT:
        # A length alone makes a vector long. Its elements get watch nodes once they hold values.
        is_new = m.watch_nodes[watch_node].count == 0
        count = 0 if is_new and _is_blank(m, slot.start + cell, node.stride) else node.count
    else:
        count = m.heap[slot.start + cell + LENGTH]
    m.work_until_yield -= count
    return max(count - 1, 0) if node.shape == Shape.POINTER else 0, count


@native
def log_values(m: Ref, slot: Ref, node: Ref, cell: int, watch_node: int, mask: int) -> None:
    """Log a write for each watched value that is set, from this node down.

    It goes on after a request to Python, so as to find all that it lacks in one walk.
    """
    if node.shape < Shape.STRUCT:
        if m.marks[slot.start + cell] == Mark.SET:
            log_write(m, slot, node, cell, watch_node, mask)
        return
    position, count = children_to_visit(m, slot, node, cell, watch_node)
    while position < count:
        inner = child_link(m, watch_node, position)
        if inner > 0 and is_watched(m, inner, mask):
            child, child_cell = enter(m, slot, node, cell, position)
            log_values(m, slot, child, child_cell, inner, mask)
        position += max(-inner, 1)
