"""Filling a batch with what is watched."""

from runtime._kernel.layout import LENGTH, START, Mark, Shape, Status
from runtime._kernel.native import Ref, inlined, native
from runtime._kernel.regions import enter
from runtime._kernel.steps import ask, fits, words_for


@inlined
def is_watched(m: Ref, label: int, mask: int) -> bool:
    return m.labels[label].mask & mask != 0


@native
def child_label(m: Ref, label: int, position: int) -> int:
    if position < m.labels[label].count:
        return m.links[m.labels[label].first + position]
    m.detail = position
    ask(m, Status.NEED_LABELS, label)
    return 0


@native
def log_event(m: Ref, op: int, index: int, serial: int, label: int) -> bool:
    if not fits(m, m.events, m.events.used + 1):
        return False
    event = m.events[m.events.used]
    event.offset, event.tick, event.net_tick = m.offset, m.tick, m.net_tick
    event.index, event.serial, event.label, event.op = index, serial, label, op
    m.events.used += 1
    return True


@native
def log_write(m: Ref, holder: Ref, node: Ref, cell: int, label: int) -> None:
    """For the latest event. Several numbers go to `extra`; so does text, behind its length."""
    if not fits(m, m.writes, m.writes.used + 1):
        return
    at, extra = holder.start + cell, m.extra
    write = m.writes[m.writes.used]
    write.event, write.label, write.value = m.events.used - 1, label, m.heap[at]
    if node.shape != Shape.NUMBER:
        is_text = node.shape == Shape.TEXT
        count = words_for(8 * m.heap[at + LENGTH]) if is_text else node.count
        if not fits(m, extra, extra.used + count + 1):
            return
        write.value = extra.used
        if is_text:
            extra[extra.used] = m.heap[at + LENGTH]
            extra.used += 1
            at = holder.start + m.heap[at + START]
        for word in range(count):
            extra[extra.used + word] = m.heap[at + word]
        extra.used += count
    m.writes.used += 1


@native
def log_values(m: Ref, holder: Ref, node: Ref, cell: int, label: int, mask: int) -> bool:
    """A write for each watched value that is set, from this node down."""
    if node.shape < Shape.STRUCT:
        if m.marks[holder.start + cell] == Mark.SET:
            log_write(m, holder, node, cell, label)
        return m.status == Status.OK
    count = node.count if node.shape == Shape.STRUCT else m.heap[holder.start + cell + LENGTH]
    for position in range(max(count - 1, 0) if node.shape == Shape.POINTER else 0, count):
        inner = child_label(m, label, position)
        if is_watched(m, inner, mask):
            child, child_cell = enter(m, holder, node, cell, position)
            log_values(m, holder, child, child_cell, inner, mask)
        if m.status != Status.OK:
            return False
    return True
