"""What a pass should report, resolved to a number for each class and field that it meets."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from grammar.errors import OverLimit
from grammar.field_paths import Path
from grammar.vocabulary.codec import Codec
from runtime._core.engine.schedules import Scheduler
from runtime._core.engine.watch_bits import assign_bits
from runtime._core.schema.naming import Naming
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector, child_name
from runtime._core.schema.reach import is_polymorphic
from runtime._support.globs import Globs, any_of, is_plain, plain_start

CUE_BYTES = 7  # that the kernel sees in one load
_MOST_AHEAD = 256  # elements of a vector that get labels before they are asked for
_Key = TypeVar("_Key")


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
    scheduler: Callable[[], Scheduler] | None = None
    """Makes the scheduler of the next watch in the list. Writes to these fields wake it."""
    cues: tuple[tuple[int, bytes], ...] = ()
    """With a scheduler: message ids, each with how a payload starts. A packet with such a message
    is sampled too. Only the first `CUE_BYTES` count."""

    @property
    def manner(self) -> tuple[bool, ...]:
        """How it asks, whatever the classes and fields that it asks for."""
        flags = self.initial, self.lifecycle, self.updates, self.every_update, self.triggers
        return *flags, self.pauses, bool(self.fields), bool(self.scheduler)

    @cached_property
    def class_pattern(self) -> Globs:
        return any_of(self.classes)

    @cached_property
    def field_pattern(self) -> Globs:
        return any_of(self.fields, and_inside=True)

    @cached_property
    def _literal_starts(self) -> tuple[str, ...]:
        return tuple({plain_start(f"{glob}.") for glob in self.fields})

    @cached_property
    def _parents(self) -> set[str]:
        """The names that a literal start goes on from, after a dot."""
        starts = self._literal_starts
        return {start[:at] for start in starts for at, char in enumerate(start) if char == "."}

    @cached_property
    def heads(self) -> set[str] | None:
        """The first parts of the names that it can match, unless a wildcard leaves that open."""
        heads = {glob.partition(".")[0] for glob in self.fields}
        return heads if all(map(is_plain, heads)) else None

    def wants(self, name: str, node: Node) -> bool:
        """Return whether a leaf matches, or whether something inside another node might."""
        if isinstance(node, Leaf):
            return self.field_pattern.match(name)
        return name in self._parents or f"{name}.".startswith(self._literal_starts)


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
    """The bit `1 << position` for each watch that wants it."""
    bits: int = 0
    """The same as the bits that engines use, which watches may share."""
    columns: Sequence[int] = ()
    """For each sampled watch, -1 if that does not want it, and otherwise a leaf's column."""
    children: list[int] = field(default_factory=list)
    """The labels of its fields, elements or variants so far. An unwanted one has 0."""


