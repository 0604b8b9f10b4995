"""The reference engine's output: events, writes and messages of whatever is watched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.field_paths import Path
from grammar.string_tables import Entry
from grammar.vocabulary.codec import Codec
from runtime._core.engine.batch import (
    EVENT,
    MESSAGE,
    PACKET,
    SAMPLE_COLUMNS,
    TABLE_WRITE,
    WRITE,
    Batch,
    Op,
    Samples,
)
from runtime._core.engine.watchlist import Watchlist
from runtime._core.schema.nodes import Leaf
from runtime._core.state.entity import walk
from runtime._core.state.tree import Tree


class ListedValues(list[Any]):
    def take(self, references: NDArray[np.int64], codec: Codec) -> list[Any]:
        return [self[position] for position in references.tolist()]


def _values_of(tree: Tree) -> Iterator[tuple[Path, Any]]:
    return ((tree.variant_path(one.path), one.value) for one in walk(tree, tree.struct, tree.root))


class BatchBuilder:
    """Collects what the watchlist asks for, until `take` turns it into a `Batch`."""

    def __init__(self, watchlist: Watchlist) -> None:
        self._watchlist = watchlist
        self.now = 0, -1, 0
        """The offset, tick and net tick of what is being applied."""
        self.wake_due = False
        self._start_batch()

    def _start_batch(self) -> None:
        self._events: list[tuple[int, ...]] = []
        self._writes: list[tuple[int, ...]] = []
        self._messages: list[tuple[int, ...]] = []
        self._table_writes: list[tuple[int, ...]] = []
        self._packets: list[tuple[int, ...]] = []
        self._samples: dict[int, list[dict[int, int]]] = defaultdict(list)
        self.pause_due = False
        self._values, self._payloads = ListedValues(), bytearray()

    def take(self) -> Batch:
        batch = Batch(
            np.array(self._events, EVENT),
            np.array(self._writes, WRITE),
            self._values,
            np.array(self._messages, MESSAGE),
            np.array(self._table_writes, TABLE_WRITE),
            bytes(self._payloads),
            np.array(self._packets, PACKET),
            {self._watchlist.sampled[n]: self._as_columns(n) for n in self._samples},
            self._watchlist,
        )
        self._start_batch()
        return batch

    def message(self, message_id: int, payload: bytes) -> None:
        if message_id in self._watchlist.message_ids:
            self._messages.append((*self.now, message_id, len(self._payloads), len(payload)))
            self._payloads += payload
        self.pause_due |= message_id in self._watchlist.pausing_ids

    def table_entries(self, table: str, entries: Iterable[Entry]) -> None:
        if table in self._watchlist.table_writes:
            place = *self.now[:2], self._watchlist.table_writes.index(table)
            for index, _, data, packed in entries:
                size = -1 if data is None else len(data)
                self._table_writes.append((*place, index, len(self._payloads), size, packed))
                self._payloads += data or b""

    def packet(self) -> None:
        if self._watchlist.packets:
            self._packets.append(self.now)

    def lifecycle(self, op: Op, index: int, serial: int, tree: Tree) -> None:
        self._event(op, index, serial, tree, self._watchlist.on_lifecycle, 0)

    def created(self, op: Op, index: int, serial: int, tree: Tree) -> None:
        watchlist = self._watchlist
        written = self._write_all(tree, watchlist.on_create)
        self._event(op, index, serial, tree, watchlist.on_create | watchlist.on_lifecycle, written)

    def sample(self, number: int, index: int, serial: int, tree: Tree) -> None:
        """Add an entity's row to the samples of the watchlist's `sampled[number]`."""
        labels, root = self._watchlist.labels, self._watchlist.root(tree.struct)
        if labels[root].columns[number] < 0:
            return
        op = Op.SAMPLE if tree.active else Op.DORMANT_SAMPLE
        row = dict(enumerate((*self.now[:2], index, serial, root, op)))
        for variant_path, value in _values_of(tree):
            label = labels[self._label(tree, variant_path)]
            if label.columns[number] >= 0 and isinstance(label.node, Leaf):
                row[len(SAMPLE_COLUMNS) + label.columns[number]] = len(self._values)
                self._values.append(value)
        self._samples[number].append(row)

    def _as_columns(self, number: int) -> Samples:
        fields, rows = tuple(self._watchlist.columns[number]), self._samples[number]
        cells = np.zeros((len(SAMPLE_COLUMNS) + len(fields), len(rows)), np.int64)
        is_set = np.zeros(cells.shape, np.bool_)
        for at, row in enumerate(rows):
            cells[[*row], at], is_set[[*row], at] = [*row.values()], True
        return Samples(fields, cells, is_set)

    def updated(
        self, op: Op, index: int, serial: int, tree: Tree, fields: Iterable[tuple[Path, Any]]
    ) -> None:
        """Log an update or an alternate baseline. The fields' paths include pointer variants."""
        watchlist, is_update = self._watchlist, op is Op.UPDATE
        written = self._write(
            tree, fields, watchlist.on_update if is_update else watchlist.on_create
        )
        written |= self._write_all(tree, (written & watchlist.on_trigger) << 1)
        self._event(op, index, serial, tree, watchlist.on_every_update if is_update else 0, written)

    def _class_mask(self, tree: Tree) -> int:
        return self._watchlist.labels[self._watchlist.root(tree.struct)].bits

    def _event(
        self, op: Op, index: int, serial: int, tree: Tree, always: int, written: int
    ) -> None:
        """Log an event for the watches in `always`, and those that its writes were for."""
        if mask := self._class_mask(tree) & always | written:
            label = self._watchlist.root(tree.struct)
            self._events.append((*self.now, index, serial, label, op, mask))
            self.pause_due |= bool(mask & self._watchlist.pausing)

    def _write_all(self, tree: Tree, mask: int) -> int:
        return self._write(tree, _values_of(tree), mask)

    def _write(self, tree: Tree, fields: Iterable[tuple[Path, Any]], mask: int) -> int:
        """Log the writes of the next event. Return the mask of the watches that they were for."""
        written = 0
        for variant_path, value in fields if self._class_mask(tree) & mask else ():
            number = self._label(tree, variant_path)
            label = self._watchlist.labels[number]
            if label.bits & mask and isinstance(label.node, Leaf):
                self._writes.append(
                    (len(self._events), number, len(self._values), label.bits & mask)
                )
                self._values.append(value)
                written |= label.bits & mask
        self.wake_due |= bool(written & self._watchlist.waking)
        return written

    def _label(self, tree: Tree, variant_path: Path) -> int:
        number = self._watchlist.root(tree.struct)
        for step in variant_path:
            children = self._watchlist.children(number, step)
            if not (number := children[step] if step < len(children) else 0):
                break
        return number
