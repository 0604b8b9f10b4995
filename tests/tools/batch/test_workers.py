"""Workers that hang, crash or are interrupted."""

import os
import signal
import subprocess
import time
from types import SimpleNamespace

import polars as pl
import pytest

import runtime.decode as decode
from runtime import __version__
from runtime._core.fast.kernel import loader
from runtime._tools.batch import supervisor
from runtime._tools.batch.tasks import ReplayFile, Run
from tests.support.cluster import wait_until
from tests.tools.batch.support import has_ended, tables_of, tiny, write_files

CRASHES, FINE, HANGS = 1, 2, 3


def test_a_crash_is_tried_again_alone(tmp_path):
    log = tmp_path / "log"

    class Moody(decode.Extractor):
        """A local class, like one of a notebook, cannot be imported."""

        provides = ("threads",)

        def extract(self, context, frames):
            print("an extractor may print")
            with log.open("a") as file:
                print(context.match.match_id, file=file)
            if context.match.match_id == CRASHES:
                os.kill(os.getpid(), signal.SIGKILL)
            return {"threads": pl.thread_pool_size()}

    folder = write_files(tmp_path / "in", {f"{n}.dem": tiny(n) for n in (CRASHES, FINE)})
    with pytest.warns(decode.ReplayWarning, match="1 parsed, 0 done before, 1 failed"):
        result = decode.parse_many(
            folder, tmp_path / "out", tables=[], extractors=[Moody], workers=1
        )
    assert [*map(int, log.read_text().split())] == [CRASHES, FINE, CRASHES]
    assert "its worker died twice: signal 9" in result.failures[0].reason
    assert tables_of(tmp_path / "out")["extras_threads"]["match_id", "value"].rows() == [
        (FINE, "1")
    ]


def test_workers_get_the_kernel_from_the_driver_and_need_no_cache(tmp_path, monkeypatch):
    class Loaded(decode.Extractor):
        provides = ("names",)

        def extract(self, context, frames):
            return {"names": sorted(loader.loaded_code)}

    monkeypatch.setenv("DEMOGRAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(loader.loaded_code, "the driver's", b"")
    folder, out = write_files(tmp_path / "in", {"a.dem": tiny()}), tmp_path / "out"
    decode.parse_many(folder, out, tables=[], extractors=[Loaded], workers=1)
    assert "the driver's" in tables_of(out)["extras_names"]["value"].item()
    assert not (tmp_path / "cache").exists(), "a worker has compiled"


def test_on_windows_a_worker_gets_a_process_group_of_its_own(tmp_path, monkeypatch):
    """There, `start_new_session` does nothing, and Ctrl-C would reach the workers."""

    def popen(command, **options):
        raise LookupError(options["creationflags"])

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", popen)
    with pytest.raises(LookupError, match="512"):
        supervisor.parse_in_worker(Run(tmp_path, "", __version__, None), ReplayFile("a", 0, 0))


def hanging(report):
    class Hangs(decode.Extractor):
        def extract(self, context, frames):
            if context.match.match_id == HANGS:
                helper = subprocess.Popen(["sleep", "3600"])
                report.write_text(f"{os.getpid()} {helper.pid}\n")
                sum(range(10**15))  # holds the GIL, and hears no signal

    return [Hangs]


def test_the_timeout_stops_a_hung_extractor_and_what_it_started(tmp_path, monkeypatch):
    """The clock jumps once the extractor hangs, so that a slow machine fails no other file."""
    report, real = tmp_path / "pids", time.monotonic
    clock = SimpleNamespace(monotonic=lambda: real() + 2000 * bool(hung(report)))
    monkeypatch.setattr(supervisor, "time", clock)
    folder = write_files(tmp_path / "in", {"a.dem": tiny(HANGS), "b.dem": tiny(FINE)})
    with pytest.warns(decode.ReplayWarning, match="1 parsed, 0 done before, 1 failed"):
        result = decode.parse_many(
            folder, tmp_path / "out", tables=[], extractors=hanging(report), workers=1, timeout=1000
        )
    assert [*map(str, result.failures)] == [f"{folder}/a.dem: the timeout of 1000 s has passed"]
    wait_until(lambda: all(map(has_ended, hung(report))))


def hung(report):
    return report.exists() and [*map(int, report.read_text().split())]


def test_ctrl_c_stops_the_workers_and_keeps_what_is_done(tmp_path):
    report, out = tmp_path / "pids", tmp_path / "out"

    def interrupt(so_far):
        if so_far.parsed:
            wait_until(lambda: hung(report))
            raise KeyboardInterrupt

    folder = write_files(tmp_path / "in", {"a.dem": tiny(FINE), "b.dem": tiny(HANGS)})
    with pytest.raises(KeyboardInterrupt):
        decode.parse_many(
            folder, out, tables=[], extractors=hanging(report), workers=1, on_progress=interrupt
        )
    wait_until(lambda: all(map(has_ended, hung(report))))
    assert tables_of(out)["replays"]["match_id"].to_list() == [FINE]
    assert not (out / ".demogram/runs").exists()


def test_a_worker_that_lacks_the_shared_storage_ends_the_batch(tmp_path):
    run = Run(tmp_path / "not mounted", "", __version__, None)
    with pytest.raises(decode.BatchError, match="storage that all workers share"):
        supervisor.parse_once(run, ReplayFile("a.dem", 0, 0), run.folder / "claim")
