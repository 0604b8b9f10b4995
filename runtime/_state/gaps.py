"""Getting past damage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gap:
    """A part of a damaged replay that `resume=True` passed over."""

    last_good_tick: int
    resume_tick: int
    """Of the full packet where decoding went on."""
    offset: int
    """Of the damaged record, in the unpacked file."""
    resume_offset: int
    cause: str

    def __str__(self) -> str:
        return (
            f"there is a gap between ticks {self.last_good_tick} and {self.resume_tick} "
            f"(bytes {self.offset} to {self.resume_offset}): {self.cause}"
        )
