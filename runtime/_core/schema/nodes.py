"""The shape of a class's fields. Serializers are shared, and may even hold themselves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from grammar.vocabulary.codec import Codec
from grammar.vocabulary.field_codecs import Parameters


@dataclass(eq=False)
class Leaf:
    """A field or an element that holds a plain value."""

    codec: Codec
    guessed: bool = False
    """Whether no spec row names its type, so that `codec` is a guess."""


@dataclass(eq=False)
class Vector:
    """An array, of fixed or variable length."""

    codec: Codec | None
    """The codec of its length. A fixed array of values sends none."""
    element: "Leaf | Struct"
    size: int | None = None
    """The count in its declared type, where that is known. It is no bound."""
    guessed: bool = False
    """Whether it holds structs and no spec row names its type, so that it could be a pointer."""


@dataclass(eq=False)
class Pointer:
    """An optional struct. A polymorphic one has several variants."""

    codec: Codec
    """The codec of its own path. `grammar.pointers` says what the value means."""
    variants: Sequence["Struct"]


class Field(NamedTuple):
    name: str
    send_node: str
    declared_type: str
    parameters: Parameters
    node: "Leaf | Vector | Pointer"
    var_serializer: str


@dataclass(eq=False)
class Struct:
    """A serializer: a class, or a group of fields in one."""

    name: str
    version: int
    fields: list[Field] = field(default_factory=list, repr=False)

    @cached_property
    def names(self) -> list[str]:
        """The fields' names. Any that repeat are prefixed with their send node.

        One that has none goes by its position, like an element.
        """
        plain = [member.name or f"{at:04d}" for at, member in enumerate(self.fields)]
        if len(set(plain)) == len(plain):
            return plain
        counts = Counter(plain)
        return [
            f"{member.send_node}.{name}" if counts[name] > 1 and member.send_node else name
            for name, member in zip(plain, self.fields, strict=True)
        ]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find(self, name: str) -> tuple[int, str] | None:
        """Return the position of the field that a dotted name starts with, and the name's rest."""
        head = name
        while head not in self._positions:
            head, dot, _ = head.rpartition(".")
            if not dot:
                return None
        return self._positions[head], name[len(head) + 1 :]

    @cached_property
    def _is_ambiguous(self) -> bool:
        longer = (self.find(name.rpartition(".")[0]) for name in self.names if "." in name)
        return len(self._positions) < len(self.names) or any(longer)

    def rivals(self, name: str) -> list[tuple[int, str]]:
        """List the other answers that `find` could give. Sound schemas have none."""
        if not self._is_ambiguous:
            return []
        starts = (
            (position, name[len(own) + 1 :])
            for position, own in enumerate(self.names)
            if f"{name}.".startswith(f"{own}.")
        )
        found = self.find(name)
        return [one for one in starts if one != found]


Node = Leaf | Vector | Pointer | Struct


def child_name(parent: str, node: Struct | Vector, position: int) -> str:
    own = node.names[position] if isinstance(node, Struct) else f"{position:04d}"
    return f"{parent}.{own}" if parent else own


def inner_structs(node: Node) -> Sequence[Struct]:
    if isinstance(node, Pointer):
        return node.variants
    return [node.element] if isinstance(node, Vector) and isinstance(node.element, Struct) else []
