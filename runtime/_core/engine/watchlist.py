"""What a pass should report, resolved to a number for each class and field that it meets."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grammar.errors import OverLimit
from grammar.field_paths import Path
from runtime._core.schema.naming import Naming
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, child_name
from runtime._core.schema.reach import is_polymorphic
from runtime._support.globs import Globs, any_of, is_plain, plain_start

_MOST_AHEAD = 256  # elements of a vector that get labels before they are asked for


@dataclass(frozen=True)
class Watch:
    """A request to report some fields of some classes, both given as globs.

    Naming a vector or a pointer names all that is in it.
    """

    classes: tuple[str, ...] = ("*",)
    fields: tuple[str, ...] = ()
    initial: bool = False
    """Report the fields' values as a create or a baseline sets them, beside their updates."""
    lifecycle: bool = False
    updates: bool = True
    """Report the fields as updates write them."""
    every_update: bool = False
    """Report an event for each update, whatever it writes."""
    triggers: bool = False
    """When one of its fields is written, report all the values of the next watch in the list."""
    schedule: Sequence[int] = ()
    """Rising ticks after which to report the values of all its entities."""
    pauses: bool = False
    """End the batch with any packet that it has something from."""

    @cached_property
    def class_pattern(self) -> Globs:
        return any_of(self.classes)

    @cached_property
    def field_pattern(self) -> Globs:
        return any_of(self.fields, and_inside=True)

    @cached_property
    def _literal_starts(self) -> list[str]:
        return [*{plain_start(f"{glob}.") for glob in self.fields}]

    @cached_property
    def heads(self) -> set[str] | None:
        """The first parts of the names that it can match, unless a wildcard leaves that open."""
        heads = {glob.partition(".")[0] for glob in self.fields}
        return heads if all(map(is_plain, heads)) else None

    def wants(self, name: str, node: Node) -> bool:
        """Return whether a leaf matches, or whether something inside another node might."""
        if isinstance(node, Leaf):
            return self.field_pattern.match(name)
        prefix = f"{name}."
        return any(s.startswith(prefix) or prefix.startswith(s) for s in self._literal_starts)


@dataclass
class WatchNode:
    """One place in one class: the class itself, or a field with its element indices.

    Its position in `Watchlist.labels` is the label by which batches name it.
    """

    class_name: str
    path: Path
    name: str
    node: Node
    mask: int
    """A bit for each watch that wants it."""
    children: list[int] = field(default_factory=list)
    """The labels of its fields, elements or variants so far. An unwanted one has 0."""


