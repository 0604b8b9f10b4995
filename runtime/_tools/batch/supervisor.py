"""Starts, watches and stops worker processes, for the driver's threads or a Dask worker's."""

import math
import socket
import time
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from runtime._tools.batch.tasks import BatchError, Failure, Outcome, ReplayFile, Run, WorkerDeath
from runtime._tools.worker_process import NO_REPLY, WorkerProcess, exit_reason

LOST = WorkerDeath("the Dask worker was lost")
_WATCH_SECONDS = 0.2
_IDLE_SECONDS = 60
# Polars would give freed memory back after half a second, and take it again for the next replay.
_ENVIRONMENT = {"_RJEM_MALLOC_CONF": "dirty_decay_ms:10000"}


class _Worker:
    """One worker process, and a thread that kills it at its deadline or when the run is over."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.is_busy, self._is_ready = True, False
        self.deadline = math.inf
        self.is_stopped = Event()
        self._process = WorkerProcess("runtime._tools.batch.worker", **_ENVIRONMENT)
        Thread(target=self._watch, daemon=True).start()

    def parse(self, file: ReplayFile) -> Outcome:
        try:
            if not self._is_ready:
                self._ask(self.run)
                self._is_ready = True
            self.deadline = time.monotonic() + (self.run.timeout or math.inf)
            return self._ask(file)
        except NO_REPLY:
            if time.monotonic() > self.deadline:
                return Failure(file.path, f"the timeout of {self.run.timeout:g} s has passed")
            if (status := self._process.wait()) > 0 and not self._is_ready:
                raise BatchError(f"a worker cannot start: {exit_reason(status)}") from None
            return WorkerDeath(exit_reason(status))

    def _ask(self, request: object) -> Any:
        if isinstance(reply := self._process.ask(request), BatchError):
            raise reply
        return reply

    def _watch(self) -> None:
        while self._process.is_alive() and self.run.folder.exists():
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
                self._process.kill()
        self._process.wait()
        if not self.is_busy:
            self._process.close()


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
