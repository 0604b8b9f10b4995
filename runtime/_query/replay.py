"""An open replay, and the questions that it answers."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import IO, TYPE_CHECKING, Any, Self, Unpack, cast

from runtime._core.input.source import Input, Pieces, Source
from runtime._core.records.broadcast import Broadcast
from runtime._core.records.reader import Header, ReplayReader
from runtime._core.spec.game_spec import game_spec_for, spec_errors
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._errors import ReplayDataError, ReplayError, ReplayWarning, TruncatedReplayError
from runtime._query import queries
from runtime._query.engines import engine_name, load_engine
from runtime._query.queries import Globs, Query, QueryOptions, as_tick, as_tuple
from runtime._query.state import State
from runtime._support.deadline import Deadline

if TYPE_CHECKING:
    import polars as pl

    from runtime._core.engine.engine import Engine
    from runtime._core.engine.gaps import Gap
    from runtime._core.engine.watchlist import Watchlist
    from runtime._query.clock import GameClock
    from runtime._query.seeker import Seeker

_FOLLOW_SECONDS = 60.0
_DAMAGED_OR_NEW = (
    "The replay is damaged, or a patch has changed the format: download it again, "
    "or run `demogram doctor` on it."
)
_log = logging.getLogger("demogram")
_log.addHandler(logging.NullHandler())


def _source(given: Input, layers: Layers, follow: bool | float, deadline: Deadline) -> Source:
    patience = _FOLLOW_SECONDS if follow is True else float(follow)
    if isinstance(given, str) and given == "-":
        return Source(sys.stdin.buffer, deadline=deadline)
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):
        fragments = Broadcast(Path(given), game_spec_for(layers, None, None), patience, deadline)
        source = Source(
            cast(IO[bytes], Pieces(fragments.as_replay(), os.fspath(given))), deadline=deadline
        )
        source.is_live = bool(follow)
        return source
    return Source(given, patience, deadline)


def refuse_strict_resume(strict: bool, resume: bool) -> None:
    if strict and resume:
        raise ValueError("strict refuses a damaged replay and resume goes on in it: choose one")


def _execution() -> ModuleType:
    """Imported late: Polars takes longer to load than many replays take to decode."""
    from runtime._query import execution

    return execution


class Replay:
    """What `decode.open` returns. The methods that give one frame are short for `query`."""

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
        self._deadline = Deadline(timeout)
        self.warnings: list[str] = []
        """Each `ReplayWarning` that this replay has given so far."""
        self._engine_name, self._partial = engine_name(engine), partial or resume
        self._resumes = resume
        self._gaps: list[Gap] = []
        self._guesses: dict[str, list[str]] = {}
        self._error: ReplayError | None = None
        self._ending: ReplayError | None = None
        """The error, unless that is only a gap."""
        self._was_read_through = self._is_closed = False
        self._must_decode_all = False
        """Until a pass has reached the end, none may skip what no one asked for."""
        self._clock: GameClock | None = None
        self._packet_ticks: Any = None
        self._seeker: Seeker | None = None
        self._completed: Engine | None = None
        with ExitStack() as on_failure, spec_errors():
            layers = Layers.load(specs, limits)
            on_failure.callback((opened := _source(source, layers, follow, self._deadline)).close)
            self._replay_reader = ReplayReader(opened, layers)
            on_failure.pop_all()
        replay_reader = self._replay_reader
        if resume:
            replay_reader.keep_unpacked()
        facts = replay_reader.unpacked.archive or "plain", replay_reader.game, replay_reader.build
        _log.debug("%s: opened (%s, game %s, build %s)", opened.name, *facts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A file object that was passed in stays open."""
        self._is_closed, self._seeker, self._completed = True, None, None
        self._replay_reader.close()

    def __repr__(self) -> str:
        return f"<Replay {self._replay_reader.source.name!r}, {self._replay_reader.game}>"

    @cached_property
    def header(self) -> Header:
        """In an archive, reaching the summary means unpacking the whole file once."""
        return self._replay_reader.header(self._summary())

    @property
    def error(self) -> ReplayError | None:
        """Why results are partial (a cut, damage or a gap), or None. Reads the replay through if
        no query has."""
        self._read_through()
        return self._error

    @property
    def gaps(self) -> list[Gap]:
        """What `resume` passed over. Reads the replay through if no query has."""
        self._read_through()
        return list(self._gaps)

    @property
    def guesses(self) -> dict[str, list[str]]:
        """Each type that no spec knows, with the fields (`Class.field`) that a default decoded."""
        self._read_through()
        return dict(self._guesses)

    @property
    def clock(self) -> GameClock:
        """Dota's game clock. Reads the replay through if no query has."""
        return self._clock or _execution().clock_of(self)

    def state(self, tick: int | None = None, *, seek: bool = True) -> State:
        """The entities and string tables after all packets up to `tick`, by default the last.

        A tick is reached from the full packet before it, which lacks the entities that were dormant
        then. Without `seek`, and for the end, the replay is read from its start.
        """
        if tick is not None and seek and (engine := self._seek(as_tick(tick))):
            return State(engine)
        engine = self._engine()
        error = self._drain(engine, **({} if tick is None else {"until_tick": as_tick(tick)}))
        if isinstance(engine.error, ReplayDataError):
            # The entities may hold half of the bad record, so go again and stop before it.
            offset, engine = engine.error.offset or 0, self._engine()
            with suppress(TruncatedReplayError, ReplayDataError):
                deque(engine.run(until_offset=offset), maxlen=0)
        return State(engine, partial=error is not None)

    def query(self, *asked: Query) -> list[pl.DataFrame]:
        """A frame for each query, all from one pass."""
        return _execution().run_queries(self, asked)

    def stream(self, *asked: Query) -> Iterator[Any]:
        """The same in batches, for a result too large to hold or a replay that is still coming in.
        Yields frames for one query, and lists of frames for several."""
        batches = _execution().stream_queries(self, asked)
        return (frames[0] for frames in batches) if len(asked) == 1 else batches

    def fields(self, classes: Globs = None) -> pl.DataFrame:
        """What can be asked for: a row for each field of these classes, with its type."""
        return _execution().fields(self, as_tuple(classes))

    def changes(
        self,
        classes: Globs = None,
        fields: Globs = None,
        *,
        initial: bool = True,
        **options: Unpack[QueryOptions],
    ) -> pl.DataFrame:
        """A row for each write to these fields. See `Changes`."""
        return self.query(queries.Changes(classes, fields, initial=initial, **options))[0]

    def lifecycle(self, classes: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """A row for each create, recreate, leave and delete."""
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
        """A row for each entity at each sampled tick, and a column for each field. See `Sample`."""
        when: dict[str, Any] = {
            "every_seconds": every_seconds,
            "ticks": ticks,
            "on_change": on_change,
        }
        return self.query(queries.Sample(classes, fields, every, **when, **options))[0]

    def combat_log(self, types: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """A row for each entry of Dota's combat log, with its names resolved."""
        return self.query(queries.CombatLog(types, **options))[0]

    def events(self, names: Globs = None, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """A row for each game event, and a column for each key."""
        return self.query(queries.Events(names, **options))[0]

    def messages(
        self,
        names: str | int | Iterable[str | int] | None = None,
        *,
        payload: bool = False,
        **options: Unpack[QueryOptions],
    ) -> pl.DataFrame:
        """A row for each message of these names or ids. See `Messages`."""
        return self.query(queries.Messages(names, payload=payload, **options))[0]

    def modifiers(self, **options: Unpack[QueryOptions]) -> pl.DataFrame:
        """A row for each time that a Dota modifier is added, changed or removed."""
        return self.query(queries.Modifiers(**options))[0]

    def _read_through(self) -> None:
        if not self._was_read_through:
            with suppress(TruncatedReplayError, ReplayDataError):
                self._drain(self._engine())

    def _require_open(self) -> None:
        if self._is_closed:
            raise ValueError("the replay is closed")

    def _summary(self) -> Any:
        """The CDemoFileInfo, or None. After a pass to the end, it is the next thing to be read."""
        self._require_open()
        if "_known_summary" not in vars(self):
            found = self._completed and self._completed.summary()
            self._known_summary: Any = found or self._replay_reader.summary()
        return self._known_summary

    def _engine(self, watchlist: Watchlist | None = None) -> Engine:
        self._require_open()
        with self._deadline.paused():  # for the kernel's one compilation
            engine_class = load_engine(self._engine_name)
        # With `resume`, every pass must meet the same gaps.
        if watchlist is not None and (self._resumes or self._must_decode_all):
            watchlist.may_skip = False
        with spec_errors():
            engine = engine_class(self._replay_reader, watchlist)
        engine.resumes = self._resumes
        return engine

    def _seek(self, tick: int) -> Engine | None:
        from runtime._query.seeker import Seeker

        self._require_open()
        if self._seeker is None or self._seeker.is_spoiled:
            self._replay_reader.keep_unpacked()
            self._seeker = Seeker(self._engine())
        if engine := self._seeker.engine_at(tick):
            self._warn(engine.all_warnings())
        return engine

    def _drain(self, engine: Engine, **bounds: int) -> ReplayError | None:
        """Run a pass for its state alone. Returns why it is partial, if that is allowed."""
        with suppress(TruncatedReplayError, ReplayDataError):
            deque(engine.run(**bounds), maxlen=0)
        self._note_end(engine)
        return engine.partial_reason

    def _note_end(self, engine: Engine) -> None:
        """Pass on a pass's warnings, and its error unless results may be partial."""
        facts = self._engine_name, engine.tick, engine.error or "no error"
        _log.debug("%s: a %s pass reached tick %d: %s", self._replay_reader.source.name, *facts)
        self._warn(engine.all_warnings())
        if len(engine.gaps) > len(self._gaps):
            self._gaps = list(engine.gaps)
            self._error = self._ending or engine.partial_reason
        for name, guessed in engine.guesses.items():
            self._guesses[name] = sorted({*guessed, *self._guesses.get(name, ())})
        if engine.error is not None:
            if type(engine.error) is ReplayDataError and "damaged" not in engine.error.cause:
                engine.error.advice = engine.error.advice or _DAMAGED_OR_NEW
            self._error = self._ending = engine.error
            self._was_read_through = True
            if not self._partial:
                raise engine.error
        elif engine.stop_tick is not None:
            self._was_read_through, self._completed = True, engine
            self._must_decode_all = False

    def _warn(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text not in self.warnings:
                self.warnings.append(text)
                warnings.warn(text, ReplayWarning, stacklevel=2)
