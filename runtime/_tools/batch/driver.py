"""Runs a batch: hands replays to the workers, and adds their tables to the dataset."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from runtime import __version__
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._games.dota.export.tables import TableNames
from runtime._games.dota.extractors.base import Extractor
from runtime._query.queries import Query
from runtime._support.forks import require_polars
from runtime._support.public import public
from runtime._support.warn import warn
from runtime._tools.batch.dataset import FAILURES, Dataset, opened_dataset
from runtime._tools.batch.inputs import Inputs, PathName, Paths
from runtime._tools.batch.job import Job
from runtime._tools.batch.pools import ClusterPool, LocalPool, Pool, connected
from runtime._tools.batch.replay_ids import ReplayIds
from runtime._tools.batch.schemas import SchemaConflict, valid_text
from runtime._tools.batch.tasks import (
    BatchError,
    Failure,
    Outcome,
    ReplayFile,
    Run,
    StagedTables,
    WorkerDeath,
)

# One at work and one waiting, so that no worker stands idle while the driver is busy.
_TASKS_A_WORKER = 2
_WAIT_SECONDS = 0.25
_log = logging.getLogger("demogram")


@public("runtime.decode")
@dataclass
class BatchResult:
    """What a batch has done so far. Each input ends up parsed, skipped or a failure."""

    out: Path
    """The dataset's folder."""
    total: int
    """The number of inputs, with the paths that named no replay."""
    parsed: int = 0
    """The number of replays that this run has added or replaced."""
    skipped: int = 0
    """The number of replays that an earlier run had added."""
    partial: int = 0
    """How many of the parsed and the skipped could not be read whole."""
    failures: list[Failure] = field(default_factory=list)
    """The inputs that gave no rows, each with the reason."""

    @property
    def finished(self) -> int:
        """The number of inputs that have been dealt with, out of `total`."""
        return self.parsed + self.skipped + len(self.failures)

    def __str__(self) -> str:
        counts = f"{self.parsed} parsed, {self.skipped} done before, {len(self.failures)} failed"
        notes = [f"{self.out}: {counts}"]
        if self.partial:
            notes.append(f"{self.partial} partial (see is_partial in the table replays)")
        if self.failures:
            notes.append(f"the reasons are in {self.out / FAILURES}")
        return "; ".join(notes)


def parse_many(
    paths: Paths,
    out: PathName,
    *,
    tables: TableNames = None,
    analysis: bool = False,
    extractors: Iterable[Extractor | type[Extractor]] = (),
    queries: Mapping[str, Query] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    overwrite: bool = False,
    specs: SpecPaths = (),
    engine: str = "fast",
    resume: bool = False,
    limits: Mapping[str, int] | None = None,
    on_progress: Callable[[BatchResult], object] | None = None,
) -> BatchResult:
    """Turn files, folders and globs into one Parquet dataset in `out`: a folder for each table.

    `tables` picks among the built-in tables, and `analysis` adds those that are made only on
    request. Your `extractors` and named `queries` add tables of
    their own. It runs on so many `workers`, by default one for each core, or on the Dask cluster
    whose address or client is `scheduler`. A file that fails, or takes more than `timeout` seconds,
    is listed in the result, with a warning. What `out` has already is skipped, unless `overwrite`.

    `on_progress` gets the result so far, after each replay. `specs`, `engine`, `resume` and
    `limits` are as for `open`. Raises `BatchError` if the batch as a whole cannot go on.
    """
    if workers is not None and (workers < 1 or scheduler is not None):
        raise ValueError("workers must be 1 or more, and does not go with a scheduler")
    if timeout is not None and not 0 < timeout <= math.inf:
        raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    require_polars()
    job = Job.checked(
        tables, extractors, queries, Layers.load(specs, limits), engine, resume, analysis
    )
    packed = job.packed(for_other_machines=scheduler is not None)
    with closing(Inputs(paths)) as inputs:
        if not len(inputs):
            why = "".join(f": {one}" for one in inputs.unusable[:1])
            raise BatchError(f"found no replays{why}")
        result = BatchResult(Path(out).expanduser(), len(inputs) + len(inputs.unusable))
        with (
            connected(scheduler) as client,
            opened_dataset(result.out.resolve(), job, overwrite) as dataset,
            closing(ClusterPool(client) if client else LocalPool(workers, job.engine)) as pool,
            closing(ReplayIds(dataset.records())) as ids,
        ):
            run = Run(dataset.run_folder, hashlib.sha256(packed).hexdigest(), __version__, timeout)
            run.job_file.write_bytes(packed)
            driver = _Driver(job, run, dataset, pool, result, on_progress or (lambda _: None))
            files = (
                one if isinstance(one, Failure) else replace(one, replay_id=ids.id_of(one))
                for one in inputs
            )
            driver.drive(chain(inputs.unusable, files))
    if result.failures or result.partial:
        warn(str(result))
    return result


