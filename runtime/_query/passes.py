"""One pass that serves several queries."""

from collections.abc import Iterator, Sequence

import polars as pl

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import NEVER
from runtime._core.engine.watchlist import Watchlist
from runtime._errors import ReplayDataError, TruncatedReplayError
from runtime._query.clock.clock_reader import ClockReader, has_clock
from runtime._query.clock.game_clock import GameClock
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.handler import QueryHandler
from runtime._query.names import Names
from runtime._query.session import Session


class Pass:
    """One reading of a replay, shared by the handlers of several queries."""

    def __init__(
        self, session: Session, handlers: Sequence[QueryHandler], *, is_quiet: bool = False
    ) -> None:
        """With `is_quiet`, an error ends the pass and is not reported to the session."""
        self._session, self._handlers, self._is_quiet = session, handlers, is_quiet
        self._empty: dict[QueryHandler, pl.DataFrame] = {}
        self.clock_reader = ClockReader(session.reader)
        watches = [*self.clock_reader.watches]
        self._sample_columns = next(filter(None, (one.sample_columns for one in handlers)), None)
        watches += self._sample_columns.watches if self._sample_columns else ()
        for handler in handlers:
            handler.first_watch = len(watches)
            handler.sample_columns = handler.sample_columns and self._sample_columns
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
        self._engine = session.engine(self._watchlist)
        self._batch_frames = BatchFrames(self._watchlist)
        self._idle_batches: dict[QueryHandler, Batch] = {}
        """For each handler, the first batch that had nothing for it."""

    def __iter__(self) -> Iterator[list[pl.DataFrame | None]]:
        """Yield from each batch a frame for each query, or None if it has no row for that one."""
        sign_on = [*map(self._frames, self._batches(-1))]
        names = Names(self._engine)
        for handler in self._handlers:
            handler.check(names, self._engine)
        yield from sign_on
        if self._engine.error is None and self._engine.stop_tick is None:
            for batch in self._batches(self._last_tick):
                yield self._frames(batch)
        self._end()

    def finished(
        self, frames: Sequence[pl.DataFrame | None], clock: GameClock
    ) -> list[pl.DataFrame]:
        """Add game times to frames, and let each handler complete its own."""
        done = []
        for handler, given in zip(self._handlers, frames, strict=True):
            frame = self._empty_frame(handler) if given is None else given
            if self.clock_reader.watches and handler.has_game_time:
                times = clock.game_times(frame["tick"].to_numpy())
                frame = frame.insert_column(1, pl.Series("game_time", times, nan_to_null=True))
            done.append(handler.finish(frame, clock))
        return done

    def _empty_frame(self, handler: QueryHandler) -> pl.DataFrame:
        if handler not in self._empty:
            idle = self._idle_batches[handler]
            self._empty[handler] = handler.frame(idle, self._engine, self._batch_frames)
        return self._empty[handler].clone()

    def _frames(self, batch: Batch) -> list[pl.DataFrame | None]:
        self.clock_reader.read(batch, self._watchlist, 0)
        if self._sample_columns:
            self._sample_columns.read(batch, self._watchlist, len(self.clock_reader.watches))
        made: list[pl.DataFrame | None] = []
        for handler in self._handlers:
            if handler.is_idle(batch, self._engine):
                self._idle_batches.setdefault(handler, batch)
                made.append(None)
                continue
            frame, query = handler.frame(batch, self._engine, self._batch_frames), handler.query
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
                self._engine = self._session.engine(self._watchlist)
                told = last_tick if error.last_good_tick is None else error.last_good_tick
                for _ in self._engine.run(min(told, last_tick), error.offset or 0):
                    pass
                yield from self._engine.run(last_tick)
        except (TruncatedReplayError, ReplayDataError):
            self._end()

    def _end(self) -> None:
        if not (self._is_quiet and self._engine.error):
            self._session.note_end(self._engine)
            if self._engine.error or self._engine.stop_tick is not None:
                self._session.clock = self.clock_reader.clock()
                self._session.packet_ticks = self.clock_reader.packet_ticks()


def look_ahead(session: Session, through: int = -1) -> GameClock:
    """Read the clock ahead of a query, until both the start of play and `through` are reached.

    A fault on the way is not reported: that is for the query that reaches it.
    """
    if session.clock is not None or not has_clock(session.game_spec):
        return session.clock or GameClock()
    run = Pass(session, [], is_quiet=True)
    for _ in run:
        if run.clock_reader.knows_start and run._engine.tick > through:
            break
    return run.clock_reader.clock()
