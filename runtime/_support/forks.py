"""Refusing work that would hang in a forked process.

`fork` copies no threads. Once Polars has started its pool, a child inherits a pool with no threads
in it, and waits on that for ever, in native code that no time-out can interrupt.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")
_POLARS_THREAD = re.compile(r"polars-\d|async-executor")

_has_used_polars = _is_forking_with_threads = _has_lost_threads = False


def forked_error(cause: str) -> RuntimeError:
    """Make the error for work that a forked process cannot do."""
    return RuntimeError(
        f"this process was forked {cause}, and would wait for ever on threads that a fork does not "
        'copy. Start workers with "spawn", as in multiprocessing.get_context("spawn").Pool(), or '
        "let decode.parse_many() start them from the main process"
    )


def require_polars() -> None:
    """Call this before work that may go to Polars' threads. It raises if they are gone."""
    global _has_used_polars
    if _has_lost_threads:
        raise forked_error("after Polars had run, as it does in parse() and in queries")
    _has_used_polars = True


def _polars_has_threads() -> bool:
    """Linux names its threads, so it also tells of the user's own work. Elsewhere, go by ours."""
    if "polars" not in sys.modules or not _THREADS.is_dir():
        return _has_used_polars
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has just ended
            if _POLARS_THREAD.match((thread / "comm").read_text("latin-1")):
                return True
    return False


def _before_fork() -> None:
    global _is_forking_with_threads
    _is_forking_with_threads = _has_lost_threads or _polars_has_threads()


def _in_child() -> None:
    global _has_lost_threads
    _has_lost_threads = _is_forking_with_threads


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
