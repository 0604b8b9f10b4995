"""The classes and fields that the extractors read, and that a replay's schema lacks."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from grammar.errors import GrammarError
from grammar.text import to_text
from runtime._core.engine.engine import Engine
from runtime._core.schema.nodes import Struct, inner_structs
from runtime._errors import ReplayError
from runtime._support.bundled import SPECS
from runtime._support.globs import any_of

_NEEDS = tomllib.loads((SPECS / "doctor" / "needs.toml").read_text("utf-8"))
_ANY_CLASS = "*"
_RENAMES_SHOWN = 2


@dataclass
class Lack:
    """A class or a field that a row of the specs names, and the replay does not have."""

    row: str
    name: str
    is_class: bool
    likely_renames: list[str]


def lacks(engine: Engine) -> list[Lack]:
    """List what the replay lacks. What only some builds have is listed if it seems renamed."""
    if (needs := _NEEDS["games"].get(engine.replay_reader.game)) is None:
        return []
    survey = _Survey(engine, needs, only_needed=False)
    return [lack for lack in survey.lacks() if lack.likely_renames or survey.is_needed(lack.row)]


def renames(engine: Engine) -> dict[str, str]:
    """Give the likely new name of each needed class or field that the replay lacks.

    A schema with none of the game's classes is a script's own, so a likeness there is chance.
    """
    if (needs := _NEEDS["games"].get(engine.replay_reader.game)) is None:
        return {}
    survey = _Survey(engine, needs, only_needed=True)
    found = survey.lacks() if survey.has_a_class() else ()
    return {lack.name: lack.likely_renames[0] for lack in found if lack.likely_renames}


class _Survey:
    def __init__(self, engine: Engine, needs: dict[str, Any], only_needed: bool) -> None:
        self._only_needed = only_needed
        self._engine, self._needs, self._naming = engine, needs, engine.naming
        self._classes = list(engine.class_names.values())
        self._spellings = {s: c for c in self._classes for s in self._naming.class_spellings(c)}
        self._matching, self._roots = cache(self._classes_matching), cache(self._roots_of)
        tables = engine.sign_on.declared.serializers
        symbols = {field.var_name_sym for field in tables.fields} & set(range(len(tables.symbols)))
        self._field_names = {to_text(tables.symbols[symbol]) for symbol in symbols}
        # What a row reads already is not another row's field, renamed.
        names = (name for _, names, _ in self._field_rows() for name in names)
        self._taken = {part for name in names for part in name.split(".")}
        globs = [glob for _, globs in self._rows(needs["classes"]) for glob in globs]
        self._taken |= {name for glob in globs for name in (glob, *self._matching(glob))}

    def lacks(self) -> Iterator[Lack]:
        for row, globs in self._rows(self._needs["classes"]):
            if not any(map(self._matching, globs)):
                yield Lack(row, globs[0], True, self._near(row, globs[0], self._classes))
        for row, names, owner in self._field_rows():
            if (roots := self._roots(owner)) != []:
                breaks = [self._first_break(name, roots) for name in names]
                if all(breaks) and breaks[0] and not any(map(self._is_in_older_layout, names)):
                    yield Lack(row, names[0], False, self._renamed(row, names[0], roots, breaks[0]))

    def _renamed(
        self, row: str, name: str, roots: list[Struct] | None, missing: tuple[int, set[str]]
    ) -> list[str]:
        """List the likely new names of a field. Each must lead to a field all the way."""
        parts, (at, offered) = name.split("."), missing
        near = self._near(row, parts[at], offered)
        names = (".".join([*parts[:at], part, *parts[at + 1 :]]) for part in near)
        return [name for name in names if self._first_break(name, roots) is None]

    def _is_in_older_layout(self, name: str) -> bool:
        older = self._engine.game_spec.settings(self._needs["older_names"]).get(name.split(".")[-1])
        if older is None:
            return False
        owners = [row for row, _ in self._rows(self._needs["older_classes"])]
        roots = [root for owner in owners for root in self._roots(owner) or ()]
        return self._first_break(older, roots) is None

    def has_a_class(self) -> bool:
        return any(any(map(self._matching, row)) for _, row in self._rows(self._needs["classes"]))

    def is_needed(self, row: str) -> bool:
        return not any(fnmatchcase(row, glob) for glob in self._needs["optional"])

    def _rows(self, globs: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        """Yield each matching spec row as `section.row`, with the names that it holds."""
        for section, _, glob in (one.partition(".") for one in globs):
            for name, value in self._engine.game_spec.settings(section).items():
                if fnmatchcase(name, glob) and isinstance(value, str | list) and value:
                    yield f"{section}.{name}", [value] if isinstance(value, str) else value

    def _field_rows(self) -> Iterator[tuple[str, list[str], str]]:
        found: dict[str, tuple[str, list[str], str]] = {}
        for owner, globs in self._needs["fields"].items():
            for row, names in self._rows(globs):
                found.setdefault(row, (row, names, owner))
        return iter(found.values())

    def _classes_matching(self, glob: str) -> list[str]:
        return [self._spellings[name] for name in any_of([glob]).among(self._spellings)]

    def _roots_of(self, owner: str) -> list[Struct] | None:
        """Return the struct of the class that a row names, or None if any class will do.

        The list is empty if the class is missing, which is reported on its own.
        """
        if owner == _ANY_CLASS:
            return None
        globs = (glob for _, globs in self._rows([owner]) for glob in globs)
        names = [name for glob in globs for name in self._matching(glob)]
        try:
            return [self._engine.schema.struct(name) for name in names[:1]]
        except (GrammarError, ReplayError):
            return []

    def _first_break(self, name: str, structs: list[Struct] | None) -> tuple[int, set[str]] | None:
        """Find the first missing part of a dotted name, and the names in its place."""
        for at, part in enumerate(name.split(".")):
            if not part.strip("?*0123456789"):
                continue
            fields = [field for struct in structs or () for field in struct.fields]
            offered = self._field_names if structs is None else {field.name for field in fields}
            if offered.isdisjoint(spellings := self._naming.field_spellings(part)):
                return at, offered
            if structs is not None:
                nodes = (field.node for field in fields if field.name in spellings)
                structs = [inner for node in nodes for inner in inner_structs(node)]
        return None

    def _near(self, row: str, name: str, offered: Collection[str]) -> list[str]:
        """Return the likely new names of a missing one, by their spelling.

        A name that has gained a word or changed its prefix still holds its stem.
        """
        if self._only_needed and not self.is_needed(row):
            return []
        matcher, stem, scores = SequenceMatcher(b=_stem(name)), _stem(name), {}
        least = _NEEDS["least_likeness" if self.is_needed(row) else "least_likeness_if_optional"]
        for other in sorted(set(offered) - self._taken):
            matcher.set_seq1(other_stem := _stem(other))
            bonus = _NEEDS["holding_bonus"] if len(stem) > 3 and stem in other_stem else 0
            if matcher.quick_ratio() + bonus >= least <= (score := matcher.ratio() + bonus):
                scores[other] = score
        return sorted(scores, key=lambda other: -scores[other])[:_RENAMES_SHOWN]


def _stem(name: str) -> str:
    """Drop the prefixes that say what kind of thing it names, as in `m_fl` and `m_isz`."""
    for prefix in _NEEDS["prefixes"]:
        if name.startswith(prefix):
            name = re.sub("^[a-z]{1,3}(?=[A-Z])", "", name.removeprefix(prefix)) or name
            break
    return name.replace("_", "").strip("*").lower()
