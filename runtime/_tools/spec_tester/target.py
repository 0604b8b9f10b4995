"""The specs of one game and build, and the replays that are written and read under them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runtime._core.spec.game_spec import GameSpec, game_spec_for
from runtime._core.spec.layers import Layers
from runtime._core.spec.merge import Merged
from runtime._core.spec.toml_text import toml_key, toml_value
from runtime._encoder.builder.builder import ReplayBuilder
from runtime._query.engines import EngineName
from runtime._replay import Replay


@dataclass(frozen=True)
class Target:
    """A game and a build under some spec files."""

    layers: Layers
    game: str
    build: int | None

    @classmethod
    def of(cls, layers: Layers, game: str, build: int | None) -> "Target":
        """Return a target in which no default build or lowered limit gets in the trials' way."""
        target = cls(layers, game, build)
        usual = Layers().merged(game, build)["limits"]
        for name, row in target.spec.own("limits").items():
            target = target.with_row("limits", name, max(row["value"], usual[name]["value"]))
        return target.with_row("writing", "build", 0)

    @property
    def game_spec(self) -> GameSpec:
        return game_spec_for(self.layers, self.game, self.build)

    @property
    def spec(self) -> Merged:
        return self.game_spec.spec

    def with_row(self, section: str, name: str, row: Any) -> "Target":
        """Return a copy with one more row, which outranks all others."""
        text = f"[{section}]\n{toml_key(name)} = {toml_value(row)}"
        return replace(self, layers=self.layers.with_text("the spec tester", text))

    def builder(self) -> ReplayBuilder:
        return ReplayBuilder(self.game, build=self.build, specs=self.layers)

    def open(self, source: bytes | Path, engine: str = EngineName.FAST) -> Replay:
        return Replay(source, specs=self.layers, engine=engine)

    def in_both_engines(self, source: bytes | Path) -> Iterator[tuple[str, Replay]]:
        """Yield each engine's name, and the replay open in it."""
        for engine in EngineName:
            with self.open(source, engine) as replay:
                yield engine, replay
