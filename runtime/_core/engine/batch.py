"""What an engine reports as it runs, as columns."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from grammar.vocabulary.codec import Codec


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
# `mask` has a bit for each watch that the row is for.
EVENT = integers("offset", "tick", "net_tick", "index", "serial", "label", "op", "mask")
WRITE = integers("event", "label", "value", "mask")
MESSAGE = integers("offset", "tick", "net_tick", "id", "start", "size")
# `table` is a position in the watchlist's `table_writes`, and `size` is -1 for no value.
TABLE_WRITE = integers("offset", "tick", "table", "index", "start", "size", "packed")
PACKET = integers("offset", "tick", "net_tick")


class Values(Protocol):
    def take(self, references: NDArray[np.int64], codec: Codec) -> Any:
        """Return the values that these writes refer to, all of one codec, as a list or array."""


@dataclass(frozen=True)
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
        return bool(self._watches_with_events >> watch & 1)

    def writes_for(self, watch: int) -> NDArray[np.intp]:
        """Return the positions of a watch's writes. Most have none, and that costs no search."""
        if not self._watches_with_writes >> watch & 1:
            return np.zeros(0, np.intp)
        return np.flatnonzero(self._write_masks & 1 << watch != 0)

    def before(self, offset: int) -> "Batch":
        """Return this batch without what the record at `offset` and later ones gave."""
        parts = ("events", "messages", "table_writes", "packets")
        kept = {part: (rows := getattr(self, part))[rows["offset"] < offset] for part in parts}
        writes = self.writes[self.writes["event"] < len(kept["events"])]
        return replace(self, writes=writes, **kept)
