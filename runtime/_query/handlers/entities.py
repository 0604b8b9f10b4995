"""The handlers of `Changes` and `Lifecycle`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.vocabulary.codec import Kind
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.naming import Naming
from runtime._query.frames.arrays import Integers
from runtime._query.frames.batch_frames import VALUE_COLUMNS, BatchFrames, op_names
from runtime._query.frames.field_columns import field_columns
from runtime._query.frames.wide_frames import ColumnNames, Wide
from runtime._query.handler import QueryHandler
from runtime._query.links.carriers import Carriers
from runtime._query.links.history import Columns, Histories, Moments
from runtime._query.names import Names
from runtime._query.queries import Changes, Lifecycle, as_tuple


class LifecycleHandler(QueryHandler):
    """Makes a row of each event in which an entity comes or goes."""

    def __init__(self, query: Lifecycle) -> None:
        super().__init__(query)
        self.watches = [Watch(as_tuple(query.classes), lifecycle=True)]

    def check(self, names: Names, engine: Engine) -> None:
        names.classes(self.watches[0].classes, missing_ok=self.query.missing_ok)

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return not batch.has_events_for(self.first_watch)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        events = batch.events.compress(batch.events_for(self.first_watch))
        return frames.lifecycle(replace(batch, events=events))


class ChangesHandler(QueryHandler):
    """Makes a row of each write.

    x, y and z change when either of their two fields is written, and need both. So they have two
    more watches: those fields as a trigger, and what the trigger reports.
    """

    def __init__(self, query: Changes, naming: Naming) -> None:
        super().__init__(query)
        self._classes, self._fields = as_tuple(query.classes), as_tuple(query.fields)
        self._axes = [name for name in naming.axes if name in self._fields]
        self._respelled: dict[str, str] = {}
        self._labels_seen = 0
        self._histories = Histories(naming)
        self._carriers = Carriers.if_needed(self._histories, self._classes, self._fields)
        self.watches = [Watch(self._classes, self._fields, query.initial)]
        if parts := naming.with_parts(self._axes):
            trigger = Watch(self._classes, parts, query.initial, triggers=True)
            if self._carriers:
                parts = (*parts, self._carriers.parent)
            report = replace(trigger, fields=parts, updates=False, triggers=False)
            self.watches = [*self.watches, trigger, report, *self._histories.watches]

    def check(self, names: Names, engine: Engine) -> None:
        if not self.query.missing_ok:
            names.kinds(self._classes, self._fields)

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return not any(map(batch.has_events_for, range(self.first_watch, self.end_watch)))

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        writes = batch.writes
        if len(chosen := batch.writes_for(self.first_watch)) < len(writes):
            writes = writes.take(chosen)
        frame = frames.changes(replace(batch, writes=writes))
        if respelled := self._as_asked(engine):
            frame = frame.with_columns(pl.col("name").replace(respelled))
        if not self._axes:
            return frame
        events, rows = zip(
            (writes["event"], frame), *self._positions(batch, engine, frames), strict=True
        )
        return pl.concat(rows, how="diagonal")[np.argsort(np.concatenate(events), kind="stable")]

    def _as_asked(self, engine: Engine) -> dict[str, str]:
        """Map each field that was matched by an alias to the name that was asked for."""
        watchlist = engine.watchlist
        for label in watchlist.labels[self._labels_seen :]:
            if label.mask >> self.first_watch & 1:
                name = watchlist.spelling(self.first_watch, label.name)
                self._respelled |= {label.name: name} if name != label.name else {}
        self._labels_seen = len(watchlist.labels)
        return self._respelled

    def _positions(
        self, batch: Batch, engine: Engine, frames: BatchFrames
    ) -> Iterator[tuple[NDArray[np.intp], pl.DataFrame]]:
        """Yield for each axis the events that move along it, and their rows."""
        trigger = self.first_watch + 1
        events = np.flatnonzero(batch.events_for(trigger))
        written, stands = (Wide(batch, engine, at, events) for at in (trigger, trigger + 1))
        carried = self._carried(batch, engine, frames, events, stands)
        for axis in self._axes:
            values, is_known = stands.axis(axis)
            values = carried[axis].to_numpy() if axis in carried else values
            moved = is_known & written.has(*engine.naming.axes[axis])
            owners = batch.events.take(events[moved])
            name = pl.Series("name", [axis]).new_from_index(0, len(owners))
            value = pl.Series(VALUE_COLUMNS[Kind.FLOAT], values[moved])
            columns = *frames.entities(owners), name, op_names(owners), value
            yield events[moved], pl.DataFrame(columns)

    def _carried(
        self, batch: Batch, engine: Engine, frames: BatchFrames, events: Integers, stands: Wide
    ) -> Columns:
        """Give the axes again, with the carrier's place for an entity that has just been taken."""
        if self._carriers is None:
            return {}
        self._histories.read(batch, engine, frames, self.end_watch)
        rows, fields = batch.events.take(events), [*self._axes, self._carriers.parent]
        own = field_columns(stands, fields, engine.naming, ColumnNames(()))
        columns = {column.name: column for column in (*frames.entities(rows), *own)}
        return self._carriers.placed(columns, Moments("offset", rows["offset"]))
