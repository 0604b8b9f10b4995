"""Files that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO

_Path = str | os.PathLike[str]
_OF_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)


@contextmanager
def whole_file(path: _Path) -> Iterator[IO[bytes]]:
    """Write to a temporary name beside `path`, and rename at the end."""
    with _renamed_together() as draft, draft(path) as file:
        yield file


@contextmanager
def whole_files(folder: _Path) -> Iterator[Callable[[_Path], AbstractContextManager[IO[bytes]]]]:
    """Give a `whole_file` for files in `folder`, none of which appears unless all do.

    The folder is made if need be, and then removed again on failure.
    """
    missing = [one for one in (Path(folder), *Path(folder).parents) if not one.exists()]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with _renamed_together() as draft:
            yield draft
    except BaseException:
        for made in missing:
            with suppress(OSError):
                made.rmdir()
        raise


@contextmanager
def write_errors(name: _Path) -> Iterator[None]:
    """Add the file's name to errors of writing, such as a full disk, which come without one."""
    try:
        yield
    except OSError as error:
        if error.errno not in _OF_WRITING or error.filename:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(name)) from None


@contextmanager
def _renamed_together() -> Iterator[Callable[[_Path], AbstractContextManager[IO[bytes]]]]:
    targets: dict[Path, Path] = {}

    @contextmanager
    def drafted(path: _Path) -> Iterator[IO[bytes]]:
        target = Path(path)
        if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
            file = target.open("wb")
        else:
            target = target.resolve()
            draft = target.with_name(f".demogram-{os.urandom(6).hex()}.part")
            targets[draft] = target
            try:
                file = draft.open("xb")
            except OSError as error:
                raise OSError(error.errno, error.strerror, os.fspath(path)) from None
            with suppress(OSError):
                shutil.copymode(target, draft)
        with write_errors(path), file:
            yield file

    try:
        yield drafted
        for draft, target in targets.items():
            draft.replace(target)
    finally:
        for draft in targets:
            with suppress(OSError):
                draft.unlink()
