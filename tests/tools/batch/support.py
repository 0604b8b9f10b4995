"""Replays for a batch, and ways to read what it made."""

import io
import pickle
import warnings
from contextlib import contextmanager

import duckdb
import polars as pl
import psutil
import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._tools.batch import pools
from runtime._tools.batch.staging import stage_replay
from tests.support.scene import Scene
from tests.support.scripted import scripted


def tiny(match_id=None, deaths=1):
    """A few seconds of two heroes."""
    scene = Scene()
    for second in range(1, deaths + 1):
        scene.run_to(second).log("DEATH", "axe", "lina")
    if match_id is not None:
        scene.builder.summary(game_info={"dota": {"match_id": match_id}})
    return scene.run_to(deaths + 1).builder.to_bytes()


def short_match(number):
    """The scripted match's first minutes, and an id: both differ for each number."""
    match, clip = scripted("captains"), io.BytesIO()
    encode.rewrite(match.path, clip, to_tick=9000 + 20 * number)
    old, new = match.truth.match_id, match.truth.match_id + 1000 + number
    before, found, after = clip.getvalue().rpartition(_varint(old))  # the summary's
    assert found
    return new, before + _varint(new) + after


def _varint(five_bytes):
    return bytes(five_bytes >> 7 * at & 127 | 128 * (at < 4) for at in range(5))


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def tables_of(out):
    """Each table folder, as Polars reads it with no options."""
    folders = sorted(path for path in out.iterdir() if path.is_dir() and path.name[0] != ".")
    return {folder.name: pl.read_parquet(folder) for folder in folders if any(folder.iterdir())}


def in_duckdb(out, table):
    return duckdb.sql(f"from '{out / table}/*.parquet'").pl()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def without_processes():
    """Workers take a second to start, so tests of all else parse in the driver's threads."""

    def parse_here(run, file):
        return stage_replay(pickle.loads(run.job_file.read_bytes()), file, run.folder)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pools, "parse_in_worker", parse_here)
        yield


def batch_here(paths, out, **options):
    with without_processes(), warnings.catch_warnings():
        warnings.simplefilter("ignore", decode.ReplayWarning)
        return decode.parse_many(paths, out, **{"tables": [], "workers": 1} | options)
