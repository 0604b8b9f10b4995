"""A replay's state at one tick."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from runtime._core.schema.naming import Naming
from runtime._core.state.entity import Entity, World, by_handle
from runtime._core.state.snapshot import Snapshot
from runtime._core.state.tables import Table
from runtime._query.queries import Globs, as_tuple
from runtime._query.string_tables import StringTables, public_tables
from runtime._support.globs import any_of
from runtime._support.lazy import LazyModule
from runtime._support.public import public
from runtime._support.warn import warn

if TYPE_CHECKING:
    from runtime._core.engine import engine as engines
else:
    engines = LazyModule("runtime._core.engine.engine")  # it loads NumPy


def matching(world: World, entities: list[Entity], classes: Globs) -> list[Entity]:
    matches, spellings = any_of(as_tuple(classes)).match, world.naming.class_spellings
    return [entity for entity in entities if any(map(matches, spellings(entity.class_name)))]


def tables_with_warnings(tables: list[Table]) -> StringTables:
    damaged: list[str] = []
    made = public_tables(tables, damaged)
    for text in damaged:
        warn(text)
    return made


@public("runtime.decode")
class State:
    """A replay's entities and string tables at one tick, as `Replay.state` gives them."""

    def __init__(self, engine: "engines.Engine", *, partial: bool = False) -> None:
        self._snapshot = engine.snapshot()
        self.tick = engine.tick
        """Of the last packet applied, or -1 before the first."""
        self.entities: dict[int, Entity] = self._snapshot.entities
        """By index. Dormant entities are among them."""
        self.partial = partial
        """True if the replay was cut short or damaged before the tick that was asked for."""

    @cached_property
    def string_tables(self) -> StringTables:
        """The string tables at that tick."""
        return tables_with_warnings(self._snapshot.tables)

    def find(self, classes: Globs = None) -> list[Entity]:
        """The entities whose class matches a glob, or one of several."""
        return matching(self._snapshot, [*self.entities.values()], classes)

    def by_handle(self, handle: int | None, *, from_event: bool = False) -> Entity | None:
        """The entity that a handle points to, if it still exists. Game events pack theirs
        differently from fields."""
        return by_handle(self._snapshot, handle, from_event=from_event)

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "string_tables": self.string_tables}
        state["_naming"] = state.pop("_snapshot").naming.__getstate__()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        naming = Naming.restored(vars(self).pop("_naming"))
        self._snapshot = Snapshot.of_unpickled(naming, self.entities)

    def __repr__(self) -> str:
        marked = ", partial" if self.partial else ""
        return f"<State at tick {self.tick}: {len(self.entities)} entities{marked}>"
