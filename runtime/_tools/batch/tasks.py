"""What the driver and its workers say to each other. A Dask worker loads this without Polars."""

from dataclasses import dataclass, field
from pathlib import Path

from runtime._errors import ReplayError
from runtime._support.public import public


@public("runtime.decode")
class BatchError(ReplayError):
    """The batch as a whole cannot go on. What it had finished is kept."""


@dataclass(frozen=True)
class Run:
    folder: Path
    """Holds the job and the drafts. Workers stop when it is gone."""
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
    path: str
    size: int
    modified_ns: int
    replay_id: str = ""
    """The dataset gives it."""


@dataclass(frozen=True)
class Draft:
    """A replay's tables, which no reader sees yet: a file for each, named like its folder."""

    folder: Path
    schemas: dict[str, str]
    """As text, which is enough to tell that a table's columns are the usual ones."""
    parse_error: str | None


@public("runtime.decode")
@dataclass(frozen=True)
class Failure:
    """A file that gave nothing."""

    path: str
    reason: str
    traceback: str | None = None
    """Of an exception that is not about the file, such as one in your extractor."""

    def __str__(self) -> str:
        return (
            self.reason
            if self.reason.startswith(f"{self.path} ")
            else f"{self.path}: {self.reason}"
        )


@dataclass(frozen=True)
class Death:
    """The worker died, and the file may or may not be to blame."""

    how: str


Outcome = Draft | Failure | Death
