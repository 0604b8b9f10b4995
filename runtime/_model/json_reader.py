"""JSON back into the model, led by its annotations."""

import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType
from typing import IO, Any, get_args, get_origin, get_type_hints

import polars as pl

from runtime._errors import ReplayError, ReplayWarning
from runtime._games.dota.export.tables import game_times
from runtime._games.dota.model.match import MatchData
from runtime._model import json_extras
from runtime._model.json_writer import COMPUTED
from runtime._model.record_columns import hints_of, plain_hint, schema_of
from runtime._model.rows import EXTRA, Rows
from runtime._model.version import require_readable

JsonInput = str | bytes | os.PathLike[str] | IO[str] | IO[bytes]

_NUMBER_AS_TEXT = re.compile(r"-?\d{16,20}|-?Infinity|NaN")
_BAD_VALUE = (AttributeError, LookupError, OSError, OverflowError, TypeError, ValueError)
_EXPECTED = {bool: "true or false", int: "an integer", float: "a number", str: "text"}


class _Misfit(Exception):
    """Gathers its path on the way out, so that reading what fits costs nothing."""

    def __init__(self, problem: str) -> None:
        self.problem, self.path = problem, ""


def read_fields(source: JsonInput) -> dict[str, Any]:
    what, document = _document(source)
    version = document.pop("format_version", None) if isinstance(document, dict) else None
    require_readable(version, what)
    if "game_clock" not in document:
        raise ReplayError(f"{what} was not written by to_json(): no other export can be loaded")
    extras = document.pop("extras", {})
    reader = _Reader()
    try:
        found = reader.fields(MatchData, {k: v for k, v in document.items() if k not in COMPUTED})
    except _Misfit as misfit:
        raise ReplayError(f"{what} is damaged: {misfit.path[1:]} {misfit.problem}") from None
    try:
        found["extras"] = {name: json_extras.read(value) for name, value in extras.items()}
    except (*_BAD_VALUE, pl.exceptions.PolarsError) as error:
        raise ReplayError(f"{what} is damaged: its extras cannot be read: {error}") from None
    if isinstance(log := found.get("combat_log"), Rows):
        times = game_times(found["game_clock"], log.frame["tick"])
        log.frame = log.frame.insert_column(1, times.alias("game_time"))
    if reader.unknown:
        names = ", ".join(sorted(reader.unknown))
        text = f"{what} has fields that this demogram does not know, which are left out: {names}"
        warnings.warn(text, ReplayWarning, stacklevel=3)
    return found


def _document(source: JsonInput) -> tuple[str, Any]:
    what = "the JSON"
    if isinstance(source, bytes) or (isinstance(source, str) and _is_json(source)):
        text = source
    elif isinstance(source, str | os.PathLike):
        what = os.fspath(source)
        try:
            text = Path(source).read_bytes()
        except OSError as error:
            raise ReplayError(f"cannot read {what[:200]}: {error.strerror}") from None
    else:
        text = source.read()
    if text[:5] == b"PBDEM":
        raise ReplayError(f"{what} is a replay, not JSON: give it to parse()")
    try:
        return what, json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReplayError(f"{what} is not valid JSON: {error}") from None


def _is_json(text: str) -> bool:
    return re.match(r'\s*\{\s*["}]', text) is not None


class _Reader:
    def __init__(self) -> None:
        self.unknown: set[str] = set()

    def fields(self, kind: Any, found: Any) -> dict[str, Any]:
        hints = hints_of(kind)
        self._note_unknown(kind, _checked(found, dict, "an object"))
        return {
            name: None
            if value is None and name in _optional_fields(kind)
            else self._at(f".{name}", hints[name], value)
            for name, value in found.items()
            if name in hints
        }

    def _note_unknown(self, kind: type, names: Iterable[str]) -> None:
        self.unknown |= {f"{kind.__name__}.{name}" for name in names - hints_of(kind).keys()}

    def _at(self, step: str | int, hint: Any, value: Any) -> Any:
        if type(value) is hint or (value is None and hint in _EXPECTED):
            return value
        try:
            return self._value(hint, value)
        except _Misfit as misfit:
            misfit.path = (step if isinstance(step, str) else f"[{step}]") + misfit.path
            raise

    def _value(self, hint: Any, value: Any) -> Any:
        if hint is Any or hint in _EXPECTED:
            return _scalar(hint, value)
        if is_dataclass(hint):
            return self._record(hint, value)
        shape, inner = get_origin(hint), [*map(plain_hint, get_args(hint))]
        if shape is dict:
            pairs = _checked(value, dict, "an object").items()
            return {_key(inner[0], k): self._at(f".{k}", inner[1], v) for k, v in pairs}
        items = _checked(value, list, "a list")
        if shape is Sequence:
            return self._rows(inner[0], items)
        if shape is tuple and len(items) != len(inner):
            raise _Misfit(f"should hold {len(inner)} values")
        hints = inner if shape is tuple else inner * len(items)
        return shape(map(self._at, range(len(items)), hints, items))

    def _record(self, kind: Any, value: Any) -> Any:
        found = self.fields(kind, value)
        try:
            return kind(**found)
        except TypeError:
            lacking = (f.name for f in fields(kind) if f.default is f.default_factory is MISSING)
            raise _Misfit(f"has no {next(name for name in lacking if name not in found)}") from None

    def _rows(self, kind: type, items: list[Any]) -> Rows[Any]:
        try:
            rows = _columns(kind, items)
            self._note_unknown(kind, set().union(*items))
        except _BAD_VALUE:
            # Slowly, which finds the fault, or fills in what was left out.
            records = self._value(list[kind], items)  # type: ignore[valid-type]
            try:
                rows = _columns(kind, [{n: getattr(r, n) for n in hints_of(kind)} for r in records])
            except _BAD_VALUE as error:
                raise _Misfit(f"holds a value that does not fit: {error}") from None
        return rows


def _columns(kind: type, items: list[dict[str, Any]]) -> Rows[Any]:
    schema = schema_of(kind)
    columns = [pl.Series(name, [row[name] for row in items], schema[name]) for name in schema]
    extras: dict[str, list[Any]] = defaultdict(lambda: [None] * len(items))
    for at, row in enumerate(items if EXTRA in hints_of(kind) else ()):
        for name, value in row[EXTRA].items():
            extras[name][at] = _scalar(Any, value)
    columns += [pl.Series(name, values) for name, values in extras.items() if name not in schema]
    return Rows(kind, pl.DataFrame(columns))


@cache
def _optional_fields(kind: Any) -> set[str]:
    return {name for name, hint in get_type_hints(kind).items() if NoneType in get_args(hint)}


def _checked(value: Any, shape: Any, expected: str) -> Any:
    if not isinstance(value, shape):
        raise _Misfit(f"should be {expected}, and is {json.dumps(value)[:40]}")
    return value


def _key(hint: Any, key: str) -> Any:
    if hint is int and not re.fullmatch(r"-?[0-9]{1,20}", key):
        raise _Misfit(f"has the key {key[:40]!r}, which should be an integer")
    return hint(key)


def _scalar(hint: Any, value: Any) -> Any:
    if isinstance(value, str) and hint is not str and _NUMBER_AS_TEXT.fullmatch(value):
        value = json.loads(value)
    if hint is Any:
        return value
    return _checked(value, int | float if hint is float else hint, _EXPECTED[hint])
