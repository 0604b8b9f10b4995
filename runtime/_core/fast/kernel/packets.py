"""The kernel's entry point, and its decoding of records, messages and string-table entries."""

from runtime._core.fast.kernel.entities import read_entities
from runtime._core.fast.kernel.layout import DONE, Role, Status, Task
from runtime._core.fast.kernel.native import Ref, inlined, native
from runtime._core.fast.kernel.protobuf import int32, read_proto_fields, scan_messages
from runtime._core.fast.kernel.samples import take_samples
from runtime._core.fast.kernel.snappy import REFUSED, unpack
from runtime._core.fast.kernel.steps import (
    append_bits,
    can_continue,
    fail,
    has_room,
    peek,
    read_structure,
    request,
    words_for,
)
from runtime._core.state.problems import MOST_UNPACKED, ROW_BYTES, WORK_BUDGET_BYTES, Problem

# A packet's messages are gone through three times: a message may use a table entry that its own
# packet adds later.
_TABLES, _LOGGING, _ENTITIES = range(3)
_WORK_BETWEEN_YIELDS = 1 << 25


@native
def _read(m: Ref, step: int, at: int, end: int) -> int:
    return read_structure(m, step, at, end)


@inlined
def _entry_for(buffer: Ref, number: int) -> int:
    return number if 0 <= number < buffer.used else buffer.used - 1


@native
def _frame_records(m: Ref) -> None:
    """Find the whole, valid records from `m.start`, which is at `m.subject` in the file."""
    registers, origin = m.registers, 8 * m.subject - m.start
    m.records.used = m.next_record = 0
    while m.records.used < m.records.size:
        at = _read(m, m.record_step, m.start, m.end)
        if at > m.end or at & 7 or (at - m.start) >> 3 > m.record_bytes:
            break
        record = m.records[m.records.used]
        record.offset, record.kind, record.compressed = (
            (origin + m.start) >> 3,
            registers.command,
            registers.compressed,
        )
        record.role = m.record_roles[_entry_for(m.record_roles, registers.command)]
        record.tick = -1 if registers.tick == m.no_tick else registers.tick
        record.start, record.size = registers.payload, registers.payload_size
        m.records.used, m.start = m.records.used + 1, at


@native
def _frame_messages(m: Ref, record: Ref) -> None:
    """Queue a packet's messages that are of use, and top up the work budget by its size."""
    registers, queue = m.registers, m.queue
    if not read_proto_fields(m, m.packet_fields, record.start, record.size):
        return
    at, end = registers.data, registers.data + registers.data_size
    queue.used = count = 0
    saved = min(m.work_budget, WORK_BUDGET_BYTES * m.work_per_byte)
    m.work_budget = saved + min(record.size >> 3, WORK_BUDGET_BYTES) * m.work_per_byte
    while end - at >= 8 and has_room(m, queue, queue.used + 1):
        at, count = read_structure(m, m.message_step, at, end), count + 1
        if at > end or count > m.packet_messages:
            fail(m, Problem.UNREADABLE if at > end else Problem.TOO_MANY_MESSAGES)
            return
        kind = m.message_kinds[_entry_for(m.message_kinds, registers.id)]
        m.pause_due |= kind.pauses
        if kind.role != Role.SKIP or kind.wanted | kind.cue_size:
            if 0 < kind.cue_size <= registers.payload_size:
                m.is_cued |= peek(m, registers.payload) & (1 << kind.cue_size) - 1 == kind.cue
            message, queue.used = queue[queue.used], queue.used + 1
            message.id, message.role, message.wanted = registers.id, kind.role, kind.wanted
            message.start, message.size = registers.payload, registers.payload_size


@native
def _unpack_record(m: Ref, record: Ref) -> None:
    """Unpack a record over the one before, which keeps that memory in the processor's cache."""
    start, end = record.start >> 3, (record.start + record.size) >> 3
    size = unpack(m, start, end, m.unpack_start, m.unpack_room)
    if size != REFUSED:
        record.start, record.size, record.compressed = 8 * m.unpack_start, 8 * size, False


