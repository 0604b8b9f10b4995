"""What a test of spec files found."""

from dataclasses import dataclass
from enum import StrEnum

from runtime._support.public import public

EXAMPLES = 30
"""About how many replays each row gets, unless the user says."""


@public("runtime.decode")
class RowOutcome(StrEnum):
    """How the test of one spec row ended."""

    PASSED = "passed"
    """Both engines read back every value that the encoder wrote."""
    FAILED = "failed"
    """A value did not come back, or could not be written."""
    NO_BITS = "no_bits"
    """The row describes no bits, as a limit or an alias does. It was only checked on loading."""
    UNTESTED = "untested"
    """The row describes bits, but no replay that was tried could use it."""


@public("runtime.decode")
@dataclass(frozen=True)
class RowResult:
    """The test of one spec row, for one game and one range of builds."""

    origin: str
    """The file that has the row."""
    section: str
    """The row's section, such as `types`."""
    name: str
    """The row's name in its section."""
    game: str | None
    """`dota`, `csgo` or `citadel`. None for a row that was tried in no game."""
    builds: tuple[int, int | None] | None
    """The first and last build, where None is no last. None for the builds that no row names."""
    outcome: RowOutcome
    """How the test ended."""
    detail: str
    """What was tested, what went wrong, or why there was nothing to test."""
    examples: int = 0
    """How many generated replays came back as they were written."""
    smallest: str | None = None
    """After a failure, the smallest value found that fails, as Python would print it."""


@public("runtime.decode")
@dataclass(frozen=True)
class SpecReport:
    """The result of `round_trip_specs`."""

    rows: list[RowResult]
    """A result for each row, game and range of builds."""
    seed: int
    """The seed that repeats this run."""

    @property
    def failures(self) -> list[RowResult]:
        """The results whose outcome is `FAILED`."""
        return [row for row in self.rows if row.outcome is RowOutcome.FAILED]

    @property
    def ok(self) -> bool:
        """Whether no row failed."""
        return not self.failures
