"""The service's worker processes."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from runtime._errors import ReplayError
from runtime._tools.serve.tasks import Settings, Task, Verdict
from runtime._tools.worker_process import NO_REPLY, WorkerProcess, exit_reason

_log = logging.getLogger("demogram")
# Polars would keep the memory that it frees, which adds to an idle worker's and to the next peak.
_ENVIRONMENT = {"_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0"}


class _Worker:
    """One process, which starts to warm up at once, and the thread that waits for its replies."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.process = WorkerProcess("runtime._tools.serve.worker", **_ENVIRONMENT)
        self._thread = ThreadPoolExecutor(1, "demogram-serve")
        self._greeting = self._thread.submit(self.process.ask, (settings, folder))

    async def warm(self) -> None:
        await asyncio.shield(self._in_turn(lambda: None))
        self._greeting.result()

    async def ask(self, task: Task) -> Verdict | None:
        return await self._in_turn(self.process.ask, task)

    async def death(self) -> str:
        return exit_reason(await asyncio.to_thread(self.process.wait))

    def stop(self) -> None:
        self.process.kill()
        self._thread.submit(self.process.wait)
        self._thread.submit(self.process.close)
        self._thread.shutdown(wait=False)

    def _in_turn(self, *call: Any) -> asyncio.Future[Any]:
        return asyncio.wrap_future(self._thread.submit(*call))


class Pool:
    """Gives each task to the next free worker. One that fails or is given up is replaced."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._all: set[_Worker] = set()
        self._free: asyncio.Queue[_Worker] = asyncio.Queue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._all:
            worker.stop()

    async def start(self) -> None:
        """Start the workers, and wait until all are warm."""
        for _ in range(self._settings.workers):
            self._free.put_nowait(self._started())
        for worker in self._all:
            try:
                await worker.warm()
            except NO_REPLY:
                raise ReplayError(f"a worker cannot start: {await worker.death()}") from None

    async def run(self, task: Task) -> Verdict | None:
        """Have a worker write a task's answer. If it does not, return why."""
        worker, timeout = await self._free.get(), self._settings.timeout
        try:
            if not worker.process.is_alive():
                _log.warning("an idle worker has died: %s", await worker.death())
                worker = self._replaced(worker)
            await worker.warm()
            try:
                async with asyncio.timeout(timeout):
                    verdict = await worker.ask(task)
            except asyncio.CancelledError:
                worker = self._replaced(worker)
                raise
            if verdict and not verdict.blames_replay:  # it may be unfit for the next task too
                worker = self._replaced(worker)
            return verdict
        except TimeoutError:
            worker = self._replaced(worker)
            return Verdict(f"the timeout of {timeout:g} s has passed", blames_replay=False)
        except NO_REPLY:
            worker, dead = self._replaced(worker), worker
            return Verdict(f"the worker died: {await dead.death()}", blames_replay=False)
        finally:
            self._free.put_nowait(worker)

    def _started(self) -> _Worker:
        self._all.add(worker := _Worker(self._settings, self._folder))
        return worker

    def _replaced(self, worker: _Worker) -> _Worker:
        if worker in self._all:
            self._all.remove(worker)
            worker.stop()
        return self._started()
