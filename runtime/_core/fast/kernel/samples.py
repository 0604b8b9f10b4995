"""The kernel's scheduled samples, which go straight into columns."""

from runtime._core.engine.batch import SAMPLE_COLUMNS, Op
from runtime._core.fast.kernel.batch_log import child_link, children_to_visit, is_watched, reference
from runtime._core.fast.kernel.layout import Mark, Shape, SlotState, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import can_continue, request

_OWN_COLUMNS = len(SAMPLE_COLUMNS)
_OFFSET, _TICK, _INDEX, _SERIAL, _LABEL, _OP = range(_OWN_COLUMNS)


@inlined
def _column(m: Ref, sample: Ref, watch_node: int) -> int:
    return m.watch_columns[watch_node * m.samplers.used + sample.sampler]


@native
def _sample_values(m: Ref, sample: Ref, slot: Ref, node: Ref, cell: int, watch_node: int) -> None:
    """Copy each wanted value that is set, under this node, into the sampler's next row."""
    sampler, mask = m.samplers[sample.sampler], m.samplers[sample.sampler].mask
    position, count = children_to_visit(m, slot, node, cell, watch_node)
    while position < count:
        inner = child_link(m, watch_node, position)
        if inner > 0 and is_watched(m, inner, mask):
            child, child_cell = enter(m, slot, node, cell, position)
            column = _OWN_COLUMNS + _column(m, sample, inner)
            if child.shape >= Shape.STRUCT:
                _sample_values(m, sample, slot, child, child_cell, inner)
            elif not likely(column < sampler.width):
                request(m, Status.NEED_SAMPLE_ROOM, sample.sampler)
            elif column >= _OWN_COLUMNS and m.marks[slot.start + child_cell] == Mark.SET:
                at, value = (
                    column * sampler.capacity + sampler.rows,
                    reference(m, slot, child, child_cell),
                )
                sampler.cells[at], sampler.is_set[at] = value, True
                m.sampled_words += 1
        if not likely(m.status == Status.OK):
            return
        position += max(-inner, 1)


@native
def _sample_entity(m: Ref, sample: Ref, index: int) -> bool:
    sampler, slot = m.samplers[sample.sampler], m.slots[index]
    if slot.state == SlotState.EMPTY or _column(m, sample, slot.watch_node) < 0:
        return True
    cells, row, capacity = sampler.cells, sampler.rows, sampler.capacity
    if row == capacity:
        request(m, Status.NEED_SAMPLE_ROOM, sample.sampler)
    else:
        _sample_values(m, sample, slot, m.nodes[slot.root], 0, slot.watch_node)
    if m.status != Status.OK:
        return False
    cells[_OFFSET * capacity + row], cells[_TICK * capacity + row] = m.offset, sample.tick
    cells[_INDEX * capacity + row], cells[_SERIAL * capacity + row] = index, slot.serial
    cells[_LABEL * capacity + row] = slot.watch_node
    cells[_OP * capacity + row] = Op.SAMPLE if slot.state == SlotState.ACTIVE else Op.DORMANT_SAMPLE
    sampler.rows, m.sampled_words = row + 1, m.sampled_words + _OWN_COLUMNS
    return True


@native
def take_samples(m: Ref, last_tick: int) -> None:
    """Take the samples that are due up to a tick: each entity's watched values as they stand."""
    while m.samples.used and m.samples[m.samples.used - 1].tick <= last_tick:
        sample = m.samples[m.samples.used - 1]
        sampler = m.samplers[sample.sampler]
        mask, count = sampler.mask, m.index_bound if sample.tick != sampler.last_tick else 0
        for index in range(m.sample_index, count):
            if m.entity_masks[index] & mask and not _sample_entity(m, sample, index):
                m.sample_index = index
                return
        sampler.last_tick, m.sample_index = sample.tick, 0
        m.samples.used -= 1
        m.work_until_yield -= count
        if not can_continue(m):
            return
