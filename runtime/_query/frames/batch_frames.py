"""Batches and states as Polars frames."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.text import LossyText
from grammar.vocabulary.codec import Codec, Kind
from runtime._core.engine.batch import Batch, Op, Samples, Values
from runtime._core.engine.watchlist import Watchlist
from runtime._core.schema.nodes import Leaf
from runtime._core.spec.game_spec import GameSpec
from runtime._core.state.entity import Entity
from runtime._errors import LimitError
from runtime._query.frames.arrays import positions
from runtime._query.string_tables import StringTables

# One column a kind: Polars would round 64-bit ids that shared a column with floats.
VALUE_TYPES: Mapping[Kind, Any] = {
    Kind.INT: pl.Int64,
    Kind.UINT: pl.UInt64,
    Kind.FLOAT: pl.Float64,
    Kind.BOOL: pl.Boolean,
    Kind.STRING: pl.String,
    Kind.BYTES: pl.Binary,
    Kind.VECTOR: pl.List(pl.Float64),
}
VALUE_COLUMNS = {kind: f"value_{kind}" for kind in VALUE_TYPES}
PARQUET_METADATA = {"demogram.format": "1"}
_CELL_BYTES = 8
OP_NAMES = pl.Series("op", [op.name.lower() for op in Op])

Rows = NDArray[Any] | Samples
"""Events or samples. Both have a `tick`, `index`, `serial`, `label` and `op` for each row."""
Group = tuple[Kind, NDArray[np.intp], Any]
"""A kind, the rows that have it, and their values."""


def op_names(rows: Rows) -> pl.Series:
    return OP_NAMES[positions(rows["op"])]


def _path_text(path: Iterable[int]) -> str:
    return "/".join(map(str, path))


class BatchFrames:
    """Makes frames of one pass's batches. It keeps the watchlist's names as growing columns."""

    def __init__(self, watchlist: Watchlist) -> None:
        self._labels = watchlist.labels
        self._texts = {name: pl.Series(name, [], pl.String) for name in ("class", "name", "path")}
        self._shape_numbers: dict[tuple[Kind, tuple[Kind, ...]], int] = {}
        self._codecs: list[Codec] = []
        self._shapes = np.zeros(0, np.int64)

    def lifecycle(self, batch: Batch) -> pl.DataFrame:
        events = batch.events.compress(~np.isin(batch.events["op"], (Op.UPDATE, Op.BASELINE)))
        return pl.DataFrame([*self.entities(events), op_names(events)])

    def changes(self, batch: Batch) -> pl.DataFrame:
        labels, owners = batch.writes["label"], batch.writes["event"]
        entities = self.entities(batch.events.take(owners))
        picked = positions(labels)
        names = [self._texts[column][picked] for column in ("name", "path")]
        ops = OP_NAMES[positions(batch.events["op"][owners])]
        groups = self._groups(batch.values, batch.writes["value"], self._shapes[labels])
        return pl.DataFrame([*entities, *names, ops, *value_columns(groups, len(labels))])

    def entities(self, events: Rows) -> list[pl.Series]:
        self._catch_up()
        numbers = [pl.Series(name, events[name].copy()) for name in ("tick", "index", "serial")]
        return [*numbers, self._texts["class"][positions(events["label"])]]

    def _groups(
        self, values: Values, references: NDArray[np.int64], shapes: NDArray[np.int64]
    ) -> Iterable[Group]:
        for number, codec in enumerate(self._codecs):
            if len(rows := np.flatnonzero(shapes == number)):
                yield codec.kind, rows, values.take(references[rows], codec)

    def _catch_up(self) -> None:
        if new := self._labels[len(self._shapes) :]:
            texts = [(label.class_name, label.name, _path_text(label.path)) for label in new]
            for column, more in zip(self._texts.values(), zip(*texts, strict=True), strict=True):
                column.extend(pl.Series(more, dtype=pl.String))
            shapes = [self._shape(x.node.codec) if isinstance(x.node, Leaf) else -1 for x in new]
            self._shapes = np.concatenate([self._shapes, shapes])

    def _shape(self, codec: Codec) -> int:
        number = self._shape_numbers.setdefault((codec.kind, codec.parts), len(self._codecs))
        if number == len(self._codecs):
            self._codecs.append(codec)
        return number


def require_room(game_spec: GameSpec, cells: int) -> None:
    """Refuse too large a result. A few bytes of replay can hold many entities for many ticks."""
    if (size := _CELL_BYTES * cells) > (limit := game_spec.limits["result_bytes"]):
        raise LimitError(
            f"the result needs {size} bytes or more, over the limit of {limit} in "
            "limits.result_bytes. Ask for less, or stream it"
        )


def nulls(dtype: Any, height: int, name: str = "") -> pl.Series:
    """Make a column of nulls, without the cost of Polars' query engine."""
    return pl.Series(name, [None], dtype).new_from_index(0, height)


