"""svc_PacketEntities. `runtime._state.reference` has the same rules in a plainer form."""

from runtime._kernel.blocks import may_write, read_block, read_paths, read_rare_values, read_values
from runtime._kernel.layout import DONE, ENTITY_SETS, Life, Status
from runtime._kernel.native import Ref, inlined, likely, native
from runtime._kernel.protobuf import int32, pick, pick_next
from runtime._kernel.regions import copy_region, start_empty
from runtime._kernel.reports import is_watched, log_event, log_values
from runtime._kernel.steps import STOPPED, ask, fail, read_number, read_structure
from runtime._state.batch import Op
from runtime._state.problems import Problem

_LENGTHS_TO_TRUST = 64  # blocks that must have been as long as stated before any is skipped


@inlined
def _own_baseline(m: Ref, in_use: bool, index: int) -> Ref:
    """In a client's recording, a create starts from the entity as the client last had it."""
    which = (m.got.baseline ^ (0 if in_use else 1)) & 1
    return m.holders[(1 + which) * m.entities + index]


@inlined
def _announce(m: Ref, op: int, index: int) -> bool:
    holder = m.holders[index]
    if not is_watched(m, holder.label, m.on_lifecycle):
        return True
    return log_event(m, op, index, holder.serial, holder.label, m.on_lifecycle)


@native
def _delete(m: Ref, index: int) -> bool:
    if m.holders[index].life != Life.EMPTY:
        if not _announce(m, Op.DELETE, index):
            return False
        m.deleted += 1
    for number in range(ENTITY_SETS):
        m.holders[number * m.entities + index].life = Life.EMPTY
    return True


@native
def _leave(m: Ref, index: int) -> bool:
    if m.holders[index].life == Life.ACTIVE:
        if not _announce(m, Op.LEAVE, index):
            return False
        m.holders[index].life = Life.DORMANT
        m.left += 1
    return True


@native
def _change_life(m: Ref, index: int) -> bool:
    """An entry that has no block."""
    if m.got.command == Op.DELETE:
        return _delete(m, index)
    if m.got.command == Op.UPDATE:
        if m.holders[index].life == Life.EMPTY:
            fail(m, Problem.NO_SUCH_ENTITY)
            return False
        if m.got.active:
            m.holders[index].life = Life.ACTIVE
            return True
    return _leave(m, index)


@native
def _read_baseline(m: Ref, holder: int, root: int, label: int, baseline: int) -> bool:
    if m.offered != baseline:
        ask(m, Status.NEED_BASELINE, baseline)
        return False
    at, end = m.offer_start, m.offer_end
    if at < end:
        m.holder = holder
        at = read_block(m, m.holders[holder], root, label, m.on_create, at, end)
    if end - at >= 8:
        at = fail(m, Problem.BASELINE_BITS_LEFT_OVER)
    return at <= end


@native
def _start_from_baseline(m: Ref, index: int, class_holder: int) -> bool:
    holder, model = m.holders[index], m.holders[class_holder]
    if holder.alternate_in == m.entity_messages:
        is_ready = start_empty(m, holder, model.root)
        return is_ready and _read_baseline(m, index, model.root, 0, ~holder.alternate)
    own = _own_baseline(m, True, index)
    if own.life != Life.EMPTY and own.label == model.label:
        return copy_region(m, holder, own)
    if model.life == Life.EMPTY:
        is_ready = start_empty(m, model, model.root)
        if not (is_ready and _read_baseline(m, class_holder, model.root, 0, m.class_id)):
            return False
        model.life = Life.ACTIVE
    return copy_region(m, holder, model)


