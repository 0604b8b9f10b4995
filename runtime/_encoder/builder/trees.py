"""The copying of an entity, and the writes that turn a baseline into an entity."""

from typing import Any

from grammar.field_paths import Path
from grammar.pointers import pointer_value
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector
from runtime._core.state.entity import Entity, Store
from runtime._core.state.tree import Branch, Tree
from runtime._encoder.builder.bit_encoder import BitEncoder, Write, exact_key

_NOTHING = Branch()


def tree_of(entity: Entity, length_limit: int) -> Tree:
    store = entity._store
    return Tree(entity._struct, length_limit, _copied(store, entity._struct, store.root))


def _copied(store: Store, node: Node, place: Any) -> Any:
    if isinstance(node, Leaf):
        return store.value(node, place)
    branch = Branch(0 if isinstance(node, Struct) else store.size(place))
    for position, child in _children(node, branch.size):
        if (copy := _copied(store, child, store.child(node, place, position))) is not None:
            branch.children[position] = copy
    return branch


def _children(node: Struct | Vector | Pointer, size: int) -> list[tuple[int, Node]]:
    if isinstance(node, Struct):
        return [(position, field.node) for position, field in enumerate(node.fields)]
    if isinstance(node, Vector):
        return [(position, node.element) for position in range(size)]
    return [(size - 1, node.variants[size - 1])] if size else []


def writes_for(
    bit_encoder: BitEncoder, struct: Struct, store: Store, base: Tree | None
) -> list[Write] | None:
    """Return the writes of a create over `base`, or without one, over any baseline.

    Return None if the base sets a field that the entity lacks: no write can unset one.
    """
    difference = _Difference(bit_encoder, store, states_every_size=base is None)
    is_possible = difference.add(struct, store.root, base.root if base else None, ())
    return difference.writes if is_possible else None


class _Difference:
    def __init__(self, bit_encoder: BitEncoder, store: Store, states_every_size: bool) -> None:
        self.writes: list[Write] = []
        self._encode, self._store = bit_encoder.value, store
        self._states_every_size = states_every_size

    def add(self, node: Node, place: Any, base: Any, path: Path) -> bool:
        if isinstance(node, Leaf):
            if (value := self._store.value(node, place)) is None:
                return base is None
            if base is None or exact_key(value) != exact_key(base):
                self.writes.append((path, self._encode(node.codec, value)[0]))
            return True
        base = base or _NOTHING
        if isinstance(node, Struct):
            return self._add_children(node, place, 0, base, path)
        size, start = self._store.size(place), len(self.writes)
        if node.codec is None:
            return base.size <= size and self._add_children(node, place, size, base, path)
        own = (
            path,
            self._encode(node.codec, pointer_value(size) if type(node) is Pointer else size)[0],
        )
        if size != base.size or self._states_every_size:
            self.writes.append(own)
        if not self._add_children(node, place, size, base, path):
            # It was emptied and has grown again, and only doing the same clears what the base set.
            self.writes[start:] = (path, self._encode(node.codec, 0)[0]), own
            self._add_children(node, place, size, _NOTHING, path)
        return True

    def _add_children(
        self, node: Struct | Vector | Pointer, place: Any, size: int, base: Branch, path: Path
    ) -> bool:
        for position, child in _children(node, size):
            inner = self._store.child(node, place, position)
            inner_path = path if type(node) is Pointer else (*path, position)
            if not self.add(child, inner, base.children.get(position), inner_path):
                return False
        return True
