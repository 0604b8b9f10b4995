"""Objects as plain JSON values, to be stored and compared with what later code gives."""

import dataclasses
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import PurePath

import polars as pl

from runtime import decode, encode


def plain(value):
    """What a user can read from an object, with the name of its class."""
    kind = {"class": type(value).__name__}
    match value:
        case Enum():
            return kind | {"value": value.value}
        case decode.LossyText():
            return kind | {"text": str(value), "raw": value.raw.hex()}
        case None | int() | float() | str():
            return value
        case bytes():
            return kind | {"hex": value.hex()}
        case pl.DataFrame():
            return kind | {"columns": plain(value.to_dict(as_series=False))}
        case PurePath():
            return {"path": value.as_posix()}
        case BaseException():
            return kind | {"text": str(value)} | _attributes(value, vars(value))
        case decode.GameEvent():
            return kind | _attributes(value, ["name", "tick"]) | {"items": plain(dict(value))}
        case encode.Edit():
            return kind | _attributes(value, ["name"])
        case decode.Extractor():
            return kind | _attributes(value, ["provides", "needs", "listens_after"])
        case tuple() if hasattr(value, "_fields"):
            return kind | _attributes(value, value._fields)
        case _ if dataclasses.is_dataclass(value):
            return kind | _attributes(value, [field.name for field in dataclasses.fields(value)])
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case Sequence():
            return [*map(plain, value)]
    raise TypeError(f"{value!r} has no plain form")


def _attributes(value, names):
    return {name: plain(getattr(value, name)) for name in names if not name.startswith("_")}


def differences(then, now, place=""):
    """Each place where `now` lacks or changes a plain value of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{place}.{key}")
            else:
                yield f"{place}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for at, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{at}]")
    elif then != now:
        yield f"{place} was {then!r:.100}, and is {now!r:.100}"


def contents(replay, specs=()):
    """The writes and the final string tables of a small replay."""
    with decode.open(replay, specs=specs) as opened:
        writes = opened.changes().select("tick", "name", "value_int", "value_float", "value_string")
        tables = opened.state().string_tables.tables.values()
        return plain({"writes": writes.rows(), "tables": {t.name: t.items for t in tables}})
