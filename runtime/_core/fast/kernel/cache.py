"""The files that hold the compiled kernel: those in the user's cache, and those in the package."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from runtime._support.atomic_files import whole_file
from runtime._support.bundled import PACKAGE

KERNEL = Path(__file__).resolve().parent
PREBUILT = KERNEL / "prebuilt"
"""Filled when the package is built, and only read after that."""
_LONGEST_WAIT_SECONDS = 300
_PROJECT_IMPORT = re.compile(rb"\nfrom ((?:runtime|grammar)[\w.]*) import (\([^)]*\)|.*)")


def source_digest() -> str:
    """Hash the kernel's modules, and the project's modules from which they import constants."""
    sources = set(KERNEL.glob("*.py"))
    for path in [*sources]:
        for module, names in _PROJECT_IMPORT.findall(path.read_bytes()):
            base = PACKAGE.parent.joinpath(*module.decode().split("."))
            sources.add(base.with_suffix(".py"))
            sources.update(base / f"{name.decode()}.py" for name in re.findall(rb"\w+", names))
    digests = sorted(
        hashlib.sha256(path.read_bytes()).digest() for path in sources if path.exists()
    )
    return hashlib.sha256(b"".join(digests)).hexdigest()


def folders() -> list[Path]:
    """List the folders in which a compiled kernel may be stored, best first."""
    if chosen := os.environ.get("DEMOGRAM_CACHE"):
        return [Path(chosen)]
    from platformdirs import user_cache_path

    with suppress(RuntimeError):  # a user with no home
        return [user_cache_path("demogram"), KERNEL / "__pycache__"]
    return [KERNEL / "__pycache__"]


def writable_folders() -> list[Path]:
    return [*filter(_is_writable, folders())]


def find(name: str) -> bytes | None:
    """Give the contents of the first undamaged file of this name."""
    return next(filter(None, (read(folder / name) for folder in [*folders(), PREBUILT])), None)


def store(name: str, data: bytes) -> bool:
    """Write a file to the first folder that takes it, and say whether any did."""
    return any(write(folder / name, data) for folder in writable_folders())


def read(path: Path) -> bytes | None:
    """Read a file and check its checksum, since loading damaged code would crash."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    return data[size:] if hashlib.sha256(data[size:]).digest() == data[:size] else None


def write(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        with whole_file(path) as file:
            file.write(hashlib.sha256(data).digest() + data)
        path.chmod(0o644)  # an image's cache is made by one user, and read by another
        return True
    return False


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep other processes from making the file `name` meanwhile. Without a lock, or with its
    holder stuck, the worst that happens is that the work is done twice."""
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(IndexError, OSError, NotImplementedError):
            path = (writable_folders()[0] / name).with_suffix(".lock")
            held.enter_context(FileLock(path, _LONGEST_WAIT_SECONDS))
        yield


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False
