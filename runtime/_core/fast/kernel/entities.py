"""The kernel's decoding of svc_PacketEntities.

`runtime._core.reference.engine` has the same rules in a plainer form. `fast.structures` checks that
the grammar's entity stream has the outline that this module assumes.
"""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.batch_log import is_watched, log_event, log_values
from runtime._core.fast.kernel.blocks import (
    read_block,
    read_paths,
    read_values,
    wanted_paths,
)
from runtime._core.fast.kernel.layout import COMMAND_BITS, DONE, ENTITY_SETS, SlotState, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.plain_updates import read_plain_updates
from runtime._core.fast.kernel.protobuf import int32, read_proto_field, read_proto_fields
from runtime._core.fast.kernel.regions import copy_region, start_empty
from runtime._core.fast.kernel.steps import (
    STOPPED,
    can_continue,
    charge_work,
    fail,
    read_number,
    read_structure,
    request,
)
from runtime._core.state.problems import Problem

_LENGTHS_TO_TRUST = 16  # blocks that must have been as long as stated before any is skipped


@inlined
def _entity_baseline(m: Ref, in_use: bool, index: int) -> Ref:
    """Return an entity's slot in one of the two sets of per-entity baselines.

    In a client's recording, a create starts from the entity as the client last had it.
    """
    which = (m.registers.baseline ^ (0 if in_use else 1)) & 1
    return m.slots[(1 + which) * m.entities + index]


@inlined
def _log_lifecycle(m: Ref, op: int, index: int) -> bool:
    slot = m.slots[index]
    if not is_watched(m, slot.watch_node, m.on_lifecycle):
        return True
    return log_event(m, op, index, slot.serial, slot.watch_node, m.on_lifecycle)


@native
def _delete(m: Ref, index: int) -> bool:
    if m.slots[index].state != SlotState.EMPTY:
        if not _log_lifecycle(m, Op.DELETE, index):
            return False
        m.deleted += 1
    for number in range(ENTITY_SETS):
        m.slots[number * m.entities + index].state = SlotState.EMPTY
    return True


@native
def _leave(m: Ref, index: int) -> bool:
    if m.slots[index].state == SlotState.ACTIVE:
        if not _log_lifecycle(m, Op.LEAVE, index):
            return False
        m.slots[index].state = SlotState.DORMANT
        m.left += 1
    return True


@native
def _apply_blockless_entry(m: Ref, index: int) -> bool:
    """Apply a delete, a leave, or an update that only changes visibility."""
    if m.registers.command == Op.DELETE:
        return _delete(m, index)
    if m.registers.command == Op.UPDATE:
        if m.slots[index].state == SlotState.EMPTY:
            fail(m, Problem.NO_SUCH_ENTITY)
            return False
        if m.registers.active:
            m.slots[index].state = SlotState.ACTIVE
            return True
    return _leave(m, index)


@native
def _read_baseline(m: Ref, slot: int, root: int, watch_node: int, baseline: int) -> bool:
    if m.supplied_baseline != baseline:
        request(m, Status.NEED_BASELINE, baseline)
        return False
    at, end = m.baseline_start, m.baseline_end
    if at < end:
        m.slot = slot
        at = read_block(m, m.slots[slot], root, watch_node, m.on_create, at, end)
    if end - at >= 8:
        at = fail(m, Problem.BASELINE_BITS_LEFT_OVER)
    return at <= end


@native
def _start_from_baseline(m: Ref, index: int, class_slot_number: int) -> bool:
    slot, class_slot = m.slots[index], m.slots[class_slot_number]
    if slot.alternate_in == m.entity_messages:
        is_ready = start_empty(m, slot, class_slot.root)
        return is_ready and _read_baseline(m, index, class_slot.root, 0, ~slot.alternate)
    baseline_slot = _entity_baseline(m, True, index)
    if baseline_slot.state != SlotState.EMPTY and baseline_slot.watch_node == class_slot.watch_node:
        return copy_region(m, slot, baseline_slot)
    if class_slot.state == SlotState.EMPTY:
        is_ready = start_empty(m, class_slot, class_slot.root)
        if not (is_ready and _read_baseline(m, class_slot_number, class_slot.root, 0, m.class_id)):
            return False
        class_slot.state = SlotState.ACTIVE
    return copy_region(m, slot, class_slot)


