"""The kernel's output: events, writes and samples of whatever is watched."""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.layout import LENGTH, START, Mark, Shape, SlotState, Status
from runtime._core.fast.kernel.native import Ref, inlined, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import can_continue, has_room, request, words_for


@inlined
def is_watched(m: Ref, watch_node: int, mask: int) -> bool:
    return m.watch_nodes[watch_node].mask & mask != 0


@inlined
def _child_link(m: Ref, watch_node: int, position: int) -> int:
    """Return a child's entry in `m.watch_children`, or request it from Python."""
    if position < m.watch_nodes[watch_node].count:
        return m.watch_children[m.watch_nodes[watch_node].first + position]
    m.detail = position
    request(m, Status.NEED_WATCH_NODES, watch_node)
    return 0


@inlined
def child_watch_node(m: Ref, watch_node: int, position: int) -> int:
    return max(_child_link(m, watch_node, position), 0)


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
def log_write(m: Ref, slot: Ref, node: Ref, cell: int, watch_node: int, mask: int) -> None:
    """Log a write for the latest event.

    Vectors go to `m.extra`, as do strings after their length.
    """
    if not has_room(m, m.writes, m.writes.used + 1):
        return
    at, extra = slot.start + cell, m.extra
    write = m.writes[m.writes.used]
    write.event, write.label, write.value = m.events.used - 1, watch_node, m.heap[at]
    if node.shape != Shape.NUMBER:
        is_text = node.shape == Shape.TEXT
        count = words_for(8 * m.heap[at + LENGTH]) if is_text else node.count
        if not has_room(m, extra, extra.used + count + 1):
            return
        write.value = extra.used
        if is_text:
            extra[extra.used] = m.heap[at + LENGTH]
            extra.used += 1
            at = slot.start + m.heap[at + START]
        for word in range(count):
            extra[extra.used + word] = m.heap[at + word]
        extra.used += count
    write.mask = m.watch_nodes[watch_node].mask & mask
    m.events[write.event].mask |= write.mask
    m.pause_due |= write.mask & m.pausing
    m.writes.used += 1


@native
def _is_blank(m: Ref, start: int, words: int) -> bool:
    at = start
    while at < start + words and m.marks[at] == Mark.UNSET:
        at += 1
    return at == start + words


@native
def log_values(m: Ref, slot: Ref, node: Ref, cell: int, watch_node: int, mask: int) -> bool:
    """Log a write for each watched value that is set, from this node down."""
    if node.shape < Shape.STRUCT:
        if m.marks[slot.start + cell] == Mark.SET:
            log_write(m, slot, node, cell, watch_node, mask)
        return m.status == Status.OK
    # A length alone makes a vector long. Its elements get no watch nodes until they hold values.
    is_new = node.shape == Shape.STRUCT and m.watch_nodes[watch_node].count == 0
    if is_new and _is_blank(m, slot.start + cell, node.stride):
        return True
    count = node.count if node.shape == Shape.STRUCT else m.heap[slot.start + cell + LENGTH]
    position = max(count - 1, 0) if node.shape == Shape.POINTER else 0
    m.work_until_yield -= count
    while position < count:
        inner = _child_link(m, watch_node, position)
        if inner > 0 and is_watched(m, inner, mask):
            child, child_cell = enter(m, slot, node, cell, position)
            log_values(m, slot, child, child_cell, inner, mask)
        if m.status != Status.OK:
            return False
        position += max(-inner, 1)
    return True


@native
def log_samples(m: Ref, last_tick: int) -> None:
    """Log the samples that are due up to a tick: each entity's watched values as they stand."""
    while m.next_sample < m.samples.used and m.samples[m.next_sample].tick <= last_tick:
        sample = m.samples[m.next_sample]
        for index in range(m.sample_index, m.index_bound):
            slot = m.slots[index]
            if m.entity_masks[index] & sample.mask and slot.state != SlotState.EMPTY:
                events, writes, extra = m.events.used, m.writes.used, m.extra.used
                op = Op.SAMPLE if slot.state == SlotState.ACTIVE else Op.DORMANT_SAMPLE
                if log_event(m, op, index, slot.serial, slot.watch_node, sample.mask):
                    m.events[events].tick = sample.tick
                    log_values(m, slot, m.nodes[slot.root], 0, slot.watch_node, sample.mask)
                if m.status != Status.OK:
                    m.events.used, m.writes.used, m.extra.used = events, writes, extra
                    m.sample_index = index
                    return
        m.next_sample, m.sample_index = m.next_sample + 1, 0
        m.work_until_yield -= m.index_bound
        if not can_continue(m):
            return
