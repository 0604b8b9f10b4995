"""Reads the rows under one name in one file, and checks what needs no other row."""

import math
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import combinations, product
from typing import Any

from grammar.errors import BadLayout, suggestion
from grammar.vocabulary.field_codecs import Parameters
from grammar.vocabulary.spec import Row
from runtime._core.spec.sections import (
    ALIAS_SECTIONS,
    COMMON_KEYS,
    FRAMING,
    PROTO_SECTIONS,
    SECTIONS,
    Expression,
    RecordRole,
)
from runtime._core.spec.toml_files import expect

Rows = Mapping[str, Sequence[Row]]
"""A section of one file. A name may have several rows, for different builds."""

_WORD = range(-(2**63), 2**63)
_RANGES: Mapping[tuple[str, str], range] = {
    ("records", "id"): range(2**16),
    ("messages", "id"): range(2**16),
    ("proto_fields", "number"): range(1, 2**29),
    ("enum_values", "number"): range(-(2**31), 2**31),
    ("field_path", "weight"): range(2**32),
}
# Of the numbers in fixed sections. Any other is from 0 to the end of a word.
_SETTING_RANGES: Mapping[str, range] = {
    "handles.index_bits": range(1, 25),
    "handles.serial_bits": range(33),
    "handles.event_serial_shift": range(1, 33),
    "table_entry.history_size": range(1, 2**16),
    "table_entry.packed_flag": range(2**31),
    "limits.entities": range(2**31),
    "world.cell_width": range(1, 2**31),
    "world.half_size": range(2**31),
    "writing.ticks_a_second": range(1, 2**16),
}
_WHOLE_TYPE = re.compile(r"(\w+)\s*(<.*>|\[\w*])")


def read_rows(
    origin: str, game: str | None, section: str, name: str, given: Any, models: Rows | None
) -> list[Row]:
    """Return the rows given for a name. One without `builds` is first, so the others outrank it.

    `models` is the same section of the engine's own file, which says what a fixed section holds.
    """
    label = f"{section}.{name}"
    is_several = isinstance(given, list) and given and isinstance(given[0], dict)
    try:
        _check_name(section, name)
        rows = [
            Row(_values(game, section, name, one, models), origin, label)
            for one in (given if is_several else [given])
        ]
        _check_overlap(rows)
    except BadLayout as error:
        raise BadLayout(f"[{label}]: {error}") from None
    return sorted(rows, key=lambda row: "builds" in row)


def holds(row: Row, build: int | None) -> bool:
    """Whether a row applies to a replay of this build."""
    first, last = _builds(row)
    return "builds" not in row or (build is not None and first <= build <= last)


def meaning(row: Row) -> dict[str, Any]:
    """Return a row without its `doc`, `ref` and `builds`."""
    return {key: value for key, value in row.items() if key not in COMMON_KEYS}


def spellings(name: str, row: Mapping[str, Any]) -> list[str]:
    """Return the names under which a search finds a row: its own, and Valve's."""
    return [name, row.get("valve_name", name)]


def matches(names: Sequence[str], globs: Sequence[str] | None) -> bool:
    """Whether a glob matches one of these names. With no globs, any name matches."""
    pairs = product(names, globs or ())
    return not globs or any(name == glob or fnmatchcase(name, glob) for name, glob in pairs)


def _builds(row: Row) -> tuple[float, float]:
    first, last = [*row.get("builds", [0]), math.inf][:2]
    return first, last


def _check_overlap(rows: Sequence[Row]) -> None:
    if len(rows) > 64:
        raise BadLayout("it has over 64 rows")
    for one, other in combinations(rows, 2):
        starts, ends = zip(_builds(one), _builds(other), strict=True)
        if ("builds" in one) == ("builds" in other) and max(starts) <= min(ends):
            shared = f"build {max(starts)}" if "builds" in one else "all builds"
            raise BadLayout(f"two of its rows are for {shared}")


