"""The handler of `Modifiers`."""

from typing import Any

import numpy as np
import polars as pl

from grammar import snappy
from grammar.errors import Malformed
from grammar.text import to_text
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.live.queries import Modifiers
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.frames.protobuf_frames import (
    as_row,
    message_columns,
    named,
    schema_of,
)
from runtime._query.frames.protobuf_scan import scan
from runtime._query.handler import QueryHandler

_MODIFIER = "CDOTAModifierBuffTableEntry"
_BAD_MODIFIERS = "some values of the modifiers' table do not parse: left out"


class ModifiersHandler(QueryHandler):
    """Each write to the table of active modifiers holds one protobuf message, and makes a row."""

    def __init__(self, query: Modifiers, game_spec: GameSpec) -> None:
        super().__init__(query)
        settings, self._game_spec = game_spec.settings("combat_log"), game_spec
        self.table_writes = [settings["modifiers"]] if settings else []
        self.tables = [settings["modifier_names"]] if settings else []
        self._descriptor = game_spec.protos.message_class(_MODIFIER).DESCRIPTOR

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        ticks, values = self._values(batch, engine)

        def rows_of(at: int) -> list[dict[str, Any]]:
            try:
                return [as_row(self._game_spec.protos.parse(_MODIFIER, values[at]))]
            except Malformed:
                engine.warn(_BAD_MODIFIERS)
                return []

        sizes = np.array([*map(len, values)], np.int64)
        scanned = scan(self._descriptor, b"".join(values), np.cumsum(sizes) - sizes, sizes)
        sent, kept = scanned.frame(rows_of, schema_of(self._descriptor))
        # Absent means the default, and this field says whether the modifier came or went.
        usual_type = self._descriptor.fields_by_name["entry_type"].default_value
        sent = sent.with_columns(sent["entry_type"].fill_null(usual_type))
        known = next((table.rows for table in map(engine.table, self.tables) if table), {})
        names = named(
            sent["modifier_class"], lambda n: str(to_text(known[n].key)) if n in known else None
        )
        fields = message_columns(self._descriptor, sent, ("tick", "game_time", "name"))
        tick = pl.Series("tick", np.array(ticks, np.int64)[kept])
        return pl.DataFrame([tick, names.alias("name"), *fields])

    def _values(self, batch: Batch, engine: Engine) -> tuple[list[int], list[bytes]]:
        """Return the tick and the unpacked value of each write that has one."""
        ticks, values, limit = [], [], self._game_spec.limits["record_bytes"]
        for _, tick, table, _, start, size, packed in batch.table_writes.tolist():
            if size > 0 and engine.watchlist.table_writes[table] in self.table_writes:
                data = batch.payloads[start : start + size]
                try:
                    values.append(bytes(snappy.unpack(data, limit) if packed else data))
                    ticks.append(tick)
                except Malformed:
                    engine.warn(_BAD_MODIFIERS)
        return ticks, values
