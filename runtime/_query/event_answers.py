"""Answers to `CombatLog`, `Events`, `Messages` and `Modifiers`."""

from contextlib import suppress
from typing import Any

import polars as pl

from grammar import snappy
from grammar.errors import Malformed
from grammar.text import to_text
from runtime._errors import UnknownNameError
from runtime._events import combat_log
from runtime._events.clock import GameClock, round_half_up
from runtime._events.game_events import GameEvents
from runtime._events.messages import MessageReader, message_ids
from runtime._messages.dialect import Dialect
from runtime._query.frames import BatchFrames
from runtime._query.names import Names, require_matches
from runtime._query.passes import Answer
from runtime._query.protobuf_frames import dtype_of, message_columns, sparse_frame
from runtime._query.queries import CombatLog, Events, Messages, Modifiers, Query, as_tuple
from runtime._query.wide import ColumnNames
from runtime._state.batch import Batch
from runtime._state.engine import Engine
from runtime._state.watching import any_of

_MODIFIER = "CDOTAModifierBuffTableEntry"
_KEY = "CMsgSource1LegacyGameEvent.key_t"


def _require_dota(query: Query, dialect: Dialect, what: str) -> None:
    if not dialect.settings("combat_log") and not query.missing_ok:
        game = dialect.setting("about", "title") or "this game"
        raise UnknownNameError(f"{game} has no {what} that demogram reads: try its events")


class CombatLogAnswer(Answer):
    def __init__(self, query: CombatLog, dialect: Dialect) -> None:
        super().__init__(query)
        _require_dota(query, dialect, "combat log")
        self._log = log = combat_log.CombatLog(dialect)
        self.message_ids, self.tables = log.reader.watched, log.tables
        types = [log.type_name(one) for one in as_tuple(query.types)]
        if not query.missing_ok:
            named = [one for one in types if not one.isdecimal()]
            require_matches(named, log.type_names, "type of combat-log entry")
        self._is_wanted = any_of(types).match

        sent = {combat_log.RENAMED.get(f.name, f.name): dtype_of(f) for f in log.descriptor.fields}
        texts = ("log_type", "value_name", "source", *combat_log.NAMES)
        own = [name for name in combat_log.CombatLogEntry.__dataclass_fields__ if name != "extra"]
        self._schema = dict.fromkeys(own, pl.Int64) | sent | dict.fromkeys(texts, pl.String)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        rows = [row for _, row in self._log.rows(batch, engine) if self._is_wanted(row["log_type"])]
        return sparse_frame(rows, self._schema)

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        if clock.start_time is None:
            return frame
        seconds = (pl.col("timestamp_s") + 0.5).floor().cast(pl.Int64, strict=False)
        return frame.with_columns(game_time_s=seconds - round_half_up(clock.start_time))


class EventsAnswer(Answer):
    """Asking for all events gives columns for the keys that occur. Otherwise, for all declared."""

    def __init__(self, query: Events, dialect: Dialect) -> None:
        super().__init__(query)
        self._globs, self._events = as_tuple(query.names), GameEvents(dialect)
        self._reader = MessageReader(dialect, [*self._events.list_ids, *self._events.event_ids])
        self.message_ids, self._is_wanted = self._reader.watched, any_of(self._globs).match
        self._key_fields = dialect.protos.message_class(_KEY).DESCRIPTOR.fields_by_name
        self._names = ColumnNames(["tick", "game_time", "name"])
        self._schema: dict[str, Any] = {"tick": pl.Int64, "name": pl.String}

    def check(self, names: Names, engine: Engine) -> None:
        declared = {one.name: one for one in self._events.descriptors.values()}
        if engine.has_schema and not self.query.missing_ok:
            require_matches(self._globs, declared, "game event")
        for name in filter(self._is_wanted, declared if "*" not in self._globs else ()):
            for key, type_number in declared[name].keys:
                self._column(key, self._events.value_fields.get(type_number))

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        rows = []
        for sent, message in self._reader.parsed(batch, engine):
            event = self._events.read(sent.id, sent.tick, message, engine)
            if event is not None and self._is_wanted(event.name):
                row = {"tick": sent.tick, "name": event.name}
                row |= {self._column(key, event._fields[key]): event[key] for key in event}
                rows.append(row)
        return sparse_frame(rows, self._schema)

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        absent = [name for name in self._schema if name not in frame.columns]
        frame = frame.with_columns(pl.lit(None, self._schema[name]).alias(name) for name in absent)
        return frame[
            [*(name for name in frame.columns[:2] if name != "name"), *[*self._schema][1:]]
        ]

    def _column(self, key: str, field: str | None) -> str:
        dtype = dtype_of(self._key_fields[field]) if field in self._key_fields else pl.Int64
        name = self._names.of(key, str(dtype).lower())
        self._schema.setdefault(name, dtype)
        return name


