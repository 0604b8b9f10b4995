"""Entities, game events and string tables, as gem's callbacks get them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntFlag
from typing import Any

from runtime import decode
from runtime.decode import (
    StringTable,
    StringTableItem,
    StringTables,
    handle_create,
    handle_update,
    parse_string_table,
)
from runtime.gem._clock import GameClock, GamePause

__all__ = [
    "ClassInfo",
    "Entity",
    "EntityHandler",
    "EntityManager",
    "EntityOp",
    "GameClock",
    "GameEvent",
    "GameEventHandler",
    "GamePause",
    "StringTable",
    "StringTableItem",
    "StringTables",
    "handle_create",
    "handle_update",
    "parse_string_table",
]

_AXES = frozenset("xyz")
"""Our entities compute these, in coordinates that are not gem's."""


class EntityOp(IntFlag):
    """What has happened to an entity, as flags."""

    NONE = 0
    CREATED = 1
    UPDATED = 2
    DELETED = 4
    ENTERED = 8
    LEFT = 16
    CREATED_ENTERED = CREATED | ENTERED
    UPDATED_ENTERED = UPDATED | ENTERED
    DELETED_LEFT = DELETED | LEFT

    def has(self, other: "EntityOp") -> bool:
        """Tell whether any of the other's flags is set."""
        return self._value_ & other._value_ != 0


@dataclass(slots=True)
class ClassInfo:
    """An entity's class. `serializer` is None: `decode.open(path).fields()` lists the fields."""

    class_id: int
    name: str
    serializer: None


class Entity:
    """A live entity. Each getter gives None if there is no such field of its type."""

    __slots__ = ("_has_left", "_values", "cls", "index", "serial")

    def __init__(self, index: int, serial: int, cls: Any) -> None:
        self.index, self.serial, self.cls = index, serial, cls
        self._values: Mapping[str, Any] = {}
        self._has_left = False

    @property
    def active(self) -> bool:
        """False while the entity is dormant, and once it is deleted."""
        return getattr(self._values, "active", True)

    def get(self, name: str) -> Any:
        """Give a field's value, or None."""
        return None if name in _AXES else self._values.get(name)

    def exists(self, name: str) -> bool:
        """Tell whether the field has a value."""
        return self.get(name) is not None

    def get_int32(self, name: str) -> int | None:
        """Give a whole number."""
        return value if isinstance(value := self._values.get(name), int) else None

    def get_uint32(self, name: str) -> int | None:
        """Give a whole number's low 32 bits."""
        return value & 0xFFFFFFFF if isinstance(value := self._values.get(name), int) else None

    def get_uint64(self, name: str) -> int | None:
        """Give a whole number."""
        return self.get_int32(name)

    def get_float32(self, name: str) -> float | None:
        """Give any number as a float."""
        return float(value) if isinstance(value := self.get(name), (int, float)) else None

    def get_bool(self, name: str) -> bool | None:
        """Give a flag, or whether a whole number is not 0."""
        return bool(value) if isinstance(value := self._values.get(name), int) else None

    def get_string(self, name: str) -> str | None:
        """Give a text."""
        return value if isinstance(value := self._values.get(name), str) else None

    def get_class_name(self) -> str:
        """Give the name of the entity's class."""
        return self.cls.name

    def get_class_id(self) -> int:
        """Give the number of the entity's class in this replay."""
        return self.cls.class_id

    def get_index(self) -> int:
        """Give the entity's index."""
        return self.index

    def get_serial(self) -> int:
        """Give the number that tells it from earlier entities of its index."""
        return self.serial

    def to_map(self) -> dict[str, Any]:
        """Copy all fields that have a value."""
        return dict(self._values)

    def __repr__(self) -> str:
        return f"Entity({self.index}, {self.cls.name!r})"


EntityHandler = Callable[[Entity, EntityOp], object]
_UPDATED, _OUR_UPDATE = EntityOp.UPDATED, decode.EntityOp.UPDATE
_OPS = {
    "create": EntityOp.CREATED_ENTERED,
    "recreate": EntityOp.CREATED_ENTERED,
    "update": EntityOp.UPDATED_ENTERED,
    "leave": EntityOp.LEFT,
    "delete": EntityOp.DELETED_LEFT,
}


