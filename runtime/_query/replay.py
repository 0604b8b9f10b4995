"""An open replay, and the questions that it answers. Each is one pass over the file."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from runtime._errors import ReplayDataError, ReplayError, ReplayWarning, TruncatedReplayError
from runtime._messages.dialect import spec_errors
from runtime._messages.recording import Header, Recording
from runtime._query.engines import engine_name, load_engine
from runtime._query.snapshot import State, state_of
from runtime._spec.layers import Layers, SpecPaths
from runtime._state.watching import Watch, Watchlist
from runtime._stream.source import Input, Source

if TYPE_CHECKING:
    import polars as pl

    from runtime._state.batch import Batch
    from runtime._state.engine import Engine

Globs = str | Iterable[str]


def _globs(given: Globs | None) -> tuple[str, ...]:
    if given is None:
        return ("*",)
    return (given,) if isinstance(given, str) else tuple(given)


class Replay:
    """What `decode.open` returns."""

    def __init__(
        self, source: Input, *, specs: SpecPaths = (), engine: str = "fast", partial: bool = False
    ) -> None:
        self.warnings: list[str] = []
        """Each `ReplayWarning` that this replay has given so far."""
        self._engine_name, self._partial = engine_name(engine), partial
        self._error: ReplayError | None = None
        self._was_read_through = self._is_closed = False
        with ExitStack() as on_failure, spec_errors():
            layers = Layers.load(specs)
            self._source = Source(source)
            on_failure.callback(self._source.close)
            self._recording = Recording(self._source, layers)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A file object that was passed in stays open."""
        self._is_closed = True
        self._source.close()

    def __repr__(self) -> str:
        return f"<Replay {self._source.name!r}, {self._recording.game}>"

    @cached_property
    def header(self) -> Header:
        """In an archive, reaching the summary means unpacking the whole file once."""
        self._require_open()
        return self._recording.header()

    @property
    def error(self) -> ReplayError | None:
        """Why the replay cannot be read to its end, or None. Reads it through if no query has."""
        if not self._was_read_through:
            with suppress(TruncatedReplayError, ReplayDataError):
                self._drain(self._engine())
        return self._error

    def state(self, tick: int | None = None) -> State:
        """The entities and string tables after all packets up to `tick`, by default the last."""
        bounds = {} if tick is None else {"until_tick": tick}
        engine = self._engine()
        error = self._drain(engine, **bounds)
        if isinstance(error, ReplayDataError):
            # The entities may hold half of the bad record, so go again and stop before it.
            engine = self._engine()
            self._drain(engine, until_offset=error.offset or 0)
        return state_of(engine, partial=error is not None)

    def changes(
        self, classes: Globs | None = None, fields: Globs | None = None, *, initial: bool = True
    ) -> pl.DataFrame:
        """A row for each write to these fields of these classes, in the order of the replay.

        The values that a create or a baseline sets are included, unless `initial` is false.
        """
        import polars as pl

        return pl.concat(self._changes(classes, fields, initial))

    def lifecycle(self, classes: Globs | None = None) -> pl.DataFrame:
        """A row for each create, recreate, leave and delete of an entity of these classes."""
        import polars as pl

        from runtime._query.frames import BatchFrames

        watchlist = Watchlist([Watch(_globs(classes), lifecycle=True)])
        return pl.concat(map(BatchFrames(watchlist).lifecycle, self._run(self._engine(watchlist))))

    def _changes(
        self, classes: Globs | None, fields: Globs | None, initial: bool
    ) -> Iterator[pl.DataFrame]:
        from runtime._query.frames import BatchFrames

        watchlist = Watchlist([Watch(_globs(classes), _globs(fields), initial)])
        return map(BatchFrames(watchlist).changes, self._run(self._engine(watchlist)))

    def _require_open(self) -> None:
        if self._is_closed:
            raise ValueError("the replay is closed")

    def _engine(self, watchlist: Watchlist | None = None) -> Engine:
        self._require_open()
        with spec_errors():
            return load_engine(self._engine_name)(self._recording, watchlist)

    def _drain(self, engine: Engine, **bounds: int) -> ReplayError | None:
        """Run a pass for its state alone. Returns the error that ended it, if that is allowed."""
        for _ in self._run(engine, **bounds):
            pass
        return engine.error

    def _run(self, engine: Engine, **bounds: int) -> Iterator[Batch]:
        try:
            yield from engine.run(**bounds)
        except (TruncatedReplayError, ReplayDataError) as error:
            self._error, self._was_read_through = error, True
            if not self._partial:
                raise
        self._was_read_through |= engine.stop_tick is not None
        for text in engine.warnings:
            if text not in self.warnings:
                self.warnings.append(text)
                warnings.warn(text, ReplayWarning, stacklevel=4)
