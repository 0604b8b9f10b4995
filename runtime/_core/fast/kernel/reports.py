"""Filling a batch with what is watched."""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.layout import LENGTH, START, Life, Mark, Shape, Status
from runtime._core.fast.kernel.native import Ref, inlined, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import ask, fits, may_go_on, words_for


@inlined
def is_watched(m: Ref, label: int, mask: int) -> bool:
    return m.labels[label].mask & mask != 0


@inlined
def _link(m: Ref, label: int, position: int) -> int:
    if position < m.labels[label].count:
        return m.links[m.labels[label].first + position]
    m.detail = position
    ask(m, Status.NEED_LABELS, label)
    return 0


@inlined
def child_label(m: Ref, label: int, position: int) -> int:
    return max(_link(m, label, position), 0)


@native
def log_event(m: Ref, op: int, index: int, serial: int, label: int, mask: int) -> bool:
    """For those of the watches in `mask` that watch the class."""
    if not fits(m, m.events, m.events.used + 1):
        return False
    event = m.events[m.events.used]
    event.offset, event.tick, event.net_tick = m.offset, m.tick, m.net_tick
    event.index, event.serial, event.label, event.op = index, serial, label, op
    event.mask = m.labels[label].mask & mask
    m.pause_due |= event.mask & m.pausing
    m.events.used += 1
    return True


@native
def log_write(m: Ref, holder: Ref, node: Ref, cell: int, label: int, mask: int) -> None:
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
    write.mask = m.labels[label].mask & mask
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
def log_values(m: Ref, holder: Ref, node: Ref, cell: int, label: int, mask: int) -> bool:
    """A write for each watched value that is set, from this node down."""
    if node.shape < Shape.STRUCT:
        if m.marks[holder.start + cell] == Mark.SET:
            log_write(m, holder, node, cell, label, mask)
        return m.status == Status.OK
    # A length alone makes a vector long. Its elements are not worth labels until they hold values.
    is_new = node.shape == Shape.STRUCT and m.labels[label].count == 0
    if is_new and _is_blank(m, holder.start + cell, node.stride):
        return True
    count = node.count if node.shape == Shape.STRUCT else m.heap[holder.start + cell + LENGTH]
    position = max(count - 1, 0) if node.shape == Shape.POINTER else 0
    m.patience -= count
    while position < count:
        inner = _link(m, label, position)
        if inner > 0 and is_watched(m, inner, mask):
            child, child_cell = enter(m, holder, node, cell, position)
            log_values(m, holder, child, child_cell, inner, mask)
        if m.status != Status.OK:
            return False
        position += max(-inner, 1)
    return True


@native
def log_samples(m: Ref, last_tick: int) -> None:
    """Those that are due up to a tick: the watched values of each entity, as they stand."""
    while m.next_sample < m.samples.used and m.samples[m.next_sample].tick <= last_tick:
        sample = m.samples[m.next_sample]
        for index in range(m.sample_index, m.index_bound):
            holder = m.holders[index]
            if m.entity_masks[index] & sample.mask and holder.life != Life.EMPTY:
                events, writes, extra = m.events.used, m.writes.used, m.extra.used
                op = Op.SAMPLE if holder.life == Life.ACTIVE else Op.DORMANT_SAMPLE
                if log_event(m, op, index, holder.serial, holder.label, sample.mask):
                    m.events[events].tick = sample.tick
                    log_values(m, holder, m.nodes[holder.root], 0, holder.label, sample.mask)
                if m.status != Status.OK:
                    m.events.used, m.writes.used, m.extra.used = events, writes, extra
                    m.sample_index = index
                    return
        m.next_sample, m.sample_index = m.next_sample + 1, 0
        m.patience -= m.index_bound
        if not may_go_on(m):
            return
