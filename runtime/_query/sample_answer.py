"""The answer to `Sample`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from grammar.text import to_text
from grammar.wire import Kind
from runtime._events.clock import GameClock
from runtime._events.clock_reader import ticks_per_second
from runtime._query.frames import OP_NAMES, VALUE_TYPES, BatchFrames
from runtime._query.names import Names
from runtime._query.passes import Answer, look_ahead
from runtime._query.queries import Sample, as_tick, as_tuple
from runtime._query.roster import Roster
from runtime._query.wide import ColumnNames, Wide, first_of
from runtime._schema.naming import naming_for
from runtime._state.batch import Batch, Op
from runtime._state.engine import NEVER, Engine
from runtime._state.watching import Watch

if TYPE_CHECKING:
    from runtime._query.replay import Replay

_DEFAULT_EVERY = 30
_ALL_TICKS = 2**32
_OWN_COLUMNS = (
    *("tick", "game_time", "index", "serial", "class", "op", "active"),
    *("entity_name", "player_id", "is_real_hero"),
)


class _Multiples(Sequence[int]):
    """The first tick at or after each multiple of a period that is no whole number of ticks."""

    def __init__(self, period: float) -> None:
        self._period = max(period, 1)

    def __len__(self) -> int:
        return int(_ALL_TICKS / self._period)

    def __getitem__(self, at: int | slice) -> int | list[int]:  # type: ignore[override]
        picked = range(len(self))[at]
        if isinstance(picked, int):
            return math.ceil(picked * self._period - 1e-6)
        return [math.ceil(number * self._period - 1e-6) for number in picked]


def _schedule(query: Sample, replay: Replay) -> Sequence[int]:
    if query.ticks is not None:
        return sorted({as_tick(tick) for tick in query.ticks})
    if query.every_seconds is None:
        every = query.every or _DEFAULT_EVERY
        return range(-(-max(query.from_tick or 0, 0) // every) * every, _ALL_TICKS, every)
    if replay._recording.dialect.settings("clock"):
        through = NEVER if query.to_tick is None else query.to_tick
        return look_ahead(replay, through)._ticks_every(query.every_seconds)
    return _Multiples(query.every_seconds * ticks_per_second(replay._recording))


class SampleAnswer(Answer):
    query: Sample

    def __init__(self, query: Sample, replay: Replay) -> None:
        super().__init__(query)
        dialect = replay._recording.dialect
        self._naming = naming = naming_for(dialect)
        self._classes, self._fields = as_tuple(query.classes), as_tuple(query.fields)
        self._asked = Watch(fields=self._fields).field_pattern
        self._names, self._kinds = ColumnNames(_OWN_COLUMNS), dict[str, Kind]()
        self._roster = Roster(dialect) if dialect.settings("roster") else None
        needed = naming.with_parts(self._fields)
        if self._roster:
            needed += (naming.name_index, *self._roster.fields)
            self.tables = [naming.entity_names]
        if query.on_change is None:
            watches = [
                Watch(self._classes, needed, updates=False, schedule=_schedule(query, replay))
            ]
        else:
            trigger = Watch(
                self._classes, naming.with_parts(as_tuple(query.on_change)), True, triggers=True
            )
            watches = [trigger, Watch(self._classes, needed, True, lifecycle=True, updates=False)]
        self._reporting = len(watches) - 1
        self.watches = watches
        self.shared_watches = tuple(self._roster.watches) if self._roster else ()

    def check(self, names: Names, engine: Engine) -> None:
        missing_ok = self.query.missing_ok
        if not missing_ok:
            names.kinds(self._classes, as_tuple(self.query.on_change, ()))
        kinds = names.kinds(self._classes, self._fields, missing_ok=missing_ok)
        self._kinds = {self._names.of(name, kind): kind for name, kind in kinds.items()}

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        if batch.has_events_for(self.first_watch + self._reporting):
            return False
        if self._roster:
            self._roster.read(batch, engine, self.first_shared)
        return True

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        watch = self.first_watch + self._reporting
        chosen = batch.events["mask"] >> watch & 1 == 1
        if self.query.on_change is not None:
            was_triggered = batch.events["mask"] >> self.first_watch & 1 == 1
            chosen &= was_triggered | (batch.events["op"] != Op.BASELINE)
        events = np.flatnonzero(chosen)
        wide = Wide(batch, engine.watchlist.labels, watch, events, self._naming)
        entities, ops = frames.entities(batch.events[events]), batch.events["op"][events]
        if self.query.on_change is None:
            columns = [pl.Series("active", ops == Op.SAMPLE)]
        else:
            columns = [OP_NAMES.gather(ops)]
        if self._roster:
            self._roster.read(batch, engine, self.first_shared)
            columns += [
                self._entity_names(wide, engine),
                *self._roster.columns(entities, wide, engine),
            ]
        return entities.hstack([*columns, *self._field_columns(wide)])

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        """A field that was asked for by name has its column even while no entity has a value."""
        absent = {name: kind for name, kind in self._kinds.items() if name not in frame.columns}
        frame = frame.with_columns(pl.lit(None, VALUE_TYPES[k]).alias(n) for n, k in absent.items())
        patterns = [Watch(fields=(glob,)).field_pattern for glob in self._fields]

        def order(name: str) -> tuple[int, str]:
            plain = name.partition(" (")[0]
            return next(
                (i for i, one in enumerate(patterns) if one.match(plain)), len(patterns)
            ), name

        own = [name for name in frame.columns if name in _OWN_COLUMNS]
        rest = sorted(set(frame.columns) - set(own), key=order)
        return frame[[*own, *rest]]

    def _entity_names(self, wide: Wide, engine: Engine) -> pl.Series:
        indices, table = (
            wide.numbers(self._naming.name_index),
            engine.table(self._naming.entity_names),
        )
        rows = table.rows if table else {}
        keys = {i: str(to_text(rows[i].key)) for i in indices.unique().to_list() if i in rows}
        if not keys:
            return wide.nulls(pl.String).alias("entity_name")
        return indices.replace_strict(keys, default=None, return_dtype=pl.String).alias(
            "entity_name"
        )

    def _field_columns(self, wide: Wide) -> list[pl.Series]:
        pieces: dict[str, list[pl.Series]] = defaultdict(list)
        for axis in self._naming.axes:
            if axis in self._kinds and axis not in wide.columns:
                pieces[axis].append(wide.axis(axis))
        for name, columns in wide.columns.items():
            asked = next(filter(self._asked.match, self._naming.field_spellings(name)), None)
            for kind, column in columns if asked else ():
                pieces[self._names.of(asked or name, kind)].append(column)
        return [first_of(columns).alias(name) for name, columns in pieces.items()]