@native
def _create(m: Ref, index: int, at: int, end: int) -> int:
    m.class_id, serial = m.got.class_id, m.got.serial
    class_holder = ENTITY_SETS * m.entities + m.class_id
    holder, model = m.holders[index], m.holders[class_holder]
    root, label = model.root, model.label
    is_skipped = m.is_skipping and model.skippable
    if root == 0 and not is_skipped:
        return ask(m, Status.NEED_CLASS, m.class_id)
    existed = holder.life != Life.EMPTY
    is_same = existed and holder.label == label and holder.serial == serial
    if holder.pinned and not is_same:
        return ask(m, Status.RELEASE, index)
    m.root = root
    if is_skipped:
        at = _skip(m, at, end)
    elif _start_from_baseline(m, index, class_holder):
        m.holder = index
        at = read_block(m, holder, root, 0, 0, at, end)
    else:
        return STOPPED
    if at > end or (existed and not is_same and not _announce(m, Op.DELETE, index)):
        return STOPPED

    op, mask = Op.RECREATE if is_same else Op.CREATE, m.on_create | m.on_lifecycle
    is_logged = is_watched(m, label, mask) and log_event(m, op, index, serial, label, mask)
    if is_logged and is_watched(m, label, m.on_create):
        log_values(m, holder, m.nodes[root], 0, label, m.on_create)
    if m.status != Status.OK:
        return STOPPED
    if m.got.update_baseline and not is_skipped:
        own = _own_baseline(m, False, index)
        if not copy_region(m, own, holder):
            return STOPPED
        m.stamps += 1
        own.label, own.life, own.stamp = label, Life.ACTIVE, m.stamps

    holder.root, holder.label, holder.serial, holder.life = root, label, serial, Life.ACTIVE
    holder.skippable, m.index_bound = model.skippable, max(m.index_bound, index + 1)
    m.entity_masks[index] = m.labels[label].mask
    m.recreated += is_same
    m.created += not is_same
    m.deleted += existed and not is_same
    return at


@native
def _watched_block(m: Ref, op: int, index: int, at: int, end: int) -> int:
    """An update's values, or its alternate baseline, as an event if anyone wants it."""
    holder, is_update = m.holders[index], op == Op.UPDATE
    mask, always = (m.on_update, m.on_every_update) if is_update else (m.on_create, 0)
    label = holder.label if is_watched(m, holder.label, mask) else 0
    if not log_event(m, op, index, holder.serial, holder.label, always):
        return STOPPED
    if is_update:
        at = read_rare_values(m, holder, holder.root, label, mask, at, end)
    elif not _read_baseline(m, index, holder.root, label, ~holder.alternate):
        return STOPPED
    wanted = m.events[m.events.used - 1].mask
    if at <= end and wanted & m.on_trigger:
        log_values(m, holder, m.nodes[holder.root], 0, label, (wanted & m.on_trigger) << 1)
    m.events.used -= wanted == 0
    return at if m.status == Status.OK else STOPPED


@inlined
def _update(m: Ref, index: int, at: int, end: int) -> int:
    holder = m.holders[index]
    if not likely(holder.alternate_in != m.entity_messages):
        at = _watched_block(m, Op.BASELINE, index, at, end)
    at = read_paths(m, at, end)
    watches = m.entity_masks[index]
    if at <= end and (
        watches & m.on_every_update
        or (watches & m.on_update and may_write(m, holder.label, m.on_update))
    ):
        at = _watched_block(m, Op.UPDATE, index, at, end)
    else:
        at = read_values(m, holder, holder.root, 0, 0, at, end)
    if likely(at <= end):
        holder.life = Life.ACTIVE
        m.updated += 1
    return at


@inlined
def _stated_length(m: Ref) -> int:
    """The next of `serialized_entities`, or -1."""
    end = m.got.serialized_entities + m.got.serialized_entities_size
    stated, _, m.length_at = read_number(m, m.length_step, m.length_at, end)
    return stated if m.length_at <= end else -1


@inlined
def _skip(m: Ref, at: int, end: int) -> int:
    stated = _stated_length(m)
    return at + stated if 0 <= stated <= end - at else STOPPED


@inlined
def _check_length(m: Ref, at: int, took: int) -> int:
    """Once skipping has begun it cannot be undone, so a wrong length then ends the pass."""
    stated = _stated_length(m)
    if likely(stated == took):
        m.agreed_lengths += 1
        if m.agreed_lengths == _LENGTHS_TO_TRUST:
            m.is_skipping = m.may_skip
    elif m.is_skipping:
        return STOPPED
    else:
        m.check_lengths, m.detail = 0, stated
        ask(m, Status.WRONG_LENGTH, took)
    return at


@inlined
def _read_entity(m: Ref, header_step: int, at: int, end: int) -> int:
    got = m.got
    m.index = m.class_id = -1
    at = read_structure(m, header_step, at, end)
    if at > end:
        return at
    index = m.last_index + got.gap
    if not 0 <= index < m.entities:
        return fail(m, Problem.INDEX_TOO_LARGE)
    holder, start = m.holders[index], at
    m.index = m.holder = index
    m.root, holder.listed = holder.root, m.entity_messages

    has_block = not (got.has_pvs_vis_bits_deprecated and got.no_block)
    if likely(got.command == Op.UPDATE and holder.life != Life.EMPTY and has_block):
        if m.is_skipping and holder.skippable:
            holder.life = Life.ACTIVE
            return _skip(m, at, end)
        at = _update(m, index, at, end)
    elif got.command == Op.CREATE:
        at = _create(m, index, at, end)
        if m.is_skipping and holder.skippable:
            return at
    else:
        return at if _change_life(m, index) else STOPPED

    if at <= end:
        m.fields_written += m.path_count
        if m.check_lengths and got.serialized_entities_size:
            at = _check_length(m, at, at - start)
    return at


