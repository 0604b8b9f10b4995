"""svc_PacketEntities. `runtime._core.reference.engine` has the same rules in a plainer form."""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.blocks import (
    read_block,
    read_paths,
    read_rare_values,
    wanted_paths,
)
from runtime._core.fast.kernel.layout import COMMAND_BITS, DONE, ENTITY_SETS, Life, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.path_cache import PARTIAL, follow_route, is_on_route, lay_route
from runtime._core.fast.kernel.protobuf import int32, pick, pick_next
from runtime._core.fast.kernel.regions import copy_region, start_empty
from runtime._core.fast.kernel.reports import is_watched, log_event, log_values
from runtime._core.fast.kernel.steps import (
    STOPPED,
    ask,
    fail,
    may_go_on,
    read_number,
    read_structure,
    spend,
)
from runtime._core.state.problems import Problem

_LENGTHS_TO_TRUST = 16  # blocks that must have been as long as stated before any is skipped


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
    if not 0 <= m.got.class_id < m.class_ids:
        m.root = 0
        return fail(m, Problem.NO_SUCH_CLASS)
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
def _end_block(m: Ref, start: int, at: int) -> int:
    """Once skipping has begun it cannot be undone, so a wrong length then ends the pass."""
    m.fields_written += m.path_count
    if not (m.check_lengths and m.got.serialized_entities_size):
        return at
    stated, took = _stated_length(m), at - start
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
def _repeated_block(m: Ref, holder: Ref, index: int, start: int, end: int) -> int:
    """If anything is amiss, it is for the long way to say what."""
    at, length_at = follow_route(m, holder, index, start, end), m.length_at
    if holder.route_paths == PARTIAL:
        after = _skip(m, start, end)
        at = after if after > at else STOPPED
    elif m.check_lengths and m.got.serialized_entities_size and _stated_length(m) != at - start:
        at = STOPPED
    if likely(at <= end):
        m.updated += 1
        m.fields_written += max(holder.route_paths, 0)  # PARTIAL is no count
    else:
        m.length_at = length_at
    return at


@inlined
def _update(m: Ref, index: int, at: int, end: int) -> int:
    """Its block. While skipping, the values after the last that anyone looks at are left unread."""
    holder, start, watches = m.holders[index], at, m.entity_masks[index]
    if m.is_skipping and holder.skippable:
        return _skip(m, at, end)
    if likely(is_on_route(m, holder, at)):
        after = _repeated_block(m, holder, index, at, end)
        if likely(after <= end):
            return after
    m.index = m.holder = index
    m.root, at = holder.root, read_paths(m, at, end)
    is_whole = True
    if watches and at <= end and m.is_skipping and not watches & m.on_every_update:
        wanted = wanted_paths(m, holder.label, watches)
        is_whole, m.paths.used = wanted == m.paths.used, wanted
    if (
        watches & (m.on_update | m.on_every_update)
        and at <= end
        and (watches & m.on_every_update or wanted_paths(m, holder.label, m.on_update))
    ):
        at = _watched_block(m, Op.UPDATE, index, at, end)
    else:
        at = lay_route(m, holder, m.path_count if is_whole else PARTIAL, start, at, end)
    if not likely(at <= end):
        return at
    if not is_whole:
        after = _skip(m, start, end)
        return after if after > at else STOPPED
    m.updated += 1
    return _end_block(m, start, at)


