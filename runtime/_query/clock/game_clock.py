"""The game clock: negative before the start of play, and held during pauses."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

from runtime._support.lazy import np, npt
from runtime._support.public import public

# The start's time is a 32-bit float, so it can miss the tick that it stands for by this much.
_SLACK_TICKS = 0.02
LARGEST_NUMBER = 2**32
"""The game's times and counts have 32 bits. A larger one is nonsense, and would overflow sums."""


def clock_text(seconds: float) -> str:
    return "{}{}:{:02d}".format("-" if seconds < 0 else "", *divmod(int(abs(seconds)), 60))


def round_half_up(seconds: float) -> int:
    return math.floor(seconds + 0.5)


@public("runtime.decode")
@dataclass(frozen=True)
class Pause:
    """A stretch of ticks in which the game was paused."""

    start_tick: int
    """The tick at which the pause began."""
    end_tick: int | None
    """The tick at which play went on, or None if the replay ends in the pause."""


@public("runtime.decode")
@dataclass(frozen=True)
class GameClock:
    """Turns ticks into game time and back.

    The raw clock counts from the server's start, and game time from the start of play (in Dota, the
    horn). Both stand still in pauses. A time that the replay does not tell is None, or NaN in an
    array.
    """

    ticks_per_second: float = 30.0
    """The server's tick rate."""
    start_time: float | None = None
    """The start of play, in seconds of the raw clock."""
    start_tick: int | None = None
    """The tick at which the replay first says that play has started."""
    is_scheduled: bool = False
    """True if the replay ends in the pre-game, so that `start_time` is when play was due."""
    last_tick: int = -1
    """The last tick that was read."""
    pauses: list[Pause] = field(default_factory=list)
    """The pauses, in order."""
    knot_ticks: list[int] = field(default_factory=list, repr=False)
    """The ticks at which the raw clock started, stopped or jumped."""
    knot_readings: list[float] = field(default_factory=list, repr=False)
    """The raw clock's reading at each of `knot_ticks`, in ticks."""
    knot_running: list[bool] = field(default_factory=list, repr=False)
    """Whether the raw clock runs from each of `knot_ticks` on."""

    def raw_times(self, ticks: npt.ArrayLike) -> npt.NDArray[np.float64]:
        """Give the raw clock's seconds at each tick. Entities' time fields count in these."""
        starts, readings, running = self._knots()
        at = np.asarray(ticks, np.int64)
        if not len(starts):
            return np.full(at.shape, np.nan)
        knot = np.searchsorted(starts, at, side="right") - 1
        shown = readings[knot] + (at - starts[knot]) * running[knot]
        return np.where(knot >= 0, shown / self.ticks_per_second, np.nan)

    def _raw_seconds(self, ticks: npt.ArrayLike) -> npt.NDArray[np.float64]:
        """Give `raw_times` in whole seconds, with halves rounded up as OpenDota does."""
        return np.floor(self.raw_times(ticks) + 0.5)

    def game_times(self, ticks: npt.ArrayLike) -> npt.NDArray[np.float64]:
        """Give the game time at each tick, in seconds. It is negative before the start of play."""
        return self.raw_times(ticks) - (np.nan if self.start_time is None else self.start_time)

    def game_time_at(self, tick: int) -> float | None:
        """Give the game time at one tick, in seconds."""
        return None if math.isnan(seconds := float(self.game_times(tick))) else seconds

    def game_seconds_at(self, tick: int) -> int | None:
        """Give the game time at one tick in whole seconds, rounded as OpenDota does."""
        if math.isnan(raw := self._raw_time(tick)) or self.start_time is None:
            return None
        return round_half_up(raw) - round_half_up(self.start_time)

    def tick_at(self, game_time: float) -> int | None:
        """Find the first tick that has reached a game time, if that is within the replay."""
        if self.start_time is None:
            return None
        return next(iter(self._ticks_reaching([game_time + self.start_time])), None)

    def format_tick(self, tick: int) -> str:
        """Write the game time at a tick as the game shows it, such as `-1:30` or `42:07`."""
        seconds = self.game_seconds_at(tick)
        return "--:--" if seconds is None else clock_text(seconds)

    def paused_ticks_before(self, tick: int) -> int:
        """Count the ticks before this one that were spent in pauses."""
        ends = (tick if p.end_tick is None else min(tick, p.end_tick) for p in self.pauses)
        return sum(max(end - p.start_tick, 0) for end, p in zip(ends, self.pauses, strict=True))

    def ticks_after(self, tick: int, count: int) -> int:
        """Give the tick that is `count` ticks of play later, or earlier. Pauses do not count."""
        wanted = tick - self.paused_ticks_before(tick) + count
        for pause in self.pauses:
            if pause.start_tick < wanted:
                end = self.last_tick if pause.end_tick is None else pause.end_tick
                wanted += end - pause.start_tick
        return max(wanted, 0)

    def _raw_time(self, tick: int) -> float:
        """Give `raw_times` for one tick, at a tenth of NumPy's cost."""
        if (knot := bisect_right(self.knot_ticks, tick := int(tick)) - 1) < 0:
            return math.nan
        run = (tick - self.knot_ticks[knot]) * self.knot_running[knot]
        return (self.knot_readings[knot] + run) / self.ticks_per_second

    def _ticks_every(self, seconds: float) -> list[int]:
        """List the tick of each multiple of game time, or of the raw clock if play never starts."""
        if not self.knot_ticks:
            return []
        origin = self.start_time or 0.0
        first, last = (self.raw_times([self.knot_ticks[0], self.last_tick]) - origin) / seconds
        if (last - first) * seconds * self.ticks_per_second > 2**24:
            first, last = 0, -1  # no real clock spans this
        multiples = np.arange(math.floor(first), math.ceil(last) + 1)
        return sorted(set(self._ticks_reaching(origin + multiples * seconds)))

    def _ticks_reaching(self, raw_seconds: npt.ArrayLike) -> list[int]:
        starts, readings, running = self._knots()
        if not len(starts):
            return []
        wanted = np.asarray(raw_seconds) * self.ticks_per_second - _SLACK_TICKS
        lengths = np.diff(starts, append=self.last_tick + 1)
        reached = np.maximum.accumulate(readings + (lengths - 1) * running)
        wanted = wanted[(wanted > readings[0] - 1) & (wanted <= reached[-1])]
        knot = np.searchsorted(reached, wanted)
        ahead = np.maximum(np.ceil(wanted - readings[knot]), 0)
        return [int(tick) for tick in starts[knot] + ahead]

    def _knots(self) -> tuple[npt.NDArray[Any], npt.NDArray[Any], npt.NDArray[Any]]:
        if "_arrays" not in vars(self):
            lists = self.knot_ticks, self.knot_readings, self.knot_running
            vars(self)["_arrays"] = tuple(map(np.array, lists))
        return vars(self)["_arrays"]
