"""What an extractor is, and what it is given. A game's package derives its own from both."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

import polars as pl

from grammar.errors import suggestion
from runtime._core.spec.aliases import alias_groups
from runtime._query.clock.game_clock import GameClock
from runtime._query.execution import clock_of, run_queries
from runtime._query.queries import Query
from runtime._query.session import Session

Queries = Mapping[str, Query]
Frames = Mapping[str, pl.DataFrame]
Results = Mapping[str, Any] | None

Match = TypeVar("Match")
GameContext = TypeVar("GameContext", bound="BaseContext[Any]")


class BaseExtractor(Generic[GameContext]):
    """One step in building a match: it asks queries, and turns their frames into results."""

    provides: Sequence[str] = ()
    """The names of the fields that it fills in and of the results that it returns."""
    needs: Sequence[str] = ()
    """The names that must be provided before `extract` is called."""
    listens_after: Sequence[str] = ()
    """The names that must be provided before `listens` is called. This costs another pass."""
    _long_answers: Sequence[str] = ()
    """A built-in extractor's queries whose answers stay columns, and so have the higher limit."""

    def listens(self, context: GameContext) -> Queries:
        """Return the queries to answer for it, under names of its own choice."""
        return {}

    def extract(self, context: GameContext, frames: Frames) -> Results:
        """Return its results by name, or None. `frames` has the answer to each of its queries."""
        raise NotImplementedError(f"{type(self).__name__} must define extract()")


class Later(NamedTuple):
    """A result that is only made if another extractor reads it."""

    make: Callable[[], Any]


class Settings:
    """The spec's plain rows for this replay, as attributes: `settings.section.row`."""

    def __init__(self, spec: Mapping[str, Mapping[str, Any]]) -> None:
        self._spec = spec

    def __getattr__(self, section: str) -> Any:
        if section.startswith("_") or section not in self._spec:
            raise AttributeError(f"the specs have no section [{section}]")
        rows = self._spec[section].items()
        values = SimpleNamespace(**{name: row["value"] for name, row in rows if "value" in row})
        setattr(self, section, values)
        return values


class BaseContext(Generic[Match]):
    """What extractors share while one replay is parsed. `new_match` makes the empty model."""

    match: Match
    """The match so far. Rely only on the fields that are named in `needs`."""
    spec: Settings
    """The spec's plain rows for this replay, as `context.spec.section.row`."""

    def __init__(self, session: Session, new_match: Callable[[], Match]) -> None:
        self.spec = Settings(session.game_spec.spec)
        self._session, self._new_match = session, new_match
        self._extent: tuple[GameClock, Any] | None = None
        """The clock and the packets' ticks of the pass that ended soonest."""
        self._start_over()

    def __getitem__(self, name: str) -> Any:
        """Return a result of another extractor. It must be named in `needs` or `listens_after`."""
        if name not in self._results:
            hint = suggestion(name, self._results)
            raise KeyError(f"there is no result {name!r} yet: is it among `needs`?{hint}")
        if isinstance(later := self._results[name], Later):
            self._results[name] = later.make()
        return self._results[name]

    @property
    def clock(self) -> GameClock:
        """The game clock, as far as the replay could be read."""
        return clock_of(self._session) if self._extent is None else self._extent[0]

    @property
    def _packet_ticks(self) -> Any:
        return self._session.packet_ticks if self._extent is None else self._extent[1]

    @property
    def _resume_ticks(self) -> list[int]:
        """An entity that is deleted at one of these ticks went at some time in the gap before."""
        return [gap.resume_tick for gap in self._session.gaps()]

    def _start_over(self) -> None:
        self.match = self._new_match()
        self._results: dict[str, Any] = {}

    def _run_queries(
        self, queries: Sequence[Query], check_heights: Callable[[Sequence[int]], None]
    ) -> list[pl.DataFrame]:
        """Answer queries in one pass, up to the last tick that every pass has reached.

        A pass skips the classes that no query names, and any damage in them. So one pass may get
        further than another.
        """
        session = self._session
        frames = [*map(self._with_usual_classes, run_queries(session, queries, check_heights))]
        clock = clock_of(session)
        if self._extent is None or clock.last_tick < self.clock.last_tick:
            self._extent = clock, session.packet_ticks
        if clock.last_tick > self.clock.last_tick:
            return [frame.filter(pl.col("tick") <= self.clock.last_tick) for frame in frames]
        return frames

    def _with_usual_classes(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Respell renamed classes as extractors know them, so that an alias is all they need."""
        classes = frame.get_column("class", default=None)
        if classes is None or classes.dtype != pl.String:
            return frame
        renames = {a: b for a, b in self._usual_classes.items() if a != b and (classes == a).any()}
        return frame.with_columns(classes.replace(renames)) if renames else frame

    @cached_property
    def _usual_classes(self) -> dict[str, str]:
        """Map each aliased class to its name in `[match_classes]`, or else to its target."""
        game_spec = self._session.game_spec
        named, aliases = (
            game_spec.settings("match_classes").values(),
            game_spec.spec["class_aliases"],
        )

        def rank(name: str) -> tuple[bool, ...]:
            is_matched = any(fnmatchcase(name, glob) for glob in named)
            return name in named, is_matched, name not in aliases

        return {name: max(group, key=rank) for name, group in alias_groups(aliases).items()}
