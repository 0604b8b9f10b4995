"""An entity's fields by name, over either engine's way of storing them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, Protocol, Self

from grammar.field_paths import Path
from grammar.pointers import pointer_value
from grammar.vocabulary.codec import Kind
from runtime._core.schema.naming import Naming
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector, child_name
from runtime._support.public import public


class Store(Protocol):
    """An engine's storage of one entity. A place is whatever it needs to find a node's data."""

    root: Any

    @property
    def active(self) -> bool: ...

    def size(self, place: Any) -> int:
        """Return a vector's length, or for a pointer 0 or its variant plus 1."""

    def child(self, node: Struct | Vector | Pointer, place: Any, position: int) -> Any: ...

    def value(self, leaf: Leaf, place: Any) -> Any:
        """Return a leaf's value, or None if it was never set."""


@public("runtime.decode")
class FieldValue(NamedTuple):
    """One field of an entity: its field path, its dotted name and its value."""

    path: Path
    name: str
    value: Any


class TypedValue(NamedTuple):
    path: Path
    name: str
    value: Any
    kind: Kind


def walk(
    store: Store, node: Node, place: Any, path: Path = (), name: str = "", *, shape: bool = False
) -> Iterator[TypedValue]:
    """Yield every value that is set, by rising path.

    With `shape`, also yield the values that would rebuild its vectors and pointers.
    """
    if isinstance(node, Leaf):
        if (value := store.value(node, place)) is not None:
            yield TypedValue(path, name, value, node.codec.kind)
        return
    size = len(node.fields) if isinstance(node, Struct) else store.size(place)
    if shape and not isinstance(node, Struct) and node.codec is not None:
        own = pointer_value(size) if isinstance(node, Pointer) else size
        yield TypedValue(path, name, own, Kind.UINT)
    if isinstance(node, Pointer):
        if size:
            inner = store.child(node, place, size - 1)
            yield from walk(store, node.variants[size - 1], inner, path, name, shape=shape)
        return
    for position in range(size):
        child = node.fields[position].node if isinstance(node, Struct) else node.element
        inner, inner_name = store.child(node, place, position), child_name(name, node, position)
        yield from walk(store, child, inner, (*path, position), inner_name, shape=shape)


def look_up(store: Store, root: Struct, name: str) -> Any:
    """Return the value of a dotted name, or None."""
    return _value_below(store, root, store.root, name)


def _value_below(store: Store, node: Node, place: Any, name: str) -> Any:
    while not isinstance(node, Leaf):
        child: Node
        if isinstance(node, Struct):
            if (found := node.find(name)) is None:
                return None
            if rivals := node.rivals(name):
                values = [
                    _value_below(store, node.fields[at].node, store.child(node, place, at), rest)
                    for at, rest in (found, *rivals)
                ]
                return next((value for value in values if value is not None), None)
            position, name = found
            child = node.fields[position].node
        elif isinstance(node, Pointer):
            if (position := store.size(place) - 1) < 0:
                return None
            child = node.variants[position]
        else:
            digits, _, name = name.partition(".")
            if not digits.isdecimal() or (position := int(digits)) >= store.size(place):
                return None
            child = node.element
        place, node = store.child(node, place, position), child
    return None if name else store.value(node, place)


def path_name(store: Store, root: Struct, path: Path) -> str:
    """Name a path for a message. Where it leaves the schema, the rest stays in numbers."""
    node: Node = root
    place, name = store.root, ""
    for level, position in enumerate(path):
        if isinstance(node, Pointer):
            size = 0 if place is None else store.size(place)
            place = store.child(node, place, size - 1) if size else None
            node = node.variants[max(size - 1, 0)]
        child: Node
        if isinstance(node, Struct) and 0 <= position < len(node.fields):
            child, is_stored = node.fields[position].node, place is not None
        elif isinstance(node, Vector):
            child, is_stored = node.element, place is not None and 0 <= position < store.size(place)
        else:
            return f"{name}/{'/'.join(map(str, path[level:]))}".lstrip("/")
        place = store.child(node, place, position) if is_stored else None
        name, node = child_name(name, node, position), child
    return name


class World(Protocol):
    """What an entity refers to: a running engine, or a snapshot of one."""

    naming: Naming

    def entity(self, index: int) -> "Entity | None": ...

    def key_at(self, table: str, index: int) -> str | None: ...


Reader = Callable[[int], Any]
"""An engine's quick way to one field of a class, given an entity's index. None says that the field
has to be looked up the long way."""


def no_value(_: int) -> None:
    return None


class _NoReaders(dict[str, Reader]):
    def __missing__(self, _: object) -> Reader:
        return no_value


NO_READERS: Mapping[str, Reader] = _NoReaders()


