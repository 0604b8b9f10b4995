"""The three ways in which a string table is sent: created, updated, and whole in a snapshot."""

from collections.abc import Iterable, Sequence
from typing import Any

from runtime._spec.sections import MessageRole
from runtime._write.composer import Composer, Message
from runtime._write.tables import EditableTable


def creation(composer: Composer, table: EditableTable) -> Message:
    rows = [(index, key, value or None) for index, (key, value) in sorted(table._rows.items())]
    create = composer.new(
        MessageRole.CREATE_TABLE,
        name=table.name,
        num_entries=len(rows),
        user_data_fixed_size=table._format.fixed_size,
        user_data_size=(table._format.size_bits + 7) // 8,
        user_data_size_bits=table._format.size_bits,
        flags=table._format.flags,
        using_varint_bitcounts=table._format.varint_lengths,
    )
    composer.store_table_data(create, composer.table_data(table.name, table._format, rows))
    table._sent.update(table._rows)
    table._changed.clear()
    return Message(composer.ids[MessageRole.CREATE_TABLE], create.SerializeToString())


def updates(composer: Composer, tables: Sequence[EditableTable]) -> list[Message]:
    """Of the rows that have changed since they were last sent."""
    messages = []
    for table_id, table in enumerate(tables):
        if table._changed:
            messages.append(_update(composer, table_id, table, table._changed, table._sent))
            table._sent.update(table._changed)
            table._changed.clear()
    return messages


def _update(
    composer: Composer, table_id: int, table: EditableTable, which: Iterable[int], known: set[int]
) -> Message:
    rows = [
        (index, None if index in known else table._rows[index][0], table._rows[index][1] or None)
        for index in sorted(which)
    ]
    data = composer.table_data(table.name, table._format, rows, lambda i: table._rows[i][0])
    return composer.message(
        MessageRole.UPDATE_TABLE, table_id=table_id, num_changed_entries=len(rows), string_data=data
    )


def snapshot(
    composer: Composer, tables: Sequence[EditableTable]
) -> tuple[dict[str, Any], list[Message]]:
    """A CDemoStringTables' fields. It cannot skip an index, so a table that does is an update."""
    listed, others = [], []
    for table_id, table in enumerate(tables):
        if table._end > len(table):
            others.append(_update(composer, table_id, table, table._rows, set()))
            continue
        rows = (table._rows[index] for index in range(len(table)))
        items = [{"str": key, "data": value or None} for key, value in rows]
        listed.append(
            {"table_name": table.name, "items": items, "table_flags": table._format.flags}
        )
    return {"tables": listed}, others
