"""String tables as they stand during decoding."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from grammar import lzss, snappy
from grammar.replay import Grammar
from grammar.stream import BitReader
from grammar.string_tables import Entry, KeyHistory, TableFormat, located
from grammar.text import from_text, to_text
from runtime._state.problems import Problem


class TableRow(NamedTuple):
    key: bytes
    data: bytes | None
    packed: bool = False
    """Most values are replaced unread, so snappy is only undone on request."""


class Table:
    def __init__(self, grammar: Grammar, name: str, table_format: TableFormat) -> None:
        self.name, self.format = name, table_format
        self.rows: dict[int, TableRow] = {}
        self.index_of_key: dict[bytes, int] = {}
        self._grammar = grammar
        self.keeps_value: bool = grammar.spec["tables"]["keep_value"]["value"]
        self._size_limit: int = grammar.spec["limits"]["record_bytes"]["value"]
        self._row_limit: int = grammar.spec["limits"]["table_rows"]["value"]

    def copy(self) -> "Table":
        copy = Table(self._grammar, self.name, self.format)
        copy.rows, copy.index_of_key = dict(self.rows), dict(self.index_of_key)
        return copy

    def value(self, index: int) -> bytes | None:
        return self.unpacked(self.rows[index]) if index in self.rows else None

    def unpacked(self, row: TableRow) -> bytes | None:
        if row.data is None or not row.packed:
            return row.data
        return snappy.unpack(row.data, self._size_limit)

    def update(self, entries: Iterable[Entry]) -> None:
        """Apply one message. A row keeps its first key, and an entry without a value
        follows the rule `tables.keep_value`."""
        history = KeyHistory(self._grammar.codecs)
        for index, sent_key, data, packed in entries:
            if not 0 <= index < self._row_limit:
                raise Problem.TABLE_TOO_LONG.error()
            key = history.expand(sent_key) if sent_key else b""
            if index in self.rows:
                key = self.rows[index].key
                if data is None and self.keeps_value:
                    _, data, packed = self.rows[index]
            else:
                self.index_of_key[key] = index
            self.rows[index] = TableRow(key, data, packed)
            history.keys.append(key)

    def replace_all(self, items: Iterable[Any]) -> None:
        """Take the `items` of a CDemoStringTables table."""
        rows = (TableRow(from_text(item.str), item.data or None) for item in items)
        self.rows = dict(enumerate(rows))
        self.index_of_key = {row.key: index for index, row in self.rows.items()}


def key_in(table: Table | None, index: int) -> str | None:
    return to_text(table.rows[index].key) if table and index in table.rows else None


def baseline_key(class_id: int) -> bytes:
    return b"%d" % class_id


def created_table(grammar: Grammar, message: Any) -> tuple[Table, bytes]:
    """The empty table that a CSVCMsg_CreateStringTable declares, and its entries' data."""
    if message.user_data_fixed_size and message.user_data_size_bits < 0:
        raise Problem.UNREADABLE.error()
    table_format = TableFormat(
        message.user_data_fixed_size,
        message.user_data_size_bits,
        message.flags,
        message.using_varint_bitcounts,
    )
    data = message.string_data
    if message.data_compressed:
        unpack = lzss.unpack if data.startswith(lzss.MAGIC) else snappy.unpack
        data = unpack(data, grammar.spec["limits"]["record_bytes"]["value"])
    return Table(grammar, to_text(message.name), table_format), data


def read_entries(grammar: Grammar, table: TableFormat, data: bytes, count: int) -> Iterator[Entry]:
    layout, reader = grammar.table_entry(table), BitReader(data)
    return located(layout.parse_stream(reader) for _ in range(count))
