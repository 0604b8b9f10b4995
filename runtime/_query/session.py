"""The state of one open replay: its reader, its options, and what passes have found so far."""

from __future__ import annotations

import logging
import os
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast

from runtime._core.input.source import Input, Pieces, Source
from runtime._core.records.broadcast import Broadcast
from runtime._core.records.reader import Header, ReplayReader
from runtime._core.spec.game_spec import GameSpec, game_spec_for, spec_errors
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._query.engines import engine_name, load_engine
from runtime._query.game import Game
from runtime._query.replay_file import ReplayFile
from runtime._support import forks  # noqa: F401  (it must be watching before any fork)
from runtime._support.deadline import Deadline
from runtime._support.warn import each_once, warn

if TYPE_CHECKING:
    from runtime._core.engine.engine import Engine
    from runtime._core.engine.gaps import Gap
    from runtime._core.engine.watchlist import Watchlist
    from runtime._query.clock.game_clock import GameClock
    from runtime._query.seeker import Seeker

_FOLLOW_SECONDS = 60.0
_DAMAGED_OR_NEW = (
    "The replay is damaged, or a patch has changed the format: download it again, "
    "or run `demogram doctor` on it."
)
_log = logging.getLogger("demogram")
_log.addHandler(logging.NullHandler())


def _source(given: Input, layers: Layers, follow: bool | float, deadline: Deadline) -> Source:
    follow_seconds = _FOLLOW_SECONDS if follow is True else float(follow)
    if isinstance(given, str) and given == "-":
        return Source(sys.stdin.buffer, deadline=deadline)
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):
        framing = game_spec_for(layers, None, None)
        fragments = Broadcast(Path(given), framing, follow_seconds, deadline)
        source = Source(
            cast(IO[bytes], Pieces(fragments.as_replay(), os.fspath(given))), deadline=deadline
        )
        source.is_live = bool(follow)
        return source
    return Source(given, follow_seconds, deadline)


def refuse_strict_resume(strict: bool, resume: bool) -> None:
    if strict and resume:
        raise ValueError("strict refuses a damaged replay and resume goes on in it: choose one")


