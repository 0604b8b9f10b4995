"""What the doctor has found. `--json` prints these as they are."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from runtime._model.needs import Lack

FORMAT = 1
RowValue = str | int | dict[str, Any]
"""What a spec row is set to: a codec, a kind, a number or a whole row."""


class Verdict(StrEnum):
    SOUND = "sound"
    MENDED = "mended"
    CUT_SHORT = "cut short"
    """All that there is decodes, with the rows if there are any."""
    DAMAGED = "damaged"
    CHANGED = "changed"
    """The format seems to have changed, in a way that no row was found for."""


@dataclass
class Failure:
    """Where and why decoding fails. What is not known is None."""

    cause: str
    offset: int | None
    """The record's offset in the unpacked file."""
    tick: int | None
    entity: int | None = None
    class_name: str | None = None
    field: str | None = None
    declared_type: str | None = None
    bit: int | None = None
    """The position from the start of the message's `entity_data`, or of the baseline."""
    in_baseline: bool = False


@dataclass
class Fit:
    """A codec or a kind under which the bits decode."""

    answer: str
    samples: list[Any]


@dataclass
class Finding:
    """A row that is needed, or a name that no spec knows."""

    section: str
    name: str
    answer: RowValue | None
    """The likeliest codec, kind, number or row. None where that is what the specs do already."""
    is_needed: bool
    """False if the bits decode without it, which makes it a guess."""
    fields: list[str] = field(default_factory=list)
    sampled: list[str] = field(default_factory=list)
    """The field of each sample."""
    fits: list[Fit] = field(default_factory=list)
    """The values that fit, the likeliest first. It is empty if the replay never sends one."""
    is_seen_once: bool = False
    """Whether only one record, or only the baselines, fail without it."""
    given: str | None = None
    """The codec of a row that the specs have already, marked as a guess."""
    replaces: str | None = None
    """The user's file that sets this row otherwise."""
    affects_older: bool = False
    """Whether it is for a name that the built-in specs know, and so for older replays too."""


@dataclass
class Diagnosis:
    """The doctor's verdict on a replay, and the rows that it proposes."""

    game: str
    build: int | None
    is_known_game: bool
    verdict: Verdict = Verdict.SOUND
    failure: Failure | None = None
    """The first failure, under the specs as they were given."""
    remaining_failure: Failure | None = None
    """The first failure under `rows`, if that is another."""
    rows: list[Finding] = field(default_factory=list)
    guesses: list[Finding] = field(default_factory=list)
    unknown_records: list[int] = field(default_factory=list)
    unknown_messages: list[int] = field(default_factory=list)
    missing: list[Lack] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def has_spec(self) -> bool:
        return self.verdict in (Verdict.SOUND, Verdict.MENDED, Verdict.CUT_SHORT)
