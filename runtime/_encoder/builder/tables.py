"""String tables that can be edited row by row."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from grammar.errors import DoesNotFit, suggestion
from grammar.string_tables import TableFormat
from grammar.text import from_text, to_text
from runtime._core.spec.game_spec import GameSpec
from runtime._core.state.tables import Table
from runtime._encoder.builder.bit_encoder import encoded_members
from runtime._encoder.builder.errors import EncodeError
from runtime._support.public import public

Text = str | bytes
Which = int | Text
"""A row's index, or its key."""


@public("runtime.encode")
class TableRow(NamedTuple):
    """One row of a string table."""

    index: int  # type: ignore[assignment]
    key: str
    value: bytes
    """The value, which is b"" for a row that has none."""


@public("runtime.encode")
class EditableTable:
    """A string table whose rows are named by index (an int) or by key. Indices never move."""

    def __init__(self, game_spec: GameSpec, name: str, table_format: TableFormat) -> None:
        self.name = name
        self._game_spec, self._format = game_spec, table_format
        self._rows: dict[int, tuple[bytes, bytes]] = {}
        self._index_of_key: dict[bytes, int] = {}
        self._end = 0
        self._changed: set[int] = set()
        self._sent: set[int] = set()
        """The rows whose keys a reader has. The wire can neither change nor take back a key."""
        self._before_change: Callable[[], None] = lambda: None

    @classmethod
    def _copy_of(cls, game_spec: GameSpec, source: Table) -> Self:
        table = cls(game_spec, source.name, source.format)
        for index, row in source.rows.items():
            table._put(index, row.key, source.value(index) or b"")
        table._changed.clear()
        return table

    def get(self, which: Which) -> TableRow | None:
        """Return the row of this index or key, or None."""
        index = which if isinstance(which, int) else self._index_of_key.get(self._bytes(which), -1)
        if index not in self._rows:
            return None
        key, value = self._rows[index]
        return TableRow(index, to_text(key), value)

    def add(self, key: Text, value: Text = b"", *, index: int | None = None) -> int:
        """Add a row, by default after the last. Returns its index."""
        index = self._end if index is None else index
        if index in self._rows or not 0 <= index < self._game_spec.limits["table_rows"]:
            raise EncodeError(f"{self.name} has no free row {index}")
        self._store(index, self._unused(key), self._bytes(value))
        return index

    def replace(self, which: Which, value: Text | None = None, *, key: Text | None = None) -> None:
        """Give a row another value, another key, or both."""
        index = self._required(which)
        new_key, new_value = self._rows[index]
        if key is not None and self._bytes(key) != new_key:
            if index in self._sent:
                raise EncodeError(f"row {index} of {self.name} is sent: its key cannot change")
            new_key = self._unused(key)
        self._store(index, new_key, new_value if value is None else self._bytes(value))

    def remove(self, which: Which) -> None:
        """Empty a row, since the wire cannot remove one. A key that is sent already stays."""
        index = self._required(which)
        self._store(index, self._rows[index][0] if index in self._sent else b"", b"")

    def __iter__(self) -> Iterator[TableRow]:
        """Yield the rows that exist now, by index, each as it stands when its turn comes."""
        return filter(None, map(self.get, sorted(self._rows)))

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, which: Which) -> bool:
        return self.get(which) is not None

    def __repr__(self) -> str:
        return f"<EditableTable {self.name}, {len(self)} rows>"

    def _required(self, which: Which) -> int:
        if (row := self.get(which)) is None:
            keys = map(to_text, self._index_of_key)
            near = "" if isinstance(which, int) else suggestion(to_text(which), keys)
            raise EncodeError(f"{self.name} has no row {which!r}.{near}")
        return row.index

    def _bytes(self, text: Text) -> bytes:
        if not isinstance(text, str | bytes):
            raise EncodeError(f"the keys and values of {self.name} are text or bytes, not {text!r}")
        return from_text(text)

    def _unused(self, key: Text) -> bytes:
        if (data := self._bytes(key)) and data in self._index_of_key:
            raise EncodeError(f"{self.name} has the key {key!r} already")
        return data

    def _store(self, index: int, key: bytes, value: bytes) -> None:
        entry = {
            "gap": 1,
            "has_key": True,
            "key": {"from_history": False, "slot": None, "shared": None, "suffix": key},
            "has_value": bool(value),
            "value": {"packed": False, "data": value},
        }
        try:
            encoded_members(self._game_spec.grammar.table_entry(self._format), entry)
        except DoesNotFit as error:
            raise EncodeError(f"row {index} of {self.name} does not fit: {error}") from None
        self._before_change()
        self._put(index, key, value)

    def _put(self, index: int, key: bytes, value: bytes) -> None:
        if index in self._rows and self._index_of_key.get(self._rows[index][0]) == index:
            del self._index_of_key[self._rows[index][0]]
        self._rows[index], self._index_of_key[key] = (key, value), index
        self._end = max(self._end, index + 1)
        self._changed.add(index)