@native
def _create(m: Ref, index: int, at: int, end: int) -> int:
    if not 0 <= m.registers.class_id < m.class_ids:
        m.root = 0
        return fail(m, Problem.NO_SUCH_CLASS)
    m.class_id, serial = m.registers.class_id, m.registers.serial
    class_slot_number = ENTITY_SETS * m.entities + m.class_id
    slot, class_slot = m.slots[index], m.slots[class_slot_number]
    root, watch_node = class_slot.root, class_slot.watch_node
    is_skipped = m.is_skipping and class_slot.skippable
    if root == 0 and not is_skipped:
        return request(m, Status.NEED_CLASS, m.class_id)
    existed = slot.state != SlotState.EMPTY
    is_same = existed and slot.watch_node == watch_node and slot.serial == serial
    if slot.pinned and not is_same:
        return request(m, Status.RELEASE, index)
    m.root = root
    if is_skipped:
        at = _skip(m, at, end)
    elif _start_from_baseline(m, index, class_slot_number):
        m.slot = index
        at = read_block(m, slot, root, 0, 0, at, end)
    else:
        return STOPPED
    if at > end or (existed and not is_same and not _log_lifecycle(m, Op.DELETE, index)):
        return STOPPED

    op, mask = Op.RECREATE if is_same else Op.CREATE, m.on_create | m.on_lifecycle
    is_logged = is_watched(m, watch_node, mask) and log_event(
        m, op, index, serial, watch_node, mask
    )
    if is_logged and is_watched(m, watch_node, m.on_create):
        log_values(m, slot, m.nodes[root], 0, watch_node, m.on_create)
    if m.status != Status.OK:
        return STOPPED
    if m.registers.update_baseline and not is_skipped:
        baseline_slot = _entity_baseline(m, False, index)
        if not copy_region(m, baseline_slot, slot):
            return STOPPED
        m.baseline_versions += 1
        baseline_slot.watch_node, baseline_slot.state, baseline_slot.baseline_version = (
            watch_node,
            SlotState.ACTIVE,
            m.baseline_versions,
        )

    slot.root, slot.watch_node, slot.serial, slot.state = root, watch_node, serial, SlotState.ACTIVE
    slot.skippable, m.index_bound = class_slot.skippable, max(m.index_bound, index + 1)
    slot.pinned |= not is_skipped and is_watched(m, watch_node, m.pausing)
    m.entity_masks[index] = m.watch_nodes[watch_node].mask
    m.recreated += is_same
    m.created += not is_same
    m.deleted += existed and not is_same
    return at


@native
def _watched_block(m: Ref, op: int, index: int, at: int, end: int) -> int:
    """Read an update's values or its alternate baseline, and log an event if it is watched."""
    slot, is_update = m.slots[index], op == Op.UPDATE
    mask, always = (m.on_update, m.on_every_update) if is_update else (m.on_create, 0)
    watch_node = slot.watch_node if is_watched(m, slot.watch_node, mask) else 0
    if not log_event(m, op, index, slot.serial, slot.watch_node, always):
        return STOPPED
    if is_update:
        at = read_values(m, slot, slot.root, watch_node, mask, at, end)
    elif not _read_baseline(m, index, slot.root, watch_node, ~slot.alternate):
        return STOPPED
    wanted = m.events[m.events.used - 1].mask
    if at <= end and wanted & m.on_trigger:
        log_values(m, slot, m.nodes[slot.root], 0, watch_node, (wanted & m.on_trigger) << 1)
    m.events.used -= wanted == 0
    return at if m.status == Status.OK else STOPPED


@native
def _stated_length(m: Ref) -> int:
    """Read the next block length of `serialized_entities`. Return -1 if there is none."""
    end = m.registers.serialized_entities + m.registers.serialized_entities_size
    stated, _, m.length_at = read_number(m, m.length_step, m.length_at, end)
    return stated if m.length_at <= end else -1


@inlined
def _skip(m: Ref, at: int, end: int) -> int:
    """Skip a block by its stated length."""
    stated = _stated_length(m)
    return at + stated if 0 <= stated <= end - at else STOPPED


@inlined
def _trust_lengths(m: Ref, agreed: int) -> None:
    m.agreed_lengths += agreed
    if m.agreed_lengths >= _LENGTHS_TO_TRUST:
        m.is_skipping = m.may_skip


