"""What an engine reports as it runs, as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from grammar.vocabulary.codec import Codec
from runtime._core.engine.watchlist import Watchlist


class Op(IntEnum):
    """What an event says has happened to an entity."""

    CREATE = 0
    RECREATE = 1
    """A create for an entity that still exists: its state is rebuilt."""
    UPDATE = 2
    LEAVE = 3
    DELETE = 4
    BASELINE = 5
    """An alternate baseline, laid over an entity just before an update."""
    SAMPLE = 6
    DORMANT_SAMPLE = 7


def integers(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names])


# `offset` is that of the record, and `label` the watchlist's number for the class or the field.
# `mask` has the bits of the watches that the row is for. They may share bits: see `watch_bits`.
EVENT = integers("offset", "tick", "net_tick", "index", "serial", "label", "op", "mask")
WRITE = integers("event", "label", "value", "mask")
MESSAGE = integers("offset", "tick", "net_tick", "id", "start", "size")
# `table` is a position in the watchlist's `table_writes`, and `size` is -1 for no value.
TABLE_WRITE = integers("offset", "tick", "table", "index", "start", "size", "packed")
PACKET = integers("offset", "tick", "net_tick")
SAMPLE_COLUMNS = ("offset", "tick", "index", "serial", "label", "op")


class Values(Protocol):
    def take(self, references: NDArray[np.int64], codec: Codec) -> Any:
        """Return the values that these writes refer to, all of one codec, as a list or array."""


@dataclass(frozen=True)
class Samples:
    """One watch's scheduled samples, with a row for each entity at each tick."""

    fields: Sequence[tuple[str, Codec]]
    """The name and codec of each column after the `SAMPLE_COLUMNS`."""
    cells: NDArray[np.int64]
    """By column and row. A field's cells are references, as a write's `value` is."""
    is_set: NDArray[np.bool_]

    def __len__(self) -> int:
        return int(self.cells.shape[1])

    def __getitem__(self, name: str) -> NDArray[np.int64]:
        """Return one of the `SAMPLE_COLUMNS`, which mean what they do in an event."""
        return self.cells[SAMPLE_COLUMNS.index(name)]

    def first(self, count: SupportsIndex) -> "Samples":
        return Samples(self.fields, self.cells[:, :count], self.is_set[:, :count])


NO_SAMPLES = Samples((), np.zeros((len(SAMPLE_COLUMNS), 0), np.int64), np.zeros((0, 0), np.bool_))


@dataclass  # a frozen one is slow to make, and with callbacks each packet is a batch
class Batch:
    """What a run of whole records gave, in stream order. It never holds half a packet."""

    events: NDArray[Any]
    writes: NDArray[Any]
    values: Values
    messages: NDArray[Any]
    table_writes: NDArray[Any]
    payloads: bytes
    """The `start` and `size` of messages and table writes are bytes in here."""
    packets: NDArray[Any]
    samples: Mapping[int, Samples]
    """By the position of their watch. One without rows may be absent."""
    watchlist: Watchlist

    @cached_property
    def message_ids(self) -> NDArray[np.int64]:
        """The messages' ids, as an array that is quick to search."""
        return np.ascontiguousarray(self.messages["id"])

    @cached_property
    def _write_masks(self) -> NDArray[np.int64]:
        return np.ascontiguousarray(self.writes["mask"])

    @cached_property
    def _watches_with_writes(self) -> int:
        return int(np.bitwise_or.reduce(self._write_masks))

    @cached_property
    def _watches_with_events(self) -> int:
        return int(np.bitwise_or.reduce(self.events["mask"]))

    def has_events_for(self, watch: int) -> bool:
        """Return False if it is plain that a watch has no event here."""
        return bool(self._watches_with_events >> self.watchlist.bits[watch] & 1)

    def events_for(self, watch: int) -> NDArray[np.bool_]:
        """Mark a watch's events."""
        watchlist, events = self.watchlist, self.events
        chosen = events["mask"] & 1 << watchlist.bits[watch] != 0
        if watchlist.shares_bits:
            asked, ops = watchlist.watches[watch], events["op"]
            always = np.where(ops == Op.UPDATE, asked.every_update, asked.lifecycle)
            if asked.initial and asked.fields:
                always |= ops <= Op.RECREATE
            chosen &= (
                always & (ops != Op.BASELINE) & watchlist.wanted_labels(watch)[events["label"]]
            )
            chosen[self.writes["event"][self.writes_for(watch)]] = True
        return chosen

    def writes_for(self, watch: int) -> NDArray[np.intp]:
        """Return the positions of a watch's writes. Most have none, and that costs no search."""
        watchlist, writes = self.watchlist, self.writes
        if not self._watches_with_writes & (bit := 1 << watchlist.bits[watch]):
            return np.zeros(0, np.intp)
        chosen = np.flatnonzero(self._write_masks & bit != 0)
        if watchlist.shares_bits:
            chosen = chosen[watchlist.wanted_labels(watch)[writes["label"][chosen]]]
            if watch and watchlist.watches[watch - 1].triggers:
                is_due = (self.events["op"] != Op.UPDATE) | self.events_for(watch - 1)
                chosen = chosen[is_due[writes["event"][chosen]]]
        return chosen

    def watches_by_event(self) -> list[int]:
        """Return a number for each event, with the bit `1 << position` for each of its watches."""
        if not self.watchlist.shares_bits:
            return self.events["mask"].tolist()
        masks = [0] * len(self.events)
        for watch in filter(self.has_events_for, range(len(self.watchlist.watches))):
            for event in np.flatnonzero(self.events_for(watch)).tolist():
                masks[event] |= 1 << watch
        return masks

    def before(self, offset: int, last_tick: int) -> "Batch":
        """Return this batch without what the record at `offset` and later ones gave.

        The samples after `last_tick` go too: they came due by that record's own tick.
        """
        parts = ("events", "messages", "table_writes", "packets")
        kept = {part: (rows := getattr(self, part))[rows["offset"] < offset] for part in parts}
        writes = self.writes[self.writes["event"] < len(kept["events"])]
        samples = {
            watch: one.first(
                np.count_nonzero((one["offset"] < offset) & (one["tick"] <= last_tick))
            )
            for watch, one in self.samples.items()
        }
        return replace(self, writes=writes, samples=samples, **kept)
