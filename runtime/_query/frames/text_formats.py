"""Frames as JSON lines and CSV.

Bytes are hex, floats that are not finite are the strings "Infinity", "-Infinity" and "NaN", and
integers beyond 2^53 are strings in JSON. Polars' own writers do none of this.

Text comes from strangers. Characters that steer a terminal are escaped, which in JSON loses
nothing, and in CSV an apostrophe goes before what a spreadsheet would take for a formula.
"""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from runtime._query.frames.batch_frames import VALUE_COLUMNS
from runtime._support.escapes import STEERING

_EXACT_IN_JSON = 2**53
# In JSON's spelling. A cell of CSV can hold tabs and line breaks.
_ESCAPES = {one: f"\\u{ord(one):04x}" for one in sorted(STEERING - {"\t", "\n"})}
# Apostrophes that are there already count too, so that taking one off always gives the text back.
_FORMULA = "^['\\s\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20]"
# Some spreadsheets also split at semicolons and tabs, which would start a cell inside the text.
_NEEDS_QUOTES = r'^$|[",;\t\n]'


def _escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(list(_ESCAPES), list(_ESCAPES.values()))


def _quoted(text: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit('"'), text, pl.lit('"'))


def _object(members: Iterable[tuple[str, pl.Expr]]) -> pl.Expr:
    pieces = []
    for position, (name, text) in enumerate(members):
        pieces += [pl.lit(f"{',' if position else ''}{json.dumps(name)}:"), text.fill_null("null")]
    return pl.concat_str(pl.lit("{"), *pieces, pl.lit("}"))


def as_text(column: pl.Expr, dtype: Any) -> pl.Expr:
    """Write a column as text, for CSV and for people. Null stays null."""
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if dtype.is_nested():
        return as_json(column, dtype)
    if dtype.is_float():
        return column.cast(pl.String).replace({"inf": "Infinity", "-inf": "-Infinity"})
    return column.cast(pl.String)


def as_json(column: pl.Expr, dtype: Any) -> pl.Expr:
    """Write each value of a column as JSON. Null stays null."""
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
    encoded = wrapped.str.slice(len('{"x":')).str.strip_suffix("}")
    return pl.when(column.is_not_null()).then(_escaped(encoded))


def _as_csv(column: pl.Expr, dtype: Any) -> pl.Expr:
    """Write each value of a column as a CSV cell. Null stays null."""
    text = as_text(column, dtype)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return text
    if not dtype.is_nested():
        text = _escaped(text).str.replace(_FORMULA, "'$0")
    in_quotes = _quoted(text.str.replace_all('"', '""', literal=True))
    return pl.when(text.str.contains(_NEEDS_QUOTES)).then(in_quotes).otherwise(text)


def rendered(frame: pl.DataFrame, render: Any, *, one_value: bool) -> pl.DataFrame:
    """Render every column as text. With `one_value`, the value columns become one."""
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
    cells = rendered(frame, _as_csv, one_value=one_value)
    lines = cells.write_csv(include_header=False, quote_style="never")
    if header:
        names = pl.select(_as_csv(pl.lit(pl.Series(cells.columns, dtype=pl.String)), pl.String()))
        lines = ",".join(names.to_series()) + "\n" + lines
    return lines.encode()