@native
def _note_alternates(m: Ref, at: int, end: int) -> None:
    got = m.got
    while at < end:
        got.alternate_baselines = 0
        at = pick_next(m, m.entities_fields, at, end)
        if got.alternate_baselines:
            if not pick(
                m, m.alternate_fields, got.alternate_baselines, got.alternate_baselines_size
            ):
                return
            index = int32(got.entity_index)
            if 0 <= index < m.entities:
                m.holders[index].alternate = got.baseline_index & 0xFFFFFFFF
                m.holders[index].alternate_in = m.entity_messages


@native
def _prepare_own_baselines(m: Ref) -> None:
    for index in range(m.entities):
        in_use, other = _own_baseline(m, True, index), _own_baseline(m, False, index)
        if not m.got.legacy_is_delta:
            if in_use.life != Life.EMPTY or other.life != Life.EMPTY:
                in_use.life = other.life = Life.EMPTY
        elif other.life != in_use.life or other.stamp != in_use.stamp:
            if in_use.life != Life.EMPTY and not copy_region(m, other, in_use):
                return
            other.label, other.life, other.stamp = in_use.label, in_use.life, in_use.stamp


@native
def _begin(m: Ref, start: int, size: int) -> None:
    got = m.got
    if not pick(m, m.entities_fields, start, size):
        return
    if m.header_step == DONE:
        ask(m, Status.NEED_HEADER, 0)
    elif m.check_gaps and got.legacy_is_delta and 0 < m.entities_tick < int32(got.delta_from):
        m.check_gaps = 0
        ask(m, Status.GAP, 0)
    elif m.stamps and (got.update_baseline or not got.legacy_is_delta):
        _prepare_own_baselines(m)
    if m.status == Status.OK:
        m.entity_messages, m.has_entities = m.entity_messages + 1, 1
        if got.alternate_baselines:
            _note_alternates(m, start, start + size)
        m.in_entities, m.entities_tick, m.last_index = 1, m.net_tick, -1
        m.entities_left = int32(got.updated_entries)
        m.entity_at, m.length_at = got.entity_data, got.serialized_entities


@native
def _finish(m: Ref, at: int, end: int) -> None:
    """A delta may end with a list of deletions. In any other message, the unlisted are gone."""
    unread = m.least_deletion_bits
    if m.got.legacy_is_delta and end - at >= unread:
        count, _, at = read_number(m, m.deletion_count_step, at, end)
        index, unread = -1, 8
        while count > 0 and at <= end:
            gap, _, at = read_number(m, m.deletion_gap_step, at, end)
            index, count = index + gap, count - 1
            if at <= end and not 0 <= index < m.entities:
                at = fail(m, Problem.INDEX_TOO_LARGE)
            if at <= end and not _delete(m, index):
                return
    if at > end or end - at >= unread:
        fail(m, Problem.UNREADABLE if at > end else Problem.BITS_LEFT_OVER)
    elif not m.got.legacy_is_delta:
        for index in range(m.index_bound):
            holder = m.holders[index]
            if (
                holder.life != Life.EMPTY
                and holder.listed != m.entity_messages
                and not _delete(m, index)
            ):
                return


@native
def read_entities(m: Ref, start: int, size: int) -> None:
    if not m.in_entities:
        _begin(m, start, size)
    end = m.got.entity_data + m.got.entity_data_size
    header_step = m.visibility_header_step if m.got.has_pvs_vis_bits_deprecated else m.header_step
    while m.entities_left > 0 and m.status == Status.OK:
        events, writes, extra, length_at = m.events.used, m.writes.used, m.extra.used, m.length_at
        at = _read_entity(m, header_step, m.entity_at, end)
        if at > end:
            m.events.used, m.writes.used, m.extra.used = events, writes, extra
            m.length_at = length_at
            fail(m, Problem.UNREADABLE)
            return
        m.entity_at, m.last_index, m.entities_left = at, m.index, m.entities_left - 1
    if m.status == Status.OK:
        m.index = -1
        _finish(m, m.entity_at, end)
        m.in_entities = m.status != Status.OK
