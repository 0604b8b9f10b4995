"""A long list of records as JSON, straight from its columns, by the rules of `text_formats`.

Most columns hold few distinct values. Each of those is written once, and neighbouring keys and
columns are joined while their combinations are few. A row is then a short list of finished texts.
"""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._model.json_extras import EXACT_IN_JSON
from runtime._model.record_columns import hints_of, schema_of, typed, wide_type
from runtime._model.rows import EXTRA, Rows, extra_columns
from runtime._query.frames.arrays import Integers, distinct, filled
from runtime._query.frames.text_formats import as_json
from runtime._support.escapes import STEERING

_ROWS_IN_A_BLOCK = 2**16
"""So many rows share their texts, which take some 200 bytes a row."""
_ROWS_AT_ONCE = 256
"""So few that their text stays in the processor's cache."""
_MOST_COMBINATIONS = 2**11
_FEW = 256
"""It is quicker to write so many texts than to find out which of them occur."""
_ESCAPES = {ord(one): f"\\u{ord(one):04x}" for one in STEERING}
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class _Part(NamedTuple):
    """A stretch of every row's text, dictionary-encoded: row `n` has `texts[codes[n]]`."""

    texts: NDArray[np.object_]
    codes: NDArray[Any]

    def goes_with(self, other: "_Part") -> bool:
        """Say whether the two can be one part without many more texts."""
        return len(self.texts) == 1 or len(self.texts) * len(other.texts) <= _MOST_COMBINATIONS

    def followed_by(self, other: "_Part") -> "_Part":
        counts = len(self.texts), len(other.texts)
        codes = self.codes.astype(np.min_scalar_type(math.prod(counts))) * counts[1] + other.codes
        if min(counts) == 1 or math.prod(counts) <= _FEW:
            return _part(np.add.outer(self.texts, other.texts).ravel(), codes)
        pairs, codes = distinct(codes)
        return _part(self.texts[pairs // counts[1]] + other.texts[pairs % counts[1]], codes)


def _part(texts: Iterable[str], codes: NDArray[Any]) -> _Part:
    kept = np.asarray(texts, object)
    return _Part(kept, codes.astype(np.min_scalar_type(len(kept)), copy=False))


def _constant(text: str, height: int) -> _Part:
    return _part([text], np.zeros(height, np.uint8))


def row_pieces(records: Rows[Any]) -> Iterator[bytes]:
    """Write an array with a line for each record, without making the records."""
    blocks = records._compact_frame().iter_slices(_ROWS_IN_A_BLOCK)
    pieces = (piece for block in blocks for piece in _lines(records.kind, block))
    yield b"[" + next(pieces, b"").removeprefix(b",")
    yield from pieces
    yield b"]"


def _lines(kind: type, frame: pl.DataFrame) -> Iterator[bytes]:
    """Write each row after a comma, on a line of its own."""
    parts = _joined(_row_parts(kind, frame))
    texts = np.concatenate([part.texts for part in parts])
    firsts = np.cumsum([0, *(len(part.texts) for part in parts[:-1])])
    codes = np.stack([part.codes for part in parts], axis=1)
    for start in range(0, frame.height, _ROWS_AT_ONCE):
        places = codes[start : start + _ROWS_AT_ONCE] + firsts
        yield "".join(texts.take(places.ravel()).tolist()).encode()


def extra_objects(records: Rows[Any]) -> pl.Series:
    """Give each record's `extra` as JSON, or null if it is empty."""
    if not (columns := extra_columns(records.frame, hints_of(records.kind))):
        return pl.Series(EXTRA, dtype=pl.String).clear(len(records))
    parts = _joined(_object_parts(columns, len(records)))
    cells = [pl.Series(part.texts.tolist(), dtype=pl.String)[part.codes] for part in parts]
    return pl.select(pl.concat_str(cells).replace("{}", None).alias(EXTRA)).to_series()


def _row_parts(kind: type, frame: pl.DataFrame) -> Iterator[_Part]:
    for at, (name, dtype) in enumerate(schema_of(kind).items()):
        yield _constant(("," if at else ",\n{") + _key(name), frame.height)
        yield _values(frame[name], dtype, if_null="null")
    if EXTRA in hints_of(kind):
        yield _constant(f",{_key(EXTRA)}", frame.height)
        yield from _object_parts(extra_columns(frame, hints_of(kind)), frame.height)
    yield _constant("}", frame.height)


def _object_parts(columns: list[pl.Series], height: int) -> Iterator[_Part]:
    """Write a row's values as an object, by name, without those that are null."""
    yield _constant("{", height)
    has_begun = np.zeros(height, np.uint8)
    for column in sorted(columns, key=lambda one: one.name):
        key, values = _key(column.name), _values(column, wide_type(column), if_null="")
        is_there = values.codes > 0
        yield _part(["", key, f",{key}"], is_there * (has_begun + 1))
        yield values
        has_begun |= is_there
    yield _constant("}", height)


def _joined(parts: Iterable[_Part]) -> list[_Part]:
    joined: list[_Part] = []
    for part in parts:
        if joined and joined[-1].goes_with(part):
            part = joined.pop().followed_by(part)
        joined.append(part)
    return joined


def _key(name: str) -> str:
    return f"{json.dumps(name)}:"


def _values(column: pl.Series, dtype: Any, if_null: str) -> _Part:
    """Write each row's value, as one of `dtype`. Null has the code 0."""
    if not column.count():
        return _constant(if_null, len(column))
    values, codes = _encoded(column)
    return _part([if_null, *_texts(typed(values, dtype))], codes)


def _encoded(column: pl.Series) -> tuple[pl.Series, Integers]:
    """Find the distinct values, and each row's place among them, from 1. Null has 0."""
    if column.dtype == pl.String:
        column = column.cast(pl.Enum(column.drop_nulls().unique()))
    if isinstance(column.dtype, pl.Enum):
        ids, codes = _encoded_integers(column.to_physical())
        return column.dtype.categories[ids], codes
    if column.dtype == pl.Boolean:
        return pl.Series([False, True]), filled(column.cast(pl.Int8), -1) + 1
    if not _has_plain_numbers(column):  # such as lists, which are rare, and all count as distinct
        is_there = column.is_not_null().to_numpy()
        return column.drop_nulls(), is_there.cumsum() * is_there
    return _encoded_floats(column) if column.dtype.is_float() else _encoded_integers(column)


def _encoded_integers(column: pl.Series) -> tuple[pl.Series, Integers]:
    wide: Any = typed(column, pl.Int64)
    below, highest = wide.min() - 1, wide.max()
    codes = filled(wide, below) - below
    if highest - below <= _FEW:
        return pl.Series(np.arange(below, highest) + 1), codes
    known, places = distinct(codes)
    return pl.Series(known[known > 0] + below), places if known[0] == 0 else places + 1


def _encoded_floats(column: pl.Series) -> tuple[pl.Series, Integers]:
    """Floats go by their bits, which tell 0.0 from -0.0."""
    numbers = column.to_numpy()  # with NaN for null
    rows, codes = np.flatnonzero(~np.isnan(numbers)), np.zeros(len(column), np.int64)
    bits, places = distinct(numbers.take(rows).astype(np.float64).view(np.int64))
    codes[rows] = places + 1
    return pl.Series(bits.view(np.float64)), codes


def _texts(values: pl.Series) -> list[str]:
    """Write each value. Those of the usual kinds are spared Polars' expressions."""
    if values.dtype == pl.String:
        return [_quoted(text).translate(_ESCAPES) for text in values.to_list()]
    if values.dtype == pl.Boolean or _has_plain_numbers(values):
        return msgspec.json.encode(values.to_list()).decode()[1:-1].split(",")
    return values.to_frame().select(as_json(pl.first(), values.dtype)).to_series().to_list()


def _has_plain_numbers(column: pl.Series) -> bool:
    """Say whether a column is of numbers, and none is huge, infinite or NaN."""
    if not (column.dtype.is_integer() or column.dtype.is_float()):
        return False
    ends: Any = column.min(), column.max()
    return math.isfinite(column.sum()) and max(map(abs, ends)) < EXACT_IN_JSON
