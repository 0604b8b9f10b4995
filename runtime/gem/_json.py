"""gem's JSON, written and read."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from runtime import decode
from runtime._model.record_columns import plain_hint
from runtime.gem._analysis_records import MatchAnalysis
from runtime.gem._conversions import same
from runtime.gem._match_records import ParsedMatch
from runtime.gem._matches import our_match, parse
from runtime.gem._records import from_ours
from runtime.gem.analysis import analyze as _analyze

GEM_VERSION = "0.14.0"
SCHEMA_VERSION = 4
"""The version of gem's JSON that is written. Earlier ones are read too."""

_OUR_KEY = "demogram"
_BEYOND_GEM = ("build", "buildings", "neutral_camps", "gaps")
_PLAYERS_BEYOND_GEM = ("player_slot", "deaths_log", "inventory_log")
"""What the analyses read and gem's records lack. It is stored under a key that gem passes over."""
_SCALARS = frozenset({int, float, str, bool, type(None)})


def to_dict(value: Any) -> Any:
    """Turn a match, any other record, or a list of them, into what JSON can hold."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [one if type(one) in _SCALARS else to_dict(one) for one in value]
    if isinstance(value, dict):
        pairs: Any = zip(map(str, value), value.values(), strict=True)
    elif hasattr(type(value), "__dataclass_fields__"):
        names, values_of = _getter(value.__class__)
        pairs = zip(names, values_of(value), strict=False)
    else:
        return value
    return {name: one if type(one) in _SCALARS else to_dict(one) for name, one in pairs}


@cache
def _getter(cls: Any) -> tuple[list[str], Callable[[Any], Any]]:
    names = [field.name for field in dataclasses.fields(cls)]
    return names, attrgetter(*names, "__class__")  # a tuple, however few the names


def to_json(
    match: ParsedMatch,
    *,
    analysis: MatchAnalysis | None = None,
    indent: int | None = None,
    sort_keys: bool = False,
) -> str:
    """Write a match as JSON that gem reads too, with the results of `analyze` if they are given."""
    data = {"schema_version": SCHEMA_VERSION, "gem_version": GEM_VERSION, **to_dict(match)}
    if analysis is not None:
        data["analysis"] = to_dict(analysis)
    ours = our_match(match)
    data[_OUR_KEY] = _picked(ours, _BEYOND_GEM) | {
        "players": [_picked(player, _PLAYERS_BEYOND_GEM) for player in ours.players]
    }
    return json.dumps(data, indent=indent, sort_keys=sort_keys)


def _picked(ours: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: to_dict(getattr(ours, name)) for name in names}


def parse_to_json(
    path: str | Path, *, analyze: bool = False, indent: int | None = None, sort_keys: bool = False
) -> str:
    """Parse a replay, and give `to_json` of it."""
    match = parse(path)
    analysis = _analyze(match) if analyze else None
    return to_json(match, analysis=analysis, indent=indent, sort_keys=sort_keys)


def load_json(path: str | Path) -> ParsedMatch:
    """Load a match from a JSON file that gem, `to_json` or `decode` wrote."""
    try:
        data = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON, or is cut short: {error}") from None
    return from_dict(data)


def from_dict(data: Mapping[str, Any]) -> ParsedMatch:
    """Make a match from `to_dict` of one, or from its loaded JSON. Unknown keys are passed over."""
    if not isinstance(data, Mapping):
        raise ValueError(f"a match is an object with its fields, not a {type(data).__name__}")
    if "format_version" in data:
        return from_ours(decode.load_json(json.dumps(data)))
    if (version := data.get("schema_version", 0)) not in range(SCHEMA_VERSION + 1):
        raise ValueError(f"this JSON has schema_version {version!r}, and 4 is the last one known")
    try:
        match = _loader(ParsedMatch)({"fights": data.get("teamfights", []), **data})
        if beyond := data.get(_OUR_KEY):
            _keep_beyond(match, beyond, _BEYOND_GEM)
            for player, own in zip(match.players, beyond["players"], strict=False):
                _keep_beyond(player, own, _PLAYERS_BEYOND_GEM)
    except (TypeError, AttributeError, KeyError) as error:
        raise ValueError(f"this is not a match as gem stores one: {error}") from None
    return match


def _keep_beyond(record: Any, stored: Mapping[str, Any], names: tuple[str, ...]) -> None:
    hints = get_type_hints(record._ours)
    record._beyond = {name: _loader(hints[name])(stored[name]) for name in names}


@cache
def _loader(hint: Any) -> Callable[[Any], Any]:
    """Make the function that turns JSON's form of a type back."""
    kind, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, UnionType):
        load = _loader(plain_hint(hint))
        return same if load is same else lambda value: None if value is None else load(value)
    if dataclasses.is_dataclass(hint):
        return _record_loader(hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return cache(hint)
    if kind in (list, tuple) and (load := _loader(arguments[0])) is not same:
        return lambda values: kind(map(load, values))
    if kind is dict and arguments[0] is int:
        return lambda values: {int(key): value for key, value in values.items()}
    return kind if kind in (list, tuple) else same


def _record_loader(cls: Any) -> Callable[[Any], Any]:
    hints = get_type_hints(cls)
    names = {field.name for field in dataclasses.fields(cls)}
    loaders = {name: load for name in names if (load := _loader(hints[name])) is not same}

    def load_record(row: Mapping[str, Any]) -> Any:
        values = dict(row) if row.keys() <= names else {k: row[k] for k in names & row.keys()}
        for name in loaders.keys() & values.keys():
            values[name] = loaders[name](values[name])
        return cls(**values)

    return load_record
