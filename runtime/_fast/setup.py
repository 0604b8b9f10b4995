"""A new machine, told all that follows from the spec alone."""

from collections.abc import Set

from runtime._fast import flow
from runtime._fast.machine import Machine
from runtime._fast.program import Program
from runtime._kernel.layout import NO_OFFER, REGISTER, Role
from runtime._messages.dialect import PAYLOADS, Dialect
from runtime._spec.sections import MessageRole, RecordRole
from runtime._state.watching import Watchlist

_KERNEL_ROLES = {
    RecordRole.PACKET: Role.PACKET,
    RecordRole.SIGNON_PACKET: Role.SIGNON_PACKET,
    RecordRole.FULL_PACKET: Role.FULL_PACKET,
    MessageRole.TICK: Role.TICK,
    MessageRole.UPDATE_TABLE: Role.UPDATE_TABLE,
    MessageRole.ENTITIES: Role.ENTITIES,
    None: Role.SKIP,
}
_PICKS = {
    "packet_fields": PAYLOADS[RecordRole.PACKET],
    "tick_fields": PAYLOADS[MessageRole.TICK],
    "update_fields": PAYLOADS[MessageRole.UPDATE_TABLE],
    "entities_fields": PAYLOADS[MessageRole.ENTITIES],
    "alternate_fields": f"{PAYLOADS[MessageRole.ENTITIES]}.alternate_baseline_t",
}
_RECORDS_A_CHUNK = 8192
_BATCH_ROWS = 1 << 18
_VARINT, _LENGTH_DELIMITED = 0, 2


def new_machine(dialect: Dialect, watchlist: Watchlist) -> tuple[Machine, Program]:
    machine = Machine(dialect.limits["buffer_bytes"])
    m, program, grammar = machine.m, Program(machine, dialect.grammar), dialect.grammar

    m.record_step = program.structure_step(grammar.record)
    m.message_step = program.structure_step(grammar.message)
    m.path_step = program.step_for(
        grammar.field_paths, lambda: flow.path_operations(grammar.field_paths.operations)
    )
    m.length_step = program.value_step(grammar.block_length)
    m.deletion_count_step = program.value_step(grammar.codecs.integer("entity", "deletion_count"))
    m.deletion_gap_step = program.value_step(grammar.codecs.integer("entity", "deletion_gap"))

    m.no_tick = dialect.setting("record", "no_tick")
    m.history_size = dialect.setting("table_entry", "history_size")
    m.least_deletion_bits = grammar.least_deletion_bits
    for limit in ("record_bytes", "entities", "vector_length", "table_rows", "path_depth"):
        setattr(m, limit, dialect.limits[limit])
    machine.entity_masks.reserve(m.entities)
    machine.records.reserve(_RECORDS_A_CHUNK)
    machine.paths.reserve(m.path_depth + 3)
    for mask in (
        "on_update",
        "on_every_update",
        "on_create",
        "on_lifecycle",
        "on_trigger",
        "pausing",
    ):
        setattr(m, mask, getattr(watchlist, mask))
    m.logs_packets, m.may_skip, m.batch_rows = watchlist.packets, watchlist.may_skip, _BATCH_ROWS
    m.tick_before = -1
    m.tick, m.offered, m.check_lengths, m.check_gaps = -1, NO_OFFER, 1, 1

    _set_roles(machine, dialect, watchlist)
    for name, message in _PICKS.items():
        _set_pick(machine, name, dialect, message)
    return machine, program


def _set_roles(machine: Machine, dialect: Dialect, watchlist: Watchlist) -> None:
    """Each table ends with one entry for all the ids beyond it."""
    kinds = range(max(dialect.record_roles, default=0) + 2)
    machine.record_roles.append(
        [_KERNEL_ROLES.get(dialect.record_roles.get(kind), Role.PYTHON) for kind in kinds]
    )
    wanted, pausing = watchlist.message_ids, watchlist.pausing_ids
    named = [n for ids in (wanted, pausing) if isinstance(ids, tuple | list | Set) for n in ids]
    machine.message_kinds.append(
        [
            (
                _KERNEL_ROLES.get(dialect.message_roles.get(n), Role.PYTHON),
                n in wanted,
                n in pausing,
            )
            for n in range(max((*dialect.message_roles, *named), default=0) + 2)
        ]
    )


def _set_pick(machine: Machine, name: str, dialect: Dialect, message: str) -> None:
    """The fields that have a register of their name."""
    registers, filled = {}, []
    for field in dialect.protos.pool.FindMessageTypeByName(message).fields:
        if field.name in REGISTER:
            is_span = field.type in (field.TYPE_BYTES, field.TYPE_MESSAGE)
            tag = field.number << 3 | (_LENGTH_DELIMITED if is_span else _VARINT)
            registers[tag] = REGISTER[field.name]
            filled += [registers[tag], registers[tag] + is_span]
    pick = getattr(machine.m, name)
    pick.count, pick.low, pick.high = max(registers) + 1, min(filled), max(filled) + 1
    pick.first = machine.tags.append([registers.get(tag, 0) for tag in range(pick.count)])
