"""Picking messages out of a batch, by name or id."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grammar.errors import Malformed, suggestion
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._errors import UnknownNameError
from runtime._support.public import public

LEFT_UNREAD = ": left unread"
"""How the warning about messages that do not parse ends."""
_WRAPPER = "CSVCMsg_UserMessage"


@public("runtime.decode")
@dataclass(frozen=True)
class Message:
    """One message of a replay, as `on_message` gives it."""

    tick: int
    """The tick of the packet that holds it."""
    id: int
    """Its number on the wire."""
    name: str | None
    """Its name in the specs' `[messages]`, or None for an id that no spec names."""
    payload: bytes
    """Its bytes."""
    data: Any
    """The parsed protobuf message, or None where there is no `.proto` for it."""


class Sent(NamedTuple):
    """One message's bytes, and the offset of the record that holds it."""

    offset: int
    tick: int
    id: int
    payload: bytes


class Spans(NamedTuple):
    """Many messages, with no Python object for each."""

    rows: NDArray[Any]
    """Where each is in `payloads`, as in a batch's `messages`."""
    payloads: bytes

    def sent(self, position: int) -> Sent:
        offset, tick, _, message_id, start, size = self.rows[position].item()
        return Sent(offset, tick, message_id, self.payloads[start : start + size])


def _among(ids: NDArray[Any], wanted: Collection[int]) -> NDArray[np.intp]:
    """Find the positions of these ids. For a few, comparing is far quicker than a table."""
    return np.flatnonzero(np.isin(ids, list(wanted), kind="sort" if len(wanted) < 8 else None))


class MessageReader:
    """Picks the messages of some ids out of batches, or with None those of all.

    It also finds the ones that come wrapped in a user message.
    """

    def __init__(self, game_spec: GameSpec, ids: Collection[int] | None) -> None:
        self.game_spec = game_spec
        self.ids: Collection[int] = range(2**32) if ids is None else frozenset(ids)
        self._wrappers = game_spec.ids_of(_WRAPPER)
        self.watched = (
            self.ids if ids is None else frozenset([*ids, *self._wrappers] if ids else ())
        )

    @classmethod
    def of(
        cls, game_spec: GameSpec, names: Iterable[str | int], *, missing_ok: bool = False
    ) -> "MessageReader":
        """Make a reader for names, as `message_ids` takes them."""
        return cls(game_spec, message_ids(game_spec, names, missing_ok=missing_ok))

    @classmethod
    def union(cls, game_spec: GameSpec, readers: Sequence["MessageReader"]) -> "MessageReader":
        wants_all = any(isinstance(reader.ids, range) for reader in readers)
        return cls(game_spec, None if wants_all else {n for reader in readers for n in reader.ids})

    @cached_property
    def _rows(self) -> dict[int, tuple[str, str | None]]:
        rows = self.game_spec.spec["messages"].items()
        return {row["id"]: (name, row.get("message")) for name, row in rows}

    def name(self, message_id: int) -> str | None:
        return self._rows.get(message_id, (None,))[0]

    def payload_type(self, message_id: int) -> str | None:
        return self._rows.get(message_id, (None, None))[1]

    def sent(self, batch: Batch, engine: Engine) -> Iterator[Sent]:
        rows = batch.messages
        if len(rows) > 64 and isinstance(self.watched, frozenset):
            rows = rows[np.isin(rows["id"], list(self.watched))]
        return self.sent_in(rows.tolist(), batch.payloads, engine)

    def sent_in(
        self, rows: Iterable[tuple[int, ...]], payloads: bytes, engine: Engine
    ) -> Iterator[Sent]:
        """Pick this reader's messages out of some of a batch's."""
        for offset, tick, _, message_id, start, size in rows:
            if message_id in self.watched:
                sent = Sent(offset, tick, message_id, payloads[start : start + size])
                if message_id in self.ids:
                    yield sent
                if message_id in self._wrappers and (inner := self._unwrapped(sent, engine)):
                    yield inner

    def spans(self, batch: Batch, engine: Engine) -> Spans:
        rows, payloads = batch.messages, [batch.payloads]
        if not self.watched:
            return Spans(rows[:0], b"")
        ids = batch.message_ids
        chosen = _among(ids, self.ids) if isinstance(self.ids, frozenset) else np.arange(len(rows))
        places, unwrapped, end = [], [], len(batch.payloads)
        for at in _among(ids, self._wrappers).tolist():
            if inner := self._unwrapped(Spans(rows, batch.payloads).sent(at), engine):
                places.append(at)
                unwrapped.append((*rows[at].item()[:3], inner.id, end, len(inner.payload)))
                payloads.append(inner.payload)
                end += len(inner.payload)
        if not places:
            return Spans(rows.take(chosen), batch.payloads)
        after = np.searchsorted(chosen, places, side="right")
        rows = np.insert(rows.take(chosen), after, np.array(unwrapped, rows.dtype))
        return Spans(rows, b"".join(payloads))

    def _unwrapped(self, wrapper: Sent, engine: Engine) -> Sent | None:
        inner = self.parse(wrapper, engine)
        if inner is None or inner.msg_type not in self.ids:
            return None
        return wrapper._replace(id=inner.msg_type, payload=inner.msg_data)

    def parse(self, sent: Sent, engine: Engine) -> Any:
        """Parse a message. None if it has no `.proto`, or with a warning if it does not fit."""
        if (payload_type := self.payload_type(sent.id)) is None:
            return None
        try:
            return self.game_spec.protos.parse(payload_type, sent.payload)
        except Malformed:
            name = self.name(sent.id)
            engine.warn(f"some {name} messages are not a {payload_type}{LEFT_UNREAD}")
            return None

    def parsed(self, batch: Batch, engine: Engine) -> Iterator[tuple[Sent, Any]]:
        for sent in self.sent(batch, engine):
            if (data := self.parse(sent, engine)) is not None:
                yield sent, data


def message_ids(
    game_spec: GameSpec, names: Iterable[str | int] | None, *, missing_ok: bool = False
) -> set[int] | None:
    """Resolve ids, and globs for the names of messages or of their protobuf types. None is all."""
    if names is None or "*" in (names := list(names)):
        return None
    rows, ids = game_spec.spec["messages"], set()
    for name in names:
        if not isinstance(name, str) or name.isdecimal():
            if not 0 <= int(name) <= 0xFFFF:
                raise UnknownNameError(f"a message id is from 0 to 65535, and not {name}")
            ids.add(int(name))
            continue
        found = {
            row["id"]
            for own, row in rows.items()
            if fnmatchcase(own, name) or fnmatchcase(row.get("message", own), name)
        }
        if not found and not missing_ok:
            raise UnknownNameError(f"no message is called {name!r}.{suggestion(name, rows)}")
        ids |= found
    return ids
