"""The ticks at which a pass samples, which may be chosen as the pass goes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from runtime._core.engine.watchlist import Watch
    from runtime._core.state.entity import Entity

NEVER = 2**62
Due = tuple[int, int]
"""A sample's tick, and its watch's position in the watchlist's `sampled`."""


class Decision(NamedTuple):
    """What a scheduler wants, after it has seen a packet."""

    wake_at: int = NEVER
    """The net tick from which it wants to be woken again, even if none of its fields is written."""
    samples_now: bool = False
    """Whether to sample at this packet's tick, beside the schedule."""
    schedule: Sequence[int] | None = None
    """Rising ticks that replace the schedule from this packet's tick on."""
    period: int = 0
    """A promise: woken only for `wake_at`, less than so many ticks late, it would sample and put
    `wake_at` off by so many, again and again. An engine may do that without waking it."""


class Scheduler(Protocol):
    """Chooses a watch's samples as the pass goes. The last packet is always sampled too."""

    def wake(self, tick: int, net_tick: int, written: Sequence[Entity], spared: int) -> Decision:
        """Look at the state after a packet. `written` has live views of its own watch's entities
        if one of their fields may have been written, and is empty otherwise. `spared` counts the
        wakes that the engine has left out for the latest decision's `period`."""


class Schedules:
    """The schedules of one pass's sampled watches, and the schedulers that change them."""

    def __init__(self, watches: Sequence[Watch], sampled: Sequence[int]) -> None:
        self._ticks = [watches[position].schedule for position in sampled]
        self.schedulers = {
            sampled.index(position + 1): watch.scheduler()
            for position, watch in enumerate(watches)
            if watch.scheduler
        }
        """Each scheduler, by the position in `sampled` of the watch that it serves."""
        self.wake_at = dict.fromkeys(self.schedulers, NEVER)

    def due(self, after: int, through: int) -> list[Due]:
        """Return the samples of a span of ticks, in order."""
        numbers = range(len(self._ticks))
        return sorted(one for number in numbers for one in self._due(number, after, through))

    def replace(
        self, number: int, ticks: Sequence[int], waiting: list[Due], now: int, through: int
    ) -> list[Due]:
        """Change one schedule. Return what is then due in place of `waiting`, up to `through`."""
        self._ticks[number] = ticks
        kept = [(tick, other) for tick, other in waiting if other != number or tick <= now]
        return sorted([*kept, *self._due(number, now - 1, through)])

    def _due(self, number: int, after: int, through: int) -> list[Due]:
        ticks = self._ticks[number]
        span = ticks[bisect_right(ticks, after) : bisect_right(ticks, through)]
        return [(tick, number) for tick in span]
