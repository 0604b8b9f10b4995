"""A match as flat tables. This finishes them; `match_tables` and `player_tables` fill them."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import polars as pl

from grammar.errors import suggestion
from runtime._errors import UnknownNameError
from runtime._games.dota.export import match_tables, player_tables
from runtime._games.dota.export.collected_tables import without_missing
from runtime._games.dota.model.match import MatchData
from runtime._query.clock.game_clock import GameClock
from runtime._query.frames.batch_frames import PARQUET_METADATA
from runtime._query.frames.text_formats import csv_lines
from runtime._support.atomic_files import whole_files
from runtime._support.forks import require_polars

if TYPE_CHECKING:
    from runtime._games.dota.export.requested_tables import RequestedTable

TableNames = str | Iterable[str] | None
TABLES: dict[str, Callable[[MatchData], pl.DataFrame]] = match_tables.TABLES | player_tables.TABLES


def game_times(clock: GameClock | None, ticks: pl.Series, name: str) -> pl.Series:
    """Make a column of the game times of some ticks. It is null where there is none."""
    numbers = ticks.to_numpy()  # with NaN for null
    is_absent = np.isnan(numbers)
    times = (clock or GameClock()).game_times(np.where(is_absent, 0, numbers).astype(np.int64))
    return pl.Series(name, np.where(is_absent, np.nan, times), nan_to_null=True)


def checked_names(names: TableNames, known: Iterable[str]) -> list[str]:
    known = list(known)
    wanted = known if names is None else [names] if isinstance(names, str) else list(names)
    for name in wanted:
        if name not in known:
            hint = suggestion(name, known) or f" There are: {', '.join(known)}."
            raise UnknownNameError(f"there is no table {name!r}.{hint}")
    return wanted


def chosen_tables(names: TableNames, analysis: bool = False, own: Iterable[str] = ()) -> list[str]:
    """List the tables that were asked for: those named, or else the default ones and a user's
    `own`. `analysis` adds every table that is made only on request."""
    default = [*TABLES, *own]
    wanted = default if names is None else [names] if isinstance(names, str) else list(names)
    if not set(wanted) <= set(default):
        checked_names(wanted, [*default, *on_request()])
    return [*dict.fromkeys([*wanted, *(on_request() if analysis else ())])]


def on_request() -> "Mapping[str, RequestedTable]":
    """Give the tables that are made only on request. Their code loads only then, too."""
    from runtime._games.dota.export.requested_tables import ON_REQUEST

    return ON_REQUEST


def with_mark(match: MatchData, names: TableNames) -> TableNames:
    """Add the `match` table to those of a partial match, since files outlive a warning."""
    if names is None or match.parse_error is None:
        return names
    return [*([names] if isinstance(names, str) else names), "match"]


def frames_of(
    match: MatchData, names: TableNames = None, analysis: bool = False
) -> dict[str, pl.DataFrame]:
    """Make the tables that `chosen_tables` lists."""
    require_polars()
    own = {f"extras_{k}": v for k, v in match.extras.items() if isinstance(v, pl.DataFrame)}
    names = names if names is None or isinstance(names, str) else [*names]
    named = chosen_tables(names, own=own)
    chosen = without_missing(match, chosen_tables(names, analysis, own), named)
    if requested := [name for name in chosen if name not in TABLES and name not in own]:
        from runtime._games.dota.analysis.view import MatchView

        view = MatchView(match)
        own |= {name: on_request()[name].make(view) for name in requested}
    return {
        name: _finished(match, own[name] if name in own else TABLES[name](match), name != "match")
        for name in chosen
    }


def _finished(match: MatchData, frame: pl.DataFrame, with_times: bool) -> pl.DataFrame:
    """Put `match_id` first, `game_time` after `tick`, and `end_game_time` after `end_tick`."""
    finished, names = frame.clone(), frame.columns
    for at, name in reversed([*enumerate(names)] if with_times else []):
        if name.rpartition("_")[2] == "tick" and (ticks := frame[name]).dtype.is_integer():
            timed = name.removesuffix("tick") + "game_time"
            if timed not in names:
                finished.insert_column(at + 1, game_times(match.game_clock, ticks, timed))
    if "match_id" not in names:
        match_id = pl.Series("match_id", [match.match_id], pl.UInt64())
        finished = pl.DataFrame([match_id.new_from_index(0, len(frame))]).hstack(finished)
    return finished


def as_pandas(frames: dict[str, pl.DataFrame]) -> dict[str, Any]:
    try:
        import pandas  # noqa: F401
        import pyarrow  # noqa: F401
    except ImportError as error:
        raise ImportError(f"{error.name} is missing: pip install 'demogram[pandas]'") from error
    # With NumPy's types a column of integers would turn to floats at its first null.
    return {name: f.to_pandas(use_pyarrow_extension_array=True) for name, f in frames.items()}


def _write_all(
    suffix: str,
    encode: Callable[[pl.DataFrame], bytes | memoryview],
    frames: dict[str, pl.DataFrame],
    folder: str | os.PathLike[str],
) -> list[Path]:
    if Path(folder).exists() and not Path(folder).is_dir():
        raise NotADirectoryError(f"{folder} is a file, and the tables need a folder")
    paths = [Path(folder, quote(name, safe="") + suffix) for name in frames]
    with whole_files(folder) as whole_file:
        for path, frame in zip(paths, frames.values(), strict=True):
            with whole_file(path) as file:
                file.write(encode(frame))
    return paths


def parquet_bytes(frame: pl.DataFrame) -> memoryview:
    """Pack a table in memory. Writing to a file itself, Polars can miss that the disk is full."""
    # Level 1 of zstd takes a sixth less time than the default, for files that are 2% larger.
    frame.write_parquet(packed := io.BytesIO(), compression_level=1, metadata=PARQUET_METADATA)
    return packed.getbuffer()


write_parquet = partial(_write_all, ".parquet", parquet_bytes)
write_csv = partial(_write_all, ".csv", partial(csv_lines, header=True))
