"""The compiled kernel, from a cache that is keyed on its sources and the processor."""

import ctypes
import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import Any

import llvmlite
from llvmlite import binding

ENTRY = "demogram_run"
_HERE = Path(__file__).resolve().parent
_OTHER_SOURCES = ("_state/batch.py", "_state/problems.py")
_log = logging.getLogger("demogram")
_log.addHandler(logging.NullHandler())
_lock = Lock()


def load_kernel() -> Callable[[int], None]:
    """Takes a machine's address. It releases the GIL."""
    with _lock:
        return _loaded()


def target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    triple, cpu, features = _processor()
    relocation = "static" if triple.startswith("x86") else "default"
    return binding.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def _processor() -> tuple[str, str, str]:
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


@cache
def _loaded() -> Callable[[int], None]:
    name = f"kernel-{_fingerprint()}.bin"
    code = next(filter(None, (_read(folder / name) for folder in _cache_folders())), None)
    if code is None:
        code = _compile()
        if not any(_write(folder / name, code) for folder in _cache_folders()):
            _log.warning("cannot cache the decoder: set DEMOGRAM_CACHE to a writable folder")
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    # Numba's calling convention starts with places for a result and an exception. There are none.
    prototype = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    unused = ctypes.create_string_buffer(8)
    function = partial(prototype(engine.get_function_address(ENTRY)), unused, unused)
    vars(function)["owner"] = engine  # of the code
    return function


def _fingerprint() -> str:
    digest = hashlib.sha256(repr((_processor(), llvmlite.__version__)).encode())
    for path in (*sorted(_HERE.glob("*.py")), *(_HERE.parent / name for name in _OTHER_SOURCES)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def _cache_folders() -> Iterator[Path]:
    if chosen := os.environ.get("DEMOGRAM_CACHE"):
        yield Path(chosen)
        return
    from platformdirs import user_cache_path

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
        path.parent.mkdir(parents=True, exist_ok=True)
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


def _compile() -> bytes:
    _log.info("compiling the decoder for this machine; later runs reuse it")
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    # Numba would optimize each function again inside every caller. `compiler` does it once.
    environment["NUMBA_OPT"] = "0"
    environment["PYTHONPATH"] = os.pathsep.join([str(_HERE.parents[1]), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", "runtime._kernel.compiler"]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"the kernel did not compile:\n{done.stderr.decode(errors='replace')}")
    return done.stdout
