import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from llvmlite.binding import get_process_triple, parse_assembly, parse_bitcode

from runtime._core.fast.kernel import cache, compiler, loader
from runtime._core.fast.kernel.loader import Build
from tests.support.command import demogram
from tests.tools.batch.support import write_files

OTHER_VENDOR = re.sub(r"-\w+-", "-other-", get_process_triple(), count=1)


def load_afresh():
    loader.loaded_code.clear()
    return loader._loaded.__wrapped__(Build.NATIVE)


@pytest.fixture(scope="module")
def built():
    """The real IR and object code."""
    name = loader._object_name(Build.NATIVE)
    code = cache.find(name) or cache.find(loader._object_name(Build.PORTABLE))
    return {"ir": cache.find(loader._ir_name(Build.NATIVE)), "object": code}


@pytest.fixture
def steps(built, monkeypatch, tmp_path):
    """Empty caches, and a compiler that lists its steps and hands over what is already built."""

    def compile(step, build, ir=None):
        calls.append(step)
        if step == "object" and ir != built["ir"]:
            return real(step, build, ir)
        return built[step]

    calls, real = [], loader._compile
    (tmp_path / "code").write_bytes(built["object"])
    monkeypatch.setattr(loader, "_compile", compile)
    monkeypatch.setattr(loader, "loaded_code", {})
    monkeypatch.setattr(cache, "PREBUILT", tmp_path / "prebuilt")
    monkeypatch.setenv("DEMOGRAM_CACHE", str(tmp_path / "cache"))
    cache.PREBUILT.mkdir()
    return calls


def test_it_compiles_once_and_again_only_what_is_damaged(steps, tmp_path):
    load_afresh()
    load_afresh()
    assert steps == ["ir", "object"]
    for damaged, again in {"*.bin": ["object"], "*.b*": ["ir", "object"]}.items():
        steps.clear()
        for cached in (tmp_path / "cache").glob(damaged):
            cached.write_bytes(cached.read_bytes()[:-1])
        load_afresh()
        assert steps == again


@pytest.fixture
def package(steps, tmp_path):
    """As the build leaves it, on a machine with an empty cache."""
    for name, data in loader.prebuilt_files().items():
        cache.write(cache.PREBUILT / name, data)
    shutil.rmtree(tmp_path / "cache")
    steps.clear()


@pytest.mark.parametrize(
    "owner, name, other, needed",
    [
        (loader, "ENTRY", loader.ENTRY, []),
        (loader.binding, "get_host_cpu_name", lambda: "generic", []),
        (loader.binding, "get_process_triple", lambda: OTHER_VENDOR, ["object"]),
        (cache, "source_digest", lambda: "edited", ["ir", "object"]),
    ],
    ids=["same machine", "processor", "system", "sources"],
)
def test_what_a_built_package_compiles(package, steps, monkeypatch, owner, name, other, needed):
    monkeypatch.setattr(owner, name, other)
    load_afresh()
    assert steps == needed


def test_ir_that_llvm_cannot_read_is_made_anew(steps):
    cache.write(cache.PREBUILT / loader._ir_name(Build.NATIVE), b"BC\xc0\xde of a later LLVM")
    assert callable(load_afresh())
    assert steps == ["object", "ir", "object"]


def test_the_ir_is_tied_to_no_processor(built):
    assert not re.search(
        r"target-(cpu|features)|llvm\.(x86|aarch64)", str(parse_bitcode(built["ir"]))
    )


def test_the_inlining_attributes_reach_their_functions():
    ir = (
        'define i32 @a(i8 %0) {\n  ret i32 0\n}\ndefine void @"b.1"() unnamed_addr {\n  ret void\n}'
    )
    module = parse_assembly(compiler._with_attributes(ir, {"a": "noinline", "b.1": "alwaysinline"}))
    assert [[*one.attributes] for one in module.functions] == [[b"noinline"], [b"alwaysinline"]]


def test_nothing_is_cached_of_a_kernel_that_is_edited_while_it_compiles(
    steps, monkeypatch, tmp_path
):
    monkeypatch.setattr(cache, "source_digest", lambda: str(bool(steps)))
    load_afresh()
    assert (steps, [*(tmp_path / "cache").glob("*.b*")]) == (["ir", "object"], [])


