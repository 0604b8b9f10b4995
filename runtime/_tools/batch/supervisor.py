"""Starts, watches and stops worker processes, for the driver's threads or a Dask worker's.

Only a process can be stopped wherever it hangs, or crash and cost nothing else. `multiprocessing`
would run the user's script again in each, and cannot be used inside a Dask worker.
"""

import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import IO, Any, cast

from runtime._support.bundled import PACKAGE
from runtime._tools.batch.tasks import BatchError, Failure, Outcome, ReplayFile, Run, WorkerDeath

LOST = WorkerDeath("the Dask worker was lost")
_WATCH_SECONDS = 0.2
_IDLE_SECONDS = 60
_THREAD_SETTINGS = (
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


class _Worker:
    """One worker process, and a thread that kills it at its deadline or when the run is over."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.is_busy, self._is_ready = True, False
        self.deadline = math.inf
        self.is_stopped = Event()
        search_path = [str(PACKAGE.parent), *map(os.path.abspath, sys.path)]
        settings = dict.fromkeys(_THREAD_SETTINGS, "1")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "runtime._tools.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings | {"PYTHONPATH": os.pathsep.join(search_path)},
            # Ctrl-C is for the driver, and a kill must reach what an extractor has started.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        Thread(target=self._watch, daemon=True).start()

    def parse(self, file: ReplayFile) -> Outcome:
        try:
            if not self._is_ready:
                self._ask(self.run)
                self._is_ready = True
            self.deadline = time.monotonic() + (self.run.timeout or math.inf)
            return self._ask(file)
        except (EOFError, OSError, pickle.UnpicklingError):
            if time.monotonic() > self.deadline:
                return Failure(file.path, f"the timeout of {self.run.timeout:g} s has passed")
            if (status := self._process.wait()) > 0 and not self._is_ready:
                raise BatchError(f"a worker cannot start: {_exit_reason(status)}") from None
            return WorkerDeath(_exit_reason(status))

    def _ask(self, request: object) -> Any:
        pickle.dump(request, self._requests)
        self._requests.flush()
        if isinstance(reply := pickle.load(self._replies), BatchError):
            raise reply
        return reply

    def _watch(self) -> None:
        while self._process.poll() is None and self.run.folder.exists():
            with _lock:
                if time.monotonic() > self.deadline:
                    _workers.discard(self)
                    break
            if self.is_stopped.wait(_WATCH_SECONDS):
                return
        self.stop()

    def stop(self) -> None:
        with _lock:
            _workers.discard(self)
            if not self.is_stopped.is_set():
                self.is_stopped.set()
                with suppress(AttributeError, OSError):  # Windows has no groups
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()
        self._process.wait()
        if not self.is_busy:
            for pipe in (self._requests, self._replies):
                with suppress(OSError):
                    pipe.close()


_lock = Lock()
_workers: set[_Worker] = set()


def parse_in_worker(run: Run, file: ReplayFile) -> Outcome:
    """Have an idle worker, or a new one, parse a file, and wait for the outcome."""
    with _lock:
        if not run.folder.exists():
            raise BatchError(
                f"{socket.gethostname()} does not see {run.folder}: the replays and the dataset "
                "must be on storage that all workers share, under the same paths"
            )
        idle = (worker for worker in _workers if worker.run == run and not worker.is_busy)
        worker = next(idle, None) or _Worker(run)
        worker.is_busy, worker.deadline = True, math.inf
        _workers.add(worker)
    is_sound = False
    try:
        outcome = worker.parse(file)
        is_sound = not isinstance(outcome, WorkerDeath)
        return outcome
    finally:
        with _lock:
            # A driver that is killed cannot say that the run is over.
            worker.is_busy, worker.deadline = False, time.monotonic() + _IDLE_SECONDS
            if not (is_kept := is_sound and worker in _workers):
                _workers.discard(worker)
        if not is_kept:
            worker.stop()


def parse_once(run: Run, file: ReplayFile, claim: Path) -> Outcome:
    """Parse a file on a Dask worker, unless another has begun it already.

    Dask gives a lost worker's tasks to the others, and the file that killed one would kill them
    too. So a task that finds its `claim` taken goes back to the driver, to be tried alone.
    """
    try:
        claim.touch(exist_ok=False)
    except FileExistsError:
        return LOST
    except FileNotFoundError:
        pass  # the storage is not shared, which `parse_in_worker` reports
    return parse_in_worker(run, file)


def stop_workers(run: Run) -> None:
    with _lock:
        workers = [worker for worker in _workers if worker.run == run]
    for worker in workers:
        worker.stop()


def _exit_reason(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status}"
    hint = ", as when memory runs out" if -status == signal.SIGKILL else ""
    return f"signal {-status}, {signal.strsignal(-status)}{hint}"