@native
def _read_rare_entry(m: Ref, previous: int, step: int, at: int, end: int) -> tuple[int, bool]:
    """Read the rest of a header from `step` on, and apply any entry but a plain update.

    Return the position, and whether an update's block comes next.
    """
    got = m.got
    m.index, got.no_block, got.active = -1, 0, 0
    if step != DONE and at <= end:
        at = read_structure(m, step, at, end)
    if at > end:
        return at, False
    index = previous + got.gap
    if not 0 <= index < m.entities:
        return fail(m, Problem.INDEX_TOO_LARGE), False
    holder = m.holders[index]
    m.index = m.holder = index
    m.root, holder.listed = holder.root, m.entity_messages

    if got.command == Op.UPDATE and holder.life != Life.EMPTY and not got.no_block:
        holder.life = Life.ACTIVE
        if holder.alternate_in == m.entity_messages and not (m.is_skipping and holder.skippable):
            at = _watched_block(m, Op.BASELINE, index, at, end)
        return at, at <= end
    if got.command != Op.CREATE:
        return at if _change_life(m, index) else STOPPED, False
    after = _create(m, index, at, end)
    if after <= end:
        m.class_id = -1
        if not (m.is_skipping and holder.skippable):
            after = _end_block(m, at, after)
    return after, False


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
    for index in range(m.index_bound if spend(m, m.index_bound) else 0):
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
    elif (
        m.has_entities
        and got.legacy_is_delta
        and m.entities_tick < int32(got.delta_from) <= m.net_tick
    ):
        ask(m, Status.GAP, 0)
    elif m.stamps and (got.update_baseline or not got.legacy_is_delta):
        _prepare_own_baselines(m)
    if m.status == Status.OK:
        m.entity_messages, m.has_entities = m.entity_messages + 1, 1
        m.has_alternates = got.alternate_baselines != 0
        if m.has_alternates:
            _note_alternates(m, start, start + size)
        got.has_pvs_vis_bits_deprecated &= 0xFFFFFFFF
        m.in_entities, m.entities_tick, m.last_index = 1, m.net_tick, -1
        m.entities_record_tick, m.entities_offset = m.tick, m.offset
        m.entities_left = int32(got.updated_entries)
        m.entity_at, m.length_at = got.entity_data, got.serialized_entities


@native
def _finish(m: Ref, at: int, end: int) -> None:
    """A delta may end with a list of deletions. In any other message, the unlisted are gone."""
    unread = m.least_deletion_bits
    if m.got.legacy_is_delta and end - at >= unread:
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
    elif not m.got.legacy_is_delta and spend(m, m.index_bound):
        for index in range(m.index_bound):
            holder = m.holders[index]
            if (
                holder.life != Life.EMPTY
                and holder.listed != m.entity_messages
                and not _delete(m, index)
            ):
                return


@native
def _restore(m: Ref, index: int) -> None:
    """Before an entry is repeated. See `blocks._back_up`."""
    if m.status != Status.FAILED and m.backup_of == index and m.backup_in == m.entity_messages:
        copy_region(m, m.holders[index], m.backup)


@native
def _read_entries(m: Ref, end: int) -> None:
    got = m.got
    header_step = m.visibility_header_step if got.has_pvs_vis_bits_deprecated else m.header_step
    is_plain = got.legacy_is_delta != 0 and not m.has_alternates
    at, index, left = m.entity_at, m.last_index, m.entities_left
    events, writes, extra = m.events.used, m.writes.used, m.extra.used
    m.class_id = -1
    while left > 0 and likely(may_go_on(m)):
        number, row, after = read_number(m, header_step, at, end)
        command, next_index = number & ((1 << COMMAND_BITS) - 1), index + (number >> COMMAND_BITS)
        length_at, is_update = m.length_at, True
        if m.logs_entities:
            events, writes, extra = m.events.used, m.writes.used, m.extra.used
        if not likely(
            is_plain & (command == Op.UPDATE) & (row.next == DONE) & (after <= end)
            and 0 <= next_index < m.index_bound
            and m.holders[next_index].life == Life.ACTIVE
        ):
            got.command, got.gap = command, number >> COMMAND_BITS
            after, is_update = _read_rare_entry(m, index, row.next, after, end)
            next_index = index + got.gap
        if likely(is_update):
            after = _update(m, next_index, after, end)
        if not likely(after <= end):
            m.events.used, m.writes.used, m.extra.used = events, writes, extra
            m.index, m.length_at = next_index if is_update else m.index, length_at
            fail(m, Problem.UNREADABLE)
            _restore(m, next_index)
            break
        at, index, left = after, next_index, left - 1
    m.entity_at, m.last_index, m.entities_left = at, index, left


@native
def read_entities(m: Ref, start: int, size: int) -> None:
    if not m.in_entities:
        _begin(m, start, size)
    end = m.got.entity_data + m.got.entity_data_size
    if m.status == Status.OK:
        _read_entries(m, end)
    if m.status == Status.OK:
        m.index = -1
        _finish(m, m.entity_at, end)
        m.in_entities = m.status != Status.OK