class _Driver:
    """Keeps the pool supplied with replays, and records what becomes of each."""

    def __init__(
        self,
        job: Job,
        run: Run,
        dataset: Dataset,
        pool: Pool,
        result: BatchResult,
        on_progress: Callable[[BatchResult], object],
    ) -> None:
        self._job, self._run, self._dataset, self._pool = job, run, dataset, pool
        self._result, self._on_progress = result, on_progress
        self._running: dict[Future[Outcome], ReplayFile] = {}
        self._to_retry: list[ReplayFile] = []

    def drive(self, inputs: Iterable[ReplayFile | Failure]) -> None:
        self._on_progress(self._result)
        for file in inputs:
            if isinstance(file, Failure):
                self._fail(file)
            elif not self._skip(file):
                while len(self._running) >= _TASKS_A_WORKER * max(self._pool.size(), 1):
                    self._collect()
                self._running[self._pool.submit(self._run, file)] = file
        while self._running:
            self._collect()
        # Run alone, a file has all the memory, so a second death is that file's fault.
        for file in self._to_retry:
            self._running[self._pool.submit(self._run, file)] = file
            while self._running:
                self._collect(is_last_try=True)

    def _skip(self, file: ReplayFile) -> bool:
        if (record := self._dataset.record(file.replay_id)) is None:
            return False
        settings = self._job.settings(record["game"], record["build"], record["is_partial"])
        then = record["size"], record["modified_ns"], record["settings"]
        if then != (file.size, file.modified_ns, settings):
            return False
        if record["path"] != (path := valid_text(file.path)):
            self._dataset.set_path(file.replay_id, path)
        self._result.skipped += 1
        self._result.partial += record["is_partial"]
        self._on_progress(self._result)
        return True

    def _collect(self, is_last_try: bool = False) -> None:
        """Handle the tasks that have finished. The wait is short, because workers may join, and
        because Ctrl-C cannot end an endless wait once Polars is imported."""
        for future in wait(self._running, _WAIT_SECONDS, FIRST_COMPLETED).done:
            file, outcome = self._running.pop(future), self._pool.outcome(future)
            if isinstance(outcome, WorkerDeath) and not is_last_try:
                _log.info(
                    "%s: its worker died (%s); it will be tried again", file.path, outcome.how
                )
                self._to_retry.append(file)
            else:
                self._take(file, outcome)

    def _take(self, file: ReplayFile, outcome: Outcome) -> None:
        match outcome:
            case Failure():
                self._fail(outcome)
            case WorkerDeath():
                self._fail(Failure(file.path, f"its worker died twice: {outcome.how}"))
            case StagedTables():
                self._add(file, outcome)

    def _add(self, file: ReplayFile, staged: StagedTables) -> None:
        try:
            self._dataset.add(file.replay_id, staged)
        except SchemaConflict as error:
            self._fail(Failure(file.path, str(error)))
            return
        self._result.parsed += 1
        if staged.parse_error is not None:
            self._result.partial += 1
            _log.warning("partial: %s: %s", file.path, staged.parse_error)
        self._on_progress(self._result)

    def _fail(self, failure: Failure) -> None:
        self._dataset.log_failure(failure)
        self._result.failures.append(failure)
        _log.warning("failed: %s", failure)
        self._on_progress(self._result)
