"""An engine's entities and tables at one moment."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from runtime._core.schema.naming import Naming
from runtime._core.schema.nodes import Struct
from runtime._core.state.entity import Entity, Store
from runtime._core.state.tables import Table, key_in


class Stored(NamedTuple):
    """A copy of one entity, as an engine stores it."""

    position: int
    serial: int
    struct: Struct
    store: Store


class Snapshot:
    """Copied entities and tables, among which handles and names resolve as in an engine."""

    def __init__(self, naming: Naming, stored: Iterable[Stored], tables: list[Table]) -> None:
        self.naming, self.tables = naming, tables
        self.entities = {one.position: Entity(*one, self) for one in stored}

    @classmethod
    def of_unpickled(cls, naming: Naming, entities: dict[int, Entity]) -> Self:
        """Join entities again, so that their handles resolve. Each has saved its own name."""
        snapshot = cls(naming, (), [])
        snapshot.entities = entities
        for entity in entities.values():
            if entity._saved:
                entity._world = snapshot
        return snapshot

    def entity(self, index: int) -> Entity | None:
        return self.entities.get(index)

    def key_at(self, table: str, index: int) -> str | None:
        return key_in(next((one for one in self.tables if one.name == table), None), index)
