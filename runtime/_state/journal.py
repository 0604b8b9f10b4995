"""How the reference engine gathers a batch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.field_paths import Path
from grammar.wire import Wire
from runtime._schema.nodes import Leaf, Pointer
from runtime._state.batch import EVENT, MESSAGE, WRITE, Batch, Op
from runtime._state.entity import walk
from runtime._state.tree import Tree
from runtime._state.watching import Watchlist


class ListedValues(list[Any]):
    def take(self, references: NDArray[np.int64], wire: Wire) -> list[Any]:
        return [self[position] for position in references.tolist()]


class Journal:
    def __init__(self, watchlist: Watchlist) -> None:
        self._watchlist = watchlist
        self.now = 0, -1, 0
        """The offset, tick and net tick of what is being applied."""
        self._start_batch()

    def _start_batch(self) -> None:
        self._events: list[tuple[int, ...]] = []
        self._writes: list[tuple[int, ...]] = []
        self._messages: list[tuple[int, ...]] = []
        self._values, self._payloads = ListedValues(), bytearray()

    def take(self) -> Batch:
        batch = Batch(
            np.array(self._events, EVENT),
            np.array(self._writes, WRITE),
            self._values,
            np.array(self._messages, MESSAGE),
            bytes(self._payloads),
        )
        self._start_batch()
        return batch

    def message(self, message_id: int, payload: bytes) -> None:
        if message_id in self._watchlist.message_ids:
            self._messages.append((*self.now, message_id, len(self._payloads), len(payload)))
            self._payloads += payload

    def lifecycle(self, op: Op, index: int, serial: int, tree: Tree) -> None:
        if self._is_watched(tree, self._watchlist.on_lifecycle):
            self._event(op, index, serial, tree)

    def created(self, op: Op, index: int, serial: int, tree: Tree) -> None:
        watchlist = self._watchlist
        if self._is_watched(tree, watchlist.on_create):
            fields = ((field.path, field.value) for field in walk(tree, tree.struct, tree.root))
            self._write(tree, fields, watchlist.on_create)
        if self._is_watched(tree, watchlist.on_create | watchlist.on_lifecycle):
            self._event(op, index, serial, tree)

    def wrote(
        self, op: Op, index: int, serial: int, tree: Tree, fields: Iterable[tuple[Path, Any]]
    ) -> None:
        mask = self._watchlist.on_update if op is Op.UPDATE else self._watchlist.on_create
        if self._is_watched(tree, mask):
            before = len(self._writes)
            self._write(tree, fields, mask)
            if len(self._writes) > before:
                self._event(op, index, serial, tree)

    def _is_watched(self, tree: Tree, mask: int) -> bool:
        return bool(self._watchlist.labels[self._watchlist.root(tree.struct)].mask & mask)

    def _event(self, op: Op, index: int, serial: int, tree: Tree) -> None:
        self._events.append((*self.now, index, serial, self._watchlist.root(tree.struct), op))

    def _write(self, tree: Tree, fields: Iterable[tuple[Path, Any]], mask: int) -> None:
        """The writes of the event that is about to be added."""
        for path, value in fields:
            number = self._label(tree, path)
            label = self._watchlist.labels[number]
            if label.mask & mask and isinstance(label.node, Leaf):
                self._writes.append((len(self._events), number, len(self._values)))
                self._values.append(value)

    def _label(self, tree: Tree, path: Path) -> int:
        watchlist = self._watchlist
        number, place = watchlist.root(tree.struct), tree.root
        for position in path:
            node = watchlist.labels[number].node
            if isinstance(node, Pointer):
                variant = max(tree.size(place) - 1, 0)
                number, place = (
                    watchlist.children(number, variant)[variant],
                    tree.child(node, place, variant),
                )
            children = watchlist.children(number, position)
            if not (number := children[position] if position < len(children) else 0):
                break
            place = tree.child(node, place, position)
        return number