@inlined
def _end_block(m: Ref, start: int, at: int) -> int:
    """Check a decoded block against its stated length.

    Skipping starts once enough lengths have been right. It cannot be undone, so a wrong length
    after that ends the pass.
    """
    m.fields_written += m.path_count
    if not (m.check_lengths and m.registers.serialized_entities_size):
        return at
    stated, took = _stated_length(m), at - start
    if likely(stated == took):
        _trust_lengths(m, 1)
    elif m.is_skipping:
        return STOPPED
    else:
        m.check_lengths, m.detail = 0, stated
        request(m, Status.WRONG_LENGTH, took)
    return at


@inlined
def _update(m: Ref, index: int, at: int, end: int) -> int:
    """Decode an update's block. While skipping, values after the last watched one are not read."""
    slot, start, watch_mask = m.slots[index], at, m.entity_masks[index]
    if m.is_skipping and slot.skippable:
        return _skip(m, at, end)
    m.index = m.slot = index
    m.root, at = slot.root, read_paths(m, at, end)
    is_whole = True
    if watch_mask and at <= end and m.is_skipping and not watch_mask & m.on_every_update:
        wanted = wanted_paths(m, slot.watch_node, watch_mask)
        is_whole, m.paths.used = wanted == m.paths.used, wanted
    if (
        watch_mask & (m.on_update | m.on_every_update)
        and at <= end
        and (watch_mask & m.on_every_update or wanted_paths(m, slot.watch_node, m.on_update))
    ):
        at = _watched_block(m, Op.UPDATE, index, at, end)
    else:
        at = read_values(m, slot, slot.root, 0, 0, at, end)
    if not likely(at <= end):
        return at
    if not is_whole:
        after = _skip(m, start, end)
        return after if after > at else STOPPED
    m.updated += 1
    return _end_block(m, start, at)


@inlined
def _read_entry(m: Ref, step: int, at: int, end: int) -> int:
    """Read and apply the entry after `m.last_index`, from its header's first step on."""
    registers = m.registers
    m.index, registers.no_block, registers.active = -1, 0, 0
    number, row, at = read_number(m, step, at, end)
    registers.command, registers.gap = number & (1 << COMMAND_BITS) - 1, number >> COMMAND_BITS
    step = row.next
    if step != DONE and at <= end:
        at = read_structure(m, step, at, end)
    if at > end:
        return at
    index = m.last_index + registers.gap
    if not 0 <= index < m.entities:
        return fail(m, Problem.INDEX_TOO_LARGE)
    slot = m.slots[index]
    m.index = m.slot = index
    m.root, slot.listed = slot.root, m.entity_messages

    if registers.command == Op.UPDATE and slot.state != SlotState.EMPTY and not registers.no_block:
        slot.state = SlotState.ACTIVE
        if slot.alternate_in == m.entity_messages and not (m.is_skipping and slot.skippable):
            at = _watched_block(m, Op.BASELINE, index, at, end)
        return _update(m, index, at, end) if at <= end else at
    if registers.command != Op.CREATE:
        return at if _apply_blockless_entry(m, index) else STOPPED
    after = _create(m, index, at, end)
    if after <= end:
        m.class_id = -1
        if not (m.is_skipping and slot.skippable):
            after = _end_block(m, at, after)
    return after


@native
def _note_alternates(m: Ref, at: int, end: int) -> None:
    """Store the message's alternate baselines in their entities' slots."""
    registers = m.registers
    while at < end:
        registers.alternate_baselines = 0
        at = read_proto_field(m, m.entities_fields, at, end)
        if registers.alternate_baselines:
            if not read_proto_fields(
                m,
                m.alternate_fields,
                registers.alternate_baselines,
                registers.alternate_baselines_size,
            ):
                return
            index = int32(registers.entity_index)
            if 0 <= index < m.entities:
                m.slots[index].alternate = registers.baseline_index & 0xFFFFFFFF
                m.slots[index].alternate_in = m.entity_messages


@native
def _prepare_entity_baselines(m: Ref) -> None:
    for index in range(m.index_bound if charge_work(m, m.index_bound) else 0):
        in_use, other = _entity_baseline(m, True, index), _entity_baseline(m, False, index)
        if not m.registers.legacy_is_delta:
            if in_use.state != SlotState.EMPTY or other.state != SlotState.EMPTY:
                in_use.state = other.state = SlotState.EMPTY
        elif other.state != in_use.state or other.baseline_version != in_use.baseline_version:
            if in_use.state != SlotState.EMPTY and not copy_region(m, other, in_use):
                return
            other.watch_node, other.state, other.baseline_version = (
                in_use.watch_node,
                in_use.state,
                in_use.baseline_version,
            )


