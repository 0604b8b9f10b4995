"""The three ways in which a string table is sent: created, updated, and whole in a snapshot."""

from collections.abc import Iterable, Sequence
from typing import Any

from runtime._core.spec.sections import MessageRole
from runtime._encoder.builder.message_encoder import Message, MessageEncoder
from runtime._encoder.builder.tables import EditableTable


def creation(message_encoder: MessageEncoder, table: EditableTable) -> Message:
    rows = [(index, key, value or None) for index, (key, value) in sorted(table._rows.items())]
    create = message_encoder.new(
        MessageRole.CREATE_TABLE,
        name=table.name,
        num_entries=len(rows),
        user_data_fixed_size=table._format.fixed_size,
        user_data_size=(table._format.size_bits + 7) // 8,
        user_data_size_bits=table._format.size_bits,
        flags=table._format.flags,
        using_varint_bitcounts=table._format.varint_lengths,
    )
    message_encoder.store_table_data(
        create, message_encoder.table_data(table.name, table._format, rows)
    )
    table._sent.update(table._rows)
    table._changed.clear()
    return Message(message_encoder.ids[MessageRole.CREATE_TABLE], create.SerializeToString())


def updates(message_encoder: MessageEncoder, tables: Sequence[EditableTable]) -> list[Message]:
    """Return an update message for each table whose rows have changed since they were sent."""
    messages = []
    for table_id, table in enumerate(tables):
        if table._changed:
            messages.append(_update(message_encoder, table_id, table, table._changed, table._sent))
            table._sent.update(table._changed)
            table._changed.clear()
    return messages


def _update(
    message_encoder: MessageEncoder,
    table_id: int,
    table: EditableTable,
    which: Iterable[int],
    known: set[int],
) -> Message:
    rows = [
        (index, None if index in known else table._rows[index][0], table._rows[index][1] or None)
        for index in sorted(which)
    ]
    data = message_encoder.table_data(table.name, table._format, rows, lambda i: table._rows[i][0])
    return message_encoder.message(
        MessageRole.UPDATE_TABLE, table_id=table_id, num_changed_entries=len(rows), string_data=data
    )


def snapshot(
    message_encoder: MessageEncoder, tables: Sequence[EditableTable]
) -> tuple[dict[str, Any], list[Message]]:
    """Return a CDemoStringTables' fields, and updates for the tables that skip an index."""
    listed, others = [], []
    for table_id, table in enumerate(tables):
        if table._end > len(table):
            others.append(_update(message_encoder, table_id, table, table._rows, set()))
            continue
        rows = (table._rows[index] for index in range(len(table)))
        items = [{"str": key, "data": value or None} for key, value in rows]
        listed.append(
            {"table_name": table.name, "items": items, "table_flags": table._format.flags}
        )
    return {"tables": listed}, others
