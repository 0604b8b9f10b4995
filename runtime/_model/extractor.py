"""What an extractor is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import polars as pl

from grammar.errors import suggestion
from runtime._core.schema.naming import naming_for
from runtime._games.dota.export.parsed_match import ParsedMatch
from runtime._games.dota.model.player import ParsedPlayer
from runtime._query.clock import GameClock
from runtime._query.execution import run_queries
from runtime._query.queries import Query
from runtime._query.replay import Replay

Queries = Mapping[str, Query]
Frames = Mapping[str, pl.DataFrame]
Results = Mapping[str, Any] | None


class Extractor:
    """Subclass this, and give an instance to `parse(path, extractors=[...])`.

    A name below is a field of the match (`"wards"`), a field of its players (`"players.kills"`),
    or a result that an extractor returns.
    """

    provides: Sequence[str] = ()
    """The fields that it fills in and the results that it returns."""
    needs: Sequence[str] = ()
    """What must be there before `extract`."""
    listens_after: Sequence[str] = ()
    """What must be there before `listens`, which then costs a later pass over the file."""
    _long_answers: Sequence[str] = ()
    """Of a built-in one: the queries whose answers stay columns, and so have the higher limit."""

    def listens(self, context: "Context") -> Queries:
        """The queries that it wants answered, under names of its own."""
        return {}

    def extract(self, context: "Context", frames: Frames) -> Results:
        """`frames` has the answer to each query. Returns results by name, or None."""
        raise NotImplementedError(f"{type(self).__name__} must define extract()")


class Settings:
    """The spec's plain rows for this replay: `settings.match_rules.fight_radius`."""

    def __init__(self, spec: Mapping[str, Mapping[str, Any]]) -> None:
        self._spec = spec

    def __getattr__(self, section: str) -> Any:
        if section.startswith("_") or section not in self._spec:
            raise AttributeError(f"the specs have no section [{section}]")
        rows = self._spec[section].items()
        values = SimpleNamespace(**{name: row["value"] for name, row in rows if "value" in row})
        setattr(self, section, values)
        return values


class Context:
    """The match so far. `context[name]` is a result that another extractor returned."""

    def __init__(self, replay: Replay) -> None:
        self.spec = Settings(replay._replay_reader.game_spec.spec)
        self._replay = replay
        self._extent: tuple[GameClock, Any] | None = None
        """The clock and the packets' ticks of the pass that ended soonest."""
        self._forget()

    def _forget(self) -> None:
        self.match = ParsedMatch()
        self._results: dict[str, Any] = {}

    def _ask(
        self, queries: Sequence[Query], check_heights: Callable[[Sequence[int]], None]
    ) -> list[pl.DataFrame]:
        """A pass skips the classes that no query names, and any damage in them. So one may get
        further than another, and only what all of them reached is kept."""
        replay = self._replay
        frames = [*map(self._with_usual_classes, run_queries(replay, queries, check_heights))]
        if self._extent is None or replay.clock.last_tick < self.clock.last_tick:
            self._extent = replay.clock, replay._packet_ticks
        if replay.clock.last_tick > self.clock.last_tick:
            return [frame.filter(pl.col("tick") <= self.clock.last_tick) for frame in frames]
        return frames

    def _with_usual_classes(self, frame: pl.DataFrame) -> pl.DataFrame:
        """So that a class alias is all that a renamed class needs."""
        if frame.schema.get("class") != pl.String:
            return frame
        usual = naming_for(self._replay._replay_reader.game_spec).usual_classes
        renames = {a: b for a, b in usual.items() if a != b and (frame["class"] == a).any()}
        return frame.with_columns(pl.col("class").replace(renames)) if renames else frame

    def __getitem__(self, name: str) -> Any:
        if name not in self._results:
            hint = suggestion(name, self._results)
            raise KeyError(f"there is no result {name!r} yet: is it among `needs`?{hint}")
        return self._results[name]

    @property
    def clock(self) -> GameClock:
        return self._replay.clock if self._extent is None else self._extent[0]

    @property
    def _packet_ticks(self) -> Any:
        return self._replay._packet_ticks if self._extent is None else self._extent[1]

    @property
    def _resume_ticks(self) -> list[int]:
        """What goes at one of these went at some time in the gap before it."""
        return [gap.resume_tick for gap in self._replay.gaps]

    def player(self, replay_player_id: int | None) -> ParsedPlayer | None:
        """The player whom an entity or a message means by this id. None for a spectator."""
        return next((p for p in self.match.players if p.replay_player_id == replay_player_id), None)

    def slot(self, replay_player_id: int | None) -> int | None:
        """That player's `player_id`."""
        player = self.player(replay_player_id)
        return None if player is None else player.player_id

    def stamp(self, tick: int) -> int | None:
        """OpenDota's time for what is not in the log: the clock as the tick before left it."""
        return self.clock.game_seconds_at(max(tick - 1, 0))
