"""A dataset to scout, and changed copies of it, which cost no parsing."""

import shutil

import polars as pl

from runtime._tools.scouting.sources import TABLES
from tests.support.scripted import LEAGUE, once, run_folder, scripted
from tests.tools.batch.support import batch_here

FRAMES = (
    *("coverage", "wards", "ward_spots", "smokes", "smoke_routes", "lanes", "roshans"),
    *("conversions", "heroes", "items", "draft"),
)


def league_dataset():
    """A dataset of the two matches in which the teams change sides. Do not change it."""
    out, tables = run_folder() / "league", [*TABLES, "smoke_events", "objectives"]
    paths = [scripted(name).path for name in LEAGUE]
    once("league", lambda: batch_here(paths, out, tables=[*tables, "player_purchase_log"]))
    return out


def copy_of(dataset, out, without=()):
    return shutil.copytree(dataset, out, ignore=shutil.ignore_patterns(".*", *without))


def edit(dataset, table, **columns):
    for file in (dataset / table).iterdir():
        pl.read_parquet(file).with_columns(**columns).write_parquet(file)


def multiplied(dataset, out, copies, rows=1):
    """Write each match so many times under new ids, with each ward `rows` times."""
    out.mkdir()
    shutil.copy(dataset / "dataset.json", out)
    for file in dataset.glob("[!.]*/*.parquet"):
        (folder := out / file.parent.name).mkdir(exist_ok=True)
        frame = pl.concat([pl.read_parquet(file)] * (rows if folder.name == "wards" else 1))
        for copy in range(copies):
            replay_id = f"{file.stem[:12]}{copy:04x}"
            ids = {"match_id": pl.col("match_id") + copy, "replay_id": pl.lit(replay_id)}
            frame.with_columns(**ids).write_parquet(folder / f"{replay_id}.parquet")
    return out