class MessagesAnswer(Answer):
    def __init__(self, query: Messages, dialect: Dialect) -> None:
        super().__init__(query)
        ids = message_ids(dialect, as_tuple(query.names), missing_ok=query.missing_ok)
        self._reader = reader = MessageReader(dialect, ids)
        self.message_ids = reader.watched
        types = {reader.payload_type(number) for number in ids or ()}
        only = types.pop() if len(types) == 1 else None
        self._descriptor = only and dialect.protos.message_class(only).DESCRIPTOR
        self._has_payload = query.payload or not only

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return next(self._reader.sent(batch, engine), None) is None

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        reader = self._reader
        sent = list(reader.sent(batch, engine))
        columns = [
            pl.Series("tick", [one.tick for one in sent], pl.Int64),
            pl.Series("message", [reader.name(one.id) or str(one.id) for one in sent], pl.String),
        ]
        if self._descriptor:
            parsed = (reader.parse(one, engine) for one in sent)
            columns += message_columns(
                self._descriptor, parsed, ("tick", "game_time", "message", "payload")
            )
        else:
            columns.append(pl.Series("id", [one.id for one in sent], pl.Int64))
        if self._has_payload:
            columns.append(pl.Series("payload", [one.payload for one in sent], pl.Binary))
        return pl.DataFrame(columns)


class ModifiersAnswer(Answer):
    def __init__(self, query: Modifiers, dialect: Dialect) -> None:
        super().__init__(query)
        _require_dota(query, dialect, "table of modifiers")
        settings, self._dialect = dialect.settings("combat_log"), dialect
        self.table_writes = [settings["modifiers"]] if settings else []
        self.tables = [settings["modifier_names"]] if settings else []

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        ticks, entries, limit = [], [], self._dialect.limits["record_bytes"]
        for _, tick, table, _, start, size, packed in batch.table_writes.tolist():
            if size > 0 and engine.watchlist.table_writes[table] in self.table_writes:
                data, entry = batch.payloads[start : start + size], None
                with suppress(Malformed):
                    entry = self._dialect.protos.parse(
                        _MODIFIER, snappy.unpack(data, limit) if packed else data
                    )
                if entry is None:
                    engine.warn("some values of the modifiers' table do not parse: left out")
                    continue
                # Absent means the default, and this one says whether the modifier came or went.
                entry.entry_type = entry.entry_type
                ticks.append(tick)
                entries.append(entry)

        known = next((table.rows for table in map(engine.table, self.tables) if table), {})
        rows = (
            known.get(e.modifier_class) if e.HasField("modifier_class") else None for e in entries
        )
        names = pl.Series("name", [row and str(to_text(row.key)) for row in rows], pl.String)
        descriptor = self._dialect.protos.message_class(_MODIFIER).DESCRIPTOR
        fields = message_columns(descriptor, entries, ("tick", "game_time", "name"))
        return pl.DataFrame([pl.Series("tick", ticks, pl.Int64), names, *fields])
