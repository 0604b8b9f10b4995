"""One pass that serves several queries."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import NEVER, Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._errors import ReplayDataError, TruncatedReplayError
from runtime._games.dota.live.roster import Roster
from runtime._query.clock import GameClock
from runtime._query.clock_reader import ClockReader
from runtime._query.frames import BatchFrames
from runtime._query.names import Names
from runtime._query.queries import Query

if TYPE_CHECKING:
    from runtime._query.replay import Replay


class QueryHandler:
    """How one query listens to a pass, and makes a frame of each batch."""

    watches: Sequence[Watch] = ()
    message_ids: Collection[int] = ()
    tables: Sequence[str] = ()
    table_writes: Sequence[str] = ()
    first_watch = 0
    """Where its watches stand in the pass's list."""
    roster: Roster | None = None
    """If it wants one. The pass puts one in its place that serves all such answers."""

    def __init__(self, query: Query) -> None:
        self.query = query

    def check(self, names: Names, engine: Engine) -> None:
        """After the sign-on's frame: refuse what this replay does not have."""

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        """Whether it is plain that this batch gives no row. If so, `frame` is not asked."""
        return False

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        raise NotImplementedError

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        """The last touch, on one batch's frame or on all of them together."""
        return frame


class Pass:
    def __init__(
        self, replay: Replay, handlers: Sequence[QueryHandler], *, is_quiet: bool = False
    ) -> None:
        """A quiet pass ends at an error without a word."""
        self._replay, self._handlers, self._is_quiet = replay, handlers, is_quiet
        self._empty: dict[QueryHandler, pl.DataFrame] = {}
        self.clock_reader = ClockReader(replay._replay_reader)
        watches = [*self.clock_reader.watches]
        self._roster = next((handler.roster for handler in handlers if handler.roster), None)
        watches += self._roster.watches if self._roster else ()
        for handler in handlers:
            handler.first_watch, handler.roster = len(watches), handler.roster and self._roster
            watches += handler.watches
        wanted = [handler.message_ids for handler in handlers]
        everything = next((ids for ids in wanted if isinstance(ids, range)), None)
        self._watchlist = Watchlist(
            watches,
            everything or {number for ids in wanted for number in ids},
            tables=[name for handler in handlers for name in handler.tables],
            table_writes=[*{name for handler in handlers for name in handler.table_writes}],
            packets=True,
            may_skip=True,
        )
        ends = [handler.query.to_tick for handler in handlers]
        self._last_tick = max((NEVER if end is None else end for end in ends), default=NEVER)
        self._engine = replay._engine(self._watchlist)

    def __iter__(self) -> Iterator[list[pl.DataFrame]]:
        """A frame for each query from each batch, to be given to `finished`."""
        frames = BatchFrames(self._watchlist)
        sign_on = [self._frames(batch, frames) for batch in self._batches(-1)]
        names = Names(self._engine)
        for handler in self._handlers:
            handler.check(names, self._engine)
        yield from sign_on
        if self._engine.error is None and self._engine.stop_tick is None:
            for batch in self._batches(self._last_tick):
                yield self._frames(batch, frames)
        self._end()

    def finished(self, frames: Sequence[pl.DataFrame], clock: GameClock) -> list[pl.DataFrame]:
        done = []
        for handler, frame in zip(self._handlers, frames, strict=True):
            if self.clock_reader.watches:
                times = clock.game_times(frame["tick"].to_numpy())
                frame = frame.insert_column(1, pl.Series("game_time", times, nan_to_null=True))
            done.append(handler.finish(frame, clock))
        return done

    def _frames(self, batch: Batch, frames: BatchFrames) -> list[pl.DataFrame]:
        self.clock_reader.read(batch, self._watchlist, 0)
        if self._roster:
            self._roster.read(batch, self._watchlist, len(self.clock_reader.watches))
        made = []
        for handler in self._handlers:
            if handler in self._empty and handler.is_idle(batch, self._engine):
                made.append(self._empty[handler].clone())
                continue
            frame, query = handler.frame(batch, self._engine, frames), handler.query
            if query.from_tick is not None:
                frame = frame.filter(pl.col("tick") >= query.from_tick)
            if query.to_tick is not None:
                frame = frame.filter(pl.col("tick") <= query.to_tick)
            if handler not in self._empty:
                self._empty[handler] = frame.clear()
            made.append(frame)
        return made

    def _batches(self, last_tick: int) -> Iterator[Batch]:
        try:
            try:
                yield from self._engine.run(last_tick)
            except ReplayDataError as error:
                if not self._engine.has_skipped:
                    raise
                # The stated lengths may be what is wrong. Decode everything, and find out.
                self._watchlist.may_skip = False
                self._engine = self._replay._engine(self._watchlist)
                for _ in self._engine.run(last_tick, error.offset or 0):
                    pass
                yield from self._engine.run(last_tick)
        except (TruncatedReplayError, ReplayDataError):
            self._end()

    def _end(self) -> None:
        if not (self._is_quiet and self._engine.error):
            self._replay._note_end(self._engine)
            if self._engine.error or self._engine.stop_tick is not None:
                self._replay._clock = self.clock_reader.clock()
                self._replay._packet_ticks = self.clock_reader.packet_ticks()


def look_ahead(replay: Replay, through: int = -1) -> GameClock:
    """The clock, as far as the horn (from which game time counts) and a tick. A fault on the way is
    for the query that reaches it to report."""
    if replay._clock is not None or not replay._replay_reader.game_spec.settings("clock"):
        return replay._clock or GameClock()
    run = Pass(replay, [], is_quiet=True)
    for _ in run:
        if run.clock_reader.knows_the_horn and run._engine.tick > through:
            break
    return run.clock_reader.clock()