class Watchlist:
    """All that one pass should report: watches on entities, messages, tables and packets."""

    MOST_WATCHES = 63  # masks are signed 64-bit words in the kernel

    naming: Naming
    most_labels = 2**62
    """The engine sets this and `naming`."""

    def __init__(
        self,
        watches: Sequence[Watch] = (),
        message_ids: Container[int] = (),
        *,
        pausing_ids: Container[int] = (),
        tables: Collection[str] = (),
        table_writes: Sequence[str] = (),
        packets: bool = False,
        may_skip: bool = False,
    ) -> None:
        """`tables` names the string tables that will be asked for. With `may_skip`, the other
        tables, and the fields that no watch wants, may be left out of date."""
        if len(watches) > self.MOST_WATCHES:
            raise ValueError("that is more entity queries or subscriptions than one pass can serve")
        self.watches, self.message_ids, self.pausing_ids = tuple(watches), message_ids, pausing_ids
        self.tables, self.table_writes = tables, table_writes
        self.packets, self.may_skip = packets, may_skip
        self.labels = [WatchNode("", (), "", Struct("", 0), 0)]
        self._roots: dict[Struct, int] = {}
        self.with_fields = _mask([bool(watch.fields) for watch in watches])
        self.on_update = _mask([watch.updates for watch in watches]) & self.with_fields
        self.on_create = _mask([watch.initial for watch in watches]) & self.with_fields
        self.on_every_update = _mask([watch.every_update for watch in watches])
        self.on_lifecycle = _mask([watch.lifecycle for watch in watches])
        self.on_trigger = _mask([watch.triggers for watch in watches])
        self.on_sample = _mask([bool(watch.schedule) for watch in watches])
        self.pausing = _mask([watch.pauses for watch in watches])
        self._for_any_head = _mask([watch.heads is None for watch in watches])
        self._for_head: dict[str, int] = defaultdict(int)
        for position, watch in enumerate(watches):
            for head in watch.heads or ():
                self._for_head[head] |= 1 << position
        # Classes share most of their fields.
        self._candidates: dict[str, int] = {}
        self._wanted_by: dict[tuple[int, str, bool], int] = {}

    def samples(self, after: int, through: int) -> list[tuple[int, int]]:
        """Return the (tick, mask) of each sample that is due in a span, by rising tick."""
        masks: dict[int, int] = defaultdict(int)
        for position, watch in enumerate(self.watches if self.on_sample else ()):
            ticks = watch.schedule
            for tick in ticks[bisect_right(ticks, after) : bisect_right(ticks, through)]:
                masks[tick] |= 1 << position
        return sorted(masks.items())

    def root(self, struct: Struct) -> int:
        """Return the label of a class. Every class has one, wanted or not."""
        if struct not in self._roots:
            names = self.naming.class_spellings(struct.name)
            mask = _mask([any(map(watch.class_pattern.match, names)) for watch in self.watches])
            self._roots[struct] = self._add(WatchNode(struct.name, (), "", struct, mask))
        return self._roots[struct]

    def spelling(self, position: int, name: str) -> str:
        """Return a field's name as one watch asked for it, which may be by an alias."""
        matches = self.watches[position].field_pattern.match
        return next(filter(matches, self.naming.field_spellings(name)), name)

    def children(self, number: int, position: int) -> list[int]:
        """Return a label's children, far enough to include the one at `position`."""
        label = self.labels[number]
        node, children = label.node, label.children
        if position < len(children) or isinstance(node, Leaf):
            return children
        if isinstance(node, Pointer):
            for variant in node.variants:
                inner = WatchNode(label.class_name, label.path, label.name, variant, label.mask)
                children.append(self._add(inner))
            return children
        wanted, candidates = label.mask & self.with_fields, self._candidates
        count = (
            len(node.fields)
            if isinstance(node, Struct)
            else position + 1 + min(position + 7, _MOST_AHEAD)
        )
        for at in range(len(children), count):
            name = child_name(label.name, node, at)
            if name not in candidates:
                candidates[name] = self._by_head(name)
            child = node.fields[at].node if isinstance(node, Struct) else node.element
            if mask := candidates[name] & wanted:
                if (key := (mask, name, isinstance(child, Leaf))) not in self._wanted_by:
                    self._wanted_by[key] = self._wanting(mask, name, child)
                mask = self._wanted_by[key]
            if not (mask or label.path or isinstance(child, Leaf)) and is_polymorphic(child):
                mask = wanted  # it may never be left unread: its variant says how to read past it
            path = (*label.path, at)
            children.append(
                mask and self._add(WatchNode(label.class_name, path, name, child, mask))
            )
        return children

    def _by_head(self, name: str) -> int:
        """Return the mask of the watches that a name's first part does not rule out."""
        mask = self._for_any_head
        for head in self.naming.field_spellings(name.partition(".")[0]):
            mask |= self._for_head.get(head, 0)
        return mask

    def _wanting(self, among: int, name: str, node: Node) -> int:
        mask, spellings = 0, self.naming.field_spellings(name)
        while among:
            position = among.bit_length() - 1
            among ^= 1 << position
            for spelling in spellings:
                mask |= self.watches[position].wants(spelling, node) << position
        return mask

    def _add(self, label: WatchNode) -> int:
        OverLimit.check(
            len(self.labels), self.most_labels, "query_fields", "a pass meets {} fields"
        )
        self.labels.append(label)
        return len(self.labels) - 1


def _mask(flags: Sequence[bool]) -> int:
    return sum(flag << position for position, flag in enumerate(flags))
