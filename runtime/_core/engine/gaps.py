"""The parts of a replay that a pass could not decode."""

from dataclasses import dataclass

from runtime._support.public import public


@public("runtime.decode")
@dataclass(frozen=True)
class Gap:
    """A part of a replay that is missing from the results: packets that the file has lost, or
    damage that `resume=True` passed over."""

    last_good_tick: int
    """The tick of the last packet before the gap."""
    resume_tick: int
    """The tick at which decoding went on, which is that of a full packet if one follows."""
    offset: int
    """Where the gap starts in the unpacked file."""
    resume_offset: int
    """Where decoding went on in the unpacked file."""
    cause: str
    """What was wrong, as text."""

    def __str__(self) -> str:
        start, end = self.offset, self.resume_offset
        place = f"at byte {start}" if start == end else f"bytes {start} to {end}"
        return (
            f"there is a gap between ticks {self.last_good_tick} and {self.resume_tick} "
            f"({place}): {self.cause}"
        )
