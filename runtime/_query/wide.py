"""A batch's writes as a table with a row an event and a column a field."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.wire import Kind, Wire
from runtime._query.frames import VALUE_TYPES, nulls, typed_series
from runtime._schema.naming import Naming
from runtime._schema.nodes import Leaf
from runtime._state.batch import Batch
from runtime._state.watching import Label


class Wide:
    """Of the writes for one watch, in the events at these positions. The last write counts."""

    def __init__(
        self,
        batch: Batch,
        labels: Sequence[Label],
        watch: int,
        events: NDArray[Any],
        naming: Naming,
    ) -> None:
        self._naming, self.height = naming, len(events)
        row_of_event = np.full(len(batch.events), -1)
        row_of_event[events] = np.arange(len(events))
        chosen: Any = batch.writes_for(watch)
        chosen = slice(None) if len(chosen) == len(batch.writes) else chosen
        rows = row_of_event[batch.writes["event"][chosen]]
        references, numbers = batch.writes["value"][chosen], batch.writes["label"][chosen]
        if not (wanted := rows >= 0).all():
            rows, references, numbers = rows[wanted], references[wanted], numbers[wanted]

        # Each class has labels of its own, and those of one name and shape share a column.
        shapes: dict[tuple[str, Kind, tuple[Kind, ...]], tuple[int, Wire]] = {}
        shape_of = np.zeros(len(labels), np.int32)
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            if isinstance(leaf := labels[number].node, Leaf):
                key = labels[number].name, leaf.wire.kind, leaf.wire.parts
                shape_of[number] = shapes.setdefault(key, (len(shapes), leaf.wire))[0]
        owners = shape_of[numbers].astype(np.uint16 if len(shapes) < 2**16 else np.uint32)
        ends = np.cumsum(np.bincount(owners, minlength=len(shapes)))
        groups = np.split(np.argsort(owners, kind="stable"), ends[:-1])

        every_row = np.arange(self.height)
        self.columns: dict[str, list[tuple[Kind, pl.Series]]] = defaultdict(list)
        for ((name, kind, _), (_, wire)), group in zip(shapes.items(), groups, strict=False):
            values = typed_series(kind, batch.values.take(references[group], wire))
            if not np.array_equal(own_rows := rows[group], every_row):
                positions = np.full(self.height, len(group), np.uint32)
                positions[own_rows] = np.arange(len(group))
                values = values.append(nulls(values.dtype, 1)).rechunk().gather(positions)
            self.columns[name].append((kind, values))

    def numbers(self, name: str, kind: Kind = Kind.INT) -> pl.Series:
        """The field under any of its names, as numbers of one kind. All null if it is not there."""
        spellings = self._naming.field_spellings(name)
        found = [s for n in spellings for _, s in self.columns.get(n, ()) if s.dtype.is_numeric()]
        dtype = VALUE_TYPES[kind]
        return first_of([s.cast(dtype, strict=False) for s in found] or [self.nulls(dtype)])

    def axis(self, axis: str) -> pl.Series:
        parts = (self.numbers(name, Kind.FLOAT) for name in self._naming.axes[axis])
        return self._naming.coordinate(*parts).alias(axis)

    def nulls(self, dtype: Any) -> pl.Series:
        return nulls(dtype, self.height)


def first_of(columns: Sequence[pl.Series]) -> pl.Series:
    """In each row, the first value that is not null."""
    return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()


class ColumnNames:
    """A name's first kind keeps the name. Polars would round or refuse others in the same column,
    so each gets one of its own."""

    def __init__(self, taken: Sequence[str]) -> None:
        self._first: dict[str, object] = dict.fromkeys(taken)

    def of(self, name: str, kind: object) -> str:
        if name in self._first and self._first[name] is None:
            name = f"{name}_"
        return name if self._first.setdefault(name, kind) == kind else f"{name} ({kind})"
