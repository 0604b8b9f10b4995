"""String tables as programs see them, under the names that gem's users know."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from grammar.errors import GrammarError
from grammar.replay import Grammar
from grammar.string_tables import Entry, TableFormat
from grammar.text import from_text, to_text
from runtime._core.spec.game_spec import game_spec_for
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._core.state.tables import (
    Table,
    TableRow,
    UpdateRule,
    created_table,
    read_entries,
    updated_rows,
)
from runtime._errors import ReplayDataError, UnknownTableError
from runtime._support.public import public


@public("runtime.decode")
@dataclass
class StringTableItem:
    """One entry of a message. A key that was not sent is "", and a value b""."""

    index: int
    key: str = ""
    value: bytes = b""


@public("runtime.decode")
@dataclass
class StringTable:
    """One string table: its rows, and the format that its entries are sent in."""

    index: int
    name: str
    items: dict[int, tuple[str, bytes]] = field(default_factory=dict, repr=False)
    """Index to (key, value). A row without a value has b""."""
    user_data_fixed_size: bool = False
    user_data_size_bits: int = 0
    flags: int = 0
    varint_bit_counts: bool = False


@public("runtime.decode")
@dataclass
class StringTables:
    """A replay's string tables, by id and by name."""

    tables: dict[int, StringTable] = field(default_factory=dict)
    name_index: dict[str, int] = field(default_factory=dict)

    def add(self, table: StringTable) -> None:
        """Add a table, in place of any with its id."""
        self.tables[table.index] = table
        self.name_index[table.name] = table.index

    def get_by_id(self, table_id: int) -> StringTable | None:
        """Return the table with this id, or None."""
        return self.tables.get(table_id)

    def get_by_name(self, name: str) -> StringTable | None:
        """Return the table of this name, or None."""
        return self.tables.get(self.name_index.get(name, -1))


def parse_string_table(
    buf: bytes,
    num_updates: int,
    name: str,
    user_data_fixed_size: bool = False,
    user_data_size_bits: int = 0,
    flags: int = 0,
    varint_bit_counts: bool = False,
    existing: StringTable | Mapping[int, tuple[str, bytes]] | None = None,
    *,
    specs: SpecPaths = (),
) -> list[StringTableItem]:
    """Decode the entries of one message.

    For an update, pass the table as `existing`: an entry without a key joins the key history with
    the key that its row already has.
    """
    table_format = TableFormat(user_data_fixed_size, user_data_size_bits, flags, varint_bit_counts)
    known = existing.items if isinstance(existing, StringTable) else existing or {}
    table = Table(_grammar(specs), name, table_format)
    rows = _updated_rows(table, buf, num_updates, known, keep_value=False)
    return [StringTableItem(index, to_text(key), row.data or b"") for index, key, row in rows]


def handle_create(msg: Any, string_tables: StringTables, *, specs: SpecPaths = ()) -> StringTable:
    """Add the table of a CSVCMsg_CreateStringTable, from any package's protobuf classes."""
    with _errors_of(to_text(msg.name)):
        declared, data = created_table(_grammar(specs), msg)
    items = parse_string_table(data, msg.num_entries, declared.name, *declared.format, specs=specs)
    rows = {item.index: (item.key, item.value) for item in items}
    table_id = max(string_tables.tables, default=-1) + 1
    string_tables.add(table := StringTable(table_id, declared.name, rows, *declared.format))
    return table


def handle_update(
    msg: Any, string_tables: StringTables, *, keep_value: bool = True, specs: SpecPaths = ()
) -> StringTable:
    """Apply a CSVCMsg_UpdateStringTable. An entry without a key keeps its row's key.

    An entry with a key renames its row, as in gem. In decoding, a row keeps its first key.

    `keep_value` is the rule for an entry without a value: gem keeps the old one, and so does this
    by default. Decoding clears it, as most parsers do, unless the spec row `tables.keep_value` says
    otherwise.
    """
    if (table := string_tables.get_by_id(msg.table_id)) is None:
        raise UnknownTableError(
            f"an update is for string table {msg.table_id}, which does not exist"
        )
    table_format = TableFormat(
        table.user_data_fixed_size, table.user_data_size_bits, table.flags, table.varint_bit_counts
    )
    declared = Table(_grammar(specs), table.name, table_format)
    data, count = msg.string_data, msg.num_changed_entries
    for index, _, row in _updated_rows(declared, data, count, table.items, keep_value=keep_value):
        table.items[index] = to_text(row.key), row.data or b""
    return table


def _updated_rows(
    table: Table,
    data: bytes,
    count: int,
    known: Mapping[int, tuple[str, bytes]],
    *,
    keep_value: bool,
) -> list[tuple[int, bytes, TableRow]]:
    """Apply the engine's rule to one message as gem does. To gem, an empty value is no value."""

    def row_at(index: int) -> TableRow | None:
        return TableRow(from_text(known[index][0]), known[index][1]) if index in known else None

    with _errors_of(table.name):
        entries = (
            Entry(index, key, table.unpacked(TableRow(b"", value, packed)) or None, False)
            for index, key, value, packed in read_entries(
                table.grammar, table.format, bytes(data), count if data else 0
            )
        )
        rule = UpdateRule(keep_value, replace_key=True)
        return list(updated_rows(table.grammar, entries, row_at, rule))


def _grammar(specs: SpecPaths) -> Grammar:
    return game_spec_for(Layers.load(specs), "", None).grammar


@contextmanager
def _errors_of(name: str) -> Iterator[None]:
    try:
        yield
    except GrammarError as error:
        raise ReplayDataError(f"the string table {name} does not decode: {error}") from None


def public_tables(tables: Iterable[Table], damaged: list[str]) -> StringTables:
    """Copy an engine's tables. A value that does not unpack is left empty, and put in `damaged`."""
    made = StringTables()
    for table_id, table in enumerate(tables):
        items = {}
        for index, row in sorted(table.rows.items()):
            try:
                value = table.unpacked(row)
            except GrammarError:
                value = None
                damaged.append(
                    f"row {index} of the table {table.name} is damaged: leaving it empty"
                )
            items[index] = to_text(row.key), value or b""
        made.add(StringTable(table_id, table.name, items, *table.format))
    return made
