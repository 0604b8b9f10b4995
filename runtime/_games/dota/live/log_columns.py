"""The combat log as columns: the handler of `CombatLog`, and the compact form of its answer."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.live import combat_log
from runtime._games.dota.live.queries import CombatLog, CombatLogIds
from runtime._query.clock.game_clock import LARGEST_NUMBER, GameClock, round_half_up
from runtime._query.events.messages import Spans
from runtime._query.frames.arrays import Integers, Vocabulary, filled, mapped, masked, positions
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.frames.protobuf_frames import completed, schema_of
from runtime._query.frames.protobuf_scan import Scanned, list_column, scan_numbers
from runtime._query.handler import QueryHandler
from runtime._query.names import require_matches
from runtime._query.queries import as_tuple
from runtime._support.globs import any_of

TEXTS = ("log_type", "value_name", "source", *combat_log.NAMES)
"""The columns of names."""
_ENTRY_FIELDS = [name for name in combat_log.CombatLogEntry.__dataclass_fields__ if name != "extra"]
_WIDER = {pl.Int32: pl.Int64, pl.UInt32: pl.Int64, pl.Float32: pl.Float64}


def names_of(log: pl.DataFrame) -> pl.Series:
    """Give the names that the ids of a compact log stand for."""
    return log["log_type"].dtype.categories  # type: ignore[attr-defined]


def ids_of(column: pl.Series) -> pl.Series:
    """Give one of a compact log's `TEXTS` as plain ids."""
    return column.to_physical().cast(pl.UInt32)


def widened(column: pl.Series) -> pl.Series:
    """Give one of a compact log's other columns in the type that users get."""
    kind = _WIDER.get(column.dtype.base_type())  # type: ignore[arg-type]
    return column if kind is None else column.cast(kind)


def expanded(log: pl.DataFrame) -> pl.DataFrame:
    """Turn rows of the answer to `CombatLogIds` into those of `CombatLog`."""
    names = names_of(log)
    return pl.DataFrame(
        [names[ids_of(one)].alias(one.name) if one.name in TEXTS else widened(one) for one in log]
    )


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

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        log, spans = self._log, self._log.reader.spans(batch, engine)
        sent, at = self._read(spans, engine)

        def numbers(key: str, absent: int = 0) -> NDArray[Any]:
            return filled(sent[key], absent) if key in sent else np.full(len(at), absent)

        name, types = log.namer(engine), numbers("log_type", log.default_type)
        ids = {key: self._ids(numbers(key), name) for key in combat_log.NAMES}
        ids["source"] = self._ids(spans.rows["id"][at], log.sources.__getitem__)
        ids["log_type"] = self._ids(types, log.type_of)
        is_named = mapped(types, lambda n: log.type_of(n) in log.types_with_a_name_as_value, bool)
        ids["value_name"] = self._ids(np.where(is_named, numbers("value"), 0), name)
        sent |= {key: pl.Series(key, column) for key, column in ids.items()}
        if "value" in sent:
            # A loss is sent as an unsigned number.
            sent["value"] = sent["value"].cast(pl.Int32, wrap_numerical=True)
        frame = pl.DataFrame([pl.Series("tick", spans.rows["tick"][at]), *sent.values()])
        is_wanted = mapped(types, lambda number: self._is_wanted(log.type_of(number)), bool)
        return frame if is_wanted.all() else frame.filter(is_wanted)

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        columns = {column.name: column.rechunk() for column in frame}
        columns["log_type"] = self._names.enum()[columns["log_type"]].alias("log_type")
        if clock.start_time is not None and "timestamp_s" in columns:
            stamps = widened(columns["timestamp_s"]).to_numpy()
            is_sound = np.abs(stamps) <= LARGEST_NUMBER
            seconds = np.floor(np.where(is_sound, stamps, 0) + 0.5).astype(np.int64)
            seconds -= round_half_up(clock.start_time)
            columns["game_time_s"] = masked("game_time_s", seconds, is_sound)
        first = [name for name in ("tick", "game_time") if name in columns]
        schema = dict.fromkeys([*first, *_ENTRY_FIELDS], pl.Int64) | self._sent
        if not isinstance(self.query, CombatLogIds):
            return completed(expanded(pl.DataFrame([*columns.values()])), schema, frame.height)
        kept = {*first, *_ENTRY_FIELDS, "assist_players"}
        kept.update(name for name, column in columns.items() if column.count())
        schema = {name: kind for name, kind in schema.items() if name in kept}
        return completed(columns.values(), schema, frame.height)

    def _read(self, spans: Spans, engine: Engine) -> tuple[dict[str, pl.Series], Integers]:
        """Give the entries' fields as they were sent, and the message that each entry is from."""
        log, rows = self._log, spans.rows
        is_entry = np.isin(rows["id"], log.entry_ids)
        plain, columns, is_left = np.flatnonzero(is_entry), [], ~is_entry
        if len(plain):
            found = scan_numbers(
                log.descriptor, spans.payloads, rows["start"][plain], rows["size"][plain]
            )
            # An absent name is 0, and is about to be replaced. For the others, the copy lets go of
            # the scan's room for all the fields that did not occur.
            columns += [
                pl.Series(name, one)
                if name in combat_log.NAMES
                else masked(name, one.copy(), there)
                for name, (one, there) in found.single.items()
            ]
            columns += [list_column(name, *one, len(plain)) for name, one in found.lists.items()]
            columns = [column.alias(_renamed(column.name)) for column in columns]
            is_left[plain] = found.is_left | bool(found.inner)
        others = {
            at: log.unresolved(spans.sent(at), engine) for at in np.flatnonzero(is_left).tolist()
        }
        # Game events come in every batch, and those of today's builds hold no entries.
        if not (any(others.values()) or is_left[plain].any()):
            return {column.name: column for column in columns}, plain
        places = positions(np.where(is_entry, np.cumsum(is_entry) - 1, -1))
        scanned = Scanned([widened(column)[places] for column in columns], is_left)
        sent, at = scanned.frame(others.__getitem__, self._sent)
        return {column.name: column for column in sent if column.count()}, at

    def _ids(self, numbers: NDArray[Any], name_of: Callable[[int], str]) -> NDArray[np.uint32]:
        return mapped(numbers, lambda number: self._names.id_of(name_of(number)), np.uint32)
