"""Loads the kernel, and compiles it first if need be.

Compiling has two steps. Numba turns the sources into LLVM IR, which takes many seconds and is the
same for every processor. LLVM turns that into object code, in under a second. Both results are
stored under a hash of the sources, so an edited kernel never finds the old one's files.
"""

import ctypes
import hashlib
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Lock
from typing import Any

from llvmlite import binding

from runtime._core.fast.kernel import cache as files
from runtime._support.bundled import PACKAGE

ENTRY = "demogram_run"
CHECKED = "DEMOGRAM_CHECKED_KERNEL"
_log = logging.getLogger("demogram")
_lock = Lock()

loaded_code: dict[str, bytes] = {}
"""The object code that this process has loaded, by its file's name. A batch hands it to its
workers, so that they need no cache."""


class Build(StrEnum):
    """The kinds of object code that the kernel is compiled to."""

    NATIVE = "native"
    """For this machine's processor."""
    PORTABLE = "portable"
    """For any processor of the architecture: an image may run far from where it was built."""
    CHECKED = "checked"
    """With every load and store checked, for the fuzzer."""


class Overrun(AssertionError):
    """The checked kernel was about to touch memory that is not its to touch."""


class CompileError(RuntimeError):
    """The compiler's process failed."""


def load_kernel() -> Callable[[int], None]:
    """Give the kernel as a function of a machine's address. A call releases the GIL."""
    with _lock:
        return _loaded(Build.CHECKED if os.environ.get(CHECKED) else Build.NATIVE)


def warm() -> list[Path]:
    """Cache the kernel in every folder that takes it, and return the files that now hold it."""
    holding: list[Path] = []
    for build in (Build.NATIVE, Build.PORTABLE):
        name = _object_name(build)
        for folder in files.writable_folders():
            if not files.read(folder / name):
                files.write(folder / name, _object_code(build))
        holding += filter(files.read, (folder / name for folder in files.folders()))
    return holding


def prebuilt_files() -> dict[str, bytes]:
    """Give the files that a package carries, by name: object code for the machine that builds it
    and for its architecture, and the IR for all other machines."""
    made = {_object_name(build): _object_code(build) for build in (Build.NATIVE, Build.PORTABLE)}
    name = _ir_name(Build.PORTABLE)
    return made | {name: files.find(name) or _new_ir(Build.PORTABLE)}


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
    name = _object_name(build)
    code = loaded_code.get(name) or files.find(name)
    if code is None and build is Build.NATIVE:
        code = files.find(_object_name(Build.PORTABLE))
    loaded_code[name] = code = code or _object_code(build)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine(build))
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    # Numba's calling convention starts with places for a result and an exception.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    entry, unused = prototype(engine.get_function_address(ENTRY)), ctypes.create_string_buffer(8)
    place = ctypes.addressof(unused)  # ctypes passes a number quicker than a buffer
    function = partial(_checked, entry) if build is Build.CHECKED else partial(entry, place, place)
    vars(function)["owners"] = engine, unused  # the code is freed with its engine
    return function


def _checked(entry: Any, machine: int) -> None:
    result, overrun = ctypes.c_int64(), ctypes.c_char_p()
    if entry(ctypes.byref(result), ctypes.byref(overrun), machine) > 0:
        raise Overrun((overrun.value or b"").decode())


def _ir_name(build: Build) -> str:
    """The IR holds offsets into structures, which depend on the word size and the byte order."""
    return _name("bc", build is Build.CHECKED, sys.maxsize, sys.byteorder)


def _object_name(build: Build) -> str:
    """Any llvmlite loads any object file, so its version is left out. pip often builds a package
    with a newer one than it runs with."""
    return _name("bin", str(build), _processor(build))


def _name(suffix: str, *settings: object) -> str:
    digest = hashlib.sha256(repr((files.source_digest(), settings)).encode())
    return f"kernel-{digest.hexdigest()[:24]}.{suffix}"


def _object_code(build: Build) -> bytes:
    """Find the object code or make it. Of several processes, one compiles and the others wait."""
    name = _object_name(build)
    with files.locked(_ir_name(build)):
        if code := files.find(name):
            return code
        if ir := files.find(_ir_name(build)):
            with suppress(CompileError):  # such as IR from a newer LLVM
                code = _compile("object", build, ir)
        code = code or _compile("object", build, _new_ir(build))
        is_edited_meanwhile = name != _object_name(build)
        if not is_edited_meanwhile and not files.store(name, code):
            _tell(
                logging.WARNING, "cannot cache the decoder: set DEMOGRAM_CACHE to a writable folder"
            )
        return code


def _new_ir(build: Build) -> bytes:
    _tell(logging.INFO, "compiling the decoder for this machine; later runs reuse it")
    name, ir = _ir_name(build), _compile("ir", build)
    if name == _ir_name(build):
        files.store(name, ir)
    return ir


def _tell(level: int, text: str) -> None:
    """Log `text`, or print it if nothing handles the log: a silent pause looks like a hang."""
    if all(isinstance(one, logging.NullHandler) for one in _log.handlers + logging.root.handlers):
        print(f"demogram: {text}", file=sys.stderr, flush=True)
    else:
        _log.log(level, text)


def _compile(step: str, build: Build, ir: bytes = b"") -> bytes:
    """Run one step of `compiler` in a process of its own."""
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    # Numba would optimize each function again inside every caller. `compiler` does it once.
    environment["NUMBA_OPT"] = "0"
    environment[CHECKED] = "1" if build is Build.CHECKED else ""
    environment["PYTHONPATH"] = os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", "runtime._core.fast.kernel.compiler", step, build]
    with Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE) as compiler:
        try:
            output, errors = compiler.communicate(ir)
        finally:  # after Ctrl-C, `subprocess.run` would not wait for it to be gone
            compiler.kill()
            compiler.wait()
    if compiler.returncode:
        raise CompileError(f"the kernel did not compile:\n{errors.decode(errors='replace')}")
    return output
