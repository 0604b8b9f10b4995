"""One batch gives one dataset: on this machine or a Dask cluster, and whatever is killed midway.

DEMOGRAM_BATCH_MATCHES=200 runs it at full size, and with each mishap in a run of its own.
"""

import bz2
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import NamedTuple

import pytest
from polars.testing import assert_frame_equal

import runtime.decode as decode
from tests.support.cluster import dask_cluster, started, wait_until
from tests.support.command import demogram
from tests.tools.batch.support import (
    has_ended,
    in_duckdb,
    short_match,
    tables_of,
    tiny,
    without_processes,
    write_files,
)

MATCHES = int(os.environ.get("DEMOGRAM_BATCH_MATCHES", 4))
IS_FULL = "DEMOGRAM_BATCH_MATCHES" in os.environ
TABLES = ["draft", "positions", *(["combat_log", "chat"] if IS_FULL else [])]
BOTH = ("worker", "run")
RUNS = [("local", BOTH), ("cluster", BOTH)]
if IS_FULL:
    RUNS = [("cluster", ()), ("cluster", ("worker",)), ("cluster", ("run",)), ("local", BOTH)]

CUSTOM = """
import os, pathlib, time
import polars as pl
import runtime.decode as decode

class Held(decode.Extractor):
    '''Stops at a match if the test has asked it to, once, and says in which process.'''
    provides = ["seen"]
    needs = ["match_id"]

    def extract(self, context, frames):
        pathlib.Path(FOLDER, "last").write_text(str(context.match.match_id))
        request = pathlib.Path(FOLDER, f"hold-{context.match.match_id}")
        if request.exists():
            request.write_text(f"{os.getpid()} {os.getppid()}")
            request.rename(request.with_suffix(".held"))
            time.sleep(3600)
        cost = context.spec.match_rules.buyback_base_cost
        return {"seen": pl.DataFrame({"overlaid": [cost]})}

extractors = [Held]
queries = {"rules": decode.Lifecycle("CDOTAGamerulesProxy")}
"""


class Batch(NamedTuple):
    folder: object
    ids: list[int]
    arguments: list


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    ids, matches = zip(*map(short_match, range(MATCHES)), strict=True)
    files = {f"{number:03}.dem": data for number, data in enumerate(matches)}
    files |= {
        "000_empty.dem": b"",
        "001_cut.dem": matches[1][: len(matches[1]) // 2],
        "002_text.dem.bz2": bz2.compress(b"not a replay"),
        "more/same_id.dem.bz2": bz2.compress(tiny(ids[0])),
        "more/no_id.dem": tiny(),
    }
    write_files(folder / "replays", files)
    (folder / "mine.py").write_text(f"FOLDER = {str(folder)!r}\n{CUSTOM}")
    (folder / "fix.toml").write_text('game = "dota"\n[match_rules]\nbuyback_base_cost = 7')
    arguments = ["batch", folder / "replays", "--tables", ",".join(TABLES)]
    arguments += ["--custom", folder / "mine.py", "--spec", folder / "fix.toml"]
    return Batch(folder, ids, arguments)


@pytest.fixture(scope="module")
def expected(batch):
    out = batch.folder / "expected"
    with nullcontext() if IS_FULL else without_processes():
        done = demogram(*batch.arguments, "--out", out, "--workers", 1 + IS_FULL)
    assert done.status == 3
    assert f"{MATCHES + 3} parsed, 0 done before, 2 failed; 1 partial" in done.err
    return out


def failures(out):
    lines = map(json.loads, (out / "failures.jsonl").read_text().splitlines())
    return {line["path"]: line["reason"] for line in lines}


def test_it_holds_what_parse_gives(batch, expected):
    tables = tables_of(expected)
    assert set(tables) == {*TABLES, "replays", "rules", "extras_seen"}
    assert {*tables["replays"]["match_id"]} >= {*batch.ids, None}
    assert tables["replays"].filter(match_id=batch.ids[0]).height == 2
    assert tables["extras_seen"]["overlaid"].to_list() == [7] * (MATCHES + 3)
    assert sorted(map(os.path.basename, failures(expected))) == [
        "000_empty.dem",
        "002_text.dem.bz2",
    ]
    match = decode.parse(batch.folder / "replays/002.dem", only=["draft", "players.position_log"])
    for name, frame in match.to_dataframes(["draft", "positions"]).items():
        assert len(frame)
        assert_frame_equal(tables[name].filter(match_id=batch.ids[2]).drop("replay_id"), frame)
    for name, frame in tables.items():
        assert_frame_equal(in_duckdb(expected, name), frame)


@pytest.mark.parametrize("place, killed", RUNS, ids=lambda x: x if type(x) is str else "+".join(x))
def test_it_is_the_same(batch, expected, place, killed, tmp_path):
    out, held = tmp_path / "out", batch.ids[MATCHES // 4]
    request = batch.folder / f"hold-{held}"

    def hold():
        request.with_suffix(".held").unlink(missing_ok=True)
        request.touch()

    def holder():
        """The worker process that has stopped, and its parent."""
        wait_until((report := request.with_suffix(".held")).exists)
        return [*map(int, report.read_text().split())]

    def kill_the_run():
        hold()
        with started("-m", "runtime", *command):
            pid, _ = holder()
            wait_until(lambda: any(out.glob("replays/*.parquet")))
            assert "another batch is writing" in demogram(*command).err
        left = tables_of(out)
        assert held not in left["replays"]["match_id"]
        for name, frame in tables_of(expected).items():
            kept = frame.join(left["replays"], "replay_id", "semi", maintain_order="left")
            assert_frame_equal(left[name], kept)
        return len(left["replays"]), [pid]

    def kill_the_worker():
        pid, parent = holder()
        assert parent in ([one.pid for one in cluster.workers] if cluster else [os.getpid()])
        os.kill(parent if cluster else pid, signal.SIGKILL)
        return pid

    with dask_cluster(tmp_path) if place == "cluster" else nullcontext() as cluster:
        where = ["--scheduler", cluster.address] if cluster else ["--workers", 1 + IS_FULL]
        command = [*batch.arguments, "--out", out, *where]
        done_before, pids = kill_the_run() if "run" in killed else (0, [])
        with ThreadPoolExecutor() as aside:
            if "worker" in killed:
                hold()
                killing = aside.submit(kill_the_worker)
            status, _, said = demogram(*command)
        assert f" {done_before} done before" in said
        if "worker" in killed:
            pids.append(killing.result())
            assert f"{MATCHES // 4:03}.dem: its worker died" in said
            assert (batch.folder / "last").read_text() == str(held)
        wait_until(lambda: all(map(has_ended, pids)))

    assert status == 3
    assert failures(out) == failures(expected)
    found, wanted = tables_of(out), tables_of(expected)
    assert list(found) == list(wanted)
    for name, frame in wanted.items():
        assert_frame_equal(found[name], frame, check_exact=True)
    assert not [path for path in out.rglob("*") if path.is_symlink()]
