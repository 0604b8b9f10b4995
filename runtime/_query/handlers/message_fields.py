"""A lean `Messages` for extractors that read a few fields of one kind of message."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._query.events.messages import MessageReader
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.frames.protobuf_frames import as_row, dtype_of
from runtime._query.frames.protobuf_scan import scan
from runtime._query.handler import QueryHandler
from runtime._query.queries import Query


@dataclass
class MessageFields(Query):
    """Asks for the `tick` and some fields of each message of one name. With no fields, it asks for
    the `payload`, and the message is not parsed."""

    name: str
    fields: tuple[str, ...] = ()


class MessageFieldsHandler(QueryHandler):
    """Makes columns of only the fields that were asked for."""

    has_game_time = False

    def __init__(self, query: MessageFields, game_spec: GameSpec) -> None:
        super().__init__(query)
        self._reader = reader = MessageReader.of(game_spec, [query.name])
        self.message_ids = reader.watched
        message_type = reader.payload_type(min(reader.ids)) if query.fields else None
        self._descriptor = message_type and game_spec.protos.message_class(message_type).DESCRIPTOR
        declared = self._descriptor.fields_by_name if self._descriptor else {}
        self._schema = {name: dtype_of(declared[name]) for name in query.fields if name in declared}

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return not len(self._reader.spans(batch, engine).rows)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        rows, payloads = spans = self._reader.spans(batch, engine)
        ticks = pl.Series("tick", rows["tick"])
        if not self._descriptor:
            whole = [spans.sent(at).payload for at in range(len(rows))]
            return pl.DataFrame([ticks, pl.Series("payload", whole, pl.Binary)])

        def rows_of(position: int) -> list[dict[str, Any]]:
            message = self._reader.parse(spans.sent(position), engine)
            return [{} if message is None else as_row(message)]

        scanned = scan(self._descriptor, payloads, rows["start"], rows["size"], self._schema)
        return pl.DataFrame([ticks, *scanned.frame(rows_of, self._schema)[0]])