@native
def _log_table_writes(m: Ref, table: int, first: int, text_start: int) -> bool:
    """Put the table log's latest entries in the batch too."""
    entries, log, payloads = m.table_entries, m.table_writes, m.payloads
    words = m.table_text.used - text_start
    if not (
        has_room(m, log, log.used + entries.used - first)
        and has_room(m, payloads, payloads.used + words)
    ):
        return False
    for word in range(words):
        payloads[payloads.used + word] = m.table_text[text_start + word]
    for number in range(first, entries.used):
        entry, write = entries[number], log[log.used]
        write.offset, write.tick, write.table = m.offset, m.tick, m.tables[table].logged_as
        write.index, write.size, write.packed = entry.index, entry.data_size, entry.packed
        write.start = entry.data_start + 8 * (payloads.used - text_start)
        log.used += 1
    payloads.used += words
    return True


@native
def _log_table_entries(m: Ref, table: int, count: int, at: int, end: int) -> None:
    """Decode a table message's entries into a log, for Python to apply later.

    Python has the keys, and most entries are overwritten before anything reads them.
    """
    registers, log, text = m.registers, m.table_entries, m.table_text
    first, text_before, index, growth = log.used, text.used, -1, 0
    if count > m.table_rows:
        fail(m, Problem.TABLE_TOO_LONG)
        return
    for number in range(count):
        at = _read(m, m.tables[table].step, at, end)
        key_size = registers.suffix_size if registers.has_key else 0
        data_size = registers.data_size if registers.has_value else 0
        from_history, index = (
            registers.has_key != 0 and registers.from_history != 0,
            index + registers.gap,
        )
        if at > end:
            fail(m, Problem.UNREADABLE)
        elif not 0 <= index < m.table_rows:
            fail(m, Problem.TABLE_TOO_LONG)
        elif key_size >> 3 > m.string_bytes:
            fail(m, Problem.STRING_TOO_LONG)
        elif from_history and not 0 <= registers.slot < min(number, m.history_size):
            fail(m, Problem.NO_SUCH_KEY)
        elif has_room(m, log, log.used + 1):
            has_room(m, text, text.used + words_for(key_size) + words_for(data_size))
        if m.status != Status.OK:
            log.used, text.used = first, text_before
            return
        entry = log[log.used]
        entry.table, entry.message, entry.index = table, m.table_messages, index
        entry.key_start = append_bits(m, registers.suffix, key_size, text)
        entry.key_size = key_size >> 3 if registers.has_key else -1
        entry.slot, entry.shared = registers.slot if from_history else -1, registers.shared
        entry.data_start = append_bits(m, registers.data, data_size, text)
        entry.data_size, entry.packed = (
            (data_size + 7) >> 3 if registers.has_value else -1,
            registers.packed,
        )
        log.used += 1
        growth += ROW_BYTES + (key_size >> 3) + (max(registers.shared, 0) if from_history else 0)
        growth += max(entry.data_size, 0) * (MOST_UNPACKED if registers.packed else 1)
    if m.tables[table].logged_as >= 0 and not _log_table_writes(m, table, first, text_before):
        log.used, text.used = first, text_before
        return
    m.table_messages, m.table_budget = m.table_messages + 1, m.table_budget - growth
    if m.tables[table].eager or m.table_budget < 0:
        request(m, Status.TABLE, first)


@native
def _log_message(m: Ref, message: Ref) -> None:
    log, payloads = m.messages, m.payloads
    if has_room(m, log, log.used + 1) and has_room(
        m, payloads, payloads.used + words_for(message.size)
    ):
        entry = log[log.used]
        entry.offset, entry.tick, entry.net_tick, entry.id = (
            m.offset,
            m.tick,
            m.net_tick,
            message.id,
        )
        entry.start, entry.size = (
            append_bits(m, message.start, message.size, payloads),
            message.size >> 3,
        )
        log.used += 1


@inlined
def _apply_message(m: Ref, message: Ref) -> None:
    registers, role = m.registers, message.role
    if m.round == _ENTITIES:
        if role == Role.ENTITIES:
            read_entities(m, message.start, message.size)
    elif m.round == _LOGGING:
        if message.wanted:
            _log_message(m, message)
    elif role == Role.PYTHON:
        m.status = Status.MESSAGE
    elif role == Role.TICK and read_proto_fields(m, m.tick_fields, message.start, message.size):
        m.net_tick = registers.tick & 0xFFFFFFFF
    elif role == Role.UPDATE_TABLE and read_proto_fields(
        m, m.update_fields, message.start, message.size
    ):
        table, count = int32(registers.table_id), int32(registers.num_changed_entries)
        if not 0 <= table < m.tables.used:
            fail(m, Problem.NO_SUCH_TABLE)
        elif m.tables[table].step != DONE:
            _log_table_entries(
                m,
                table,
                count,
                registers.string_data,
                registers.string_data + registers.string_data_size,
            )