class Watchlist:
    """All that one pass should report: watches on entities, messages, tables and packets."""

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
        self.watches, self.message_ids, self.pausing_ids = tuple(watches), message_ids, pausing_ids
        self.tables, self.table_writes = tables, table_writes
        self.packets, self.may_skip = packets, may_skip
        self.bits = assign_bits([w.manner for w in watches], [w.triggers for w in watches])
        """The position of each watch's bit in the masks of a batch."""
        self.shares_bits = len(set(self.bits)) < len(watches)
        self._shared_bits: dict[int, int] = {}
        self.sampled = [
            position
            for position, watch in enumerate(watches)
            if watch.schedule or (position and watches[position - 1].scheduler)
        ]
        """The positions of the watches that have scheduled samples."""
        cues = {(number, cue[:CUE_BYTES]) for watch in watches for number, cue in watch.cues}
        self.cues = dict(cues)
        if len(self.cues) < len(cues) or not all(self.cues.values()):
            raise ValueError("a pass has one cue for a message id, of one byte or more")
        self.columns: list[list[tuple[str, Codec]]] = [[] for _ in self.sampled]
        """The name and codec of each one's columns so far."""
        self._column_numbers: dict[tuple[object, ...], int] = {}
        self.labels = [WatchNode("", (), "", Struct("", 0), 0, 0, [-1] * len(self.sampled))]
        self._roots: dict[Struct, int] = {}
        self._wanted_labels = [np.zeros(0, np.bool_)] * len(watches)
        self.with_fields = _mask([bool(watch.fields) for watch in watches])
        self.needs_blocks = self.with_fields | _mask([watch.every_update for watch in watches])
        # For the engines, and so in their bits.
        self.on_update = self._bits_of(_mask([w.updates for w in watches]) & self.with_fields)
        self.on_create = self._bits_of(_mask([w.initial for w in watches]) & self.with_fields)
        self.on_every_update = self._bits_of(_mask([watch.every_update for watch in watches]))
        self.on_lifecycle = self._bits_of(_mask([watch.lifecycle for watch in watches]))
        self.on_trigger = self._bits_of(_mask([watch.triggers for watch in watches]))
        self.pausing = self._bits_of(_mask([watch.pauses for watch in watches]))
        self.waking = self._bits_of(_mask([bool(watch.scheduler) for watch in watches]))
        # A watch can only want a leaf by a part of its name, and any other node by the first part.
        self._by_part = _masks_by([watch.field_pattern.needed_parts for watch in watches])
        self._by_head = _masks_by([watch.heads or [""] for watch in watches])
        self._by_classes = _masks_by([[watch.class_pattern] for watch in watches])
        # Classes share most of their fields.
        self._leaf_candidates = cache(partial(self._candidates, self._by_part))
        self._head_candidates = cache(partial(self._candidates, self._by_head))
        self._wanted_by: dict[tuple[int, str, bool], int] = {}
        self._is_polymorphic = cache(is_polymorphic)

    def wanted_labels(self, position: int) -> NDArray[np.bool_]:
        """Mark the labels that a watch wants."""
        known = self._wanted_labels[position]
        if new := [bool(label.mask >> position & 1) for label in self.labels[len(known) :]]:
            self._wanted_labels[position] = np.concatenate([known, new])
        return self._wanted_labels[position]

    def root(self, struct: Struct) -> int:
        """Return the label of a class. Every class has one, wanted or not."""
        if struct not in self._roots:
            names, groups = self.naming.class_spellings(struct.name), self._by_classes.items()
            mask = sum(mask for globs, mask in groups if any(map(globs.match, names)))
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
        wanted, start = label.mask & self.with_fields, label.name and f"{label.name}."
        by_parent = self._leaf_candidates(label.name)
        for own_name, child in _named_children(node, len(children), position):
            if is_leaf := isinstance(child, Leaf):
                mask = wanted & (by_parent | self._leaf_candidates(own_name))
            else:
                mask = wanted if start else wanted & self._head_candidates(own_name)
            if mask:
                if (key := (mask, start + own_name, is_leaf)) not in self._wanted_by:
                    self._wanted_by[key] = self._wanting(mask, start + own_name, child)
                mask = self._wanted_by[key]
            if not (mask or is_leaf or label.path) and self._is_polymorphic(child):
                mask = wanted  # it may never be left unread: its variant says how to read past it
            if mask:
                place = label.class_name, (*label.path, len(children)), start + own_name
                children.append(self._add(WatchNode(*place, child, mask)))
            else:
                children.append(0)
        return children

    def _candidates(self, by_part: Mapping[str, int], name: str) -> int:
        """Return the mask of the watches that are listed under "", or under a part of a name."""
        mask = by_part.get("", 0)
        for part in name.split("."):
            for spelling in self.naming.field_spellings(part):
                mask |= by_part.get(spelling, 0)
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
        label.bits = self._bits_of(label.mask)
        label.columns = [
            self._column(number, label) if label.mask >> watch & 1 else -1
            for number, watch in enumerate(self.sampled)
        ]
        self.labels.append(label)
        return len(self.labels) - 1

    def _bits_of(self, mask: int) -> int:
        if not self.shares_bits:
            return mask
        if mask not in self._shared_bits:
            bits = {1 << bit for position, bit in enumerate(self.bits) if mask >> position & 1}
            self._shared_bits[mask] = sum(bits)
        return self._shared_bits[mask]

    def _column(self, number: int, label: WatchNode) -> int:
        """Each class has labels of its own, and those of one name and shape share a column."""
        if not isinstance(label.node, Leaf):
            return 0
        codec, columns = label.node.codec, self.columns[number]
        key = number, label.name, codec.kind, codec.parts
        if self._column_numbers.setdefault(key, len(columns)) == len(columns):
            columns.append((label.name, codec))
        return self._column_numbers[key]


def _named_children(node: Struct | Vector, first: int, position: int) -> Iterable[tuple[str, Node]]:
    """List the children from `first` on. A vector's end somewhat past `position`."""
    if isinstance(node, Vector):
        end = position + 1 + min(position + 7, _MOST_AHEAD)
        return [(child_name("", node, at), node.element) for at in range(first, end)]
    return zip(node.names[first:], [member.node for member in node.fields[first:]], strict=True)


def _masks_by(keys_of_watches: Sequence[Iterable[_Key]]) -> dict[_Key, int]:
    """Map each key to the mask of the watches that have it."""
    masks: dict[_Key, int] = {}
    for position, keys in enumerate(keys_of_watches):
        for key in keys:
            masks[key] = masks.get(key, 0) | 1 << position
    return masks


def _mask(flags: Sequence[bool]) -> int:
    return sum(flag << position for position, flag in enumerate(flags))
