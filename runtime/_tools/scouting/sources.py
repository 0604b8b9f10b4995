"""Finds the tables to scout from: a dataset's own, or those of replays, parsed into a new one."""

import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from runtime._errors import ReplayWarning
from runtime._tools.batch.dataset import FAILURES, MANIFEST, read_manifest
from runtime._tools.batch.driver import parse_many
from runtime._tools.batch.inputs import Inputs, PathName, Paths
from runtime._tools.batch.job import REPLAYS
from runtime._tools.batch.publisher import SUFFIX
from runtime._tools.batch.tasks import BatchError, Failure

REMEDY = "Scout the replays themselves, or run: demogram batch REPLAYS --out NEW_FOLDER --analysis"
TABLES = (
    *("match", "player_summary", "radiant_advantage", "draft", "wards", "lane_results"),
    *("smoke_outcomes", "smoke_routes", "roshan_conversions", "item_timings"),
    *("buildings", "runes", "neutral_camps"),
)
"""What scouting asks of a replay."""


class Sources(NamedTuple):
    """The replays whose tables are at hand, and what could not be read."""

    replays: pl.DataFrame
    """A row for each. Its `folder` and `replay_id` lead to its files, and `key` numbers it."""
    failures: list[Failure]
    notes: list[str]


@contextmanager
def opened_sources(paths: Paths, **options: Any) -> Iterator[Sources]:
    """Open the datasets among `paths`, and parse the rest with the `options` of `parse_many`."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    datasets = [Path(path).expanduser() for path in given if _is_dataset(path)]
    others = [path for path in given if not _is_dataset(path)]
    notes = []
    for folder in datasets:
        if "match" not in read_manifest(folder / MANIFEST):
            raise BatchError(f"{folder} has no table `match`, which says who played. {REMEDY}")
        if (folder / FAILURES).exists():
            name = folder.resolve().name
            notes.append(f"The last batch into {name} had failures, listed in its {FAILURES}.")
    with closing(Inputs(others)) as inputs:
        has_replays, failures = len(inputs) > 0, inputs.unusable
    with TemporaryDirectory(prefix="demogram-") as scratch:
        if has_replays:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ReplayWarning)  # it would name the scratch folder
                failures = parse_many(others, scratch, tables=TABLES, **options).failures
        replays = _replays_in([*datasets, Path(scratch)])
        if replays.is_empty():
            raise BatchError("found no match to scout" + "".join(f": {f}" for f in failures[:1]))
        yield Sources(replays, failures, notes)


def _is_dataset(path: PathName) -> bool:
    return os.path.isfile(Path(path).expanduser() / MANIFEST)


def _replays_in(folders: list[Path]) -> pl.DataFrame:
    rows = [
        (str(folder), file.stem)
        for folder in folders
        for file in sorted((folder / REPLAYS).glob(f"[!.]*{SUFFIX}"))
    ]
    found = pl.DataFrame(rows, {"folder": pl.String, "replay_id": pl.String}, orient="row")
    return found.with_row_index("key")
