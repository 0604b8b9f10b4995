"""The pools that run a batch's tasks: this machine's cores, or a Dask cluster."""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from runtime._core.fast.kernel.loader import loaded_code
from runtime._query.engines import EngineName, load_engine
from runtime._tools.batch.supervisor import LOST, parse_in_worker, parse_once, stop_workers
from runtime._tools.batch.tasks import BatchError, Outcome, ReplayFile, Run

_RECOUNT_SECONDS = 1
_log = logging.getLogger("demogram")


class LocalPool:
    """Runs each task in a worker process on this machine, with a thread that waits for it."""

    def __init__(self, workers: int | None, engine: EngineName) -> None:
        self._size, self._engine = workers or _cores(), engine
        self._threads = ThreadPoolExecutor(self._size, "demogram-batch")
        self._run: Run | None = None

    def size(self) -> int:
        return self._size

    def submit(self, run: Run, file: ReplayFile) -> Future[Outcome]:
        if self._run is None:
            load_engine(self._engine)
            self._run = replace(run, kernel_code=dict(loaded_code))
        return self._threads.submit(parse_in_worker, self._run, file)

    def outcome(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._run is not None:
            # Without its job, a worker that starts just now goes no further.
            self._run.job_file.unlink(missing_ok=True)
            stop_workers(self._run)
        self._threads.shutdown()


class ClusterPool:
    """Runs each task on a Dask worker, which keeps a worker process for it."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._size, self._recount_at = 1, 0.0
        self._claims: dict[Future[Outcome], Path] = {}

    def size(self) -> int:
        """Count the cluster's threads, afresh every second, since workers come and go."""
        if time.monotonic() > self._recount_at:
            with _cluster_errors():
                size = sum(self._client.nthreads().values())
            if self._size and not size:
                _log.info("the cluster has no workers: waiting for one")
            self._size, self._recount_at = size, time.monotonic() + _RECOUNT_SECONDS
        return self._size

    def submit(self, run: Run, file: ReplayFile) -> Future[Outcome]:
        claim = run.folder / f"claim-{secrets.token_hex(8)}"
        with _cluster_errors():
            future = self._executor.submit(parse_once, run, file, claim)
        self._claims[future] = claim
        return future

    def outcome(self, future: Future[Outcome]) -> Outcome:
        from distributed import KilledWorker

        self._claims.pop(future).unlink(missing_ok=True)
        with _cluster_errors():
            try:
                return future.result()
            except KilledWorker:  # Dask has given up on it
                return LOST

    def close(self) -> None:
        if self._client.status == "running":
            self._executor.shutdown(wait=False)


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except BatchError:
        raise
    except Exception as error:
        raise BatchError(
            f"the cluster failed: {type(error).__name__}: {error}. Is the scheduler running, "
            "and is demogram installed there and on every worker?"
        ) from error


Pool = LocalPool | ClusterPool


def connected(scheduler: Any) -> AbstractContextManager[Any]:
    """Connect to a scheduler's address. None, or a client, is passed through and left open."""
    if scheduler is None or hasattr(scheduler, "get_executor"):
        return nullcontext(scheduler)
    return closing(_client(scheduler))


def _client(address: Any) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise BatchError("a cluster needs Dask: pip install 'demogram[cluster]'") from error
    if not address:  # Dask would start a cluster of its own
        raise BatchError("the scheduler's address is empty")
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BatchError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _cores() -> int:
    """Count the cores that this process may use. Polars knows a container's quota too."""
    return (os.cpu_count() or 1) if "POLARS_MAX_THREADS" in os.environ else pl.thread_pool_size()
