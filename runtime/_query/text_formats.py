"""Frames as JSON lines and CSV, with nothing lost.

Bytes are hex, floats that are not finite are the strings "Infinity", "-Infinity" and "NaN", and
integers beyond 2^53 are strings in JSON. Polars' own writers do none of this.
"""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from runtime._query.frames import VALUE_COLUMNS

_EXACT_IN_JSON = 2**53


def _quoted(text: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit('"'), text, pl.lit('"'))


def _object(members: Iterable[tuple[str, pl.Expr]]) -> pl.Expr:
    pieces = []
    for position, (name, text) in enumerate(members):
        pieces += [pl.lit(f"{',' * bool(position)}{json.dumps(name)}:"), text.fill_null("null")]
    return pl.concat_str(pl.lit("{"), *pieces, pl.lit("}"))


def as_text(column: pl.Expr, dtype: Any) -> pl.Expr:
    """For CSV and for people. Null stays null."""
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if dtype.is_nested():
        return as_json(column, dtype)
    if dtype.is_float():
        return column.cast(pl.String).replace({"inf": "Infinity", "-inf": "-Infinity"})
    return column.cast(pl.String)


def as_json(column: pl.Expr, dtype: Any) -> pl.Expr:
    """Null stays null."""
    if isinstance(dtype, pl.List):
        items = column.list.eval(as_json(pl.element(), dtype.inner).fill_null("null"))
        return pl.concat_str(pl.lit("["), items.list.join(","), pl.lit("]"))
    if isinstance(dtype, pl.Struct):
        members = [
            (one.name, as_json(column.struct.field(one.name), one.dtype)) for one in dtype.fields
        ]
        return pl.when(column.is_not_null()).then(_object(members))
    text = as_text(column, dtype)
    if dtype == pl.Boolean or dtype == pl.Null:
        return text
    if dtype.is_numeric():
        limit = _EXACT_IN_JSON
        fits = column.is_finite() if dtype.is_float() else column.cast(pl.Int128).abs() <= limit
        return pl.when(fits).then(text).otherwise(_quoted(text))
    wrapped = pl.struct(text.alias("x")).struct.json_encode()
    return pl.when(column.is_not_null()).then(wrapped.str.slice(len('{"x":')).str.strip_suffix("}"))


def rendered(frame: pl.DataFrame, render: Any, *, one_value: bool) -> pl.DataFrame:
    """Every column as text. With `one_value`, the value columns become one."""
    columns = {
        name: render(pl.nth(at), dtype).alias(name)
        for at, (name, dtype) in enumerate(frame.schema.items())
    }
    if one_value and (values := [columns.pop(n) for n in VALUE_COLUMNS.values() if n in columns]):
        columns["value"] = pl.coalesce(values).alias("value")
    return frame.select(columns.values())


def json_lines(frame: pl.DataFrame, *, one_value: bool = False) -> bytes:
    texts = rendered(frame, as_json, one_value=one_value)
    line = _object((name, pl.nth(at)) for at, name in enumerate(texts.columns))
    lines = texts.select((line + "\n").str.join(""))
    return str(lines.item()).encode() if len(frame) else b""


def csv_lines(frame: pl.DataFrame, *, header: bool, one_value: bool = False) -> bytes:
    return rendered(frame, as_text, one_value=one_value).write_csv(include_header=header).encode()
