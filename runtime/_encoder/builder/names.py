"""The lookup of a field's path by its dotted name, and the writes that an assignment makes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grammar.errors import DoesNotFit, suggestion
from grammar.field_paths import Path
from grammar.pointers import pointer_value
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector
from runtime._core.state.tree import Tree


class NeededSize(NamedTuple):
    """A vector or pointer that is too small for a write under it, and the value that it needs."""

    path: Path
    node: Vector | Pointer
    value: int


class Target(NamedTuple):
    """The field that a name leads to."""

    path: Path
    node: Node
    size: int
    """The current size, if it is a vector or a pointer."""
    too_small: tuple[NeededSize, ...]


def locate(tree: Tree, name: str, length_limit: int) -> Target:
    """Find a field without changing the tree. Raise `DoesNotFit` if the class lacks it."""
    node: Node = tree.struct
    place: Any = tree.root
    path: Path = ()
    too_small = []
    while name or not path:
        if isinstance(node, Pointer):
            if not (size := tree.size(place)):
                too_small.append(NeededSize(path, node, pointer_value(size := 1)))
            node, place = node.variants[size - 1], tree.child(node, place, size - 1)
        child: Node
        if isinstance(node, Struct):
            if (found := node.find(name)) is None:
                near = suggestion(name.partition(".")[0], node.names)
                raise DoesNotFit(f"{node.name} has no field {name!r}.{near}")
            position, name = found
            child = node.fields[position].node
        elif isinstance(node, Vector):
            digits, _, name = name.partition(".")
            if not digits.isdecimal() or (position := int(digits)) >= length_limit:
                raise DoesNotFit(f"{digits!r} is not an index below {length_limit}")
            if node.codec is not None and position >= tree.size(place):
                too_small.append(NeededSize(path, node, position + 1))
            child = node.element
        else:
            raise DoesNotFit(f"a plain value has no part {name!r}")
        node, place, path = child, tree.child(node, place, position), (*path, position)
    size = tree.size(place) if isinstance(node, Vector | Pointer) else 0
    return Target(path, node, size, tuple(too_small))


def own_value(target: Target, value: Any, length_limit: int) -> int | None:
    """Return what assigning `value` writes at a vector's or pointer's own path, if anything."""
    node = target.node
    if isinstance(node, Pointer):
        names = [variant.name for variant in node.variants]
        if isinstance(value, str) and value in names:
            return pointer_value(names.index(value) + 1)
        if value is None or isinstance(value, bool | Mapping):
            return 0 if value is None or value is False else pointer_value(target.size or 1)
        raise DoesNotFit(f"a pointer takes None, True, a mapping or one of {names}, not {value!r}")
    if isinstance(node, Struct):
        if not isinstance(value, Mapping):
            raise DoesNotFit(f"{value!r} is not a mapping of fields")
        return None
    is_list = isinstance(value, list | tuple)
    if is_list and node.codec is None:
        return None
    if node.codec is None or not (is_list or type(value) is int):
        wanted = "a list" if node.codec is None else "a list or a length"
        raise DoesNotFit(f"{value!r} is not {wanted}")
    if not 0 <= (length := len(value) if is_list else value) <= length_limit:
        raise DoesNotFit(f"the length {length} is outside 0 to {length_limit}")
    return length


def parts(name: str, node: Node, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the assignments that a list or a mapping stands for."""
    if isinstance(value, Mapping):
        yield from ((f"{name}.{inner}", part) for inner, part in value.items())
    elif isinstance(value, list | tuple) and not isinstance(node, Leaf):
        yield from ((f"{name}.{position:04d}", part) for position, part in enumerate(value))
