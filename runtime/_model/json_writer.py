"""A match as JSON: the model's fields under their names, by the rules of `text_formats`.

Libraries write nearly all of it. They know nothing of the rules for numbers that JSON cannot hold,
so whatever has such a number is written again, more slowly, by code that does.
"""

import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any

import msgspec
import polars as pl

from runtime._model import deferred, json_extras
from runtime._model.json_extras import EXACT_IN_JSON
from runtime._model.record_columns import extra_columns, frame_of, hints_of
from runtime._model.rows import EXTRA, Rows
from runtime._model.version import FORMAT_VERSION
from runtime._query.frames.text_formats import as_json
from runtime._support.escapes import STEERING
from runtime._support.forks import require_polars

_ROWS_AT_ONCE = 2048
_STEERING = re.compile(f"[{''.join(one for one in sorted(STEERING) if one > ' ')}]")
_LONG_INTEGER = re.compile(r"[:,\[]-?\d{16}")


def members(value: Any) -> Any:
    """Give a record as a dictionary, and another collection as a list, for `json` to write."""
    if is_dataclass(value):
        return {name: getattr(value, name) for name in hints_of(type(value))}
    return list(value)


_dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=members).encode


def json_pieces(match: Any, model: type, computed: Sequence[str] = ()) -> Iterator[bytes]:
    """Write a line for each field of the dataclass `model`, and for each `computed` property.

    It comes in pieces, so that a long log need not be held as one text.
    """
    require_polars()
    yield b'{"format_version":%d' % FORMAT_VERSION
    for name in (*hints_of(model), *computed):
        yield f',\n"{name}":'.encode()
        value = getattr(match, name)
        if name == "extras":
            yield _dumps(json_extras.written(value)).encode()
        elif isinstance(value, Rows):
            yield from _rows(value)
        elif isinstance(value, list) and any(map(deferred.is_allowed, {*map(type, value)})):
            for at, record in enumerate(value):
                yield b"," if at else b"["
                yield from _record(record)
            yield b"]"
        else:
            yield _value(value)
    yield b"}\n"


def _record(record: Any) -> Iterator[bytes]:
    """Write a record, and leave those of its lists that are still columns unread."""
    for at, name in enumerate(hints_of(type(record))):
        yield f'{"," if at else "{"}"{name}":'.encode()
        if (columns := deferred.columns_of(record, name)) is None:
            yield _value(getattr(record, name))
        elif all(one.dtype.is_numeric() and _needs_no_care(one) for one in columns):
            yield _numbers(deferred.peek(record, name))
        else:
            yield _value(deferred.peek(record, name))
    yield b"}"


def _numbers(numbers: list[Any]) -> bytes:
    """Write what `_value` would. msgspec is quicker, but spells tiny and huge floats otherwise."""
    text = msgspec.json.encode(numbers)
    return _value(numbers) if b"e" in text or b"0.0000" in text else text


def _value(value: Any) -> bytes:
    try:
        if not _LONG_INTEGER.search(f":{(text := _dumps(value))}"):
            return text.encode()
    except ValueError:  # a float is not finite
        pass
    return _dumps(_quoted(value)).encode()


def _quoted(value: Any) -> Any:
    """Copy a value, with text for each number that JSON cannot hold."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int):
        return value if abs(value) <= EXACT_IN_JSON else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(inside := value if isinstance(value, dict) else members(value), dict):
        return {key: _quoted(one) for key, one in inside.items()}
    return [*map(_quoted, inside)]


def _rows(records: Rows[Any]) -> Iterator[bytes]:
    """Write a line for each record, without making the records."""
    own = frame_of(records.kind, records)
    cells, extras = [_open_object(own)], []
    if EXTRA in hints_of(records.kind):
        extras = extra_columns(records)
        cells.append((f'"{EXTRA}":' + _object(extras)).alias(EXTRA))
    yield b"["
    for number, part in enumerate(own.hstack(extras).iter_slices(_ROWS_AT_ONCE)):
        lines = io.BytesIO()
        lines.write(b",\n" if number else b"\n")
        # Polars has no quicker way from columns of text to bytes.
        part.select(cells).write_csv(
            lines, include_header=False, quote_style="never", line_terminator="},\n"
        )
        lines.truncate(lines.tell() - len(",\n"))
        yield _escaped(lines.getvalue())
    yield b"]"


def _open_object(frame: pl.DataFrame) -> pl.Expr:
    """Write a frame's row as an object that lacks its closing brace."""
    if all(map(_needs_no_care, frame)):
        return pl.struct(frame.columns).struct.json_encode().str.head(-1)
    texts = [_key(column) + _text(column).fill_null("null") for column in frame]
    return pl.concat_str(pl.lit("{"), pl.concat_str(texts, separator=",")).alias(frame.columns[0])


def _object(columns: list[pl.Series]) -> pl.Expr:
    """Write a row's values as an object, by name, without those that are null."""
    texts = [_key(one) + _text(one) for one in sorted(columns, key=lambda one: one.name)]
    inside = pl.concat_str(texts, separator=",", ignore_nulls=True) if texts else pl.lit("")
    return pl.concat_str(pl.lit("{"), inside, pl.lit("}"))


def _escaped(lines: bytes) -> bytes:
    """Escape the characters that steer a terminal. Polars has escaped those before the space."""
    if lines.isascii() and b"\x7f" not in lines:
        return lines
    return _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", lines.decode()).encode()


def _needs_no_care(column: pl.Series) -> bool:
    """Say whether JSON can hold each of a column's values as it is."""
    if column.null_count() == len(column) or column.dtype in (pl.Boolean, pl.String):
        return True
    if column.dtype.is_float():
        return math.isfinite(column.sum())
    ends: Any = (column.min(), column.max()) if column.dtype.is_integer() else None
    return ends is not None and max(map(abs, ends)) <= EXACT_IN_JSON


def _key(column: pl.Series) -> str:
    return f"{json.dumps(column.name)}:"


def _text(column: pl.Series) -> pl.Expr:
    """Write each value of a column as JSON. Null stays null."""
    if column.dtype != pl.String and _needs_no_care(column):
        return pl.col(column.name).cast(pl.String)
    return as_json(pl.col(column.name), column.dtype)


def extra_texts(entries: Sequence[Any]) -> pl.Series:
    """Give each log entry's `extra` as JSON, or null if it is empty."""
    if not isinstance(entries, Rows):
        extras = (dict(sorted(entry.extra.items())) for entry in entries)
        return pl.Series(
            EXTRA, [_value(one).decode() if one else None for one in extras], pl.String
        )
    if not (columns := extra_columns(entries)):
        return pl.Series(EXTRA, dtype=pl.String).clear(len(entries))
    return pl.DataFrame(columns).select(_object(columns).replace("{}", None).alias(EXTRA))[EXTRA]
