"""A match as JSON: the model's fields under their names, by the rules of `text_formats`."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any

import polars as pl

from runtime._model import json_extras
from runtime._model.record_columns import extra_columns, frame_of, hints_of
from runtime._model.rows import EXTRA, Rows
from runtime._model.version import FORMAT_VERSION
from runtime._query.text_formats import as_json
from runtime._support.forks import require_polars

_ROWS_AT_ONCE = 20_000
_dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def json_pieces(match: Any, model: type, computed: Sequence[str] = ()) -> Iterator[str]:
    """Write a line for each field of the dataclass `model`, and for each `computed` property.

    It comes in pieces, so that a long log need not be held as one text.
    """
    require_polars()
    yield f'{{"format_version":{FORMAT_VERSION}'
    for name in (*hints_of(model), *computed):
        yield f',\n"{name}":'
        value = getattr(match, name)
        if name == "extras":
            yield _dumps(json_extras.written(value))
        elif isinstance(value, Rows):
            yield from _rows(value)
        else:
            yield _dumps(_plain(value))
    yield "}\n"


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int):
        return value if abs(value) <= json_extras.EXACT_IN_JSON else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    if is_dataclass(value):
        return {name: _plain(getattr(value, name)) for name in hints_of(type(value))}
    return [_plain(one) for one in value]


def _rows(records: Rows[Any]) -> Iterator[str]:
    """Write what `_plain` would give, without making the records."""
    yield "["
    for start in range(0, len(records), _ROWS_AT_ONCE):
        part = Rows(records.kind, records.frame.slice(start, _ROWS_AT_ONCE))
        frame = frame_of(part.kind, part)
        members = [_member(name, dtype, "null") for name, dtype in frame.schema.items()]
        if EXTRA in hints_of(part.kind):
            frame = frame.with_columns(extra_texts(part))
            members.append(f'"{EXTRA}":' + pl.col(EXTRA).fill_null("{}"))
        objects = frame.lazy().select(pl.concat_str(members, separator=",").str.join("},\n{"))
        yield f"{',' if start else ''}\n{{{objects.collect().item()}}}"
    yield "]"


def _member(name: str, dtype: Any, absent: str | None) -> pl.Expr:
    text = as_json(pl.col(name), dtype)
    return f"{json.dumps(name)}:" + (text if absent is None else text.fill_null(absent))


def extra_texts(entries: Sequence[Any]) -> pl.Series:
    """Give each log entry's `extra` as JSON, or null if it is empty."""
    if not isinstance(entries, Rows):
        texts = [dict(sorted(entry.extra.items())) for entry in entries]
        return pl.Series(EXTRA, [_dumps(_plain(one)) if one else None for one in texts], pl.String)
    frame = extra_columns(entries)
    if not frame.width:
        return pl.repeat(None, len(entries), dtype=pl.String, eager=True).alias(EXTRA)
    members = [_member(name, frame.schema[name], None) for name in sorted(frame.columns)]
    joined = pl.concat_str(members, separator=",", ignore_nulls=True).replace("", None)
    return frame.select(("{" + joined + "}").alias(EXTRA)).to_series()
