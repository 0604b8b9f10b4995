"""The messages between the driver and its workers. A Dask worker loads this without Polars."""

from dataclasses import dataclass, field
from pathlib import Path

from runtime._errors import ReplayError
from runtime._support.public import public


@public("runtime.decode")
class BatchError(ReplayError):
    """The batch as a whole cannot go on. What it had finished is kept."""


@dataclass(frozen=True)
class Run:
    """One run of a batch, as a worker is told of it."""

    folder: Path
    """The scratch folder, for the job and the staged tables. Workers stop when it is gone."""
    job_digest: str
    version: str
    timeout: float | None
    kernel_code: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """The driver's compiled kernel, for workers on its machine."""

    @property
    def job_file(self) -> Path:
        return self.folder / "job"


@dataclass(frozen=True)
class ReplayFile:
    """One input of a batch. Its size and time tell a later run whether it has changed."""

    path: str
    size: int
    modified_ns: int
    replay_id: str = ""
    """Empty until `ReplayIds` has given it one."""


@dataclass(frozen=True)
class StagedTables:
    """A replay's tables before they are published: a folder with a file named after each."""

    folder: Path
    schemas: dict[str, str]
    """Each table's schema as text, which is enough to compare it with the dataset's."""
    parse_error: str | None


@public("runtime.decode")
@dataclass(frozen=True)
class Failure:
    """An input of a batch that gave no rows."""

    path: str
    """The file, or the path or glob that named none."""
    reason: str
    """What went wrong, in words."""
    traceback: str | None = None
    """The traceback, if the cause is an exception in code such as your extractor."""

    def __str__(self) -> str:
        return (
            self.reason
            if self.reason.startswith(f"{self.path} ")
            else f"{self.path}: {self.reason}"
        )


@dataclass(frozen=True)
class WorkerDeath:
    """The worker died, and the file may or may not be to blame."""

    how: str


Outcome = StagedTables | Failure | WorkerDeath