def _check_name(section: str, name: str) -> None:
    if name in ("format", "game") and section != "writing":
        raise BadLayout(f"{name} belongs at the top of the file, before any [section]")
    if name != name.strip() or not name.isprintable() or not name:
        raise BadLayout(f"the name {name!a} is empty, or has stray spaces or invisible characters")
    if section in ("types", "containers") and (whole := _WHOLE_TYPE.fullmatch(name)):
        raise BadLayout(f"name the type's base alone, {whole[1]}, or one field under [fields]")
    if section in PROTO_SECTIONS and not re.fullmatch(r"(?a)[^\W\d]\w*(\.[^\W\d]\w*)+", name):
        raise BadLayout('its name must be like "Message.field" or "Enum.VALUE", in quotes')


def _values(
    game: str | None, section: str, name: str, given: Any, models: Rows | None
) -> Mapping[str, Any]:
    shape = SECTIONS[section]
    keys, required = _shape(section, name, given, models)
    values = given if isinstance(given, dict) else {next(iter(keys)): given}
    if "remove" in values:
        if shape.fixed or shape.closed:
            raise BadLayout("demogram needs this row: it can be replaced, and not removed")
        if values["remove"] is not True or values.keys() & keys:
            raise BadLayout("remove must be true, and stand without the row's other keys")
        required = ()
    _check_builds(values.get("builds", [0]))
    keys = {**keys, **COMMON_KEYS, "remove": bool}
    for key, value in values.items():
        if key not in keys:
            hint = suggestion(key, keys) or f' If "{name}.{key}" is one name, put it in quotes.'
            raise BadLayout(f"it cannot have the key {key!r}.{hint}")
        expect(key, value, keys[key])
        if type(value) is int:
            _check_number(section, name, key, value)
    if missing := [key for key in required if key not in values]:
        raise BadLayout(f"it needs {' and '.join(missing)}")
    _check_parts(section, name, values)
    if (game or "builds" in values) and (
        section in FRAMING or values.get("role") == RecordRole.HEADER
    ):
        raise BadLayout("the game and build are read through it, so it cannot depend on them")
    return values


def _shape(
    section: str, name: str, given: Any, models: Rows | None
) -> tuple[Mapping[str, Any], tuple[str, ...]]:
    """Return the keys that this row may have, and those that it must."""
    shape = SECTIONS[section]
    if not shape.fixed:
        return shape.keys, shape.required
    if models is None:
        return ({"value": int} if type(given) is int else shape.keys), ()
    if name not in models:
        raise BadLayout(f"there is no such row.{suggestion(name, models)}")
    model = models[name][0]
    keys = {"wire": Expression} if "wire" in model else {"value": type(model["value"])}
    return keys, tuple(keys)


def _check_number(section: str, name: str, key: str, value: int) -> None:
    allowed = _RANGES.get((section, key), _WORD)
    if SECTIONS[section].fixed:
        if value < 0:
            raise BadLayout("value cannot be negative")
        allowed = _SETTING_RANGES.get(f"{section}.{name}", range(_WORD.stop))
    if value not in allowed:
        raise BadLayout(f"{key} must be from {allowed[0]} to {allowed[-1]}")


def _check_builds(builds: Any) -> None:
    if (
        not isinstance(builds, list)
        or not 1 <= len(builds) <= 2
        or any(type(b) is not int for b in builds)
        or builds[0] > builds[-1]
    ):
        raise BadLayout("builds must be [first, last], or [first] for that build and all later")


def _check_parts(section: str, name: str, values: Mapping[str, Any]) -> None:
    for field in values.get("fields", ()):
        expect("each of fields", field, str)
    for key, value in values.get("set", {}).items():
        if key not in Parameters._fields:
            raise BadLayout(f"set cannot change {key!r}.{suggestion(key, Parameters._fields)}")
        expect(key, value, type(Parameters._field_defaults[key]))
    if section in ALIAS_SECTIONS:
        for spelling in (name, values.get("same_as", name)):
            if not re.fullmatch(r"[^\s.*?]+", spelling):
                raise BadLayout(f"{spelling!r} is not one plain name, without dots or wildcards")
