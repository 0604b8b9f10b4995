"""Spec files: users' own, read and checked at once, and the built-in ones, a section at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from grammar.errors import BadLayout, suggestion
from runtime._core.spec.built_in import ENGINE_PATHS, GAME_PATHS, split_sections
from runtime._core.spec.rows import Rows, read_rows
from runtime._core.spec.sections import SECTIONS
from runtime._core.spec.toml_files import expect, read_document
from runtime._errors import SpecError
from runtime._support.bundled import SPECS

FORMAT = 1
_MOST_BYTES = 1 << 18


@dataclass(frozen=True)
class SpecFile:
    """One spec file: where it is from, its bytes, the game that it is for, and its rows."""

    origin: str
    data: bytes = field(repr=False)
    game: str | None
    sections: Mapping[str, Rows] = field(compare=False, repr=False)

    def rows(self, section: str) -> Rows:
        return self.sections.get(section, {})


def read_spec(path: str | PathLike[str]) -> SpecFile:
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SpecError(f"cannot read the spec {path}: {error.strerror}") from None
    if not data.strip():
        raise SpecError(f"{path}: it is empty. A spec with no rows still says: format = {FORMAT}")
    return parse_spec(data, str(path))


@lru_cache(maxsize=64)
def parse_spec(data: bytes, origin: str) -> SpecFile:
    try:
        if data.startswith(b"PBDEMS2"):
            raise BadLayout("this is a replay, and a spec is a TOML file")
        if len(data) > _MOST_BYTES:
            raise BadLayout(f"it is over {_MOST_BYTES >> 10} KiB, too large for a spec")
        document = read_document(data, FORMAT)
        if (game := document.pop("game", None)) is not None:
            expect("game", game, str)
        sections = {name: _section(origin, game, name, table) for name, table in document.items()}
    except BadLayout as error:
        raise SpecError(f"{origin}: {error}") from None
    return SpecFile(origin, data, game, sections)


def _section(origin: str, game: str | None, section: str, table: Any, base: bool = False) -> Rows:
    if section not in SECTIONS:
        near = suggestion(section.lower(), [*SECTIONS, "format", "game"])
        if not isinstance(table, dict):
            raise BadLayout(f"{section} stands before any section, such as [types].{near}")
        raise BadLayout(f"there is no section [{section}].{near}")
    expect(f"[{section}]", table, dict)
    models = engine_rows(section) if SECTIONS[section].fixed and not base else None
    if SECTIONS[section].closed:
        table = {name: _with_shared_value(given) for name, given in table.items()}
    return {name: read_rows(origin, game, section, name, it, models) for name, it in table.items()}


def _with_shared_value(given: Any) -> Any:
    """Let a setting take another's built-in value, by `same_as = "section.row"`."""
    if not (isinstance(given, dict) and isinstance(given.get("same_as"), str)):
        return given
    section, _, name = given["same_as"].partition(".")
    rows = built_in_rows(section).get(name) if section in SECTIONS else None
    if not rows or "value" not in rows[0]:
        raise BadLayout(f"same_as names {given['same_as']!r}, which is no built-in setting")
    return {"value": rows[0]["value"], **{k: v for k, v in given.items() if k != "same_as"}}


class _SectionsOnDemand(Mapping[str, Rows]):
    """A built-in file, each of whose sections is parsed on first use.

    Parsing all the built-in TOML takes longer than reading a replay's header does. The tests check
    that this gives what the whole files say.
    """

    def __init__(self, path: Path) -> None:
        self.origin = f"specs/{path.relative_to(SPECS).as_posix()}"
        self.data, head, self._texts = split_sections(path)
        self._is_base = path in ENGINE_PATHS
        self.game: str | None = read_document(head, FORMAT).get("game")
        self._read: dict[str, Rows] = {}

    def __getitem__(self, section: str) -> Rows:
        if section not in self._read:
            try:
                table = read_document(self._texts[section], FORMAT)[section]
                rows = _section(self.origin, self.game, section, table, self._is_base)
            except BadLayout as error:
                raise SpecError(f"{self.origin}, from [{section}] on: {error}") from None
            self._read[section] = rows
        return self._read[section]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


def _built_in(path: Path) -> SpecFile:
    sections = _SectionsOnDemand(path)
    return SpecFile(sections.origin, sections.data, sections.game, sections)


@cache
def engine_files() -> tuple[SpecFile, ...]:
    """Return the specs that all games share. Each section is in one of them."""
    return tuple(map(_built_in, ENGINE_PATHS))


def engine_rows(section: str) -> Rows:
    return next((file.rows(section) for file in engine_files() if section in file.sections), {})


@cache
def game_files() -> Mapping[str, tuple[SpecFile, ...]]:
    files = [_built_in(path) for path in GAME_PATHS]
    games = filter(None, (file.game for file in files))
    return {game: tuple(file for file in files if file.game == game) for game in games}


def built_in_files(game: str | None) -> list[SpecFile]:
    return [*engine_files(), *game_files().get(game or "", ())]


def built_in_rows(section: str) -> Rows:
    """Return a section's built-in rows, of all games and builds."""
    files = [*engine_files(), *(file for own in game_files().values() for file in own)]
    return {name: rows for file in files for name, rows in file.rows(section).items()}
