"""The set-up of a new machine with everything that follows from the spec and the watchlist."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from grammar.vocabulary.spec import Row
from runtime._core.engine.schedules import NEVER
from runtime._core.engine.watchlist import Watchlist
from runtime._core.fast import flow, structures
from runtime._core.fast.kernel.layout import (
    DATA_PADDING,
    HEADER_BITS,
    LIMITS,
    MAX_CACHED_FIELDS,
    MAX_PLAIN_FIELDS,
    MESSAGE_KIND,
    NESTED,
    NO_BASELINE,
    PACKED,
    REGISTER,
    Role,
)
from runtime._core.fast.machine import Machine
from runtime._core.fast.program import Program
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.game_spec import PAYLOADS, GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.problems import WORK_BUDGET_BYTES

_KERNEL_ROLES = {
    RecordRole.PACKET: Role.PACKET,
    RecordRole.SIGNON_PACKET: Role.SIGNON_PACKET,
    RecordRole.FULL_PACKET: Role.FULL_PACKET,
    MessageRole.TICK: Role.TICK,
    MessageRole.UPDATE_TABLE: Role.UPDATE_TABLE,
    MessageRole.ENTITIES: Role.ENTITIES,
    None: Role.SKIP,
}
_PROTO_MESSAGES = {
    "packet_fields": PAYLOADS[RecordRole.PACKET],
    "tick_fields": PAYLOADS[MessageRole.TICK],
    "update_fields": PAYLOADS[MessageRole.UPDATE_TABLE],
    "entities_fields": PAYLOADS[MessageRole.ENTITIES],
    "alternate_fields": f"{PAYLOADS[MessageRole.ENTITIES]}.alternate_baseline_t",
}
_RECORDS_A_CHUNK = 8192
_BATCH_ROWS = 1 << 18
_MOST_WORK_PER_BYTE = 1 << 40  # so that the work budget fits a word
_VARINT, _LENGTH_DELIMITED = 0, 2


def new_machine(replay_reader: ReplayReader, watchlist: Watchlist) -> tuple[Machine, Program]:
    game_spec = replay_reader.game_spec
    machine = Machine(game_spec.limits["buffer_bytes"], replay_reader.source.deadline)
    m, program, grammar = machine.m, Program(machine, game_spec.grammar), game_spec.grammar

    m.record_step = program.structure_step(grammar.record, structures.RECORD)
    m.message_step = program.structure_step(grammar.message, structures.MESSAGE)
    m.path_step = program.step_for(
        grammar.field_paths, lambda: flow.path_operations(grammar.field_paths.operations)
    )
    m.length_step = program.value_step(grammar.block_length)

    m.no_tick = game_spec.setting("record", "no_tick")
    m.history_size = game_spec.setting("table_entry", "history_size")
    for limit in LIMITS:
        setattr(m, limit, game_spec.limits[limit])
    m.work_per_byte = min(game_spec.limits["work_per_byte"], _MOST_WORK_PER_BYTE)
    m.work_budget = WORK_BUDGET_BYTES * m.work_per_byte
    machine.data.reserve(DATA_PADDING)
    machine.entity_masks.reserve(m.entities)
    machine.cached_fields.reserve(MAX_PLAIN_FIELDS + m.entities * MAX_CACHED_FIELDS)
    machine.shortcuts.reserve(1 << HEADER_BITS)
    machine.records.reserve(_RECORDS_A_CHUNK)
    machine.paths.reserve(m.path_depth + 3)
    for mask in (
        "on_update",
        "on_every_update",
        "on_create",
        "on_lifecycle",
        "on_trigger",
        "pausing",
        "waking",
    ):
        setattr(m, mask, getattr(watchlist, mask))
    m.logs_packets, m.may_skip, m.batch_rows = watchlist.packets, watchlist.may_skip, _BATCH_ROWS
    m.tick_before, m.wake_at = -1, NEVER
    m.tick, m.supplied_baseline, m.check_lengths = -1, NO_BASELINE, 1

    _set_roles(machine, game_spec, watchlist)
    for name, message in _PROTO_MESSAGES.items():
        _set_proto_fields(machine, name, game_spec, message)
    return machine, program


def _kernel_roles(rows: Mapping[str, Row], roles: Mapping[int, Any], count: int) -> list[Role]:
    """Return each id's role. The last serves all higher ids. Unknown ids go to Python."""
    table = [Role.PYTHON] * count
    for row in rows.values():
        table[row["id"]] = _KERNEL_ROLES.get(roles.get(row["id"]), Role.PYTHON)
    return table


def _set_roles(machine: Machine, game_spec: GameSpec, watchlist: Watchlist) -> None:
    records, messages = game_spec.spec["records"], game_spec.spec["messages"]
    count = max((row["id"] for row in records.values()), default=0) + 2
    machine.record_roles.append(_kernel_roles(records, game_spec.record_roles, count))

    wanted, pausing = watchlist.message_ids, watchlist.pausing_ids
    named = [n for ids in (wanted, pausing) if isinstance(ids, tuple | list | Set) for n in ids]
    count = max((*(row["id"] for row in messages.values()), *named, *watchlist.cues), default=0) + 2
    kinds = np.zeros(count, MESSAGE_KIND)
    kinds["role"] = _kernel_roles(messages, game_spec.message_roles, count)
    for column, ids in (("wanted", wanted), ("pauses", pausing)):
        kinds[column] = [number in ids for number in range(count)] if ids else False
    for number, cue in watchlist.cues.items():
        kinds[["cue", "cue_size"]][number] = int.from_bytes(cue, "little"), 8 * len(cue)
    machine.message_kinds.append(kinds)


def _set_proto_fields(machine: Machine, name: str, game_spec: GameSpec, message: str) -> None:
    """Tell the kernel which fields of a protobuf message go to which registers.

    Nested and packed fields with no register are listed too, since the library would validate them.
    """
    registers, filled = {}, []
    for field in game_spec.protos.pool.FindMessageTypeByName(message).fields:
        if field.name in REGISTER:
            is_span = field.type in (field.TYPE_BYTES, field.TYPE_MESSAGE)
            tag = field.number << 3 | (_LENGTH_DELIMITED if is_span else _VARINT)
            registers[tag] = REGISTER[field.name]
            filled += [registers[tag], registers[tag] + is_span]
        elif field.type == field.TYPE_MESSAGE or field.is_packed:
            registers[field.number << 3 | _LENGTH_DELIMITED] = PACKED if field.is_packed else NESTED
    table = getattr(machine.m, name)
    table.count, table.low, table.high = max(registers) + 1, min(filled), max(filled) + 1
    table.first = machine.tags.append([registers.get(tag, 0) for tag in range(table.count)])
