"""The combat log's entries for callbacks. Most of an entry's attributes are made when read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

from google.protobuf.message import DecodeError

from grammar.vocabulary.integers import Varint
from grammar.vocabulary.stream import build
from runtime._core.engine.engine import Engine
from runtime._core.state.tables import Table, key_in
from runtime._games.dota.live.combat_log import (
    BULK,
    NAMES,
    RENAMED,
    CombatLogEntry,
    CombatLogReader,
    as_sent,
    signed,
)
from runtime._games.dota.live.progress import GAME_STATE, Progress, seconds_since
from runtime._query.callbacks.caller import Caller, StoppedError
from runtime._query.callbacks.dispatch import Row
from runtime._query.callbacks.subscriptions import Callback

_SLOTS = vars(CombatLogEntry)
_OWN = {field.name for field in fields(CombatLogEntry)}
_MADE_AT_ONCE = {"tick", "log_type", "value_name", *NAMES}
_VARINT, _LENGTH_DELIMITED = Varint(32), 2
_new, _set_class = object.__new__, vars(object)["__class__"].__set__


class _SentEntry(CombatLogEntry):
    """An entry that reads its protobuf message when asked.

    It becomes a plain entry when it is changed, copied or pickled, or its `extra` is read. Until
    then it passes for one, and keeps what it needs in two slots whose attributes it computes.
    """

    __slots__ = ()
    _message: Any = _SLOTS["extra"]
    _horn: Any = _SLOTS["game_time_s"]

    @property  # type: ignore[misc]
    def __class__(self) -> type[CombatLogEntry]:  # type: ignore[override]
        return CombatLogEntry

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _made_plain(self).__reduce_ex__(protocol)


def _made_plain(entry: _SentEntry) -> CombatLogEntry:
    values = {name: getattr(entry, name) for name in _OWN - {"extra"}}
    sent = as_sent(entry._message)
    values["extra"] = {name: value for name, value in sent.items() if name not in _OWN}
    _set_class(entry, CombatLogEntry)
    for name, value in values.items():
        setattr(entry, name, value)
    return entry


def _sent_field(name: str) -> Callable[[_SentEntry], Any]:
    def read(entry: _SentEntry) -> Any:
        message = entry._message
        try:
            return getattr(message, name) if message.HasField(name) else None
        except ValueError:  # a user's .proto can lack it
            return None

    return read


def _value(entry: _SentEntry) -> int | None:
    message = entry._message
    if 0 < (value := message.value) < 2**31:
        return value
    return signed(value) if message.HasField("value") else None


def _game_time_s(entry: _SentEntry) -> int | None:
    stamp = entry.timestamp_s
    return seconds_since(entry._horn, stamp) if stamp is not None and math.isfinite(stamp) else None


def _computed(name: str, read: Callable[[_SentEntry], Any]) -> property:
    return property(read, lambda entry, value: setattr(_made_plain(entry), name, value))


def _add_computed_attributes() -> None:
    sent_as = {own: sent for sent, own in RENAMED.items()}
    readers = {name: _sent_field(sent_as.get(name, name)) for name in _OWN - _MADE_AT_ONCE} | {
        "value": _value,
        "game_time_s": _game_time_s,
        "source": lambda _: "message",
        "extra": lambda entry: _made_plain(entry).extra,
    }
    for name, read in readers.items():
        setattr(_SentEntry, name, _computed(name, read))


_add_computed_attributes()


class LogEntries:
    """Reads a batch's part of the log, keeps `progress` up to date, and calls the subscribers."""

    def __init__(
        self,
        log: CombatLogReader,
        progress: Progress,
        subscribers: Sequence[Callback],
        caller: Caller,
    ) -> None:
        self._log, self._progress, self._caller = log, progress, caller
        self.subscribers = subscribers
        self._plain_ids = frozenset(log.entry_ids) & frozenset(log.reader.ids)
        bulk = log.reader.game_spec.protos.message_class(BULK)
        number = bulk.DESCRIPTOR.fields_by_name["combat_entries"].number
        tag = build(_VARINT, number << 3 | _LENGTH_DELIMITED)
        self._parse_bulk = bulk.FromString
        self._head = cache(lambda size: tag + build(_VARINT, size))
        """What comes before an entry of this size in a bulk message."""
        self._types = {number: log.type_of(number) for number in range(256)}
        self._names = {0: ""}
        """The names that entries have used, by row. A row keeps its name."""
        self._named_rows: object = None
        """The rows of the table that they are from."""

    def read(self, rows: list[Row], payloads: bytes, engine: Engine) -> None:
        """Make the calls for these messages. `progress` takes in each entry just before them."""
        log, progress, subscribers = self._log, self._progress, self.subscribers
        table = engine.table(log.tables[0]) if subscribers and log.tables else None
        if (table and table.rows) is not self._named_rows:
            self._names, self._named_rows = {0: ""}, table and table.rows
        messages = iter(self._plain_entries(rows, payloads))
        for row in rows:
            _, tick, _, message_id, _, _ = row
            if message_id not in self._plain_ids or (message := next(messages, None)) is None:
                self._read_other(row, payloads, engine)
                continue
            kind = self._types.get(message.type) or log.type_of(message.type)
            if (stamp := message.timestamp) and kind != GAME_STATE and math.isfinite(stamp):
                progress.latest_entry = stamp
            elif message.HasField("timestamp"):
                progress.read_entry(kind, stamp, as_sent(message).get("value"))
            if not subscribers:
                continue
            entry, names = _new(_SentEntry), self._names
            entry._message, entry._horn = message, progress.horn
            entry.tick, entry.log_type = tick, kind
            is_named = kind in log.types_with_a_name_as_value
            try:
                entry.attacker_name = names[message.attacker_name]
                entry.damage_source_name = names[message.damage_source_name]
                entry.target_name = names[message.target_name]
                entry.target_source_name = names[message.target_source_name]
                entry.inflictor_name = names[message.inflictor_name]
                entry.value_name = names[message.value] if is_named else ""
            except KeyError:
                for attribute in NAMES:
                    setattr(entry, attribute, self._name(table, getattr(message, attribute)))
                entry.value_name = self._name(table, message.value) if is_named else ""
            for callback in subscribers:
                callback(entry)
                if self._caller.is_stopping:
                    raise StoppedError

    def _plain_entries(self, rows: list[Row], payloads: bytes) -> Sequence[Any]:
        """Parse the messages that are one entry each, or none of them if any is malformed.

        Most of a parse is a fixed cost, so they are framed as one bulk message.
        """
        framed = []
        for _, _, _, message_id, start, size in rows:
            if message_id in self._plain_ids:
                framed.append(self._head(size) + payloads[start : start + size])
        try:
            return self._parse_bulk(b"".join(framed)).combat_entries[:] if framed else ()
        except DecodeError:
            return ()

    def _name(self, table: Table | None, index: int) -> str:
        if index and (name := key_in(table, index)) is not None:
            self._names[index] = name
        return self._names.get(index, f"#{index}")

    def _read_other(self, row: Row, payloads: bytes, engine: Engine) -> None:
        """Read any message of the log the long way. It may hold any number of entries."""
        log, progress = self._log, self._progress
        for sent in log.reader.sent_in([row], payloads, engine):
            if not self.subscribers:  # the names would cost a look at the string tables
                for found in log.unresolved(sent, engine):
                    kind = log.type_of(found.get("log_type", log.default_type))
                    stamp = found.get("timestamp_s", math.nan)
                    progress.read_entry(kind, stamp, found.get("value"))
                continue
            for found in log.rows(sent, engine):
                if math.isfinite(stamp := found.get("timestamp_s", math.nan)):
                    progress.read_entry(found["log_type"], stamp, found.get("value"))
                    found["game_time_s"] = seconds_since(progress.horn, stamp)
                self._caller.call(self.subscribers, CombatLogEntry.from_row(found))
