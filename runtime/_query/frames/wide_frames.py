"""A batch's writes or samples as a table with a row an event and a column a field.

The work is NumPy's: Polars takes a tenth of a millisecond for any expression, however few its rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.vocabulary.codec import Codec, Kind
from runtime._core.engine.batch import SAMPLE_COLUMNS, Batch, Samples
from runtime._core.engine.engine import Engine
from runtime._core.schema.nodes import Leaf
from runtime._query.frames.batch_frames import Rows, require_room, spread, typed_series

Mask = NDArray[np.bool_]
LARGEST_ID = 2**62


class Column(NamedTuple):
    """The writes to one field that have one kind of value, with a place for each row."""

    codec: Codec
    references: NDArray[np.int64]
    is_set: Mask


def _written_columns(
    batch: Batch, engine: Engine, watch: int, events: NDArray[Any]
) -> Iterator[tuple[str, Column]]:
    writes, labels, height = batch.writes, engine.watchlist.labels, len(events)
    if len(chosen := batch.writes_for(watch)) < len(writes):
        writes = writes.take(chosen)

    # Each class has labels of its own, and those of one name and shape share a column.
    shapes: dict[tuple[str, Kind, tuple[Kind, ...]], tuple[int, Codec]] = {}
    numbers, width = np.ascontiguousarray(writes["label"]), height + 1
    column_start = np.zeros(len(labels), np.intp)
    for number in np.flatnonzero(np.bincount(numbers)).tolist():
        if isinstance(leaf := labels[number].node, Leaf):
            key = labels[number].name, leaf.codec.kind, leaf.codec.parts
            column_start[number] = width * shapes.setdefault(key, (len(shapes), leaf.codec))[0]
    require_room(engine.game_spec, len(shapes) * height)
    row_of_event = np.full(len(batch.events), height)  # a spare row, for the unwanted
    row_of_event[events] = np.arange(height)
    cells = column_start.take(numbers) + row_of_event.take(writes["event"])
    references = np.zeros((len(shapes), width), np.int64)
    is_set = np.zeros(references.shape, np.bool_)
    references.ravel()[cells], is_set.ravel()[cells] = writes["value"], True
    for (name, _, _), (at, codec) in shapes.items():
        yield name, Column(codec, references[at, :-1], is_set[at, :-1])


def _sampled_columns(samples: Samples, engine: Engine) -> Iterator[tuple[str, Column]]:
    cells, is_set = samples.cells[len(SAMPLE_COLUMNS) :], samples.is_set[len(SAMPLE_COLUMNS) :]
    with_values = np.flatnonzero(is_set.any(axis=1)).tolist()
    require_room(engine.game_spec, len(with_values) * len(samples))
    for at in with_values:
        name, codec = samples.fields[at]
        yield name, Column(codec, cells[at], is_set[at])


class Wide:
    """One watch's values, with a row for each sample, or for each of some events.

    `rows` are the samples, or the positions of the events. Of two writes in one, the last counts.
    """

    def __init__(self, batch: Batch, engine: Engine, watch: int, rows: Rows) -> None:
        self._values, self._naming, self.height = batch.values, engine.naming, len(rows)
        self.columns: dict[str, list[Column]] = defaultdict(list)
        made = (
            _sampled_columns(rows, engine)
            if isinstance(rows, Samples)
            else _written_columns(batch, engine, watch, rows)
        )
        for name, column in made:
            self.columns[name].append(column)

    def series(self, columns: Sequence[Column]) -> pl.Series:
        """Merge columns of one kind. Each row gets the value of the first that is set there."""
        pieces = [(rows, typed_series(kind, values)) for kind, rows, values in self._set(columns)]
        if len(pieces) == 1 and len(pieces[0][1]) == self.height:
            return pieces[0][1]
        return spread(pieces[::-1], pieces[0][1].dtype, self.height)

    def ids(self, *names: str) -> NDArray[np.int64]:
        """Give for each row the first of these fields that holds an integer from 0 up, or -1."""
        ids = np.full(self.height, -1)
        columns = [column for column in self._named(*names) if column.codec.is_integer]
        for kind, rows, values in self._set(columns[::-1]):
            numbers = np.asarray(values, np.uint64 if kind is Kind.UINT else np.int64)
            told = np.minimum(numbers, LARGEST_ID).astype(np.int64)
            ids[rows] = np.where(told < 0, ids[rows], told)
        return ids

    def has(self, *names: str) -> Mask:
        """Mark the rows in which any of these fields holds a number."""
        found = [column.is_set for column in self._named(*names) if column.codec.is_number]
        return np.logical_or.reduce(found) if found else np.zeros(self.height, np.bool_)

    def axis(self, axis: str) -> tuple[NDArray[np.float64], Mask]:
        """Compute world coordinates, and mark the rows in which both of their fields are set."""
        cell, offset = self._naming.axes[axis]
        (cells, has_cell), (offsets, has_offset) = self.numbers(cell), self.numbers(offset)
        with np.errstate(all="ignore"):
            return self._naming.coordinate(cells, offsets), has_cell & has_offset

    def numbers(self, name: str) -> tuple[NDArray[np.float64], Mask]:
        """Give a field's numbers as floats, and mark the rows in which it is set. Others are 0."""
        columns = [column for column in self._named(name) if column.codec.is_number]
        pieces = [*self._set(columns[::-1])]
        if len(pieces) == 1 and isinstance(pieces[0][1], slice):
            return np.asarray(pieces[0][2], np.float64), columns[0].is_set
        floats = np.zeros(self.height)
        for _, rows, values in pieces:
            floats[rows] = values
        return floats, self.has(name)

    def _named(self, *names: str) -> list[Column]:
        """Find the columns of these fields, under any of their spellings."""
        spellings = (one for name in names for one in self._naming.field_spellings(name))
        return [column for one in spellings for column in self.columns.get(one, ())]

    def _set(self, columns: Sequence[Column]) -> Iterator[tuple[Kind, Any, Any]]:
        """Yield each column's kind, the rows in which it is set, and its values there."""
        for codec, references, is_set in columns:
            rows = slice(None) if is_set.all() else np.flatnonzero(is_set)
            yield codec.kind, rows, self._values.take(references[rows], codec)


class ColumnNames:
    """Chooses a column's name for a field and its kind of value.

    A name's first kind keeps the name. Polars would round or refuse others in the same column, so
    each gets one of its own.
    """

    def __init__(self, taken: Sequence[str]) -> None:
        self._first: dict[str, object] = dict.fromkeys(taken)

    def of(self, name: str, kind: object) -> str:
        if name in self._first and self._first[name] is None:
            name = f"{name}_"
        return name if self._first.setdefault(name, kind) == kind else f"{name} ({kind})"
