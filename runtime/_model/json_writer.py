"""A match as JSON: the model's fields under their names, by the rules of `text_formats`.

msgspec writes nearly all of it. It knows nothing of the rules for numbers that JSON cannot hold,
and spells a few values unlike Python's `json`, so whatever has one of those is written again, more
slowly, by `json`.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any

import msgspec
import polars as pl

from runtime._model import deferred, json_extras
from runtime._model.json_extras import EXACT_IN_JSON
from runtime._model.json_rows import extra_objects, row_pieces
from runtime._model.record_columns import hints_of
from runtime._model.rows import EXTRA, Rows
from runtime._model.version import FORMAT_VERSION
from runtime._support.forks import require_polars

# In a text's outline each digit is a zero, and whatever a number can follow is a colon.
_OUTLINE = bytes.maketrans(b"123456789,[-", b"000000000:::")
_LONG_INTEGER = b":" + b"0" * len(str(EXACT_IN_JSON))
# Python's `json` writes 0.00001 as 1e-05. The pattern starts with plain text, to be quick.
_TINY = re.compile(rb"0\.0000(?<!\d0\.0000)")
# MessagePack's tag for a float, and then either sign with an exponent of all ones.
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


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
            yield from row_pieces(value)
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
        is_unread = deferred.columns_of(record, name) is not None
        yield _value(deferred.peek(record, name) if is_unread else getattr(record, name))
    yield b"}"


def _value(value: Any) -> bytes:
    # msgspec refuses a subclass of `str`, a lone surrogate, and a key of more than 64 bits.
    with suppress(TypeError, UnicodeError, OverflowError):
        text = msgspec.json.encode(value)
        if _is_plain(text) and not (b"null" in text and _may_be_infinite(value)):
            return text
    return _dumps(_quoted(value)).encode()


def _is_plain(text: bytes) -> bool:
    """Say whether JSON is free of long integers, tiny or huge floats, and unescaped characters."""
    outline = b":" + text.translate(_OUTLINE)
    # Among so many digits, `rfind` takes half the time of `in`.
    if outline.rfind(_LONG_INTEGER) >= 0 or outline.rfind(b"0e") >= 0 or _TINY.search(text):
        return False
    return text.isascii() and b"\x7f" not in text


def _may_be_infinite(value: Any) -> bool:
    """Look for an infinity or a NaN. msgspec writes them as null, but keeps them in MessagePack."""
    return _NOT_FINITE.search(msgspec.msgpack.encode(value)) is not None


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


def extra_texts(entries: Sequence[Any]) -> pl.Series:
    """Give each log entry's `extra` as JSON, or null if it is empty."""
    if isinstance(entries, Rows):
        return extra_objects(entries)
    extras = (dict(sorted(entry.extra.items())) for entry in entries)
    return pl.Series(EXTRA, [_value(one).decode() if one else None for one in extras], pl.String)
