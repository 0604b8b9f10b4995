import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from runtime._core.fast.kernel import loader
from runtime._core.fast.kernel.loader import Build
from tests.support.command import demogram

load_afresh = loader._loaded.__wrapped__


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """An empty cache, and a compiler that hands over the code that is already built."""
    code, calls = loader._cached(Build.NATIVE) or loader._cached(Build.PORTABLE), []
    (tmp_path / "code").write_bytes(code)
    monkeypatch.setattr(loader, "_compile", lambda build: calls.append(build) or code)
    monkeypatch.setenv("DEMOGRAM_CACHE", str(tmp_path / "cache"))
    return calls


def test_it_compiles_once_and_again_only_if_the_cache_is_damaged(compilations, tmp_path):
    load_afresh(Build.NATIVE)
    load_afresh(Build.NATIVE)
    assert len(compilations) == 1
    [cached] = (tmp_path / "cache").glob("*.bin")
    cached.write_bytes(cached.read_bytes()[:-1])
    load_afresh(Build.NATIVE)
    assert len(compilations) == 2


def test_it_works_with_nowhere_to_cache(compilations, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert callable(load_afresh(Build.NATIVE))
    assert "DEMOGRAM_CACHE" in caplog.text


def test_a_program_without_logging_is_told_too(compilations, tmp_path, monkeypatch, capsys):
    (tmp_path / "cache").write_text("a file in the folder's place")
    for logger in (logging.root, loader._log):
        monkeypatch.setattr(logger, "handlers", [logging.NullHandler()])
    load_afresh(Build.NATIVE)
    assert capsys.readouterr().err.startswith("demogram: cannot cache")


def test_a_warmed_image_compiles_nothing_when_read_only_on_another_processor(
    compilations, monkeypatch, tmp_path
):
    done = demogram("warm")
    assert (done.status, compilations) == (0, [Build.NATIVE, Build.PORTABLE])
    assert {*map(Path, done.out.splitlines())} == {*(tmp_path / "cache").glob("*.bin")}
    compilations.clear()
    monkeypatch.setattr(loader, "_is_writable", lambda folder: False)
    assert demogram("warm").out == done.out
    monkeypatch.setattr(loader.binding, "get_host_cpu_name", lambda: "generic")
    assert loader._cached(Build.NATIVE) is None
    assert callable(load_afresh(Build.NATIVE))
    assert compilations == []


def test_warm_says_at_once_that_there_is_nowhere_to_cache(compilations, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    done = demogram("warm")
    assert (done.status, done.out, compilations) == (1, "", [])
    assert "DEMOGRAM_CACHE" in done.err


def test_of_several_processes_one_compiles(compilations, tmp_path):
    """The compile lasts until all have found the cache empty."""
    script = """if True:
        import os, pathlib, sys, time
        from runtime._core.fast.kernel import loader

        folder, compile_once = pathlib.Path(sys.argv[1]), loader._compile_once

        def arrive(build):
            (folder / f"arrived-{os.getpid()}").touch()
            return compile_once(build)

        def compile(build):
            (folder / f"compiled-{os.getpid()}").touch()
            while len(list(folder.glob("arrived-*"))) < 3:
                time.sleep(0.02)
            return (folder / "code").read_bytes()

        loader._compile_once, loader._compile = arrive, compile
        loader.load_kernel()
    """
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert len(list(tmp_path.glob("compiled-*"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="finds the compiler in /proc")
def test_ctrl_c_ends_the_compiler_too_and_spoils_nothing(compilations, tmp_path):
    command = [sys.executable, "-m", "runtime", "warm"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not any(
            b"kernel.compiler" in Path(f"/proc/{child}/cmdline").read_bytes()
            for child in children.read_text().split()
        ):
            assert process.poll() is None
            time.sleep(0.05)
        compiler = int(children.read_text())
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.kill(compiler, 0)
    assert not list((tmp_path / "cache").glob("*.bin"))
    load_afresh(Build.NATIVE)
    assert len(compilations) == 1


def test_each_build_has_its_own_key():
    assert len({loader._fingerprint(build) for build in Build}) == len(Build)


@pytest.mark.parametrize("source", ["_core/fast/kernel/regions.py", "_core/state/problems.py"])
def test_an_edit_to_any_source_changes_the_key(monkeypatch, tmp_path, source):
    shutil.copytree(loader.PACKAGE / "_core", tmp_path / "_core")
    before = loader._fingerprint(Build.NATIVE)
    monkeypatch.setattr(loader, "_HERE", tmp_path / "_core/fast/kernel")
    monkeypatch.setattr(loader, "PACKAGE", tmp_path)
    assert loader._fingerprint(Build.NATIVE) == before
    with (tmp_path / source).open("a") as file:
        file.write("# edited\n")
    assert loader._fingerprint(Build.NATIVE) != before