class Session:
    """An open replay, as the library sees it. It makes the engine for each pass, and remembers
    how each pass ended.

    `games` has the games that add Python to their spec. The rest is as for `decode.open`.
    """

    def __init__(
        self,
        source: Input,
        games: Mapping[str, Game],
        *,
        specs: SpecPaths = (),
        engine: str = "fast",
        partial: bool = False,
        follow: bool | float = False,
        resume: bool = False,
        limits: Mapping[str, int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self.deadline = Deadline(timeout)
        self.warnings: list[str] = []
        self.error_so_far: ReplayError | None = None
        """Why results are partial (a cut, damage or a gap), as far as passes have read."""
        self.ending: ReplayError | None = None
        """The error that ended a pass early. A gap is none."""
        self.must_decode_all = False
        """If true, no pass may skip unwatched entities until one has reached the end."""
        self.clock: GameClock | None = None
        """The game clock, once a query has read as far as the replay goes."""
        self.packet_ticks: Any = None
        """The ticks that had a packet, from the same query."""
        self.completed: Engine | None = None
        """The engine of the latest pass that reached the stop record."""
        self._engine_name, self._allows_partial = engine_name(engine), partial or resume
        self._resumes = resume
        self._gaps: list[Gap] = []
        self._guesses: dict[str, list[str]] = {}
        self._was_read_through = self._is_closed = False
        self._seeker: Seeker | None = None
        with ExitStack() as on_failure, spec_errors():
            layers = Layers.load(specs, limits)
            on_failure.callback((opened := _source(source, layers, follow, self.deadline)).close)
            self.reader = reader = ReplayReader(opened, layers)
            on_failure.pop_all()
        self.file: ReplayFile | None = None
        """The way back to the replay after this is closed, if it came from a plain file's path."""
        if isinstance(source, str | os.PathLike) and source != "-" and os.path.isfile(source):
            self.file = ReplayFile(
                source,
                lambda path: Session(
                    path, games, specs=layers, engine=engine, partial=True, resume=resume
                ),
            )
        self._games = games
        self.game = games.get(reader.game) or Game()
        if resume:
            reader.keep_unpacked()
        facts = reader.unpacked.archive or "plain", reader.game, reader.build
        _log.debug("%s: opened (%s, game %s, build %s)", opened.name, *facts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed, self._seeker, self.completed = True, None, None
        self.reader.close()

    @property
    def game_spec(self) -> GameSpec:
        return self.reader.game_spec

    @property
    def game_title(self) -> str:
        """The game's name for messages, also where no spec gives one."""
        if title := self.game_spec.setting("about", "title"):
            return title
        return f"the unknown game {self.reader.game!r}" if self.reader.game else "an unknown game"

    @cached_property
    def header(self) -> Header:
        return self.reader.header(self.summary())

    def summary(self) -> Any:
        """Read the CDemoFileInfo, or None if the replay has none."""
        self._require_open()
        return self._summary

    @cached_property
    def _summary(self) -> Any:
        # After a pass to the end, it is the next record to be read.
        return (self.completed and self.completed.summary()) or self.reader.summary()

    def error(self) -> ReplayError | None:
        """Find why results are partial. Like the next two, it reads the replay if no pass has."""
        self._read_through()
        return self.error_so_far

    def gaps(self) -> list[Gap]:
        self._read_through()
        return list(self._gaps)

    def guesses(self) -> dict[str, list[str]]:
        self._read_through()
        return dict(self._guesses)

    def parse(self, extractors: Iterable[Any] = (), only: str | Iterable[str] | None = None) -> Any:
        """Build the game's model of the match. The arguments are those of `decode.parse`."""
        self.require_match()
        with each_once(self.warnings):
            return self.game.parse(self, extractors, only)

    def require_match(self) -> None:
        """Refuse a replay of a game that has no model of a match."""
        if self.game.has_match:
            return
        able = (Layers().merged(name, None) for name, one in self._games.items() if one.has_match)
        titles = " and ".join(spec["about"]["title"]["value"] for spec in able)
        raise ReplayError(
            f"this is a replay of {self.game_title}, and only {titles} replays can be parsed into "
            "a match",
            advice="Query it instead: decode.open(path) has state(), changes(), sample() and "
            "events(), and so has the demogram command",
        )

    def engine(self, watchlist: Watchlist | None = None) -> Engine:
        """Make an engine that stands at the start of the replay."""
        self._require_open()
        with self.deadline.paused():  # for the kernel's one compilation
            engine_class = load_engine(self._engine_name)
        # With `resume`, every pass must meet the same gaps.
        if watchlist is not None and (self._resumes or self.must_decode_all):
            watchlist.may_skip = False
        with spec_errors():
            engine = engine_class(self.reader, watchlist)
        engine.resumes, engine.allows_gaps = self._resumes, self._allows_partial
        return engine

    def seek(self, tick: int) -> Engine | None:
        """Bring an engine to a tick by way of a full packet. None if that cannot be done."""
        from runtime._query.seeker import Seeker

        self._require_open()
        if self._seeker is None or self._seeker.is_spoiled:
            self.reader.keep_unpacked()
            self._seeker = Seeker(self.engine())
        if engine := self._seeker.engine_at(tick):
            self.warn(*engine.all_warnings())
        return engine

    def drain(self, engine: Engine, **bounds: int) -> ReplayError | None:
        """Run a pass for its state alone. Returns why it is partial, if that is allowed."""
        with suppress(TruncatedReplayError, ReplayDataError):
            deque(engine.run(**bounds), maxlen=0)
        self.note_end(engine)
        return engine.partial_reason

    def note_end(self, engine: Engine) -> None:
        """Give a finished pass's warnings, and raise its error unless results may be partial."""
        facts = self._engine_name, engine.tick, engine.error or "no error"
        _log.debug("%s: a %s pass reached tick %d: %s", self.reader.source.name, *facts)
        self.warn(*engine.all_warnings())
        if len(engine.gaps) > len(self._gaps):
            self._gaps = list(engine.gaps)
            self.error_so_far = self.ending or engine.partial_reason
        for name, guessed in engine.guesses.items():
            self._guesses[name] = sorted({*guessed, *self._guesses.get(name, ())})
        if engine.error is not None:
            if type(engine.error) is ReplayDataError and not engine.error._is_damage:
                engine.error.advice = engine.error.advice or _DAMAGED_OR_NEW
            self.error_so_far = self.ending = engine.error
            self._was_read_through = True
            if not self._allows_partial:
                raise engine.error
        elif engine.stop_tick is not None:
            self._was_read_through, self.completed = True, engine
            self.must_decode_all = False

    def warn(self, *texts: str) -> None:
        """Give each of these warnings, unless this replay has given it before."""
        with each_once(self.warnings):
            for text in texts:
                warn(text)

    def _read_through(self) -> None:
        if not self._was_read_through:
            with suppress(TruncatedReplayError, ReplayDataError):
                self.drain(self.engine())

    def _require_open(self) -> None:
        if self._is_closed:
            raise ValueError("the replay is closed")


class SessionHolder:
    """A public object, such as a `Replay`, that keeps a session out of users' sight."""

    _session: Session


def session_of(replay: SessionHolder | Session) -> Session:
    """Return the session behind a public object, for the commands, the tools and the games."""
    return replay if isinstance(replay, Session) else replay._session
