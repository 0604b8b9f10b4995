"""Records that state every entity and table at once."""

from collections.abc import Callable, Sequence

from grammar.entities import Command
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.entity import Entity
from runtime._encoder.builder import table_messages
from runtime._encoder.builder.bit_encoder import EntityEntry
from runtime._encoder.builder.classes import Classes
from runtime._encoder.builder.message_encoder import Message
from runtime._encoder.builder.tables import EditableTable


def full_state(
    classes: Classes,
    tables: Sequence[EditableTable],
    entities: Sequence[Entity],
    tick: int,
    net_tick: int,
    *,
    opening: Sequence[Message] | None = None,
    creation: Callable[[Entity], EntityEntry | None] | None = None,
) -> list[bytes]:
    """Return a full packet's records. With `opening`, a plain packet with those messages leads."""
    message_encoder, creation = classes.message_encoder, creation or classes.creation
    creates = list(map(creation, entities))
    # No write unsets a field. So a baseline that sets too many is emptied while these are created.
    conflicting = {
        e.class_name for e, entry in zip(entities, creates, strict=True) if entry is None
    }
    set_aside = {name: classes.baseline_data(name) for name in sorted(conflicting)}
    for name in set_aside:
        classes.set_baseline(classes.empty(name))
    if set_aside:
        creates = list(map(creation, entities))

    now = message_encoder.message(MessageRole.TICK, tick=net_tick)
    stated = [message_encoder.entities(list(filter(None, creates)), classes.count, net_tick, None)]
    if dormant := [EntityEntry(e.index, Command.LEAVE) for e in entities if not e.active]:
        stated.append(message_encoder.entities(dormant, classes.count, net_tick, net_tick - 1))

    records = []
    if opening is not None:
        messages = [now, *table_messages.updates(message_encoder, tables), *stated, *opening]
        records.append(message_encoder.packet(RecordRole.PACKET, tick, messages))
    snapshot, unlisted = table_messages.snapshot(message_encoder, tables)
    packet = {"data": message_encoder.packet_data([now, *unlisted, *stated])}
    records.append(
        message_encoder.record_of(
            RecordRole.FULL_PACKET, tick, string_table=snapshot, packet=packet
        )
    )
    for name, data in set_aside.items():
        classes.store_baseline(name, data)
    if set_aside:
        restoring = [now, *table_messages.updates(message_encoder, tables)]
        records.append(message_encoder.packet(RecordRole.PACKET, tick, restoring))
    return records
