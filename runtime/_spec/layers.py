"""The engine's spec, then a game's, then users' own, merged row by row."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from typing import Union

from grammar.codecs import Codecs, Parameters
from grammar.errors import BadLayout, suggestion
from grammar.expressions import FUNCTIONS, PRIMITIVES, evaluate
from grammar.integers import require_integer
from grammar.spec import Row, Spec
from runtime._bundled import SPECS
from runtime._errors import SpecError
from runtime._spec.files import SpecFile, parse_spec, read_spec
from runtime._spec.sections import COMMON_KEYS, SECTIONS

SpecPath = str | PathLike[str]
SpecPaths = Union[SpecPath, Iterable[SpecPath], "Layers"]

# Takes a codec down its usual branch, to find its faults before a replay does.
_TYPICAL_FIELD = Parameters(bits=8)
_STRUCTURAL_CODECS = ("length", "pointer", "polymorphic_pointer")


@cache
def engine_file() -> SpecFile:
    return read_spec(SPECS / "engine.toml", None)


@cache
def game_files() -> Mapping[str, tuple[SpecFile, ...]]:
    paths = sorted(set(SPECS.glob("*.toml")) - {SPECS / "engine.toml"})
    files = [read_spec(path, engine_file()) for path in paths]
    games = filter(None, (file.game for file in files))
    return {game: tuple(file for file in files if file.game == game) for game in games}


@dataclass(frozen=True)
class Layers:
    """Equal while the files' contents are, so it can key a cache."""

    overlays: tuple[SpecFile, ...] = ()
    """Of equal rank: they must agree."""
    overrides: tuple[SpecFile, ...] = ()
    """Each outranks all before it."""

    @classmethod
    def load(cls, paths: SpecPaths = (), limits: Mapping[str, int] | None = None) -> "Layers":
        """The files that DEMOGRAM_SPECS lists, then `paths`. A `Layers` is taken as it is."""
        layers = paths if isinstance(paths, Layers) else cls._read(paths)
        if not limits:
            return layers
        rows = "".join(f"{json.dumps(name)} = {value!r}\n" for name, value in limits.items())
        return layers.with_text("the given limits", f"[limits]\n{rows}")

    def with_text(self, origin: str, text: str) -> "Layers":
        """A copy with one more overlay, which outranks the others."""
        file = parse_spec(text.encode(), origin, engine_file())
        return replace(self, overrides=(*self.overrides, file))

    @classmethod
    def _read(cls, paths: SpecPath | Iterable[SpecPath]) -> "Layers":
        listed = [paths] if isinstance(paths, str | PathLike) else paths
        standing = filter(None, os.environ.get("DEMOGRAM_SPECS", "").split(os.pathsep))
        overlays = tuple(read_spec(path, engine_file()) for path in (*standing, *listed))
        for file in overlays:
            if file.game not in (None, *game_files()) and ("about", "title") not in file.rows:
                raise SpecError(
                    f"{file.origin}: the game {file.game!r} is none of {', '.join(game_files())}, "
                    f"and has no title under [about].{suggestion(file.game or '', game_files())}"
                )
        return cls(overlays)

    def merged(self, game: str | None, build: int | None) -> Spec:
        """The rows that hold for one replay. With no build, no row with `builds` does."""
        spec: dict[str, dict[str, Row]] = {section: {} for section in SECTIONS}
        built_in = [engine_file(), *game_files().get(game or "", ())]
        overlays = [file for file in self.overlays if file.game in (None, game)]
        overlaid: dict[tuple[str, str], Row] = {}
        overrides = [file for file in self.overrides if file.game in (None, game)]
        for file in (*built_in, *overlays, *overrides):
            for (section, name), rows in file.rows.items():
                for row in (row for row in rows if _holds(row, build)):
                    if file in overrides:
                        overlaid[section, name] = row
                    elif file in overlays:
                        _check_agreement(overlaid.setdefault((section, name), row), row)
                        if SECTIONS[section].closed and spec[section]:
                            _check_setting(spec[section], name, row)
                    # Moved to the end, so that among rows with one id the latest layer's wins.
                    spec[section].pop(name, None)
                    spec[section][name] = row
        if game is not None:
            _check_expressions(spec, overlaid)
        return spec


def _holds(row: Row, build: int | None) -> bool:
    if "builds" not in row:
        return True
    first, last = [*row["builds"], math.inf][:2]
    return build is not None and first <= build <= last


def _check_agreement(first: Row, second: Row) -> None:
    if any(first.get(key) != second.get(key) for key in {*first, *second} - set(COMMON_KEYS)):
        raise SpecError(f"{first.origin} and {second.origin} set [{first.label}] differently")


def _check_setting(known: Mapping[str, Row], name: str, row: Row) -> None:
    with row.blamed():
        if name not in known:
            raise BadLayout(f"there is no such row.{suggestion(name, known)}")
        old, new = known[name]["value"], row["value"]
        if type(new) is not type(old) and (type(old), type(new)) != (float, int):
            raise BadLayout(f"it must be of the same kind as {old!r}, and {new!r} is not")


def _check_expressions(spec: Spec, rows: Mapping[tuple[str, str], Row]) -> None:
    codecs = Codecs(spec)
    for (section, name), row in rows.items():
        with row.blamed():
            is_taken = name in (*PRIMITIVES, *FUNCTIONS, *Parameters._fields)
            if section in ("codecs", "constants") and is_taken:
                raise BadLayout("that name is built into the expression language")
            if "wire" in row:
                wire = codecs.of(row, _TYPICAL_FIELD)
                if section == "codecs" and name in _STRUCTURAL_CODECS:
                    require_integer(wire, "this codec")
            if "when" in row:
                evaluate(row["when"], SECTIONS[section].sample)
