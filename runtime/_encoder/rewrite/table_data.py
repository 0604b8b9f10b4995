"""The editing of rows in string-table messages and snapshots."""

from functools import cache
from typing import Any

from grammar.text import from_text, to_text
from runtime._core.engine.engine import Engine
from runtime._core.state.problems import Problem
from runtime._core.state.tables import Table, baseline_key, created_table, read_entries
from runtime._encoder.builder.message_encoder import MessageEncoder, SentRow
from runtime._encoder.rewrite.blocks import BlockEditor
from runtime._encoder.rewrite.changes import Changes


class TableEditor:
    """Edits table messages in place. Each method returns whether it changed its message.

    It must see every message of the tables that it `concerns`, since a key is sent only once.
    """

    def __init__(
        self,
        message_encoder: MessageEncoder,
        changes: Changes,
        blocks: BlockEditor,
        first_pass: Engine,
    ) -> None:
        self._message_encoder, self._changes, self._blocks, self._first_pass = (
            message_encoder,
            changes,
            blocks,
            first_pass,
        )
        self._baselines: str = message_encoder.game_spec.setting("tables", "baselines")
        self._class_ids = {baseline_key(class_id): class_id for class_id in first_pass.class_names}
        self._baseline = cache(self._changed_baseline)
        self._tables: list[Table] = []

    def concerns(self, name: str) -> bool:
        return concerns_table(self._changes, name, self._baselines)

    def clear(self) -> None:
        self._tables.clear()

    def create(self, message: Any) -> bool:
        table, data = created_table(self._message_encoder.grammar, message)
        self._tables.append(table)
        if (changed := self._entries(table, data, message.num_entries, is_create=True)) is None:
            return False
        message.num_entries = changed[0]
        self._message_encoder.store_table_data(message, changed[1])
        return True

    def update(self, message: Any) -> bool:
        if not 0 <= message.table_id < len(self._tables):
            raise Problem.NO_SUCH_TABLE.error()
        table = self._tables[message.table_id]
        changed = self._entries(table, message.string_data, message.num_changed_entries)
        if changed is not None:
            message.num_changed_entries, message.string_data = changed
        return changed is not None

    def snapshot(self, message: Any) -> bool:
        is_changed = False
        for sent in message.tables:
            if not self.concerns(name := to_text(sent.table_name)):
                continue
            for table in self._tables:
                if table.name == name:
                    table.replace_all(sent.items)
            for items in (sent.items, sent.items_clientside):
                for index, item in enumerate(items):
                    row = from_text(item.str), item.data
                    # The client's own rows are numbered apart, and no edit names them.
                    new = self._row(name, index if items is sent.items else ~index, *row)
                    if new != row:
                        (item.str, item.data), is_changed = new, True
            first, added = self._changes.added_rows(name)
            if added and len(sent.items) == first:
                for key, value in added:
                    sent.items.add(str=key, data=value or None)
                is_changed = True
        return is_changed

    def _entries(
        self, table: Table, data: bytes, count: int, *, is_create: bool = False
    ) -> tuple[int, bytes] | None:
        if not self.concerns(table.name):
            return None
        entries = list(read_entries(self._message_encoder.grammar, table.format, data, count))
        known = {entry.position for entry in entries if entry.position in table.rows}
        table.update(entries)
        rows: list[SentRow] = []
        keys, is_changed = {}, self._changes.reencodes
        for index, sent_key, _, _ in entries:
            old = table.rows[index].key, table.value(index) or b""
            key, value = new = self._row(table.name, index, *old)
            sends_key = sent_key is not None or (index not in known and key != b"")
            has_value = value or (table.value(index) == value)
            rows.append((index, key if sends_key else None, value if has_value else None))
            keys[index], is_changed = key, is_changed or new != old
        # New rows follow the last of the table's own, so that no index moves.
        first, added = self._changes.added_rows(table.name)
        if added and (first - 1 in keys or (is_create and first == 0)):
            rows += [(i, key, value or None) for i, (key, value) in enumerate(added, first)]
        elif not is_changed:
            return None
        return len(rows), self._message_encoder.table_data(table.name, table.format, rows, keys.get)

    def _row(self, table: str, index: int, key: bytes, value: bytes) -> tuple[bytes, bytes]:
        if table in self._changes.tables:
            key, value = self._changes.row(table, index, key, value)
        return key, self._baseline(key, value) if table == self._baselines and value else value

    def _changed_baseline(self, key: bytes, data: bytes) -> bytes:
        """Edit a baseline. An alternate's key is its class's id, a colon and a number."""
        if (class_id := self._class_ids.get(key.partition(b":")[0])) is None:
            return data
        struct = self._first_pass.class_struct(class_id)
        return self._blocks.baseline(struct, data) if self._blocks.concerns(struct) else data


def concerns_table(changes: Changes, name: str, baselines: str) -> bool:
    holds_fields = name == baselines and bool(changes.watches)
    return changes.reencodes or holds_fields or name in changes.tables
