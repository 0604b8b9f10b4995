"""One spec file, read and checked for shape."""

import codecs
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from grammar.codecs import Parameters
from grammar.errors import BadLayout, suggestion
from grammar.spec import Row
from runtime._errors import SpecError
from runtime._spec.sections import COMMON_KEYS, FRAMING, SECTIONS, Expression

FORMAT = 1
_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text in quotes",
    Expression: "an expression in quotes",
    list: "a list",
    dict: "a table",
}
_LARGEST_ID = 65_535


@dataclass(frozen=True)
class SpecFile:
    origin: str
    data: bytes = field(repr=False)
    game: str | None
    rows: Mapping[tuple[str, str], list[Row]] = field(compare=False, repr=False)
    """By section and name. A name may have several rows, for different builds."""


def read_spec(path: str | PathLike[str], base: SpecFile | None) -> SpecFile:
    """`base` is the engine's own file, which says what the fixed sections hold."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise SpecError(f"cannot read the spec {path}: {error.strerror}") from None
    return parse_spec(data, str(path), base)


@lru_cache(maxsize=64)
def parse_spec(data: bytes, origin: str, base: SpecFile | None) -> SpecFile:
    try:
        document = read_document(data, FORMAT)
        if (game := document.pop("game", None)) is not None:
            expect("game", game, str)
        rows = {}
        for section, table in document.items():
            if section not in SECTIONS:
                raise BadLayout(f"there is no section [{section}].{suggestion(section, SECTIONS)}")
            expect(f"[{section}]", table, dict)
            for name, given in table.items():
                several = isinstance(given, list) and given and isinstance(given[0], dict)
                variants = given if several else [given]
                rows[section, name] = [_row(origin, game, section, name, v, base) for v in variants]
    except BadLayout as error:
        raise SpecError(f"{origin}: {error}") from None
    return SpecFile(origin, data, game, rows)


def read_document(data: bytes, known_format: int) -> dict[str, Any]:
    """A user's TOML file, however it was saved, less its `format`."""
    text = _text(data)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Escaped, so that a no-break space or a curly quote shows for what it is.
        found = re.search(r"at line (\d+)", str(error))
        line = ascii(text.split("\n")[int(found[1]) - 1][:80]) if found else "its end"
        raise BadLayout(f"this is not TOML: {error}: {line}") from None
    expect("format", version := document.pop("format", known_format), int)
    if version != known_format:
        raise BadLayout(f"it has format {version}, and this demogram reads format {known_format}")
    return document


def _text(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadLayout(f"line {line} is not UTF-8: save the file as UTF-8") from None
    if "\0" in text:
        raise BadLayout("it holds zero bytes, as UTF-16 does: save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _row(
    origin: str, game: str | None, section: str, name: str, given: Any, base: SpecFile | None
) -> Row:
    label = f"{section}.{name}"
    try:
        keys, required = _shape(section, name, given, base)
        values = given if isinstance(given, dict) else {next(iter(keys)): given}
        keys = {**keys, **COMMON_KEYS}
        for key, value in values.items():
            if key not in keys:
                raise BadLayout(f"it cannot have the key {key!r}.{suggestion(key, keys)}")
            expect(key, value, keys[key])
        if missing := [key for key in required if key not in values]:
            raise BadLayout(f"it needs {' and '.join(missing)}")
        _check_ranges(section, values)
        if section in FRAMING and (game or "builds" in values):
            raise BadLayout("the game and build are read through it, so it cannot depend on them")
    except BadLayout as error:
        raise BadLayout(f"[{label}]: {error}") from None
    return Row(values, origin, label)


def _shape(
    section: str, name: str, given: Any, base: SpecFile | None
) -> tuple[Mapping[str, Any], tuple[str, ...]]:
    """The keys that this row may have, and those that it must."""
    shape = SECTIONS[section]
    if not shape.fixed:
        return shape.keys, shape.required
    if base is None:
        is_number = type(given) is int
        return ({"value": int} if is_number else shape.keys), ()
    if (section, name) not in base.rows:
        names = [known for where, known in base.rows if where == section]
        raise BadLayout(f"there is no such row.{suggestion(name, names)}")
    model = base.rows[section, name][0]
    keys = {"wire": Expression} if "wire" in model else {"value": type(model["value"])}
    return keys, tuple(keys)


def expect(key: str, value: Any, wanted: Any) -> None:
    if issubclass(wanted, StrEnum):
        if value not in (choices := [member.value for member in wanted]):
            raise BadLayout(f"{key} must be one of {', '.join(choices)}, not {value!r}")
    elif wanted is not object:
        accepted = {Expression: (str,), float: (float, int)}.get(wanted, (wanted,))
        if type(value) not in accepted:
            raise BadLayout(f"{key} must be {_TYPE_NAMES[wanted]}, not {value!r}")


def _check_ranges(section: str, values: Mapping[str, Any]) -> None:
    builds = values.get("builds", [0])
    if (
        not 1 <= len(builds) <= 2
        or any(type(b) is not int for b in builds)
        or builds[0] > builds[-1]
    ):
        raise BadLayout("builds must be [first, last], or [first] for that build and all later")
    if not 0 <= values.get("id", 0) <= _LARGEST_ID:
        raise BadLayout(f"id must be from 0 to {_LARGEST_ID}")
    if SECTIONS[section].fixed and isinstance(values.get("value"), int) and values["value"] < 0:
        raise BadLayout("value cannot be negative")
    for name in values.get("fields", ()):
        expect("each of fields", name, str)
    for key, value in values.get("set", {}).items():
        if key not in Parameters._fields:
            raise BadLayout(f"set cannot change {key!r}.{suggestion(key, Parameters._fields)}")
        expect(key, value, type(Parameters._field_defaults[key]))
