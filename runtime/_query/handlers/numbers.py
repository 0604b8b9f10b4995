"""A lean `Changes` for extractors that follow many numbers through a whole match."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from grammar.vocabulary.codec import Codec, Kind
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.nodes import Leaf
from runtime._query.clock.game_clock import GameClock
from runtime._query.frames.arrays import Vocabulary, distinct
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.handler import QueryHandler
from runtime._query.queries import Query
from runtime._support.globs import any_of


@dataclass
class NumberChanges(Query):
    """Asks for a row for each write to a number or a flag, also by a create.

    It has the `tick`, the `owner` (the place in `classes` of the entity's class), the field's
    `name` as an enum, and the `value` as a float. Names that match nothing are no error.
    """

    classes: tuple[str, ...]
    fields: tuple[str, ...]
    with_handles: bool = False
    """Whether to add the `handle` of the entity that was written to."""


class NumberChangesHandler(QueryHandler):
    """Resolves each class and field once, and keeps only numbers for each write."""

    query: NumberChanges
    has_game_time = False

    def __init__(self, query: NumberChanges) -> None:
        super().__init__(query)
        self.watches = [Watch(query.classes, query.fields, initial=True)]
        self._names = Vocabulary()
        self._codecs: dict[Kind, tuple[int, Codec]] = {}
        self._labels: dict[int, tuple[int, int, int]] = {}
        self._owners: dict[str, int] = {}

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        return not batch.has_events_for(self.first_watch)

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        writes = batch.writes.take(batch.writes_for(self.first_watch))
        labels, places = distinct(writes["label"])
        for label in {*labels.tolist()} - self._labels.keys():
            self._labels[label] = self._resolve(label, engine)
        resolved = np.array([self._labels[label] for label in labels.tolist()], np.int32)
        owners, names, kinds = resolved.reshape(-1, 3).T.take(places, axis=1)
        values = np.zeros(len(writes))
        for kind, codec in self._codecs.values():
            rows = np.flatnonzero(kinds == kind)
            values[rows] = batch.values.take(writes["value"][rows], codec)
        ticks, kept = batch.events["tick"].take(writes["event"]), kinds >= 0
        columns = {"tick": ticks, "owner": owners, "name": names, "value": values}
        if self.query.with_handles:
            handles = engine.naming.handle(batch.events["index"], batch.events["serial"])
            columns["handle"] = handles.take(writes["event"])
        return pl.DataFrame([pl.Series(name, column[kept]) for name, column in columns.items()])

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        return frame.with_columns(self._names.enum()[frame["name"].cast(pl.UInt32)].alias("name"))

    def _resolve(self, number: int, engine: Engine) -> tuple[int, int, int]:
        """Number a label's class, name and kind of value. The last is -1 if it holds no number."""
        label = engine.watchlist.labels[number]
        if not isinstance(label.node, Leaf):
            return 0, 0, -1
        name, codec = engine.watchlist.spelling(self.first_watch, label.name), label.node.codec
        if not codec.is_number:
            engine.warn(f"{name} holds values of the wrong type, so it counts as absent")
            return 0, 0, -1
        if label.class_name not in self._owners:
            spellings = engine.naming.class_spellings(label.class_name)
            matches = [bool(any_of([glob]).among(spellings)) for glob in self.query.classes]
            self._owners[label.class_name] = matches.index(True)
        kind, _ = self._codecs.setdefault(codec.kind, (len(self._codecs), codec))
        return self._owners[label.class_name], self._names.id_of(name), kind
