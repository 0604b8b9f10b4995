"""A child process that answers pickled requests, as the batch and the service use for parsing.

Only a process can be stopped wherever it hangs, or crash and cost nothing else. `multiprocessing`
would run the user's script again in each, and cannot be used inside a Dask worker.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, cast

from runtime._support.bundled import PACKAGE

NO_REPLY = (EOFError, OSError, pickle.UnpicklingError)
"""What `WorkerProcess.ask` raises when the process has ended."""
_THREAD_SETTINGS = (
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


class WorkerProcess:
    """The parent's end. The child runs `module`, which must make a `Parent`, with `variables` added
    to its environment."""

    def __init__(self, module: str, **variables: str) -> None:
        search_path = [str(PACKAGE.parent), *map(os.path.abspath, sys.path)]
        settings = dict.fromkeys(_THREAD_SETTINGS, "1") | variables
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings | {"PYTHONPATH": os.pathsep.join(search_path)},
            # Ctrl-C is for the parent, and a kill must reach what an extractor has started.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def ask(self, request: object) -> Any:
        """Send a request, and wait for its reply."""
        pickle.dump(request, self._requests)
        self._requests.flush()
        return pickle.load(self._replies)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> int:
        """Wait for the process to end, and return its status."""
        return self._process.wait()

    def kill(self) -> None:
        with suppress(AttributeError, OSError):  # Windows has no groups
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        """Close the pipes, once no thread is asking."""
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()


class Parent:
    """The child's end. When the parent goes, it calls `on_loss` and ends the process, even in the
    middle of a replay."""

    def __init__(self, on_loss: Callable[[], object] = lambda: None) -> None:
        # What an extractor prints or reads must not get between the pickles.
        requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, args=(requests, on_loss), daemon=True).start()

    def _listen(self, requests: IO[bytes], on_loss: Callable[[], object]) -> None:
        try:
            with suppress(*NO_REPLY):
                while True:
                    self._inbox.put(pickle.load(requests))
            on_loss()
        finally:
            os._exit(0)

    def request(self) -> Any:
        """Wait for the next request."""
        return self._inbox.get()

    def reply(self, answer: object) -> None:
        pickle.dump(answer, self._replies)
        self._replies.flush()


def exit_reason(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status}"
    hint = ", as when memory runs out" if -status == signal.SIGKILL else ""
    return f"signal {-status}, {signal.strsignal(-status)}{hint}"
