"""What users' extractors provided, as JSON and back.

These have no annotations to be read back by, so a value that JSON would change is written as an
object of one key that names its type: `{"$tuple": [1, 2]}`.
"""

import io
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np
import polars as pl

from runtime._model.rows import Rows
from runtime._query.frames.text_formats import json_lines

EXACT_IN_JSON = 2**53


def written(extras: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in extras.items():
        try:
            found[name] = _tagged(value)
        except TypeError as error:
            raise TypeError(f"extras[{name!r}] cannot be written as JSON: {error}") from None
    return found


def _tagged(value: Any) -> Any:
    match value:
        case Enum():
            return _tagged(value.value)
        case np.generic() | np.ndarray():
            return _tagged(value.tolist())
        case int() if abs(value) > EXACT_IN_JSON:
            return {"$int": str(value)}
        case float() if not math.isfinite(value):
            return {"$float": json.dumps(value)}
        case None | int() | float() | str():
            return value
        case bytes():
            return {"$bytes": value.hex()}
        case list() | Rows():
            return [*map(_tagged, value)]
        case tuple():
            return {"$tuple": [*map(_tagged, value)]}
        case set() | frozenset():
            tag = "$set" if isinstance(value, set) else "$frozenset"
            return {tag: sorted(map(_tagged, value), key=repr)}
        case Mapping() if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: _tagged(one) for key, one in value.items()}
        case Mapping():
            return {"$dict": [[_tagged(key), _tagged(one)] for key, one in value.items()]}
        case pl.DataFrame():
            return {"$frame": _written_frame(value)}
        case pl.Series():
            return {"$series": _written_frame(value.to_frame())}
    if is_dataclass(value):
        return {field.name: _tagged(getattr(value, field.name)) for field in fields(value)}
    raise TypeError(f"it holds a {type(value).__name__}, and not a frame or plain values")


def read(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(read, value)]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _READERS:
        return _READERS[tag](value[tag])
    return {key: read(one) for key, one in value.items()}


def _stored(dtype: Any) -> Any:
    """Give the nearest type whose values survive JSON."""
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(_stored(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({one.name: _stored(one.dtype) for one in dtype.fields})
    if dtype == pl.Object:
        raise TypeError("a frame has a column of Python objects")
    if dtype.is_temporal():
        return pl.Int64()
    return pl.String() if dtype in (pl.Categorical, pl.Enum, pl.Decimal) else dtype


def _written_frame(frame: pl.DataFrame) -> dict[str, Any]:
    """Write a frame as its `rows`, and its `schema` as an Arrow stream with no rows."""
    stored = frame.cast({name: _stored(dtype) for name, dtype in frame.schema.items()})
    lines = json_lines(stored).splitlines() if len(stored) else []
    schema = frame.clear().write_ipc_stream(None).getvalue()
    return {"rows": json.loads(b"[%b]" % b",".join(lines)), "schema": schema.hex()}


def _read_frame(found: dict[str, Any]) -> pl.DataFrame:
    schema = pl.read_ipc_stream(io.BytesIO(bytes.fromhex(found["schema"]))).schema
    columns = []
    for name, dtype in schema.items():
        stored = _stored(dtype)
        values = [_revived(row[name], stored) for row in found["rows"]]
        columns.append(pl.Series(name, values, stored).cast(dtype))
    return pl.DataFrame(columns)


def _revived(value: Any, dtype: Any) -> Any:
    if isinstance(value, list):
        return [_revived(one, dtype.inner) for one in value]
    if isinstance(value, dict):
        return {one.name: _revived(value[one.name], one.dtype) for one in dtype.fields}
    if not isinstance(value, str) or dtype == pl.String:
        return value
    return (bytes.fromhex if dtype == pl.Binary else float if dtype.is_float() else int)(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "$int": int,
    "$float": float,
    "$bytes": bytes.fromhex,
    "$tuple": lambda items: tuple(read(items)),
    "$set": lambda items: set(read(items)),
    "$frozenset": lambda items: frozenset(read(items)),
    "$dict": lambda pairs: dict(read(pairs)),
    "$frame": _read_frame,
    "$series": lambda found: _read_frame(found).to_series(),
}
