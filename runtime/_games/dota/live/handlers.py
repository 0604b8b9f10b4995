"""The handlers of `CombatLog` and `Modifiers`."""

from collections.abc import Callable
from itertools import starmap
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar import snappy
from grammar.errors import Malformed
from grammar.text import to_text
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.live import combat_log
from runtime._games.dota.live.queries import CombatLog, CombatLogIds, Modifiers
from runtime._query.arrays import Vocabulary, filled, mapped, masked
from runtime._query.clock import LARGEST_NUMBER, GameClock, round_half_up
from runtime._query.frames import BatchFrames
from runtime._query.handler import QueryHandler
from runtime._query.names import require_matches
from runtime._query.protobuf_frames import (
    as_row,
    completed,
    message_columns,
    named,
    schema_of,
)
from runtime._query.protobuf_scan import Scanned, scan
from runtime._query.queries import as_tuple
from runtime._support.globs import any_of

TEXTS = ("log_type", "value_name", "source", *combat_log.NAMES)
"""The log's columns of names. Until its frame is finished, they hold ids."""
_MODIFIER = "CDOTAModifierBuffTableEntry"
_BAD_MODIFIERS = "some values of the modifiers' table do not parse: left out"


def _renamed(field: str) -> str:
    return combat_log.RENAMED.get(field, field)


class CombatLogHandler(QueryHandler):
    """Scans the entries that come as plain messages into columns, and parses the others."""

    def __init__(self, query: CombatLog, game_spec: GameSpec) -> None:
        super().__init__(query)
        self._log = log = combat_log.CombatLogReader(game_spec)
        self.message_ids, self.tables = log.reader.watched, log.tables
        types = [log.type_name(one) for one in as_tuple(query.types)]
        if not query.missing_ok:
            by_name = [one for one in types if not one.isdecimal()]
            require_matches(by_name, log.type_names, "type of combat-log entry")
        self._is_wanted = any_of(types).match

        self._sent = {_renamed(name): kind for name, kind in schema_of(log.descriptor).items()}
        self._names = Vocabulary()
        own = [name for name in combat_log.CombatLogEntry.__dataclass_fields__ if name != "extra"]
        self._schema = dict.fromkeys(own, pl.Int64) | self._sent | dict.fromkeys(TEXTS, pl.UInt32)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        log, spans = self._log, self._log.reader.spans(batch, engine)
        rows = spans.rows
        is_entry = np.isin(rows["id"], log.entry_ids)
        columns, is_left = scan(
            log.descriptor, spans.payloads, rows["start"], rows["size"] * is_entry
        )
        scanned = Scanned([one.alias(_renamed(one.name)) for one in columns], is_left | ~is_entry)
        sent, at = scanned.frame(lambda at: log.unresolved(spans.sent(at), engine), self._sent)
        if not len(at):
            return pl.DataFrame(schema=self._schema)
        name, types = log.namer(engine), filled(sent["log_type"], log.default_type)
        ids = {key: self._ids(filled(sent[key], 0), name) for key in combat_log.NAMES}
        ids["source"] = self._ids(rows["id"][at], log.sources.__getitem__)
        ids["log_type"] = self._ids(types, log.type_of)
        is_named = mapped(
            types, lambda one: log.type_of(one) in log.types_with_a_name_as_value, bool
        )
        values, has_value = filled(sent["value"], 0), sent["value"].is_not_null().to_numpy()
        ids["value_name"] = self._ids(np.where(is_named, values, 0), name)
        resolved = [
            pl.Series("tick", rows["tick"][at]),
            masked("value", combat_log.signed(values), has_value),
            *starmap(pl.Series, ids.items()),
        ]
        frame = completed([*sent, *resolved], self._schema, len(at))
        is_wanted = mapped(types, lambda one: self._is_wanted(log.type_of(one)), bool)
        return frame if is_wanted.all() else frame.filter(is_wanted)

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        names = self._names.enum() if isinstance(self.query, CombatLogIds) else self._names.texts()
        columns = [names[frame[key]].alias(key) for key in TEXTS]
        if clock.start_time is not None:
            stamps = frame["timestamp_s"].to_numpy()
            is_sound = np.abs(stamps) <= LARGEST_NUMBER
            seconds = np.floor(np.where(is_sound, stamps, 0) + 0.5).astype(np.int64)
            seconds -= round_half_up(clock.start_time)
            columns.append(masked("game_time_s", seconds, is_sound))
        return frame.with_columns(columns)

    def _ids(self, numbers: NDArray[Any], name_of: Callable[[int], str]) -> NDArray[np.uint32]:
        return mapped(numbers, lambda number: self._names.id_of(name_of(number)), np.uint32)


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