class _Saved:
    """An unpickled entity's values. Unless a `State` came with it, this is also all its world."""

    def __init__(
        self, active: bool, name: str | None, fields: list[tuple[Any, ...]], naming: Naming
    ) -> None:
        self.active, self.name, self.fields, self.naming = active, name, fields, naming
        self._values = {field_name: value for _, field_name, value, _ in fields}

    def look_up(self, name: str) -> Any:
        if name not in self._values:  # an index may be given with any number of digits
            name = ".".join(
                f"{int(one):04d}" if one.isdecimal() else one for one in name.split(".")
            )
        return self._values.get(name)

    def entity(self, index: int) -> NoReturn:
        raise ValueError("this entity was pickled alone: pickle its State, to follow handles")

    def key_at(self, table: str, index: int) -> None:
        return None


def by_handle(world: World, handle: int | None, *, from_event: bool = False) -> "Entity | None":
    if handle is None or (parts := world.naming.split_handle(handle, from_event)) is None:
        return None
    entity = world.entity(parts[0])
    # Indices are reused, so a handle only holds while the serial is the same.
    return entity if entity and world.naming.short_serial(entity.serial) == parts[1] else None


@public("runtime.decode")
class Entity(Mapping[str, Any]):
    """A read-only mapping from field names to values. A field that was never set is not in it.

    A field's aliases, and `x`, `y` and `z` in world units, can be looked up and are not listed.
    Pickling saves its values as they stand. To `follow` handles afterwards, pickle its `State`.
    """

    _saved: "_Saved | None" = None
    """After unpickling, this stands in for the store."""

    def __init__(self, index: int, serial: int, struct: Struct, store: Store, world: World) -> None:
        self.index = index
        self.serial = serial
        self.class_name = struct.name
        self._struct, self._store, self._world = struct, store, world
        self._readers = NO_READERS

    @property
    def active(self) -> bool:
        """False while the entity is dormant (it has left, but is not deleted), and once deleted."""
        return self._saved.active if self._saved else self._store.active

    @property
    def name(self) -> str | None:
        """The entity's name in the string table `EntityNames`, such as `item_blink`."""
        if self._saved:
            return self._saved.name
        naming = self._world.naming
        return self._world.key_at(naming.entity_names, self.get(naming.name_index, -1))

    def follow(self, field: str) -> "Entity | None":
        """Return the entity that this handle field points to, if it exists."""
        return by_handle(self._world, self.get(field))

    def fields(self) -> Iterator[FieldValue]:
        """Yield (path, name, value) for each field, in the order of the paths."""
        return (FieldValue(*field[:3]) for field in self._typed_fields())

    def _typed_fields(self, *, shape: bool = False) -> Iterator[TypedValue]:
        if self._saved:
            return (TypedValue(p, name, v, Kind(kind)) for p, name, v, kind in self._saved.fields)
        return walk(self._store, self._struct, self._store.root, shape=shape)

    def __getitem__(self, name: str) -> Any:
        try:
            value = self._readers[name](self.index)
        except TypeError:  # not even a key
            value = None
        if value is None and (value := self._look_up(name)) is None:
            raise KeyError(name)
        return value

    def get(self, name: Any, default: Any = None) -> Any:
        """Return a field's value, or `default` if the entity has no such field."""
        value = self._readers[name](self.index) if isinstance(name, str) else None
        return default if value is None and (value := self._look_up(name)) is None else value

    def _look_up(self, name: Any) -> Any:
        if not isinstance(name, str):
            return None
        naming = self._world.naming
        for spelling in naming.field_spellings(name):
            saved = self._saved
            value = (
                saved.look_up(spelling) if saved else look_up(self._store, self._struct, spelling)
            )
            if value is not None:
                return value
        if name in naming.axes and None not in (parts := [*map(self.get, naming.axes[name])]):
            carrier = self._carrier()
            return naming.coordinate(*parts) if carrier is None else carrier.get(name)
        return None

    def _carrier(self) -> "Entity | None":
        """Find the pawn that carries this entity, whose own place is then only an offset."""
        naming = self._world.naming
        if not naming.can_be_carried(self.class_name) or isinstance(self._world, _Saved):
            return None
        handle = self.get(naming.parent)
        parent = by_handle(self._world, handle) if isinstance(handle, int) else None
        spellings = naming.class_spellings(parent.class_name) if parent else ()
        return parent if any(name in naming.carriers for name in spellings) else None

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self._typed_fields())

    def __len__(self) -> int:
        return sum(1 for _ in self._typed_fields())

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Entity) and self._identity() != other._identity():
            return False
        return super().__eq__(other)

    def _identity(self) -> tuple[int, int, str, bool]:
        return self.index, self.serial, self.class_name, self.active

    def __copy__(self) -> Self:
        """Give a second view of the same entity, where `__getstate__` would detach it."""
        vars(copy := object.__new__(type(self))).update(vars(self))
        return copy

    def __getstate__(self) -> tuple[Any, ...]:
        """Give only plain values, so that a pickle names no private module."""
        fields = [(*field[:3], field.kind.value) for field in self._typed_fields()]
        return *self._identity(), self.name, fields, self._world.naming.__getstate__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.index, self.serial, self.class_name, active, name, fields, naming = state
        self._saved = self._world = _Saved(active, name, fields, Naming.restored(naming))
        self._readers = NO_READERS

    def __repr__(self) -> str:
        return f"<Entity {self.index} {self.class_name}, serial {self.serial}>"