def spread(pieces: Iterable[tuple[Any, pl.Series]], dtype: Any, height: int) -> pl.Series:
    """Put each piece's values in its rows, the later over the earlier. Other rows are null."""
    pool, places = pl.Series([None], dtype=dtype), np.zeros(height, np.uint32)
    for rows, series in pieces:
        places[rows] = np.arange(len(pool), len(pool) + len(series))
        pool = pool.append(series)
    return pool.rechunk()[pl.Series(places)] if len(pool) > 1 else nulls(dtype, height)


def typed_series(kind: Kind, values: Any) -> pl.Series:
    """Make a column from what a batch's `values.take` gives."""
    if kind is Kind.VECTOR and isinstance(values, np.ndarray):
        return pl.Series(values).arr.to_list()
    if kind is Kind.VECTOR:
        values = [[*map(float, vector)] for vector in values]
    return pl.Series(values, dtype=VALUE_TYPES[kind])


def value_columns(groups: Iterable[Group], height: int) -> list[pl.Series]:
    """Each row has its value in the column of its kind, and null in the others. Text that is not
    UTF-8 also has its exact bytes."""
    pieces: dict[Kind, list[tuple[Any, pl.Series]]] = defaultdict(list)
    for kind, rows, values in groups:
        if kind is Kind.STRING and (lossy := [isinstance(text, LossyText) for text in values]):
            exact = [text.raw for text in values if isinstance(text, LossyText)]
            pieces[Kind.BYTES].append((rows[lossy], pl.Series(exact, dtype=pl.Binary)))
        pieces[kind].append((rows, typed_series(kind, values)))

    return [
        spread(pieces[kind], VALUE_TYPES[kind], height).alias(name)
        for kind, name in VALUE_COLUMNS.items()
    ]


def state_frame(entities: Sequence[Entity]) -> pl.DataFrame:
    """Make a row for each field of each entity."""
    rows: list[tuple[Any, ...]] = []
    by_kind: dict[Kind, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for entity in entities:
        for path, name, value, kind in entity._typed_fields():
            places, values = by_kind[kind]
            places.append(len(rows))
            values.append(value)
            rows.append((entity.index, entity.serial, entity.class_name, _path_text(path), name))
    schema = {"index": pl.Int64, "serial": pl.Int64}
    schema |= dict.fromkeys(("class", "path", "name"), pl.String)  # type: ignore[arg-type]
    groups = ((kind, np.array(at), values) for kind, (at, values) in by_kind.items())
    return pl.DataFrame(rows, schema, orient="row").hstack(value_columns(groups, len(rows)))


def tables_frame(tables: StringTables) -> pl.DataFrame:
    rows = [
        (table.name, index, key, value)
        for table in tables.tables.values()
        for index, (key, value) in table.items.items()
    ]
    schema = {"table": pl.String, "index": pl.Int64, "key": pl.String, "value": pl.Binary}
    return pl.DataFrame(rows, schema, orient="row")
