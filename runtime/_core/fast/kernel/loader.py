"""The compiled kernel, from a cache that is keyed on its sources, its build and the processor."""

import ctypes
import hashlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import Any

import llvmlite
from llvmlite import binding

from runtime._support.bundled import PACKAGE

ENTRY = "demogram_run"
CHECKED = "DEMOGRAM_CHECKED_KERNEL"
_LONGEST_WAIT_SECONDS = 300
_HERE = Path(__file__).resolve().parent
_OTHER_SOURCES = ("_core/engine/batch.py", "_core/state/problems.py", "../grammar/pointers.py")
_log = logging.getLogger("demogram")
_lock = Lock()


class Build(StrEnum):
    NATIVE = "native"
    PORTABLE = "portable"
    """For any processor of the architecture: an image may run far from where it was built."""
    CHECKED = "checked"
    """With every load and store checked, for the fuzzer."""


class Overrun(AssertionError):
    """The checked kernel was about to touch memory that is not its to touch."""


def load_kernel() -> Callable[[int], None]:
    """Takes a machine's address. It releases the GIL."""
    with _lock:
        return _loaded(Build.CHECKED if os.environ.get(CHECKED) else Build.NATIVE)


def warm() -> list[Path]:
    """Cache the kernel in every folder that takes it, and return the files that now hold it."""
    files: list[Path] = []
    for build in (Build.NATIVE, Build.PORTABLE):
        if missing := [p for p in _paths(build) if not _read(p) and _is_writable(p.parent)]:
            code = _cached(build) or _compile_once(build)
            for path in missing:
                _write(path, code)
        files += filter(_read, _paths(build))
    return files


def target_machine(build: Build) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    triple, cpu, features = _processor(build)
    relocation = "static" if triple.startswith("x86") else "default"
    return binding.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def _processor(build: Build) -> tuple[str, str, str]:
    if build is Build.PORTABLE:
        return binding.get_process_triple(), "", ""
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


@cache
def _loaded(build: Build) -> Callable[[int], None]:
    code = _cached(build)
    if code is None and build is Build.NATIVE:
        code = _cached(Build.PORTABLE)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine(build))
    engine.add_object_file(binding.ObjectFileRef.from_data(code or _compile_once(build)))
    engine.finalize_object()
    # Numba's calling convention starts with places for a result and an exception.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    entry, unused = prototype(engine.get_function_address(ENTRY)), ctypes.create_string_buffer(8)
    function = (
        partial(_checked, entry) if build is Build.CHECKED else partial(entry, unused, unused)
    )
    vars(function)["owner"] = engine  # of the code
    return function


def _checked(entry: Any, machine: int) -> None:
    result, overrun = ctypes.c_int64(), ctypes.c_char_p()
    if entry(ctypes.byref(result), ctypes.byref(overrun), machine) > 0:
        raise Overrun((overrun.value or b"").decode())


def _fingerprint(build: Build) -> str:
    digest = hashlib.sha256(repr((str(build), _processor(build), llvmlite.__version__)).encode())
    for path in (*sorted(_HERE.glob("*.py")), *(PACKAGE / name for name in _OTHER_SOURCES)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def _paths(build: Build) -> list[Path]:
    name = f"kernel-{_fingerprint(build)}.bin"
    return [folder / name for folder in _cache_folders()]


def _cached(build: Build) -> bytes | None:
    return next(filter(None, map(_read, _paths(build))), None)


def _compile_once(build: Build) -> bytes:
    """Of several processes that start at once, one compiles and the others wait for its file."""
    from filelock import FileLock

    paths = [path for path in _paths(build) if _is_writable(path.parent)]
    with ExitStack() as held:
        # Without the lock, or with its holder stuck, the worst is that the work is done twice.
        with suppress(IndexError, OSError, NotImplementedError):
            held.enter_context(FileLock(paths[0].with_suffix(".lock"), _LONGEST_WAIT_SECONDS))
        if (code := _cached(build)) is None:
            code = _compile(build)
            if not any(_write(path, code) for path in paths):
                _tell(
                    logging.WARNING,
                    "cannot cache the decoder: set DEMOGRAM_CACHE to a writable folder",
                )
        return code


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _cache_folders() -> Iterator[Path]:
    if chosen := os.environ.get("DEMOGRAM_CACHE"):
        yield Path(chosen)
        return
    from platformdirs import user_cache_path

    with suppress(RuntimeError):  # a user with no home
        yield user_cache_path("demogram")
    yield _HERE / "__pycache__"


def _read(path: Path) -> bytes | None:
    """A file starts with the checksum of its code, since loading a damaged one would crash."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    return data[size:] if hashlib.sha256(data[size:]).digest() == data[:size] else None


def _write(path: Path, code: bytes) -> bool:
    with suppress(OSError):
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:
            draft = Path(file.name)
        try:
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.chmod(0o644)
            draft.replace(path)
            return True
        finally:
            draft.unlink(missing_ok=True)
    return False


def _tell(level: int, text: str) -> None:
    """In a program that has not set up logging, a silent pause would look like a hang."""
    if all(isinstance(one, logging.NullHandler) for one in _log.handlers + logging.root.handlers):
        print(f"demogram: {text}", file=sys.stderr, flush=True)
    else:
        _log.log(level, text)


def _compile(build: Build) -> bytes:
    _tell(logging.INFO, "compiling the decoder for this machine; later runs reuse it")
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    # Numba would optimize each function again inside every caller. `compiler` does it once.
    environment["NUMBA_OPT"] = "0"
    environment[CHECKED] = "1" if build is Build.CHECKED else ""
    environment["PYTHONPATH"] = os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", "runtime._core.fast.kernel.compiler", build]
    with Popen(command, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as compiler:
        try:
            code, complaints = compiler.communicate()
        finally:  # after Ctrl-C, `subprocess.run` would not wait for it to be gone
            compiler.kill()
            compiler.wait()
    if compiler.returncode:
        raise RuntimeError(f"the kernel did not compile:\n{complaints.decode(errors='replace')}")
    return code
