"""What an engine reports as it runs, as columns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from grammar.wire import Wire


class Op(IntEnum):
    CREATE = 0
    RECREATE = 1
    """A create for an entity that still exists: its state is rebuilt."""
    UPDATE = 2
    LEAVE = 3
    DELETE = 4
    BASELINE = 5
    """An alternate baseline, laid over an entity just before an update."""


def integers(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names])


# `offset` is that of the record, and `label` the watchlist's number for the class or the field.
EVENT = integers("offset", "tick", "net_tick", "index", "serial", "label", "op")
WRITE = integers("event", "label", "value")
MESSAGE = integers("offset", "tick", "net_tick", "id", "start", "size")


class Values(Protocol):
    def take(self, references: NDArray[np.int64], wire: Wire) -> Any:
        """The values that these writes refer to, all of one kind and shape: a list or an array."""


@dataclass(frozen=True)
class Batch:
    """All in stream order. A batch ends with a record: it never holds half a packet."""

    events: NDArray[Any]
    writes: NDArray[Any]
    values: Values
    messages: NDArray[Any]
    payloads: bytes
    """The messages' `start` and `size` are bytes in here."""

    def before(self, offset: int) -> "Batch":
        """Without what the record at `offset` and later ones gave."""
        events = self.events[self.events["offset"] < offset]
        writes = self.writes[self.writes["event"] < len(events)]
        messages = self.messages[self.messages["offset"] < offset]
        return Batch(events, writes, self.values, messages, self.payloads)