@native
def _begin(m: Ref, start: int, size: int) -> None:
    """Read the protobuf fields of a message, and set up the walk over its entries."""
    registers = m.registers
    if not read_proto_fields(m, m.entities_fields, start, size):
        return
    if m.header_step == DONE:
        request(m, Status.NEED_HEADER, 0)
    elif (
        m.has_entities
        and registers.legacy_is_delta
        and m.entities_tick < int32(registers.delta_from) <= m.net_tick
    ):
        request(m, Status.GAP, 0)
    elif m.baseline_versions and (registers.update_baseline or not registers.legacy_is_delta):
        _prepare_entity_baselines(m)
    if m.status == Status.OK:
        m.entity_messages, m.has_entities = m.entity_messages + 1, 1
        m.has_alternates = registers.alternate_baselines != 0
        if m.has_alternates:
            _note_alternates(m, start, start + size)
        registers.has_pvs_vis_bits_deprecated &= 0xFFFFFFFF
        m.in_entities, m.entities_tick, m.last_index = 1, m.net_tick, -1
        m.entities_record_tick, m.entities_offset = m.tick, m.offset
        m.entities_left = int32(registers.updated_entries)
        m.entity_at, m.length_at = registers.entity_data, registers.serialized_entities


@native
def _finish(m: Ref, at: int, end: int) -> None:
    """Read a delta's trailing deletions, or delete what a full update does not list."""
    unread = m.least_deletion_bits
    if m.registers.legacy_is_delta and end - at >= unread:
        count, _, at = read_number(m, m.deletion_count_step, at, end)
        index, unread = -1, 8
        if at <= end and count > m.entities:
            at = fail(m, Problem.INDEX_TOO_LARGE)
        while count > 0 and at <= end:
            gap, _, at = read_number(m, m.deletion_gap_step, at, end)
            index, count = index + gap, count - 1
            if at <= end and not 0 <= index < m.entities:
                at = fail(m, Problem.INDEX_TOO_LARGE)
            if at <= end and not _delete(m, index):
                return
    if at > end or end - at >= unread:
        fail(m, Problem.UNREADABLE if at > end else Problem.BITS_LEFT_OVER)
    elif not m.registers.legacy_is_delta and charge_work(m, m.index_bound):
        for index in range(m.index_bound):
            slot = m.slots[index]
            if (
                slot.state != SlotState.EMPTY
                and slot.listed != m.entity_messages
                and not _delete(m, index)
            ):
                return


@native
def _restore(m: Ref, index: int) -> None:
    """Undo a half-applied entry before it is run again. See `blocks._back_up`."""
    if m.status != Status.FAILED and m.backup_of == index and m.backup_in == m.entity_messages:
        copy_region(m, m.slots[index], m.backup)


@native
def _read_entries(m: Ref, end: int) -> None:
    """Apply the message's entries. Most are plain updates, which have a loop of their own."""
    registers = m.registers
    header_step = (
        m.visibility_header_step if registers.has_pvs_vis_bits_deprecated else m.header_step
    )
    is_plain = registers.legacy_is_delta != 0 and not m.has_alternates
    m.class_id = -1
    while m.entities_left > 0 and can_continue(m):
        count = read_plain_updates(m, header_step, end) if is_plain else 0
        if m.check_lengths and registers.serialized_entities_size:
            _trust_lengths(m, count)
        if m.entities_left == 0 or m.status != Status.OK:
            return
        events, writes, extra, length_at = m.events.used, m.writes.used, m.extra.used, m.length_at
        after = _read_entry(m, header_step, m.entity_at, end)
        if after > end:
            m.events.used, m.writes.used, m.extra.used = events, writes, extra
            m.length_at = length_at
            fail(m, Problem.UNREADABLE)
            _restore(m, m.last_index + registers.gap)
            return
        m.entity_at, m.last_index = after, m.last_index + registers.gap
        m.entities_left -= 1


@native
def read_entities(m: Ref, start: int, size: int) -> None:
    """Apply one svc_PacketEntities, or resume it after a request to Python."""
    if not m.in_entities:
        _begin(m, start, size)
    end = m.registers.entity_data + m.registers.entity_data_size
    if m.status == Status.OK:
        _read_entries(m, end)
    if m.status == Status.OK:
        m.index = -1
        _finish(m, m.entity_at, end)
        m.in_entities = m.status != Status.OK
