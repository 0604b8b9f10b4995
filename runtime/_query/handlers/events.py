"""The handlers of `Events` and `Messages`."""

from typing import Any

import numpy as np
import polars as pl

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._query.clock.game_clock import GameClock
from runtime._query.events.game_events import GameEvents
from runtime._query.events.messages import MessageReader, message_ids
from runtime._query.frames.batch_frames import BatchFrames, nulls
from runtime._query.frames.protobuf_frames import (
    as_row,
    dtype_of,
    message_columns,
    named,
    schema_of,
    sparse_frame,
)
from runtime._query.frames.protobuf_scan import scan
from runtime._query.frames.wide_frames import ColumnNames
from runtime._query.handler import QueryHandler
from runtime._query.links.event_players import EventPlayers
from runtime._query.links.history import Histories, Moments
from runtime._query.names import Names, require_matches
from runtime._query.queries import Events, Messages, as_tuple
from runtime._support.globs import any_of

_KEY = "CMsgSource1LegacyGameEvent.key_t"


class EventsHandler(QueryHandler):
    """Makes a row of each game event.

    Asked for all events, it gives columns for the keys that occur. Otherwise, for all that are
    declared.
    """

    def __init__(self, query: Events, game_spec: GameSpec) -> None:
        super().__init__(query)
        self._globs, self._events = as_tuple(query.names), GameEvents(game_spec)
        self._reader = MessageReader(game_spec, [*self._events.list_ids, *self._events.event_ids])
        self.message_ids, self._is_wanted = self._reader.watched, any_of(self._globs).match
        self._key_fields = game_spec.protos.message_class(_KEY).DESCRIPTOR.fields_by_name
        self._names = ColumnNames(["tick", "game_time", "name"])
        self._schema: dict[str, Any] = {"tick": pl.Int64, "name": pl.String}
        self._histories = Histories(naming_for(game_spec))
        has_players = game_spec.settings("event_players") and game_spec.settings("players")
        self._players = EventPlayers(game_spec, self._histories) if has_players else None
        self.watches = self._histories.watches

    def check(self, names: Names, engine: Engine) -> None:
        declared = {one.name: one for one in self._events.descriptors.values()}
        if engine.has_schema and not self.query.missing_ok:
            require_matches(self._globs, declared, "game event")
        for name in filter(self._is_wanted, declared if "*" not in self._globs else ()):
            for key, type_number in declared[name].keys:
                self._column(key, self._events.value_fields.get(type_number))
            if self._players:
                self._players.expect(name)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        rows, events, offsets = [], [], []
        for sent, message in self._reader.parsed(batch, engine):
            event = self._events.read(sent.id, sent.tick, message, engine)
            if event is None and self._players:
                self._players.declare(self._events.descriptors.values())
            if event is not None and self._is_wanted(event.name):
                row = {"tick": sent.tick, "name": event.name}
                row |= {self._column(key, event._fields[key]): event[key] for key in event}
                rows.append(row)
                events.append(event)
                offsets.append(sent.offset)
        frame = sparse_frame(rows, self._schema)
        if self._players is None:
            return frame
        self._histories.read(batch, engine, frames, self.end_watch)
        moments = Moments("offset", np.array(offsets, np.int64))
        return frame.hstack([*self._players.columns(events, moments)])

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        schema = self._schema | (self._players.schema if self._players else {})
        absent = [name for name in schema if name not in frame.columns]
        frame = frame.hstack([nulls(schema[name], len(frame), name) for name in absent])
        frame = frame[[*(name for name in frame.columns[:2] if name != "name"), *[*schema][1:]]]
        return self._players.with_team(frame) if self._players else frame

    def _column(self, key: str, field: str | None) -> str:
        dtype = dtype_of(self._key_fields[field]) if field in self._key_fields else pl.Int64
        name = self._names.of(key, str(dtype).lower())
        self._schema.setdefault(name, dtype)
        return name


class MessagesHandler(QueryHandler):
    """Makes a row of each message, with its fields if all are of one protobuf type."""

    def __init__(self, query: Messages, game_spec: GameSpec) -> None:
        super().__init__(query)
        ids = message_ids(game_spec, as_tuple(query.names), missing_ok=query.missing_ok)
        self._reader = reader = MessageReader(game_spec, ids)
        self.message_ids = reader.watched
        types = {reader.payload_type(number) for number in ids or ()}
        only = types.pop() if len(types) == 1 else None
        self._descriptor = only and game_spec.protos.message_class(only).DESCRIPTOR
        self._has_payload = query.payload or not only

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return not len(self._reader.spans(batch, engine).rows)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        reader = self._reader
        rows, payloads = spans = reader.spans(batch, engine)
        ids = pl.Series("id", rows["id"])
        names = named(ids, lambda number: reader.name(number) or str(number))
        columns = [pl.Series("tick", rows["tick"]), names.alias("message")]

        def rows_of(position: int) -> list[dict[str, Any]]:
            message = reader.parse(spans.sent(position), engine)
            return [{} if message is None else as_row(message)]

        if descriptor := self._descriptor:
            scanned = scan(descriptor, payloads, rows["start"], rows["size"])
            fields, _ = scanned.frame(rows_of, schema_of(descriptor))
            taken = "tick", "game_time", "message", "payload"
            columns += message_columns(descriptor, fields, taken)
        else:
            columns.append(ids)
        if self._has_payload:
            whole = [payloads[at : at + size] for at, size in rows[["start", "size"]].tolist()]
            columns.append(pl.Series("payload", whole, pl.Binary))
        return pl.DataFrame(columns)
