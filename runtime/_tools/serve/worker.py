"""The process that answers the service's requests: python -m runtime._tools.serve.worker

It gets the `Settings` and the service's folder, and then a `Task` at a time.
"""

import ctypes
import errno
import gc
import json
import shutil
import signal
import sys
import traceback
import warnings
from pathlib import Path
from typing import IO

from runtime._errors import ReplayError, ReplayWarning, SpecError, TruncatedReplayError
from runtime._games import GAMES
from runtime._games.dota import parse  # noqa: F401  (so that no request waits for it)
from runtime._games.dota.opendota_log.closing import why_not_whole
from runtime._games.dota.opendota_log.log import event_log, write_lines
from runtime._query.engines import EngineName, load_engine
from runtime._query.session import Session
from runtime._tools.serve.blob import NEEDED_FIELDS, blob_of
from runtime._tools.serve.tasks import Settings, Task, Verdict
from runtime._tools.worker_process import Parent


def answer(settings: Settings, task: Task) -> Verdict | None:
    """Write a task's answer. If there is none, return why."""
    try:
        # Neither is made here, so that a request that has just been given up leaves no file.
        with task.replay.open("rb") as replay, task.answer.open("r+b") as file:
            _write(settings, replay, file, task.wants_blob)
    except Exception as error:
        return _verdict(error, task)
    return None


def _verdict(error: Exception, task: Task) -> Verdict:
    first: BaseException = error
    while first.__context__ is not None:
        first = first.__context__
    # The library reports these as a limit or as an unreadable file, but the replay may be sound.
    if isinstance(first, MemoryError):
        return Verdict("the worker has run out of memory", blames_replay=False)
    if isinstance(first, OSError) and first.errno in (errno.ENOMEM, errno.ENOSPC, errno.EIO):
        return Verdict(f"the worker failed: {first.strerror}", blames_replay=False)
    if isinstance(error, ReplayError):
        reason = error._without_advice().replace(str(task.replay), "the replay")
        is_ours = isinstance(error, SpecError)
        return Verdict(reason, not is_ours, isinstance(error, TruncatedReplayError))
    traceback.print_exception(error)
    return Verdict(f"the worker failed with {type(error).__name__}", blames_replay=False)


def _write(settings: Settings, replay: IO[bytes], file: IO[bytes], wants_blob: bool) -> None:
    with Session(replay, GAMES, specs=settings.specs) as session:
        if not wants_blob:
            write_lines(event_log(session, strict=True), file)
            return
        session.must_decode_all = True
        match = session.parse(only=NEEDED_FIELDS)
        if fault := why_not_whole(session):
            raise fault
    file.write(json.dumps(blob_of(match.to_opendota()), separators=(",", ":")).encode())


def _cap_memory(size: int) -> None:
    """Make allocations fail beyond a size. Only Linux counts them against this limit."""
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        size = size if most == resource.RLIM_INFINITY else min(size, most)
        resource.setrlimit(resource.RLIMIT_DATA, (size, most))


def _release_memory() -> None:
    """Hand a request's memory back to the system. The GNU C library only does so when asked."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def main() -> None:
    # A service manager may send this to every process, and running requests are to finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    warnings.simplefilter("ignore", ReplayWarning)
    folders: list[Path] = []
    # A service that is killed cannot delete its files.
    parent = Parent(on_loss=lambda: shutil.rmtree(folders[0], ignore_errors=True))
    settings, folder = parent.request()
    folders.append(folder)
    load_engine(EngineName.FAST)
    _cap_memory(settings.worker_bytes)
    gc.freeze()
    parent.reply(None)
    while True:
        parent.reply(answer(settings, parent.request()))
        _release_memory()


if __name__ == "__main__":
    main()
