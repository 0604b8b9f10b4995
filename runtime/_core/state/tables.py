"""String tables as they stand during decoding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from grammar import lzss, snappy
from grammar.errors import OverLimit
from grammar.replay import Grammar
from grammar.string_tables import Entry, KeyHistory, TableFormat, located
from grammar.text import from_text, to_text
from grammar.vocabulary.stream import BitReader
from runtime._core.state.problems import MOST_UNPACKED, ROW_BYTES, Problem


class TableRow(NamedTuple):
    key: bytes
    data: bytes | None
    packed: bool = False
    """Most values are replaced unread, so snappy is only undone on request."""

    @property
    def size(self) -> int:
        """As `limits.table_bytes` counts it: with the value unpacked."""
        key, data, packed = self
        stored = len(data or b"")
        if packed and data:
            stored = min(snappy.stated_size(data), MOST_UNPACKED * stored)
        return ROW_BYTES + len(key) + stored


class Table:
    def __init__(self, grammar: Grammar, name: str, table_format: TableFormat) -> None:
        self.name, self.format = name, table_format
        self.rows: dict[int, TableRow] = {}
        self.index_of_key: dict[bytes, int] = {}
        self.size = 0
        """Of its rows."""
        self._grammar = grammar
        self.keeps_value: bool = grammar.spec["tables"]["keep_value"]["value"]
        self._limits = grammar.limits

    def copy(self) -> "Table":
        copy = Table(self._grammar, self.name, self.format)
        copy.rows, copy.index_of_key = dict(self.rows), dict(self.index_of_key)
        copy.size = self.size
        return copy

    def value(self, index: int) -> bytes | None:
        return self.unpacked(self.rows[index]) if index in self.rows else None

    def unpacked(self, row: TableRow) -> bytes | None:
        if row.data is None or not row.packed:
            return row.data
        return snappy.unpack(row.data, self._limits["record_bytes"])

    def update(self, entries: Iterable[Entry]) -> None:
        """Apply one message. A row keeps its first key, and an entry without a value
        follows the rule `tables.keep_value`."""
        history = KeyHistory(self._grammar.codecs)
        most_rows, longest_key = self._limits["table_rows"], self._limits["string_bytes"]
        for index, sent_key, data, packed in entries:
            if not 0 <= index < most_rows:
                raise Problem.TABLE_TOO_LONG.error()
            if sent_key and len(sent_key.suffix) > longest_key:
                raise Problem.STRING_TOO_LONG.error()
            key = history.expand(sent_key) if sent_key else b""
            if index in self.rows:
                key = self.rows[index].key
                self.size -= self.rows[index].size
                if data is None and self.keeps_value:
                    _, data, packed = self.rows[index]
            else:
                self.index_of_key[key] = index
            row = self.rows[index] = TableRow(key, data, packed)
            self.size += row.size
            history.keys.append(key)

    def replace_all(self, items: Sequence[Any]) -> None:
        """Take the `items` of a CDemoStringTables table."""
        if len(items) > self._limits["table_rows"]:
            raise Problem.TABLE_TOO_LONG.error()
        rows = [TableRow(from_text(item.str), item.data or None) for item in items]
        if max((len(row.key) for row in rows), default=0) > self._limits["string_bytes"]:
            raise Problem.STRING_TOO_LONG.error()
        self.size = sum(row.size for row in rows)
        self.rows = dict(enumerate(rows))
        self.index_of_key = {row.key: index for index, row in self.rows.items()}


def room_left(tables: Sequence[Table]) -> int:
    """The bytes by which they may still grow. Refuses tables that are too many or too large."""
    if not tables:
        return 0
    limits, size = tables[0]._limits, sum(table.size for table in tables)
    OverLimit.check(len(tables), limits["tables"], "tables", "there are {} string tables")
    OverLimit.check(size, limits["table_bytes"], "table_bytes", "the string tables hold {} bytes")
    return limits["table_bytes"] - size


def check_snapshot(grammar: Grammar, snapshot: Any) -> None:
    """A CDemoStringTables, before any of its rows is made."""
    count, limits = len(snapshot.tables), grammar.limits
    OverLimit.check(count, limits["tables"], "tables", "a snapshot has {} string tables")
    size = ROW_BYTES * sum(len(table.items) for table in snapshot.tables)
    OverLimit.check(size, limits["table_bytes"], "table_bytes", "a snapshot's rows take {} bytes")


def key_in(table: Table | None, index: int) -> str | None:
    return to_text(table.rows[index].key) if table and index in table.rows else None


def baseline_key(class_id: int) -> bytes:
    return b"%d" % class_id


def created_table(
    grammar: Grammar, message: Any, check_time: Callable[[], None] = lambda: None
) -> tuple[Table, bytes]:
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
    if message.data_compressed and data.startswith(lzss.MAGIC):
        data = lzss.unpack(data, grammar.limits["record_bytes"], check_time)
    elif message.data_compressed:
        data = snappy.unpack(data, grammar.limits["record_bytes"])
    return Table(grammar, to_text(message.name), table_format), data


def read_entries(grammar: Grammar, table: TableFormat, data: bytes, count: int) -> Iterator[Entry]:
    if count > grammar.limits["table_rows"]:
        raise Problem.TABLE_TOO_LONG.error()
    layout, reader = grammar.table_entry(table), BitReader(data)
    return located(layout.parse_stream(reader) for _ in range(count))
