"""The parser that calls back, as far as it is the same for every game."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import NEVER, Engine
from runtime._core.engine.gaps import Gap
from runtime._core.state.entity import Entity, by_handle
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._query.callbacks.caller import Caller, StoppedError
from runtime._query.callbacks.dispatch import Dispatcher
from runtime._query.callbacks.subscriptions import Subscriptions
from runtime._query.queries import Globs, as_tick
from runtime._query.session import Session
from runtime._query.state import matching, tables_with_warnings
from runtime._query.string_tables import StringTables
from runtime._support.collector import collector_paused

_Step = Batch | tuple[str, int]
"""What has calls due: a batch, or a kind of subscription with the tick to give it."""


class CallbackParser(Subscriptions):
    """One pass over a session's replay that calls its subscribers. A game's subclass adds more."""

    truncated_at_tick: int | None
    """If the replay ends early, the last tick that was applied whole."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._engine: Engine | None = None
        self._summary: Any = None
        self._last_tick, self._caller = NEVER, Caller()
        self._whole_tick, self._announced = -1, set[str]()
        self.truncated_at_tick = None

    def parse(self) -> None:
        """Read the replay and make the calls. It can be called once.

        An exception in a callback ends the parse, and is passed on as it is.
        """
        if self._has_started:
            raise RuntimeError("a parser can parse only once")
        self._has_started = True
        with self._session:
            with suppress(StoppedError):
                self._make_calls()
            if self._engine is not None:
                self._session.warn(*self._engine.all_warnings())

    def stop(self) -> None:
        """End the parse after the callback that calls this."""
        self._caller.is_stopping = True

    def stop_after_tick(self, tick: int) -> None:
        """End the parse once this tick has been applied."""
        self._last_tick = as_tick(tick)

    @property
    def parse_error(self) -> ReplayError | None:
        """Why the calls so far do not cover the replay: a cut, damage or a gap."""
        return self._engine.partial_reason if self._engine else None

    @property
    def gaps(self) -> list[Gap]:
        """The stretches that were missing or passed over so far."""
        return list(self._engine.gaps) if self._engine else []

    @property
    def guesses(self) -> dict[str, list[str]]:
        """The types that no spec knows, as in `Replay.guesses`, for the classes met so far."""
        return self._engine.guesses if self._engine else {}

    @property
    def tick(self) -> int:
        """The tick of the latest packet, and -1 before the first."""
        return self._engine.tick if self._engine else -1

    @property
    def net_tick(self) -> int:
        """The server's tick, which entity fields count in."""
        return self._engine.net_tick if self._engine else 0

    @property
    def game_build(self) -> int | None:
        """The build of the server that recorded the replay."""
        return self._session.reader.build

    @property
    def string_tables(self) -> StringTables:
        """A copy of all tables as they stand. For one name, `entity.name` is far quicker."""
        return tables_with_warnings(self._engine.tables if self._engine else [])

    def find(self, classes: Globs = None) -> list[Entity]:
        """List the entities that exist now, of the classes that match."""
        if (engine := self._engine) is None:
            return []
        return matching(engine, [*filter(None, map(engine.entity, engine.indices()))], classes)

    def entity(self, index: int) -> Entity | None:
        """Return the entity that has this index now, or None."""
        return self._engine.entity(index) if self._engine else None

    def by_handle(self, handle: int | None, *, from_event: bool = False) -> Entity | None:
        """Return the entity that a handle points to, if it still exists.

        Give `from_event` for a handle in a game event, which is packed differently.
        """
        return by_handle(self._engine, handle, from_event=from_event) if self._engine else None

    def _dispatcher(self) -> Dispatcher:
        return Dispatcher(self._session.game_spec, self._subscribed, self._caller)

    def _game_ticks(self) -> tuple[int | None, int | None]:
        """The ticks at which play began and ended, as far as the game can tell them yet."""
        return None, None

    def _make_calls(self) -> None:
        with collector_paused():  # the first pass of a process imports the engine
            dispatcher = self._dispatcher()
            self._engine = engine = self._session.engine(dispatcher.watchlist)
        engine.lends_batches = True
        for step in self._steps(dispatcher, engine):
            if isinstance(step, Batch):
                dispatcher.dispatch(step, engine)
            else:
                kind, tick = step
                self._caller.call([one.callback for one in self._subscribed[kind]], tick)

    def _steps(self, dispatcher: Dispatcher, engine: Engine) -> Iterator[_Step]:
        """Run the pass. It makes no calls, so that nothing here can catch their exceptions."""
        session = self._session
        try:
            yield from self._through(-1, engine)
            dispatcher.check(engine)
            while engine.stop_tick is None and engine.next_tick <= self._last_tick:
                yield from self._through(self._next_halt(engine), engine)
        except (TruncatedReplayError, ReplayDataError) as error:
            is_whole = isinstance(error, TruncatedReplayError)
            self.truncated_at_tick = error.last_good_tick
            session.note_end(engine)
            session.warn(f"the result is partial: {error}")
            yield from self._end_tick(engine) if is_whole else ()
        if engine.stop_tick is not None:
            self._summary = engine.summary()

    def _next_halt(self, engine: Engine) -> int:
        return engine.next_tick if self._subscribed["tick"] else self._last_tick

    def _through(self, tick: int, engine: Engine) -> Iterator[_Step]:
        limit, had_ended = self._last_tick, self._game_ticks()[1] is not None
        for batch in engine.run(tick):
            yield batch
            start_tick, end_tick = self._game_ticks()
            if start_tick is not None and "game_start" not in self._announced:
                yield from self._once("game_start", start_tick)
            is_due = end_tick is not None and not had_ended
            if engine.error is None and (is_due or self._last_tick != limit):
                # The bound has moved: finish this tick, and let the caller go on from there.
                yield from engine.run(engine.tick)
                break
        yield from self._end_tick(engine)

    def _end_tick(self, engine: Engine) -> Iterator[_Step]:
        if engine.tick > self._whole_tick:
            self._whole_tick = engine.tick
            yield "tick", engine.tick
        if (end_tick := self._game_ticks()[1]) is not None:
            yield from self._once("game_end", end_tick)

    def _once(self, kind: str, tick: int) -> Iterator[_Step]:
        if kind not in self._announced:
            self._announced.add(kind)
            yield kind, tick
