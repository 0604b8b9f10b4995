"""`Replay`, the public face of an open replay. Its state is a `Session`."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, Self, Unpack

from runtime._core.engine.gaps import Gap
from runtime._core.input.source import Input
from runtime._core.records.reader import Header
from runtime._core.spec.layers import SpecPaths
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._games import GAMES
from runtime._games.dota.live.queries import CombatLog, Modifiers
from runtime._query import queries
from runtime._query.clock.game_clock import GameClock
from runtime._query.queries import Globs, Query, QueryOptions, as_tick, as_tuple
from runtime._query.session import Session, SessionHolder
from runtime._query.state import State
from runtime._support.lazy import pl
from runtime._support.public import public


def _execution() -> ModuleType:
    """Import the queries' code late: Polars takes longer to load than many replays to decode."""
    from runtime._query import execution

    return execution


@public("runtime.decode")
class Replay(SessionHolder):
    """An open replay, as `decode.open` returns it. It takes the same arguments.

    Each method that gives one frame is short for `query` with one query, and reads the file once.
    Its `options` are `from_tick`, `to_tick` and `missing_ok`, as in `Query`.
    """

    warnings: list[str]
    """The text of each `ReplayWarning` that this replay has given so far."""

    def __init__(
        self,
        source: Input,
        *,
        specs: SpecPaths = (),
        engine: str = "fast",
        partial: bool = False,
        follow: bool | float = False,
        resume: bool = False,
        limits: Mapping[str, int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self._session = Session(
            source,
            GAMES,
            specs=specs,
            engine=engine,
            partial=partial,
            follow=follow,
            resume=resume,
            limits=limits,
            timeout=timeout,
        )
        self.warnings = self._session.warnings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the replay. A file object that was passed in stays open."""
        self._session.close()

    def __repr__(self) -> str:
        reader = self._session.reader
        return f"<Replay {reader.source.name!r}, {reader.game}>"

    @property
    def header(self) -> Header:
        """The facts in the file's header and summary. An archive is unpacked once to reach them."""
        return self._session.header

    @property
    def error(self) -> ReplayError | None:
        """Why results are partial (a cut, damage or a gap), or None.

        This reads the replay through, unless a query has.
        """
        return self._session.error()

    @property
    def gaps(self) -> list[Gap]:
        """The stretches that are missing or were passed over.

        This reads the replay through, unless a query has.
        """
        return self._session.gaps()

    @property
    def guesses(self) -> dict[str, list[str]]:
        """Each type that no spec knows, with the fields (`Class.field`) that a default decoded.

        This reads the replay through, unless a query has.
        """
        return self._session.guesses()

    @property
    def clock(self) -> GameClock:
        """The game clock. Only Dota has one. This reads the replay through, unless a query has."""
        return _execution().clock_of(self._session)

    def state(self, tick: int | None = None, *, seek: bool = True) -> State:
        """Return the entities and string tables after all packets up to `tick`, or at the end.

        A tick is reached from the full packet before it, which lacks the entities that were dormant
        then. Without `seek`, and for the end, the replay is read from its start.
        """
        session = self._session
        if tick is not None and seek and (engine := session.seek(as_tick(tick))):
            return State(engine)
        engine = session.engine()
        error = session.drain(engine, **({} if tick is None else {"until_tick": as_tick(tick)}))
        if isinstance(engine.error, ReplayDataError):
            # The entities may hold half of the bad record, so go again and stop before it.
            offset, engine = engine.error.offset or 0, session.engine()
            with suppress(TruncatedReplayError, ReplayDataError):
                deque(engine.run(until_offset=offset), maxlen=0)
        return State(engine, partial=error is not None)

    def query(self, *asked: Query) -> list[pl.DataFrame]:
        """Answer several queries in one pass, and return a frame for each."""
        return _execution().run_queries(self._session, asked)

    def stream(self, *asked: Query) -> Iterator[Any]:
        """Answer queries in batches, for a result too large to hold or a replay still coming in.

        It yields frames for one query, and lists of frames for several.
        """
        batches = _execution().stream_queries(self._session, asked)
        return (frames[0] for frames in batches) if len(asked) == 1 else batches

    def fields(self, classes: Globs = None) -> pl.DataFrame:
        """List what can be asked for: a row for each field of these classes, with its type."""
        return _execution().fields(self._session, as_tuple(classes))

    def changes(
        self,
        classes: Globs = None,
        fields: Globs = None,
        *,
        initial: bool = True,
        **options: Unpack[QueryOptions],
    ) -> pl.DataFrame:
        """Return a row for each write to these fields. See `Changes`."""
        return self.query(queries.Changes(classes, fields, initial=initial, **options))[0]

    def lifecycle(self, classes: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """Return a row for each create, recreate, leave and delete."""
        return self.query(queries.Lifecycle(classes, **options))[0]

    def sample(
        self,
        classes: Globs = None,
        fields: Globs = None,
        every: int | None = None,
        *,
        every_seconds: float | None = None,
        ticks: Iterable[int] | None = None,
        on_change: Globs = None,
        **options: Unpack[QueryOptions],
    ) -> pl.DataFrame:
        """Return a row for each entity at each sampled tick, and a column for each field.

        See `Sample` for the ways to choose the ticks.
        """
        when: dict[str, Any] = {
            "every_seconds": every_seconds,
            "ticks": ticks,
            "on_change": on_change,
        }
        return self.query(queries.Sample(classes, fields, every, **when, **options))[0]

    def combat_log(self, types: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """Return a row for each entry of Dota's combat log, with its names resolved."""
        return self.query(CombatLog(types, **options))[0]

    def events(self, names: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """Return a row for each game event, and a column for each key."""
        return self.query(queries.Events(names, **options))[0]

    def messages(
        self,
        names: str | int | Iterable[str | int] | None = None,
        *,
        payload: bool = False,
        **options: Unpack[QueryOptions],
    ) -> pl.DataFrame:
        """Return a row for each message of these names or ids. See `Messages`."""
        return self.query(queries.Messages(names, payload=payload, **options))[0]

    def modifiers(self, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """Return a row for each time that a Dota modifier is added, changed or removed."""
        return self.query(Modifiers(**options))[0]
