"""An engine's entities and tables at one moment."""

from collections.abc import Iterable
from typing import NamedTuple

from runtime._schema.naming import Naming
from runtime._schema.nodes import Struct
from runtime._state.entity import Entity, Store
from runtime._state.tables import Table


class Stored(NamedTuple):
    position: int
    serial: int
    struct: Struct
    store: Store


class Snapshot:
    def __init__(self, naming: Naming, stored: Iterable[Stored], tables: list[Table]) -> None:
        self.naming, self.tables = naming, tables
        self.entities = {one.position: Entity(*one, self) for one in stored}

    def entity(self, index: int) -> Entity | None:
        return self.entities.get(index)

    def table(self, name: str) -> Table | None:
        return next((table for table in self.tables if table.name == name), None)