def test_it_works_with_nowhere_to_cache(steps, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert callable(load_afresh())
    assert "DEMOGRAM_CACHE" in caplog.text


def test_a_program_without_logging_is_told_too(steps, tmp_path, monkeypatch, capsys):
    (tmp_path / "cache").write_text("a file in the folder's place")
    for logger in (logging.root, loader._log):
        monkeypatch.setattr(logger, "handlers", [logging.NullHandler()])
    load_afresh()
    assert "\ndemogram: cannot cache" in capsys.readouterr().err


def test_a_warmed_image_compiles_nothing_when_read_only_on_another_processor(
    steps, monkeypatch, tmp_path
):
    done = demogram("warm")
    assert (done.status, steps) == (0, ["ir", "object", "object"])
    assert {*map(Path, done.out.splitlines())} == {*(tmp_path / "cache").glob("*.bin")}
    steps.clear()
    monkeypatch.setattr(cache, "_is_writable", lambda folder: False)
    assert demogram("warm").out == done.out
    monkeypatch.setattr(loader.binding, "get_host_cpu_name", lambda: "generic")
    assert cache.find(loader._object_name(Build.NATIVE)) is None
    assert callable(load_afresh())
    assert steps == []


def test_warm_says_at_once_that_there_is_nowhere_to_cache(steps, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    done = demogram("warm")
    assert (done.status, done.out, steps) == (1, "", [])
    assert "DEMOGRAM_CACHE" in done.err


def test_of_several_processes_one_compiles(steps, tmp_path):
    """The compile lasts until all have found the cache empty."""
    script = """if True:
        import os, pathlib, sys, time
        from runtime._core.fast.kernel import cache, loader

        folder, object_code = pathlib.Path(sys.argv[1]), loader._object_code
        cache.PREBUILT = folder / "prebuilt"

        def arrive(build):
            (folder / f"arrived-{os.getpid()}").touch()
            return object_code(build)

        def compile(*_):
            (folder / f"compiled-{os.getpid()}").touch()
            while len(list(folder.glob("arrived-*"))) < 3:
                time.sleep(0.02)
            return (folder / "code").read_bytes()

        loader._object_code, loader._compile = arrive, compile
        loader.load_kernel()
    """
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert len(list(tmp_path.glob("compiled-*"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="finds the compiler in /proc")
def test_ctrl_c_ends_the_compiler_too_and_spoils_nothing(steps, tmp_path):
    program = """if True:
        import pathlib, sys
        from runtime._cli.main import main
        from runtime._core.fast.kernel import cache

        cache.PREBUILT = pathlib.Path(sys.argv.pop())
        main()
    """
    command = [sys.executable, "-c", program, "warm", cache.PREBUILT]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not any(
            b"kernel.compiler" in Path(f"/proc/{child}/cmdline").read_bytes()
            for child in children.read_text().split()
        ):
            assert process.poll() is None
            time.sleep(0.05)
        compiler_pid = int(children.read_text())
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.kill(compiler_pid, 0)
    assert not list((tmp_path / "cache").glob("*.b*"))
    load_afresh()
    assert steps == ["ir", "object"]


def test_each_build_has_its_own_key():
    assert len({loader._object_name(build) for build in Build}) == len(Build)
    assert loader._ir_name(Build.NATIVE) != loader._ir_name(Build.CHECKED)


def test_an_edit_to_the_kernel_or_to_what_it_imports_changes_the_key(monkeypatch, tmp_path):
    sources = {
        "runtime/kernel/a.py": "# A\nfrom grammar.b import B\nfrom runtime import (\nc,\n)\n",
        "grammar/b.py": "B = 1\n",
        "runtime/c.py": "C = 1\n",
        "runtime/unused.py": "D = 1\n",
    }
    write_files(tmp_path, {name: text.encode() for name, text in sources.items()})
    monkeypatch.setattr(cache, "KERNEL", tmp_path / "runtime/kernel")
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "runtime")
    for name, text in sources.items():
        before = loader._ir_name(Build.NATIVE), loader._object_name(Build.NATIVE)
        (tmp_path / name).write_text(text + "# edited\n")
        after = loader._ir_name(Build.NATIVE), loader._object_name(Build.NATIVE)
        assert len({*before, *after}) == (2 if "unused" in name else 4), name
