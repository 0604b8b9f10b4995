"""The parser that custom extractors subscribe to."""

from collections.abc import Iterator, Mapping
from typing import Any

from runtime._core.engine.engine import NEVER, Engine
from runtime._core.engine.gaps import Gap
from runtime._core.input.source import Input
from runtime._core.spec.layers import SpecPaths
from runtime._core.state.entity import Entity, by_handle
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._games import GAMES
from runtime._games.dota.live.identity import DETAILS, METADATA, Identity, match_identity
from runtime._games.dota.live.progress import Progress
from runtime._query.callbacks.dispatch import Call, Dispatcher
from runtime._query.callbacks.subscriptions import Subscriptions
from runtime._query.queries import Globs, as_tick
from runtime._query.session import Session, refuse_strict_resume
from runtime._query.state import matching, tables_with_warnings
from runtime._query.string_tables import StringTables


class ReplayParser(Subscriptions):
    """Subscribe with the `on_` methods, then call `parse()` once.

    In a callback, the parser and its entities stand right after the packet that caused it. A fact
    that the replay has not told yet is None.
    """

    def __init__(
        self,
        source: Input,
        *,
        specs: SpecPaths = (),
        engine: str = "fast",
        follow: bool | float = False,
        strict: bool = False,
        resume: bool = False,
        limits: Mapping[str, int] | None = None,
        timeout: float | None = None,
    ) -> None:
        """A replay that is cut short or damaged sets `parse_error` and warns. With `strict`, the
        error is raised. The other arguments are as for `decode.open`."""
        super().__init__()
        refuse_strict_resume(strict, resume)
        self._session = Session(
            source,
            GAMES,
            specs=specs,
            engine=engine,
            partial=not strict,
            follow=follow,
            resume=resume,
            limits=limits,
            timeout=timeout,
        )
        self._progress = Progress(self._session.reader)
        self._engine: Engine | None = None
        self._summary: Any = None
        self._last_tick, self._is_stopping = NEVER, False
        self._whole_tick, self._announced = -1, set[str]()
        self.truncated_at_tick: int | None = None
        """If the replay ends early, the last tick that was applied whole."""

    def parse(self) -> None:
        """An exception in a callback ends the parse, and is passed on as it is."""
        if self._has_started:
            raise RuntimeError("a parser can parse only once")
        self._has_started = True
        with self._session:
            for callback, arguments in self._calls():
                callback(*arguments)
                if self._is_stopping:
                    break
            if self._engine is not None:
                self._session.warn(*self._engine.all_warnings())

    def stop(self) -> None:
        """From a callback: make it the last."""
        self._is_stopping = True

    def stop_after_tick(self, tick: int) -> None:
        self._last_tick = as_tick(tick)

    @property
    def parse_error(self) -> ReplayError | None:
        """Why the calls so far do not cover the replay: a cut, damage or a gap."""
        return self._engine.partial_reason if self._engine else None

    @property
    def gaps(self) -> list[Gap]:
        """What `resume` has passed over so far."""
        return list(self._engine.gaps) if self._engine else []

    @property
    def guesses(self) -> dict[str, list[str]]:
        """As `Replay.guesses`, for the classes met so far."""
        return self._engine.guesses if self._engine else {}

    @property
    def tick(self) -> int:
        """Of the latest packet, and -1 before the first."""
        return self._engine.tick if self._engine else -1

    @property
    def net_tick(self) -> int:
        """The server's tick, which entity fields count in."""
        return self._engine.net_tick if self._engine else 0

    @property
    def game_build(self) -> int | None:
        return self._session.reader.build

    @property
    def match_id(self) -> int | None:
        return self._identity().match_id

    @property
    def game_mode(self) -> int | None:
        return self._identity().game_mode

    @property
    def leagueid(self) -> int | None:
        return self._identity().leagueid

    @property
    def radiant_win(self) -> bool | None:
        return self._identity().radiant_win

    @property
    def match_metadata(self) -> Any:
        """The CDOTAMatchMetadataFile that ends a complete replay."""
        return self._progress.post_game.get(METADATA)

    @property
    def match_details(self) -> Any:
        """Valve's own results, a CMsgDOTAMatch."""
        return self._progress.post_game.get(DETAILS)

    @property
    def game_start_tick(self) -> int | None:
        return self._progress.start_tick

    @property
    def game_time_s(self) -> int | None:
        """Whole seconds since the horn, without pauses."""
        return self._progress.game_time_s(self._engine) if self._engine else None

    @property
    def combat_log_time_s(self) -> int | None:
        """The same, for the latest entry of the combat log."""
        return self._progress.combat_log_time_s

    @property
    def duration_s(self) -> int | None:
        return self._progress.duration_s

    @property
    def string_tables(self) -> StringTables:
        """A copy of all tables as they stand. For one name, `entity.name` is far quicker."""
        return tables_with_warnings(self._engine.tables if self._engine else [])

    def find(self, classes: Globs = None) -> list[Entity]:
        """The entities that exist now, of the classes that match."""
        if (engine := self._engine) is None:
            return []
        return matching(engine, [*filter(None, map(engine.entity, engine.indices()))], classes)

    def entity(self, index: int) -> Entity | None:
        return self._engine.entity(index) if self._engine else None

    def by_handle(self, handle: int | None, *, from_event: bool = False) -> Entity | None:
        return by_handle(self._engine, handle, from_event=from_event) if self._engine else None

    def _identity(self) -> Identity:
        sources = self._summary, self.match_details, self.match_metadata, self._progress.rules
        return match_identity(self._session.reader.game_spec, *sources)

    def _calls(self) -> Iterator[Call]:
        """The calls are made outside, so that nothing here can catch or change their exceptions."""
        session = self._session
        dispatcher = Dispatcher(session.game_spec, self._subscribed, self._progress)
        self._engine = engine = session.engine(dispatcher.watchlist)
        try:
            yield from self._through(-1, dispatcher, engine)
            dispatcher.check(engine)
            while engine.stop_tick is None and engine.next_tick <= self._last_tick:
                yield from self._through(self._next_halt(engine), dispatcher, engine)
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

    def _through(self, tick: int, dispatcher: Dispatcher, engine: Engine) -> Iterator[Call]:
        progress, limit = self._progress, self._last_tick
        was_due = progress.end_tick is not None
        for batch in engine.run(tick):
            yield from dispatcher.calls(batch, engine)
            if progress.start_tick is not None:
                yield from self._once("game_start", progress.start_tick)
            is_due = progress.end_tick is not None and not was_due
            if engine.error is None and (is_due or self._last_tick != limit):
                # The bound has moved: finish this tick, and let the caller go on from there.
                for rest in engine.run(engine.tick):
                    yield from dispatcher.calls(rest, engine)
                break
        yield from self._end_tick(engine)

    def _end_tick(self, engine: Engine) -> Iterator[Call]:
        if engine.tick > self._whole_tick:
            self._whole_tick = engine.tick
            yield from ((one.callback, (engine.tick,)) for one in self._subscribed["tick"])
        if self._progress.end_tick is not None:
            yield from self._once("game_end", self._progress.end_tick)

    def _once(self, kind: str, tick: int) -> Iterator[Call]:
        if kind not in self._announced:
            self._announced.add(kind)
            yield from ((one.callback, (tick,)) for one in self._subscribed[kind])