class EntityManager:
    """The entities that exist now. A parser has one as `entity_manager`."""

    def __init__(self, parser: decode.ReplayParser) -> None:
        self._parser = parser
        self._entities: dict[int, Entity] = {}
        self._classes: dict[str, ClassInfo] = {}
        self._handlers: list[EntityHandler] = []

    def on_entity(self, handler: EntityHandler) -> None:
        """Call `handler(entity, op)` whenever an entity comes, goes or is updated."""
        if not self._handlers:
            self._parser.on_entity(self._call)
        self._handlers.append(handler)

    def find(self, index: int) -> Entity | None:
        """Find the entity that has this index."""
        return self._wrapped_if_any(self._parser.entity(index))

    def find_by_handle(self, handle: int) -> Entity | None:
        """Find the entity that a handle points to."""
        return self._wrapped_if_any(self._parser.by_handle(handle))

    def find_by_class_name(self, class_name: str) -> Entity | None:
        """Find the first active entity of a class."""
        return self._first(lambda one: one.class_name == class_name)

    def find_by_npc_name(self, npc_name: str) -> Entity | None:
        """Find the first active entity of a name, such as `npc_dota_hero_axe`."""
        return self._first(lambda one: one.name == npc_name)

    def filter(self, predicate: Any) -> list[Entity]:
        """List the entities for which `predicate(entity)` holds."""
        return [one for one in map(self._wrapped, self._parser.find()) if predicate(one)]

    def all_active(self) -> list[Entity]:
        """List the entities that are not dormant."""
        return self.filter(lambda one: one.active)

    def _call(self, ours: decode.Entity, our_op: decode.EntityOp) -> None:
        entity = self._entities.get(ours.index)
        if entity is None or entity._values is not ours:
            entity = self._wrapped(ours)
        if our_op is _OUR_UPDATE and not entity._has_left:
            op = _UPDATED
        else:
            op = _OPS[our_op]
            entity._has_left = op is EntityOp.LEFT
        for handler in self._handlers:
            handler(entity, op)

    def _first(self, is_wanted: Callable[[decode.Entity], bool]) -> Entity | None:
        found = (one for one in self._parser.find() if is_wanted(one) and one.active)
        return self._wrapped_if_any(next(found, None))

    def _wrapped_if_any(self, ours: decode.Entity | None) -> Entity | None:
        return None if ours is None else self._wrapped(ours)

    def _wrapped(self, ours: decode.Entity) -> Entity:
        entity = self._entities.get(ours.index)
        if entity is None or entity._values is not ours:
            if ours.class_name not in self._classes and (engine := self._parser._engine):
                for number, name in engine.class_names.items():
                    self._classes[name] = ClassInfo(number, name, None)
            entity = Entity(ours.index, ours.serial, self._classes[ours.class_name])
            entity._values, self._entities[ours.index] = ours, entity
        return entity


class GameEvent:
    """One game event. Each typed getter gives the value and None, or a zero and what is wrong."""

    def __init__(self, ours: decode.GameEvent) -> None:
        self._ours = ours

    @property
    def name(self) -> str:
        """The event's name."""
        return self._ours.name

    def __getitem__(self, name: str) -> Any:
        return self._ours[name]

    def get(self, name: str, default: Any = None) -> Any:
        """Give a key's value, or `default`."""
        return self._ours.get(name, default)

    def to_dict(self) -> dict[str, Any]:
        """Copy all keys and values."""
        return dict(self._ours)

    def get_bool(self, name: str) -> tuple[bool, str | None]:
        """Read a flag."""
        return self._typed(name, False, "bool")

    def get_float(self, name: str) -> tuple[float, str | None]:
        """Read a float."""
        return self._typed(name, 0.0, "float")

    def get_int32(self, name: str) -> tuple[int, str | None]:
        """Read a whole number of up to 32 bits."""
        return self._typed(name, 0, "long", "short", "byte")

    def get_string(self, name: str) -> tuple[str, str | None]:
        """Read a text."""
        return self._typed(name, "", "string")

    def get_uint64(self, name: str) -> tuple[int, str | None]:
        """Read a whole number of 64 bits."""
        return self._typed(name, 0, "uint64")

    def _typed(self, name: str, zero: Any, *types: str) -> tuple[Any, str | None]:
        if name not in self._ours:
            return zero, f"the event {self.name!r} has no key {name!r}"
        if (sent := self._ours._fields[name].removeprefix("val_")) not in types:
            return zero, f"the key {name!r} is a {sent}, not a {types[0]}"
        return self._ours[name], None


GameEventHandler = Callable[[GameEvent], object]
