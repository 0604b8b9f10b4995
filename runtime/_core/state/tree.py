"""The reference engine's storage: one entity's fields as nested dictionaries."""

import math
from dataclasses import dataclass, field
from typing import Any

from grammar.field_paths import Path
from grammar.pointers import pointer_size
from grammar.text import from_text
from grammar.vocabulary.codec import Codec
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector
from runtime._core.state.problems import Problem

# Roughly what they take in memory.
_VALUE_WORDS, _BRANCH_WORDS = 5, 40


@dataclass(slots=True)
class Branch:
    """The data of one struct, vector or pointer: its size, and its children by position."""

    size: int = 0
    children: dict[int, Any] = field(default_factory=dict)
    room: int = 0
    """The words that a vector's elements count as, whether they are set or not."""

    def copy(self) -> "Branch":
        items = self.children.items()
        copies = {k: v.copy() if type(v) is Branch else v for k, v in items}
        return Branch(self.size, copies, self.room)


def _words(stored: Any) -> int:
    if isinstance(stored, Branch):
        return _BRANCH_WORDS + stored.room + sum(map(_words, stored.children.values()))
    return _VALUE_WORDS + (len(stored) // 8 if isinstance(stored, str | bytes) else 0)


class Tree:
    """One entity's fields. The grammar writes to it as `Fields`, and views read it as a `Store`."""

    def __init__(
        self,
        struct: Struct,
        length_limit: int,
        root: Branch | None = None,
        string_limit: float = math.inf,
    ) -> None:
        self.struct, self.root = struct, root or Branch()
        self._length_limit, self._string_limit = length_limit, string_limit
        self.words = len(struct.fields)
        """Its size, for `limits.entity_bytes`."""
        self.grown = 0
        """By how many words its vectors have ever grown, for `limits.work_per_byte`."""
        self.latest_path: Path | None = None
        self.variant_paths: list[Path] | None = None
        """If it is a list, each write adds its path here: a later one may change the variants."""
        self.active = True

    def copy(self) -> "Tree":
        copy = Tree(self.struct, self._length_limit, self.root.copy(), self._string_limit)
        copy.active, copy.words = self.active, self.words
        return copy

    def take_over(self, other: "Tree") -> None:
        """Take another tree's state in place, so that views of this one show it."""
        self.root, self.words, self.active = other.root, other.words, other.active

    def codec_at(self, path: Path) -> Codec:
        self.latest_path = path
        node, _ = self._reach(path)
        if isinstance(node, Struct) or node.codec is None:
            raise Problem.NO_SUCH_FIELD.error()
        if self.variant_paths is not None:
            self.variant_paths.append(self.variant_path(path))
        return node.codec

    def write(self, path: Path, value: Any) -> None:
        node, parent = self._reach(path)
        if isinstance(node, Leaf):
            if isinstance(value, str | bytes) and len(from_text(value)) > self._string_limit:
                raise Problem.STRING_TOO_LONG.error()
            old, parent.children[path[-1]] = parent.children.get(path[-1]), value
            self.words += _words(value) - (0 if old is None else _words(old))
            return
        branch = self._branch(parent, path[-1])
        if isinstance(node, Pointer):
            size = pointer_size(value)
            if not 0 <= size <= len(node.variants):
                raise Problem.NO_SUCH_VARIANT.error()
            branch.size, lost = size, branch.children.keys() - {size - 1}
        elif isinstance(node, Vector) and 0 <= value <= self._length_limit:
            lost = {at for at in branch.children if at >= value} if value < branch.size else set()
            self._resize(node, branch, value)
        else:
            raise Problem.VECTOR_TOO_LONG.error()
        self.words -= sum(_words(branch.children.pop(position)) for position in lost)

    def _branch(self, parent: Branch, position: int) -> Branch:
        if position not in parent.children:
            parent.children[position] = Branch()
            self.words += _BRANCH_WORDS
        return parent.children[position]

    def _resize(self, node: Vector, branch: Branch, size: int) -> None:
        room = size * (len(node.element.fields) if isinstance(node.element, Struct) else 1)
        self.words += room - branch.room
        self.grown += max(room - branch.room, 0)
        branch.size, branch.room = size, room

    def variant_path(self, path: Path) -> Path:
        """Return the path with the variant of each pointer that it goes through."""
        steps: list[int] = []
        self._reach(path, steps)
        return tuple(steps)

    def _reach(self, path: Path, steps: list[int] | None = None) -> tuple[Node, Branch]:
        """Return the node at a path and the branch that holds it, making room on the way."""
        node: Node = self.struct
        branch = self.root
        for level, position in enumerate(path):
            if level:
                if isinstance(node, Leaf):
                    raise Problem.NO_SUCH_FIELD.error()
                branch = self._branch(branch, path[level - 1])
            if steps is not None:
                if isinstance(node, Pointer):
                    steps.append(max(branch.size - 1, 0))
                steps.append(position)
            if isinstance(node, Pointer):
                branch.size = branch.size or 1
                node = node.variants[branch.size - 1]
                branch = self._branch(branch, branch.size - 1)
            if isinstance(node, Vector):
                if not 0 <= position < self._length_limit:
                    raise Problem.VECTOR_TOO_LONG.error()
                if position >= branch.size:
                    self._resize(node, branch, position + 1)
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
