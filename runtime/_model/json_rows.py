"""A long list of records as JSON, straight from its columns, by the rules of `text_formats`.

Most columns hold few distinct values. Each of those is written once, with its key, and neighbouring
columns are joined while their combinations are few. A row is then a short list of finished texts.
"""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._model.json_extras import EXACT_IN_JSON
from runtime._model.record_columns import extra_columns, hints_of, schema_of, typed, wide_type
from runtime._model.rows import EXTRA, Rows
from runtime._query.frames.arrays import Integers, distinct
from runtime._query.frames.text_formats import as_json

_ROWS_AT_ONCE = 512
"""So few that their text stays in the processor's cache."""
_MOST_COMBINATIONS = 2**13
_IN_NUMPY = (
    *(pl.Boolean, pl.Enum, pl.Float32, pl.Float64),
    *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
)


class _Part(NamedTuple):
    """A stretch of every row's text, dictionary-encoded: row `n` has `texts[codes[n]]`."""

    texts: NDArray[np.object_]
    codes: NDArray[Any]

    def followed_by(self, other: "_Part") -> "_Part":
        count = len(other.texts)
        if count == 1 or len(self.texts) == 1:
            return _Part(self.texts + other.texts, self.codes if count == 1 else other.codes)
        pairs, codes = distinct(self.codes.astype(np.int64) * count + other.codes)
        return _part(self.texts[pairs // count] + other.texts[pairs % count], codes)


def _part(texts: Iterable[str], codes: NDArray[Any]) -> _Part:
    kept = np.array(texts, object)
    return _Part(kept, codes.astype(np.min_scalar_type(len(kept))))


def _constant(text: str, height: int) -> _Part:
    return _part([text], np.zeros(height, np.uint8))


def row_pieces(records: Rows[Any]) -> Iterator[bytes]:
    """Write an array with a line for each record, without making the records."""
    parts = _joined(_row_parts(records.kind, records._compact_frame()))
    texts = np.concatenate([part.texts for part in parts])
    firsts = np.cumsum([0, *(len(part.texts) for part in parts[:-1])])
    yield b"["
    for start in range(0, len(records), _ROWS_AT_ONCE):
        codes = np.array([part.codes[start : start + _ROWS_AT_ONCE] for part in parts], np.intp)
        lines = "".join(texts.take((codes.T + firsts).ravel()).tolist())
        yield (lines if start else lines.removeprefix(",")).encode()
    yield b"]"


def extra_objects(records: Rows[Any]) -> pl.Series:
    """Give each record's `extra` as JSON, or null if it is empty."""
    if not (columns := extra_columns(records.kind, records.frame)):
        return pl.Series(EXTRA, dtype=pl.String).clear(len(records))
    parts = _joined(_object_parts(columns, len(records)))
    cells = [pl.Series(part.texts.tolist(), dtype=pl.String)[part.codes] for part in parts]
    return pl.select(pl.concat_str(cells).replace("{}", None).alias(EXTRA)).to_series()


def _row_parts(kind: type, frame: pl.DataFrame) -> Iterator[_Part]:
    yield _constant(",\n{", frame.height)
    for at, (name, dtype) in enumerate(schema_of(kind).items()):
        key = f",{_key(name)}" if at else _key(name)
        yield _member(key, frame[name], dtype, if_null=f"{key}null")
    if EXTRA in hints_of(kind):
        yield _constant(f",{_key(EXTRA)}", frame.height)
        yield from _object_parts(extra_columns(kind, frame), frame.height)
    yield _constant("}", frame.height)


def _object_parts(columns: list[pl.Series], height: int) -> Iterator[_Part]:
    """Write a row's values as an object, by name, without those that are null."""
    yield _constant("{", height)
    has_begun = np.zeros(height, np.bool_)
    for column in sorted(columns, key=lambda one: one.name):
        member = _member(_key(column.name), column, wide_type(column), if_null="")
        is_there = member.codes > 0
        yield _part(["", ","], has_begun & is_there)
        yield member
        has_begun |= is_there
    yield _constant("}", height)


def _joined(parts: Iterable[_Part]) -> list[_Part]:
    """Join each part to the one before, unless that could make many texts."""
    joined: list[_Part] = []
    for part in parts:
        if joined and len(part.texts) * len(joined[-1].texts) <= _MOST_COMBINATIONS:
            part = joined.pop().followed_by(part)
        joined.append(part)
    return joined


def _key(name: str) -> str:
    return f"{json.dumps(name)}:"


def _member(key: str, column: pl.Series, dtype: Any, if_null: str) -> _Part:
    """Write each value after a key, as a value of `dtype`. Null has the code 0."""
    if not column.count():
        return _constant(if_null, len(column))
    values, places = _distinct_values(column.drop_nulls())
    codes = np.zeros(len(column), np.int64)
    codes[column.is_not_null().to_numpy()] = places + 1
    # Cutting one long text is quicker than taking many short ones out of Polars.
    lines = _texts(typed(values, dtype)).str.join(f"\n{key}").item()
    return _part(f"{if_null}\n{key}{lines}".split("\n"), codes)


def _distinct_values(column: pl.Series) -> tuple[pl.Series, Integers]:
    """Find the distinct values, and each row's place among them. Lists all count as distinct."""
    keys = column.cast(pl.Enum(column.unique())) if column.dtype == pl.String else column
    if keys.dtype.base_type() not in _IN_NUMPY:
        return column, np.arange(len(column))
    numbers = keys.to_physical().to_numpy()
    # Floats go by their bits, which tell 0.0 from -0.0.
    bits = numbers.view(f"i{numbers.itemsize}").astype(np.int64)
    known, places = distinct(bits - bits.min())
    rows = np.empty(len(known), np.uint32)
    rows[places] = np.arange(len(places), dtype=np.uint32)
    return column[rows], places


def _texts(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Boolean or _has_plain_numbers(values):
        return values.cast(pl.String)
    return values.to_frame().select(as_json(pl.first(), values.dtype)).to_series()


def _has_plain_numbers(column: pl.Series) -> bool:
    """Say whether a column is of numbers, and JSON can hold each of them as it is."""
    if column.dtype.is_float():
        return math.isfinite(column.sum())
    if not column.dtype.is_integer():
        return False
    ends: Any = column.min(), column.max()
    return bool(max(map(abs, ends)) <= EXACT_IN_JSON)
