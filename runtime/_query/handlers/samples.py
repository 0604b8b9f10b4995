"""The handler of `Sample`."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from grammar.vocabulary.codec import Kind
from runtime._core.engine.batch import NO_SAMPLES, Batch, Op
from runtime._core.engine.engine import NEVER, Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.naming import naming_for
from runtime._query.clock.clock_reader import has_clock, ticks_per_second
from runtime._query.clock.game_clock import GameClock
from runtime._query.clock.schedule import ALL_TICKS, ClockSample, clock_watches
from runtime._query.frames.batch_frames import VALUE_TYPES, BatchFrames, Rows, nulls, op_names
from runtime._query.frames.field_columns import field_columns
from runtime._query.frames.wide_frames import ColumnNames, Wide
from runtime._query.handler import QueryHandler
from runtime._query.links.handles import followed_kind
from runtime._query.links.samples import SampleLinks
from runtime._query.names import Names
from runtime._query.passes import look_ahead
from runtime._query.queries import FOLLOW, BareSample, Sample, as_tick, as_tuple
from runtime._query.session import Session
from runtime._support.globs import any_of

_DEFAULT_EVERY = 30
_OWN_COLUMNS = ("tick", "game_time", "index", "serial", "class", "op", "active")


class _Multiples(Sequence[int]):
    """The first tick at or after each multiple of a period that is no whole number of ticks."""

    def __init__(self, period: float) -> None:
        self._period = max(period, 1)

    def __len__(self) -> int:
        return int(ALL_TICKS / self._period)

    def __getitem__(self, at: int | slice) -> int | list[int]:  # type: ignore[override]
        picked = range(len(self))[at]
        if isinstance(picked, int):
            return math.ceil(picked * self._period - 1e-6)
        return [math.ceil(number * self._period - 1e-6) for number in picked]


def _schedule(query: Sample, session: Session) -> Sequence[int]:
    if query.ticks is not None:
        return sorted({as_tick(tick) for tick in query.ticks})
    if query.every_seconds is None:
        every = query.every or _DEFAULT_EVERY
        return range(-(-max(query.from_tick or 0, 0) // every) * every, ALL_TICKS, every)
    if has_clock(session.game_spec):
        through = NEVER if query.to_tick is None else query.to_tick
        return look_ahead(session, through)._ticks_every(query.every_seconds)
    return _Multiples(query.every_seconds * ticks_per_second(session.reader))


class SampleHandler(QueryHandler):
    """Makes a row of each sampled entity, with a column for each field."""

    query: Sample

    def __init__(self, query: Sample, session: Session) -> None:
        super().__init__(query)
        game_spec = session.game_spec
        self._naming = naming = naming_for(game_spec)
        self._classes, self._fields = as_tuple(query.classes), as_tuple(query.fields)
        self._own_fields = [name for name in self._fields if FOLLOW not in name]
        self._links = links = SampleLinks(game_spec, self._classes, self._fields)
        self._schema_names: Names | None = None
        self._looked_up: set[str] = set()
        self.has_game_time = not query._is_lean
        added = None if isinstance(query, BareSample) else session.game.sample_columns(game_spec)
        self.sample_columns = added
        self._added = (*(added.names if added else ()), *links.names)
        self._own_columns = (*_OWN_COLUMNS, *self._added)
        self._names, self._kinds = ColumnNames(self._own_columns), dict[str, Kind]()
        needed = (*naming.with_parts(self._own_fields), *links.fields)
        self.tables = links.histories.tables
        if added:
            needed, self.tables = (*needed, *added.fields), [*self.tables, *added.tables]
        if query.on_change is None:
            watches = [
                Watch(self._classes, needed, updates=False, schedule=_schedule(query, session))
            ]
            if isinstance(query, ClockSample) and has_clock(game_spec):
                watches[:0] = clock_watches(session.reader, query, query.every or _DEFAULT_EVERY)
        else:
            trigger = Watch(
                self._classes, naming.with_parts(as_tuple(query.on_change)), True, triggers=True
            )
            watches = [trigger, Watch(self._classes, needed, True, lifecycle=True, updates=False)]
        self._reporting = len(watches) - 1
        self.watches = [*watches, *links.histories.watches]

    def check(self, names: Names, engine: Engine) -> None:
        self._schema_names = names
        if not self.query.missing_ok:
            names.kinds(self._classes, as_tuple(self.query.on_change, ()))
            # A column that comes unasked, such as `player_name`, may be asked for too.
            self._look_up([name for name in self._own_fields if name not in self._added])
            for path in (name for name in self._fields if FOLLOW in name):
                followed_kind(names, self._classes, path, missing_ok=False)

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        watch = self.first_watch + self._reporting
        has_rows = watch in batch.samples or batch.has_events_for(watch)
        return not has_rows and self._links.histories.is_idle(batch, self.end_watch)

    def rows(self, batch: Batch, engine: Engine) -> tuple[Rows, Wide]:
        """Give a batch's sampled entities and their values, without Polars."""
        watch = self.first_watch + self._reporting
        if self.query.on_change is None:
            samples = batch.samples.get(watch, NO_SAMPLES)
            return samples, Wide(batch, engine, watch, samples)
        is_told = batch.events_for(self.first_watch) | (batch.events["op"] != Op.BASELINE)
        positions = np.flatnonzero(batch.events_for(watch) & is_told)
        return batch.events.take(positions), Wide(batch, engine, watch, positions)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        events, wide = self.rows(batch, engine)
        columns = frames.entities(events)
        if self.query.on_change is None:
            columns.append(pl.Series("active", events["op"] == Op.SAMPLE))
        else:
            columns.append(op_names(events))
        if self.sample_columns:
            columns += self.sample_columns.columns(events, wide, engine)
        columns += field_columns(wide, self._own_fields, self._naming, self._names)
        self._links.histories.read(batch, engine, frames, self.end_watch)
        unit = "tick" if self.query.on_change is None else "offset"
        return pl.DataFrame(self._links.completed(columns, events, wide, unit, self._names))

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        """Order the columns, and add one for each field that was named and has no value yet."""
        there = set(frame.columns)
        if not self.query._is_lean:
            self._look_up([glob for glob in self._fields if glob not in there])
        absent = (name for name in self._kinds if name not in there)
        frame = frame.hstack([nulls(VALUE_TYPES[self._kinds[n]], len(frame), n) for n in absent])
        patterns = [any_of([glob], and_inside=True) for glob in self._fields]

        def order(name: str) -> tuple[int, str]:
            plain = name.partition(" (")[0]
            asked = (at for at, pattern in enumerate(patterns) if pattern.match(plain))
            return next(asked, len(patterns)), name

        own = [name for name in frame.columns if name in self._own_columns]
        rest = sorted(set(frame.columns) - set(own), key=order)
        return frame[[*own, *rest]]

    def _look_up(self, globs: Sequence[str]) -> None:
        """Find the kinds of these fields. This can list every class, so it is done late."""
        if self._schema_names and (new := [g for g in globs if g not in self._looked_up]):
            self._looked_up.update(new)
            names, missing_ok = self._schema_names, self.query.missing_ok
            own = [glob for glob in new if FOLLOW not in glob]
            kinds = names.kinds(self._classes, own, missing_ok=missing_ok)
            for path in (glob for glob in new if FOLLOW in glob):
                if kind := followed_kind(names, self._classes, path, missing_ok=missing_ok):
                    kinds[path] = kind
            self._kinds |= {self._names.of(name, kind): kind for name, kind in kinds.items()}
