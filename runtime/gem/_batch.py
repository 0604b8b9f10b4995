"""Parses many replays at once, in threads, so that a script needs no guard for its main module."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from runtime import decode
from runtime._support.warn import warn
from runtime.gem._match_records import ParsedMatch
from runtime.gem._matches import parsed
from runtime.gem._tables import DataFrame, build_dataframes, checked_groups, libraries, to_parquet

Source = str | Path | Sequence[str | Path]


@dataclass
class ParseResult:
    """What came of one replay: a match or an error."""

    __module__ = "runtime.gem"

    path: Path
    match: ParsedMatch | None
    error: Exception | None

    @property
    def ok(self) -> bool:
        """Whether there is a match, even a partial one."""
        return self.error is None

    @property
    def complete(self) -> bool:
        """Whether there is a match, and the replay was read to its end."""
        return self.match is not None and self.match.parse_error is None


def replays_in(source: Source, recursive: bool) -> list[Path]:
    if not isinstance(source, str | os.PathLike):
        return [Path(path) for path in source]
    if not (folder := Path(source)).is_dir():
        return [folder]
    if not (found := sorted(folder.rglob("*.dem") if recursive else folder.glob("*.dem"))):
        raise ValueError(f"{folder} holds no .dem file")
    return found


def _each(
    paths: list[Path],
    use: Callable[[Path, ParsedMatch], Any],
    workers: int | None,
    progress: bool,
    timeout: float | None,
) -> Iterator[tuple[Path, Any, Exception | None]]:
    """Yield each path in order, with what `use` makes of its match, or with its error."""
    deadline = None if timeout is None else time.monotonic() + timeout
    too_late = TimeoutError(f"the replays were not parsed within {timeout} s")

    def work(path: Path) -> tuple[Path, Any, Exception | None]:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise too_late
        try:
            match = parsed(path, timeout=left)
        except decode.ReplayTimeoutError:
            raise too_late from None
        except Exception as error:  # one bad file must not cost the others
            return path, None, error
        return path, use(path, match), None

    pool = ThreadPoolExecutor(os.cpu_count() if workers is None else workers)
    try:
        console, outcomes = Console(stderr=True), pool.map(work, paths)
        yield from track(outcomes, "Parsing", len(paths), console=console, disable=not progress)
    finally:
        pool.shutdown(cancel_futures=True)


def _usable(outcomes: Iterable[tuple[Path, Any, Exception | None]]) -> Iterator[tuple[Path, Any]]:
    for path, made, error in outcomes:
        if error is None:
            yield path, made
        else:
            warn(f"{path} is left out: {error}")


def parse_many(
    source: Source,
    *,
    workers: int | None = None,
    recursive: bool = False,
    progress: bool = True,
    timeout: float | None = None,
) -> list[ParseResult]:
    """Parse a folder's .dem files, or a list of replays, and give a result for each, in order.

    `timeout` is in seconds for all of them together, and raises `TimeoutError`.
    """
    outcomes = _each(replays_in(source, recursive), lambda _, m: m, workers, progress, timeout)
    return [ParseResult(*outcome) for outcome in outcomes]


def parse_many_to_dataframe(
    source: Source,
    *,
    workers: int | None = None,
    recursive: bool = False,
    progress: bool = True,
    timeout: float | None = None,
) -> dict[str, DataFrame]:
    """Give each table for all the replays together, with `match_path` first. A failure warns."""
    libraries()
    paths = replays_in(source, recursive)
    outcomes = _each(paths, lambda _, match: build_dataframes(match), workers, progress, timeout)
    frames = {str(path): made for path, made in _usable(outcomes)}
    return {
        name: _stacked("match_path", [(path, made[name]) for path, made in frames.items()])
        for name in next(iter(frames.values()), ())
    }


def parse_many_to_parquet(
    source: Source,
    output_dir: str | Path,
    *,
    workers: int | None = None,
    recursive: bool = False,
    progress: bool = True,
    timeout: float | None = None,
    include: Iterable[str] = (),
    index: bool = False,
) -> list[Path]:
    """Write each replay's tables to a folder of its name, and give the files. A failure warns."""
    include, paths = checked_groups(include), [*dict.fromkeys(replays_in(source, recursive))]
    if shared := [name for name, n in Counter(path.stem for path in paths).items() if n > 1]:
        raise ValueError(f"several replays are named {shared[0]}, and would overwrite each other")

    def write(path: Path, match: ParsedMatch) -> list[Path]:
        return to_parquet(match, Path(output_dir, path.stem), include=include, index=index)

    outcomes = _each(paths, write, workers, progress, timeout)
    return [file for _, files in _usable(outcomes) for file in files]


def read_parquet_table(output_dir: str | Path, table: str) -> DataFrame:
    """Read one table of all that `parse_many_to_parquet` wrote, with the `replay`'s name first."""
    if not (files := sorted(Path(output_dir).glob(f"*/{table}.parquet"))):
        raise FileNotFoundError(f"no folder in {output_dir} has {table}.parquet")
    pd, _ = libraries()
    return _stacked("replay", [(file.parent.name, pd.read_parquet(file)) for file in files])


def _stacked(column: str, labelled: list[tuple[str, DataFrame]]) -> DataFrame:
    pd, _ = libraries()
    for label, frame in labelled:
        frame.insert(0, column, label)
    return pd.concat([frame for _, frame in labelled], ignore_index=True)
