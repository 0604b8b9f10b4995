"""Some fields of some entities through a pass, so that a query's rows can look them up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from runtime._core.engine.batch import EVENT, Batch, Op
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.naming import Naming
from runtime._query.frames.arrays import AsOf, Integers, filled, positions
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.frames.field_columns import entity_names, field_columns
from runtime._query.frames.wide_frames import ColumnNames, Wide

Columns = dict[str, pl.Series]
"""Columns of one height, by name. A field that no entity has had yet is absent."""

_ENTITY_NAME = "entity_name"


class Moments(NamedTuple):
    """When each of a query's rows is: after a `tick`, or after the packet at an `offset`."""

    unit: str
    values: Integers


class History:
    """Keeps a row for each change to some fields in the latest batch, and each entity's last row
    from before it. So its memory does not grow with the replay."""

    def __init__(self, naming: Naming, classes: Sequence[str], fields: Sequence[str]) -> None:
        self._naming, self._has_names = naming, _ENTITY_NAME in fields
        self._fields = [name for name in fields if name != _ENTITY_NAME]
        self._names = ColumnNames(("index", "serial", "class", _ENTITY_NAME))
        parts = naming.with_parts(self._fields) + ((naming.name_index,) if self._has_names else ())
        self.watches = [
            Watch(tuple(classes), parts, True, triggers=True),
            Watch(tuple(classes), parts, True, lifecycle=True, updates=False),
        ]
        self.tables = [naming.entity_names] if self._has_names else []
        self._rows, self._values = np.zeros(0, EVENT), pl.DataFrame()
        self._indexes: dict[str, AsOf] = {}

    def read(self, batch: Batch, engine: Engine, frames: BatchFrames, first_watch: int) -> None:
        """Take in a batch, and forget what no later row can ask for."""
        ops, watch = batch.events["op"], first_watch + 1
        is_told = batch.events_for(first_watch) | (ops != Op.BASELINE)
        # A dormant entity keeps its values.
        chosen = np.flatnonzero(batch.events_for(watch) & is_told & (ops != Op.LEAVE))
        events, wide = batch.events.take(chosen), Wide(batch, engine, watch, chosen)
        columns = frames.entities(events)[1:]
        columns += field_columns(wide, self._fields, self._naming, self._names)
        if self._has_names:
            columns.append(entity_names(wide, engine))
        kept = self._index("offset").last_rows()
        self._rows = np.concatenate([self._rows[kept], events])
        earlier = [self._values[kept]] if len(kept) else []
        self._values = pl.concat([*earlier, pl.DataFrame(columns)], how="diagonal", rechunk=True)
        self._indexes = {}

    def by_handle(self, handles: Integers, moments: Moments, *, lingers: bool = False) -> Columns:
        """Give the values of the entity that each handle points to, or nulls.

        With `lingers`, an entity that was deleted at that very moment is still found.
        """
        rows = self._find(self._naming.handle_index(handles), moments, lingers)
        own = self._naming.handle(self._rows["index"], self._rows["serial"])
        return self._at(np.where((rows >= 0) & (np.append(own, -1)[rows] == handles), rows, -1))

    def handles_at(self, indexes: Integers, moments: Moments) -> Integers:
        """Give the handle of the entity that has each index, or had it until that moment, or -1."""
        own = self._naming.handle(self._rows["index"], self._rows["serial"])
        return np.append(own, -1)[self._find(indexes, moments, lingers=True)]

    def _find(self, indexes: Integers, moments: Moments, lingers: bool) -> Integers:
        index = self._index(moments.unit)
        is_gone = np.append(self._rows["op"] == Op.DELETE, False)
        rows = index.rows(indexes, moments.values)
        if lingers:
            rows = np.where(is_gone[rows], index.rows(indexes, moments.values - 1), rows)
        return np.where(is_gone[rows], -1, rows)

    def _index(self, unit: str) -> AsOf:
        if unit not in self._indexes:
            self._indexes[unit] = AsOf(self._rows["index"], self._rows[unit])
        return self._indexes[unit]

    def _at(self, rows: Integers) -> Columns:
        picked = positions(rows)
        return {column.name: column[picked] for column in self._values}


class Histories:
    """The histories of one query. Their watches come after the query's own."""

    def __init__(self, naming: Naming) -> None:
        self.naming = naming
        self.watches: list[Watch] = []
        self.tables: list[str] = []
        self._histories: list[tuple[History, int]] = []

    def add(self, classes: Sequence[str], fields: Iterable[str]) -> History:
        """Start to follow some fields of some classes."""
        history = History(self.naming, classes, [*dict.fromkeys(fields)])
        self._histories.append((history, len(self.watches)))
        self.watches += history.watches
        self.tables += history.tables
        return history

    def is_idle(self, batch: Batch, end_watch: int) -> bool:
        """Tell whether a batch has nothing for them. The query's watches end before `end_watch`."""
        return not any(map(batch.has_events_for, range(end_watch - len(self.watches), end_watch)))

    def read(self, batch: Batch, engine: Engine, frames: BatchFrames, end_watch: int) -> None:
        """Take in a batch, before any of its rows is looked up."""
        for history, at in self._histories:
            first_watch = end_watch - len(self.watches) + at
            if batch.has_events_for(first_watch + 1):
                history.read(batch, engine, frames, first_watch)


def first_handles(naming: Naming, columns: Columns, names: Iterable[str], height: int) -> Integers:
    """Give for each row the first of these columns that holds a handle to something, or -1."""
    found = np.full(height, -1)
    for name in names:
        if name in columns and columns[name].dtype.is_integer():
            handles = filled(columns[name].cast(pl.Int64, strict=False), -1)
            found = np.where(found >= 0, found, naming.known_handles(handles))
    return found
