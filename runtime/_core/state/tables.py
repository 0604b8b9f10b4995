"""String tables as they stand during decoding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from grammar import lzss, snappy
from grammar.errors import OverLimit
from grammar.replay import Grammar
from grammar.string_tables import Entry, KeyHistory, TableFormat, located
from grammar.text import from_text, to_text
from grammar.vocabulary.stream import BitReader
from runtime._core.state.problems import MOST_UNPACKED, ROW_BYTES, Problem


class TableRow(NamedTuple):
    """The key and value of one row of a string table."""

    key: bytes
    data: bytes | None
    packed: bool = False
    """Whether `data` is still snappy. Most values are replaced unread, so they stay packed."""

    @property
    def size(self) -> int:
        """Its size as `limits.table_bytes` counts it, with the value unpacked."""
        key, data, packed = self
        stored = len(data or b"")
        if packed and data:
            stored = min(snappy.stated_size(data), MOST_UNPACKED * stored)
        return ROW_BYTES + len(key) + stored


class UpdateRule(NamedTuple):
    """The choices on which parsers differ when an entry is for a row that exists."""

    keep_value: bool
    """An entry without a value keeps the row's value. If not, it clears it."""
    replace_key: bool = False
    """An entry with a key renames the row, as in gem. If not, a row keeps its first key."""


def updated_rows(
    grammar: Grammar,
    entries: Iterable[Entry],
    row_at: Callable[[int], TableRow | None],
    rule: UpdateRule,
) -> Iterator[tuple[int, bytes, TableRow]]:
    """Yield each entry's index, the key that it sent (b"" for none), and its row after it.

    The entries are those of one message, since a key can borrow from the keys before it there.
    `row_at` gives a row as it stands.
    """
    history = KeyHistory(grammar.codecs)
    most_rows, longest_key = grammar.limits["table_rows"], grammar.limits["string_bytes"]
    for index, sent, data, packed in entries:
        if not 0 <= index < most_rows:
            raise Problem.TABLE_TOO_LONG.error()
        if sent and len(sent.suffix) > longest_key:
            raise Problem.STRING_TOO_LONG.error()
        key = sent_key = history.expand(sent) if sent else b""
        if (old := row_at(index)) is not None:
            if not (rule.replace_key and sent_key):
                key = old.key
            if data is None and rule.keep_value:
                _, data, packed = old
        history.keys.append(key)
        yield index, sent_key, TableRow(key, data, packed)


class Table:
    """One string table: its format, and its rows by index."""

    def __init__(self, grammar: Grammar, name: str, table_format: TableFormat) -> None:
        self.name, self.format = name, table_format
        self.rows: dict[int, TableRow] = {}
        self.index_of_key: dict[bytes, int] = {}
        self.size = 0
        """The size of all its rows."""
        self.grammar = grammar
        self.keeps_value: bool = grammar.spec["tables"]["keep_value"]["value"]
        self._limits = grammar.limits

    def copy(self) -> "Table":
        copy = Table(self.grammar, self.name, self.format)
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
        """Apply the entries of one message."""
        rule = UpdateRule(keep_value=self.keeps_value)
        for index, _, row in updated_rows(self.grammar, entries, self.rows.get, rule):
            if (old := self.rows.get(index)) is None:
                self.index_of_key[row.key] = index
            else:
                self.size -= old.size
            self.rows[index] = row
            self.size += row.size

    def replace_all(self, items: Sequence[Any]) -> None:
        """Replace all rows with the `items` of a CDemoStringTables table."""
        if len(items) > self._limits["table_rows"]:
            raise Problem.TABLE_TOO_LONG.error()
        keys, values = [from_text(item.str) for item in items], [item.data for item in items]
        if max(map(len, keys), default=0) > self._limits["string_bytes"]:
            raise Problem.STRING_TOO_LONG.error()
        self.size = ROW_BYTES * len(keys) + sum(map(len, keys)) + sum(map(len, values))
        rows = zip(keys, [data or None for data in values], repeat(False))
        self.rows = dict(enumerate(map(tuple.__new__, repeat(TableRow), rows)))  # twice as quick
        self.index_of_key = {key: index for index, key in enumerate(keys)}


def room_left(tables: Sequence[Table]) -> int:
    """Return the bytes by which the tables may still grow, or raise if they are over a limit."""
    if not tables:
        return 0
    limits, size = tables[0]._limits, sum(table.size for table in tables)
    OverLimit.check(len(tables), limits["tables"], "tables", "there are {} string tables")
    OverLimit.check(size, limits["table_bytes"], "table_bytes", "the string tables hold {} bytes")
    return limits["table_bytes"] - size


def check_snapshot(grammar: Grammar, snapshot: Any) -> None:
    """Hold a CDemoStringTables to the limits, before any of its rows is made."""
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
    """Return the empty table that a CSVCMsg_CreateStringTable declares, and its entries' data."""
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
