"""Users' own spec files, to be laid over the engine's and a game's."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike

from grammar.errors import suggestion
from runtime._core.spec.merge import Merged
from runtime._core.spec.spec_files import SpecFile, game_files, parse_spec, read_spec
from runtime._errors import SpecError

SpecPath = str | PathLike[str]

_STANDING = "DEMOGRAM_SPECS"


@dataclass(frozen=True)
class Layers:
    """Users' spec files, by rank. Two are equal if the contents are, so one can key a cache."""

    overlays: tuple[SpecFile, ...] = ()
    """The files that a user gave. They are of equal rank, so they must agree."""
    overrides: tuple[SpecFile, ...] = ()
    """Rows from elsewhere, such as `limits=`. Each outranks all before it."""

    @classmethod
    def load(cls, paths: SpecPaths = (), limits: Mapping[str, int] | None = None) -> Layers:
        """Read the files of DEMOGRAM_SPECS, then `paths`. A `Layers` is taken as it is."""
        layers = paths if isinstance(paths, Layers) else cls._read(paths)
        if not limits:
            return layers
        rows = "".join(f"{json.dumps(name)} = {value!r}\n" for name, value in limits.items())
        return layers.with_text("the given limits", f"[limits]\n{rows}")

    def with_text(self, origin: str, text: str) -> Layers:
        """Return a copy with one more overlay, which outranks the others."""
        return replace(self, overrides=(*self.overrides, parse_spec(text.encode(), origin)))

    @classmethod
    def _read(cls, paths: SpecPath | Iterable[SpecPath] | None) -> Layers:
        listed = [paths] if isinstance(paths, str | PathLike) else paths or ()
        try:
            standing = [*map(read_spec, filter(None, os.getenv(_STANDING, "").split(os.pathsep)))]
        except SpecError as error:
            raise SpecError(f"{error} ({_STANDING} lists this file)") from None
        layers = cls((*standing, *map(read_spec, listed)))
        for file in layers.overlays:
            if file.game is not None and (complaint := layers.unknown_game(file.game)):
                raise SpecError(f"{file.origin}: {complaint}")
        return layers

    def unknown_game(self, game: str) -> str | None:
        """Return the complaint for a game that no spec describes, or None for a known one."""
        if game in game_files():
            return None
        files = [*(file for own in game_files().values() for file in own), *self.overlays]
        titled = [(file.game, file.rows("about").get("title")) for file in files]
        titles = {name: rows[0]["value"] for name, rows in titled if name and rows}
        if game in titles:
            return None
        known = ", ".join(f"{name} ({title})" for name, title in titles.items())
        near = suggestion(game.lower(), titles)
        return f"the game {game!r} is none of {known}, and has no title under [about].{near}"

    def merged(self, game: str | None, build: int | None) -> Merged:
        """Return the rows that hold for one replay. With no build, no row with `builds` does."""
        return Merged(game, build, self.overlays, self.overrides)


SpecPaths = SpecPath | Iterable[SpecPath] | Layers
