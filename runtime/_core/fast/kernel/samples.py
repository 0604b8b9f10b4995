"""The kernel's scheduled samples, which go straight into columns.

A walk over an entity lists the cells that a sample wants. The list serves the next entity too, if
that is of the same class, and its vectors and pointers have the same lengths and places.
"""

from runtime._core.engine.batch import SAMPLE_COLUMNS, Op
from runtime._core.fast.kernel.batch_log import child_link, children_to_visit, reference
from runtime._core.fast.kernel.layout import LENGTH, START, Mark, Shape, SlotState, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import can_continue, has_room, request

_OWN_COLUMNS = len(SAMPLE_COLUMNS)
_OFFSET, _TICK, _INDEX, _SERIAL, _LABEL, _OP = range(_OWN_COLUMNS)


@inlined
def _column(m: Ref, sample: Ref, watch_node: int) -> int:
    return m.watch_columns[watch_node * m.samplers.used + sample.sampler]


@inlined
def _add_probe(m: Ref, probes: Ref, cell: int, shape: int, count: int, number: int) -> None:
    if has_room(m, probes, probes.used + 1):
        probe, probes.used = probes[probes.used], probes.used + 1
        probe.cell, probe.shape, probe.count, probe.number = cell, shape, count, number


@native
def _list_cells(m: Ref, sample: Ref, slot: Ref, node: Ref, cell: int, watch_node: int) -> None:
    """List the wanted values from this node down, and the words that say where they lie."""
    if node.shape < Shape.STRUCT:
        column = _OWN_COLUMNS + _column(m, sample, watch_node)
        if column >= m.samplers[sample.sampler].width:
            request(m, Status.NEED_SAMPLE_ROOM, sample.sampler)
        _add_probe(m, m.probes, cell, node.shape, node.count, column)
        return
    position, count = children_to_visit(m, slot, node, cell, watch_node)
    if node.shape != Shape.STRUCT:
        for word in (cell + LENGTH, cell + START):
            _add_probe(m, m.guards, word, Shape.NUMBER, 0, m.heap[slot.start + word])
    elif count < node.count:
        m.probed_class = 0  # the next entity may have values where this one is blank
    while position < count:
        inner = child_link(m, watch_node, position)
        if inner > 0 and _column(m, sample, inner) >= 0:
            child, child_cell = enter(m, slot, node, cell, position)
            _list_cells(m, sample, slot, child, child_cell, inner)
        position += max(-inner, 1)


@inlined
def _fits_probes(m: Ref, slot: Ref) -> bool:
    """Each guard is passed before the cells that it leads to are read, so all are in the region."""
    if slot.watch_node != m.probed_class:
        return False
    number, count = 0, m.guards.used
    while number < count and m.heap[slot.start + m.guards[number].cell] == m.guards[number].number:
        number += 1
    return number == count


@inlined
def _sample_entity(m: Ref, sample: Ref, index: int) -> bool:
    sampler, slot = m.samplers[sample.sampler], m.slots[index]
    if slot.state == SlotState.EMPTY or _column(m, sample, slot.watch_node) < 0:
        return True
    cells, row, capacity = sampler.cells, sampler.rows, sampler.capacity
    if not likely(row < capacity):
        request(m, Status.NEED_SAMPLE_ROOM, sample.sampler)
    elif not _fits_probes(m, slot):
        m.probes.used, m.guards.used, m.probed_class = 0, 0, slot.watch_node
        _list_cells(m, sample, slot, m.nodes[slot.root], 0, slot.watch_node)
    words, start = _OWN_COLUMNS, slot.start
    for number in range(m.probes.used if m.status == Status.OK else 0):
        probe = m.probes[number]
        if m.marks[start + probe.cell] == Mark.SET:
            at, words = probe.number * capacity + row, words + 1
            cells[at], sampler.is_set[at] = reference(m, slot, probe, probe.cell), True
    if m.status != Status.OK:
        return False
    cells[_OFFSET * capacity + row], cells[_TICK * capacity + row] = m.offset, sample.tick
    cells[_INDEX * capacity + row], cells[_SERIAL * capacity + row] = index, slot.serial
    cells[_LABEL * capacity + row] = slot.watch_node
    cells[_OP * capacity + row] = Op.SAMPLE if slot.state == SlotState.ACTIVE else Op.DORMANT_SAMPLE
    sampler.rows, m.sampled_words = row + 1, m.sampled_words + words
    return True


@native
def take_samples(m: Ref, last_tick: int) -> None:
    """Take the samples that are due up to a tick: each entity's watched values as they stand."""
    while m.samples.used and m.samples[m.samples.used - 1].tick <= last_tick:
        sample = m.samples[m.samples.used - 1]
        sampler = m.samplers[sample.sampler]
        mask, count = sampler.mask, m.index_bound if sample.tick != sampler.last_tick else 0
        m.probed_class = 0
        for index in range(m.sample_index, count):
            if m.entity_masks[index] & mask and not _sample_entity(m, sample, index):
                m.sample_index = index
                return
        sampler.last_tick, m.sample_index = sample.tick, 0
        m.samples.used -= 1
        m.work_until_yield -= count
        if not can_continue(m):
            return