@inlined
def _apply_packet(m: Ref, record: Ref) -> None:
    if not m.in_packet:
        _frame_messages(m, record)
        m.in_packet, m.round, m.next_message = m.status == Status.OK, _TABLES, 0
    while can_continue(m):
        if m.next_message < m.queue.used:
            _apply_message(m, m.queue[m.next_message])
            if m.status == Status.OK or m.status == Status.MESSAGE or m.status == Status.TABLE:
                m.next_message += 1
        elif m.round < _ENTITIES:
            m.round, m.next_message = m.round + 1, 0
        else:
            m.in_packet = 0
            return


@native
def _spare_wake(m: Ref) -> bool:
    """Do what the scheduler has said it would do, if it has. See `Decision.period`."""
    if m.net_tick >= m.wake_at + m.wake_period or m.tick < 0 or m.samples.used == m.samples.size:
        return False
    m.samples.used += 1
    sample = m.samples[m.samples.used - 1]
    sample.tick, sample.sampler = m.tick, m.wake_sampler
    m.wake_at, m.spared_wakes = m.wake_at + m.wake_period, m.spared_wakes + 1
    return True


@inlined
def _end_packet(m: Ref) -> None:
    if m.logs_packets:
        packet = m.packets[m.packets.used]
        packet.offset, packet.tick, packet.net_tick = m.offset, m.tick, m.net_tick
        m.packets.used += 1
    m.wake_due = (m.is_written | m.is_cued) != 0 or (m.net_tick >= m.wake_at and not _spare_wake(m))
    rows = m.events.used + m.writes.used + m.messages.used + m.packets.used
    rows += m.table_writes.used << 3  # each is a whole message, and becomes a wide row
    rows += (m.payloads.used + m.extra.used + m.sampled_words) >> 2
    if m.pause_due or rows >= m.batch_rows:
        m.status, m.pause_due = Status.YIELD, 0


@native
def _apply_records(m: Ref) -> None:
    while m.next_record < m.records.used and m.status == Status.OK:
        if m.wake_due:
            m.status = Status.WAKE
            return
        record = m.records[m.next_record]
        role = record.role
        is_timed = role == Role.PACKET or role == Role.FULL_PACKET
        is_packet = role == Role.PACKET or role == Role.SIGNON_PACKET
        if is_timed and m.samples.used and not m.in_packet:
            take_samples(m, min(record.tick - 1, m.until_tick))
        if m.status != Status.OK or not has_room(m, m.packets, m.packets.used + 1):
            return
        if record.offset >= m.until_offset or (is_timed and record.tick > m.until_tick):
            m.status = Status.PAUSED
            return
        if is_timed and m.offset != record.offset:
            m.tick_before, m.tick, m.offset = m.tick, record.tick, record.offset
            if m.has_entities and m.tick < m.tick_before:
                fail(m, Problem.TICK_GOES_BACK)
                return
        m.offset = record.offset
        if is_packet and record.compressed:
            _unpack_record(m, record)
        is_first_state = role == Role.FULL_PACKET and not m.has_entities
        if role == Role.PYTHON or is_first_state or (is_packet and record.compressed):
            m.status = Status.RECORD
        elif is_packet:
            _apply_packet(m, record)
        if m.status == Status.OK:
            m.next_record += 1
            if is_packet:
                _end_packet(m)


@native
def run(m: Ref) -> None:
    m.status, m.work_until_yield = Status.OK, _WORK_BETWEEN_YIELDS
    m.index, m.path, m.missing_children.used = -1, -1, 0
    if m.task == Task.FRAME:
        _frame_records(m)
    elif m.task == Task.TABLE:
        _log_table_entries(m, m.subject, m.detail, m.start, m.end)
    elif m.task == Task.SAMPLE:
        take_samples(m, m.until_tick)
    elif m.task == Task.SCAN:
        scan_messages(m)
    else:
        _apply_records(m)
