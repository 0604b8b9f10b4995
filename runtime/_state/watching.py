"""What a pass should report, resolved to a number for each class and field that it meets."""

import fnmatch
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grammar.field_paths import Path
from runtime._schema.nodes import Leaf, Node, Pointer, Struct, child_name


def _any_of(globs: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


@dataclass(frozen=True)
class Watch:
    """Classes and fields are globs. Naming a vector or a pointer names all that is in it."""

    classes: tuple[str, ...] = ("*",)
    fields: tuple[str, ...] = ()
    initial: bool = False
    """Report the fields' values as a create or a baseline sets them, beside their updates."""
    lifecycle: bool = False

    @cached_property
    def class_pattern(self) -> re.Pattern[str]:
        return _any_of(self.classes)

    @cached_property
    def field_pattern(self) -> re.Pattern[str]:
        return _any_of([*self.fields, *(f"{glob}.*" for glob in self.fields)])

    @cached_property
    def _literal_starts(self) -> list[str]:
        return [re.split(r"[*?\[]", f"{glob}.")[0] for glob in self.fields]

    def wants(self, name: str, node: Node) -> bool:
        """For a leaf, whether it matches. For anything else, whether something in it might."""
        if isinstance(node, Leaf):
            return self.field_pattern.match(name) is not None
        prefix = f"{name}."
        return any(s.startswith(prefix) or prefix.startswith(s) for s in self._literal_starts)


@dataclass
class Label:
    """One place in one class: the class itself, or a field with its element indices."""

    class_name: str
    path: Path
    name: str
    node: Node
    mask: int
    """A bit for each watch that wants it."""
    children: list[int] = field(default_factory=list)
    """By field, element or variant, as far as they were asked for. 0 is for the unwanted."""


class Watchlist:
    MOST_WATCHES = 63  # masks are signed 64-bit words in the kernel

    def __init__(self, watches: Sequence[Watch] = (), message_ids: Container[int] = ()) -> None:
        if len(watches) > self.MOST_WATCHES:
            raise ValueError(f"one pass can serve at most {self.MOST_WATCHES} watches")
        self.watches, self.message_ids = tuple(watches), message_ids
        self.labels = [Label("", (), "", Struct("", 0), 0)]
        self._roots: dict[Struct, int] = {}
        self.on_update = _mask([bool(watch.fields) for watch in watches])
        self.on_create = _mask([watch.initial for watch in watches]) & self.on_update
        self.on_lifecycle = _mask([watch.lifecycle for watch in watches])

    def root(self, struct: Struct) -> int:
        """Every class has a label, wanted or not."""
        if struct not in self._roots:
            mask = _mask([bool(watch.class_pattern.match(struct.name)) for watch in self.watches])
            self._roots[struct] = self._add(Label(struct.name, (), "", struct, mask))
        return self._roots[struct]

    def children(self, number: int, position: int) -> list[int]:
        """A label's children, far enough to include the one at `position`."""
        label = self.labels[number]
        node, children = label.node, label.children
        if position < len(children) or isinstance(node, Leaf):
            return children
        if isinstance(node, Pointer):
            for variant in node.variants:
                inner = Label(label.class_name, label.path, label.name, variant, label.mask)
                children.append(self._add(inner))
            return children
        watches = [(1 << i, watch) for i, watch in enumerate(self.watches) if label.mask >> i & 1]
        count = len(node.fields) if isinstance(node, Struct) else max(2 * position, 8)
        for at in range(len(children), count):
            child = node.fields[at].node if isinstance(node, Struct) else node.element
            name = child_name(label.name, node, at)
            mask = sum(bit for bit, watch in watches if watch.wants(name, child))
            inner = Label(label.class_name, (*label.path, at), name, child, mask)
            children.append(self._add(inner) if mask else 0)
        return children

    def _add(self, label: Label) -> int:
        self.labels.append(label)
        return len(self.labels) - 1


def _mask(flags: Sequence[bool]) -> int:
    return sum(flag << position for position, flag in enumerate(flags))
