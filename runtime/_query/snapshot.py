"""A replay's state at one tick."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grammar.errors import GrammarError
from grammar.text import to_text
from runtime._errors import ReplayDataError
from runtime._messages.dialect import Dialect
from runtime._state.entity import Entity
from runtime._state.tables import Table
from runtime._state.watching import Watch

if TYPE_CHECKING:
    from runtime._state.engine import Engine


@dataclass
class StringTable:
    index: int
    name: str
    items: dict[int, tuple[str, bytes]] = field(default_factory=dict, repr=False)
    """Index to (key, value). A row without a value has b""."""
    user_data_fixed_size: bool = False
    user_data_size_bits: int = 0
    flags: int = 0
    varint_bit_counts: bool = False


@dataclass
class StringTables:
    tables: dict[int, StringTable] = field(default_factory=dict)
    name_index: dict[str, int] = field(default_factory=dict)

    def add(self, table: StringTable) -> None:
        self.tables[table.index] = table
        self.name_index[table.name] = table.index

    def get_by_id(self, table_id: int) -> StringTable | None:
        return self.tables.get(table_id)

    def get_by_name(self, name: str) -> StringTable | None:
        return self.tables.get(self.name_index.get(name, -1))


def string_tables(tables: Iterable[Table]) -> StringTables:
    made = StringTables()
    for index, table in enumerate(tables):
        items = {i: (to_text(table.rows[i].key), table.value(i) or b"") for i in sorted(table.rows)}
        made.add(StringTable(index, table.name, items, *table.format))
    return made


@dataclass(frozen=True)
class HandleFormat:
    index_bits: int
    serial_bits: int
    none: int

    @classmethod
    def of(cls, dialect: Dialect) -> "HandleFormat":
        return cls(*(dialect.setting("handles", part) for part in cls.__dataclass_fields__))

    def index(self, handle: int) -> int:
        return handle % (1 << self.index_bits)

    def refers_to(self, handle: int, serial: int) -> bool:
        """Indices are reused, so a handle only holds while the serial is the same."""
        difference = (handle >> self.index_bits) - serial
        return handle != self.none and difference % (1 << self.serial_bits) == 0


@dataclass(frozen=True)
class State:
    tick: int
    """Of the last packet applied, or -1 before the first."""
    entities: dict[int, Entity] = field(repr=False)
    """By index. Dormant entities are among them."""
    string_tables: StringTables = field(repr=False)
    partial: bool
    """True if the replay was cut short or damaged before the tick that was asked for."""
    _handles: HandleFormat = field(repr=False)

    def find(self, *classes: str) -> list[Entity]:
        """The entities whose class matches one of these globs."""
        pattern = Watch(classes).class_pattern
        return [entity for entity in self.entities.values() if pattern.match(entity.class_name)]

    def by_handle(self, handle: int) -> Entity | None:
        """The entity that a handle field points to, if it still exists."""
        entity = self.entities.get(self._handles.index(handle))
        return entity if entity and self._handles.refers_to(handle, entity.serial) else None


def state_of(engine: "Engine", *, partial: bool = False) -> State:
    try:
        tables = string_tables(engine.tables)
    except GrammarError as error:
        cause = f"a string table's value is damaged: {error}"
        raise ReplayDataError(cause, offset=engine.offset, tick=engine.tick) from None
    return State(engine.tick, engine.entities(), tables, partial, HandleFormat.of(engine.dialect))
