"""The reference engine's storage: one entity's fields as nested dictionaries."""

from dataclasses import dataclass, field
from typing import Any

from grammar.field_paths import Path
from grammar.wire import Wire
from runtime._schema.nodes import Leaf, Node, Pointer, Struct, Vector, pointer_size
from runtime._state.problems import Problem


@dataclass
class Branch:
    size: int = 0
    children: dict[int, Any] = field(default_factory=dict)

    def copy(self) -> "Branch":
        items = self.children.items()
        return Branch(self.size, {k: v.copy() if isinstance(v, Branch) else v for k, v in items})


class Tree:
    """Both the `Fields` that the grammar writes to, and the `Store` that entities read from."""

    def __init__(self, struct: Struct, length_limit: int, root: Branch | None = None) -> None:
        self.struct, self.root = struct, root or Branch()
        self._length_limit = length_limit
        self.latest_path: Path | None = None
        self.active = True

    def copy(self) -> "Tree":
        copy = Tree(self.struct, self._length_limit, self.root.copy())
        copy.active = self.active
        return copy

    def codec_at(self, path: Path) -> Wire:
        self.latest_path = path
        node, _ = self._reach(path)
        if isinstance(node, Struct) or node.wire is None:
            raise Problem.NO_SUCH_FIELD.error()
        return node.wire

    def write(self, path: Path, value: Any) -> None:
        node, parent = self._reach(path)
        if isinstance(node, Leaf):
            parent.children[path[-1]] = value
            return
        branch = parent.children.setdefault(path[-1], Branch())
        if isinstance(node, Pointer):
            size = pointer_size(value)
            if not 0 <= size <= len(node.variants):
                raise Problem.NO_SUCH_VARIANT.error()
            kept = {size - 1}
        elif 0 <= (size := value) <= self._length_limit:
            kept = {position for position in branch.children if position < size}
        else:
            raise Problem.VECTOR_TOO_LONG.error()
        branch.size = size
        branch.children = {k: child for k, child in branch.children.items() if k in kept}

    def _reach(self, path: Path) -> tuple[Node, Branch]:
        """The node at a path and the branch that holds it, making room on the way."""
        node: Node = self.struct
        branch = self.root
        for level, position in enumerate(path):
            if level:
                if isinstance(node, Leaf):
                    raise Problem.NO_SUCH_FIELD.error()
                branch = branch.children.setdefault(path[level - 1], Branch())
            if isinstance(node, Pointer):
                branch.size = branch.size or 1
                node = node.variants[branch.size - 1]
                branch = branch.children.setdefault(branch.size - 1, Branch())
            if isinstance(node, Vector):
                if not 0 <= position < self._length_limit:
                    raise Problem.VECTOR_TOO_LONG.error()
                branch.size = max(branch.size, position + 1)
                node = node.element
            elif isinstance(node, Struct) and 0 <= position < len(node.fields):
                node = node.fields[position].node
            else:
                raise Problem.NO_SUCH_FIELD.error()
        return node, branch

    def size(self, place: Branch | None) -> int:
        return place.size if place else 0

    def child(self, node: Node, place: Branch | None, position: int) -> Any:
        return place.children.get(position) if place else None

    def value(self, leaf: Leaf, place: Any) -> Any:
        return place
