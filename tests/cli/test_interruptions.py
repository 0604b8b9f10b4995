"""Ctrl-C, a closed pipe and a full disk."""

import os
import resource
import signal
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from runtime._core.input.source import Source
from runtime._games.dota.example import match as example
from tests.support.cluster import wait_until
from tests.support.command import commands, demogram, finished, started
from tests.support.patches import new_timer
from tests.support.recipes import skirmish
from tests.support.scene import Scene
from tests.support.server import Reply, as_opendota, offer, serving
from tests.tools.batch.support import without_processes
from tests.tools.scouting.support import league_dataset


def fed_all_but_the_end(*arguments, **options):
    """A command that has read more than a pipe holds, and waits for the rest."""
    process = started(*arguments, **options)
    recipe = skirmish()
    recipe.packet(7, (0, bytes(1 << 17)))
    process.stdin.write(recipe.unfinished())
    process.stdin.flush()
    return process


@pytest.mark.parametrize(
    "arguments, stop, status",
    [
        (["decode", "-"], signal.SIGINT, -signal.SIGINT),
        (["sample", "-", "--format", "parquet", "--out", "rows"], signal.SIGINT, -signal.SIGINT),
        (["changes", "-", "--format", "csv", "--out", "rows"], signal.SIGTERM, 143),
    ],
)
def test_a_signal_ends_a_wait_and_leaves_nothing(tmp_path, arguments, stop, status):
    with fed_all_but_the_end(*arguments, cwd=tmp_path) as process:
        if "csv" in arguments:
            wait_until(lambda: any(path.stat().st_size for path in tmp_path.iterdir()))
        if (waits_in := Path(f"/proc/{process.pid}/wchan")).exists():
            wait_until(lambda: "pipe" in waits_in.read_text() or "poll" in waits_in.read_text())
        process.send_signal(stop)
        process.wait(60)  # with its input still open
        assert finished(process) == (status, "", "")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_a_decode_between_two_calls_of_the_kernel(monkeypatch, tmp_path):
    recipe, read_at, reads = skirmish(), Source.read_at, []
    for tick in range(7, 200):
        recipe.packet(tick, (0, bytes(1 << 17)))
    (path := tmp_path / "long.dem").write_bytes(recipe.finish())

    def interrupted_midway(source, position, count):
        reads.append(position)
        if position > 4 << 20 and not any(one > 4 << 20 for one in reads[:-1]):
            os.kill(os.getpid(), signal.SIGINT)
        return read_at(source, position, count)

    monkeypatch.setattr(Source, "read_at", interrupted_midway)
    assert demogram("decode", path) == (130, "", "")
    assert max(reads) < path.stat().st_size / 2


@pytest.mark.parametrize("arguments", [["--help"], ["info"], ["changes", "--format", "jsonl"]])
def test_a_closed_pipe_ends_quietly(match, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    process = started(*arguments, match, stdout=writing, environment={"PYTHONUNBUFFERED": ""})
    os.close(writing)
    assert finished(process) == (141, "", "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_an_error(match):
    with open("/dev/full", "wb") as full:
        done = finished(started("info", match, stdout=full))
    assert done == (1, "", "demogram: standard output: No space left on device\n")


@contextmanager
def disk_full_at(size):
    """As good as a full disk: the system refuses to let any file grow past `size`."""
    before, writes_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        sys.dont_write_bytecode = writes_bytecode


@cache
def short_match():
    scene = Scene().run_to(2)
    scene.log("DEATH", "axe", "lina")
    return scene.builder.to_bytes()


WRITERS = [
    *(f"{name} in.dem --format csv --out out" for name in ("info", "state", "tables", "fields")),
    *(f"{name} in.dem --format jsonl --out out" for name in ("changes", "sample", "messages")),
    *(f"{name} in.dem --format parquet --out out" for name in ("combat-log", "events")),
    "parse in.dem --format json --out out",
    "parse in.dem --format csv --out out/",
    "parse in.dem --format parquet --out out/",
    "report in.dem --out out",
    "scout league --team owls --out out",
    "rewrite in.dem out",
    "example out",
    "fetch 1 --out out",
    "doctor new.dem --write-spec out",
]


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.filterwarnings("ignore::runtime._errors.ReplayWarning")
@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_leaves_the_old_output_as_it_was(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        example, "play", lambda *_, **__: (short_match(), SimpleNamespace(duration=2))
    )
    Path("in.dem").write_bytes(short_match())
    if "scout" in line:  # a link, so that its files do not count as written
        Path("league").symlink_to(league_dataset())
    Path("new.dem").write_bytes(new_timer() if "new.dem" in line else b"")
    with serving() as server:
        as_opendota(server, monkeypatch)
        offer(server, 1, Reply(body=short_match()))
        assert demogram(*line.split()).status == 0
        written = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".dem"]
        largest = max(path.stat().st_size for path in written)
        for path in written:
            path.write_text("old")
            if "--write-spec" in line:  # which never replaces a file
                path.unlink()
        before = files_in(tmp_path)
        with disk_full_at(largest * 9 // 10):
            done = demogram(*line.split())
    assert (done.status, done.err.endswith(": File too large\n")) == (1, True), done.err
    assert done.err.splitlines()[-1].count(": ") == 2, "it names the place"
    assert files_in(tmp_path) == before


def test_a_full_disk_leaves_no_new_folder(tmp_path):
    (path := tmp_path / "in.dem").write_bytes(short_match())
    with disk_full_at(100):
        done = demogram("parse", path, "--format", "csv", "--out", tmp_path / "new/tables")
    assert (done.status, list(tmp_path.iterdir())) == (1, [path])


def test_a_full_disk_stops_a_batch(tmp_path):
    (path := tmp_path / "in.dem").write_bytes(short_match())
    with without_processes(), disk_full_at(3000):
        done = demogram("batch", path, "--out", tmp_path / "out", "--tables", "player_summary")
    assert (done.status, "File too large" in done.err) == (1, True), done.err
    assert not list(tmp_path.rglob("*.parquet"))


def test_every_command_that_writes_meets_a_full_disk():
    taken = {name: {one.name for one in command.params} for name, command in commands().items()}
    writing = {name for name in taken if taken[name] & {"out", "write_spec"}}
    assert writing - {line.split()[0] for line in WRITERS} == {"batch"}
