"""The interfaces by which a query, and a game's extra columns, take part in a pass."""

from collections.abc import Collection, Sequence
from typing import Protocol

import polars as pl

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._query.clock.game_clock import GameClock
from runtime._query.frames.batch_frames import BatchFrames, Rows
from runtime._query.frames.wide_frames import Wide
from runtime._query.names import Names
from runtime._query.queries import Query


class SampleColumns(Protocol):
    """Columns that a game adds to every sample. One object serves all the samples of a pass."""

    names: Sequence[str]
    """The names of the columns."""
    fields: Sequence[str]
    """The fields that it needs of each sampled entity."""
    tables: Sequence[str]
    """The string tables that it reads."""
    watches: Sequence[Watch]
    """What it follows through the pass, whether sampled or not."""

    def read(self, batch: Batch, watchlist: Watchlist, first_watch: int) -> None:
        """Take in a batch, before any sample of it is made."""

    def columns(self, events: Rows, wide: Wide, engine: Engine) -> list[pl.Series]:
        """Make the columns for these sampled entities."""


class QueryHandler:
    """Answers one query: it says what the pass must report, and makes a frame of each batch."""

    watches: Sequence[Watch] = ()
    message_ids: Collection[int] = ()
    tables: Sequence[str] = ()
    """The string tables whose contents it reads."""
    table_writes: Sequence[str] = ()
    """The string tables whose every write it wants reported."""
    has_game_time = True
    """Whether the pass adds the column `game_time` to its frames."""
    first_watch = 0
    """Where its watches stand in the pass's list."""
    sample_columns: SampleColumns | None = None
    """The pass replaces this by the one that all its handlers share."""

    def __init__(self, query: Query) -> None:
        self.query = query

    @property
    def end_watch(self) -> int:
        """Where the next handler's watches start in the pass's list."""
        return self.first_watch + len(self.watches)

    def check(self, names: Names, engine: Engine) -> None:
        """Refuse names that this replay does not have. Called once, after sign-on."""

    def is_idle(self, batch: Batch, engine: Engine) -> bool:
        """Whether it is plain that this batch gives no row. If so, `frame` is not called."""
        return False

    def frame(self, batch: Batch, engine: Engine, frames: BatchFrames) -> pl.DataFrame:
        """Make the rows of one batch."""
        raise NotImplementedError

    def finish(self, frame: pl.DataFrame, clock: GameClock) -> pl.DataFrame:
        """Complete a frame for the user: that of one batch, or all of them joined."""
        return frame
