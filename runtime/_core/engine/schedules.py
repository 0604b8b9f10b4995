"""The ticks at which a pass samples, which may be chosen as the pass goes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from runtime._errors import LimitError

if TYPE_CHECKING:
    from runtime._core.engine.engine import Engine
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


class Schedules(ABC):
    """The schedules of one pass's sampled watches, and the schedulers that change them.

    Each engine adds its own queue of the samples that are waiting, and takes them from there.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, watches, sampled = engine, engine.watchlist.watches, engine.watchlist.sampled
        self._ticks = [watches[position].schedule for position in sampled]
        self._schedulers = {
            sampled.index(position + 1): watch.scheduler()
            for position, watch in enumerate(watches)
            if watch.scheduler
        }
        """Each scheduler, by the position in `sampled` of the watch that it serves."""
        self._wake_at = dict.fromkeys(self._schedulers, NEVER)
        self._longest_jump: int = engine.game_spec.limits["tick_jump"]
        self._first_tick = -1
        self.queued_to: int | None = None
        """The tick up to which samples have been queued, from the first packet's on."""
        self.are_asleep = False
        """Whether the schedulers see nothing, since they have seen these packets before."""

    def queue(self, first_tick: int, last_tick: int, offset: int) -> None:
        """Queue the samples up to `last_tick`. The record at `offset` is blamed for too many."""
        if (after := self.queued_to) is None:
            self._first_tick, after = first_tick, first_tick - 1
        if last_tick - after > self._longest_jump and self._ticks:
            raise LimitError("the ticks jump by more than limits.tick_jump", offset=offset)
        self.queued_to, numbers = max(after, last_tick), range(len(self._ticks))
        if new := [one for number in numbers for one in self._due(number, after, last_tick)]:
            self._set_waiting([*self._waiting, *sorted(new)])

    def queue_end(self, stop_tick: int, offset: int) -> None:
        """Queue the schedulers' samples of the last packet, and all up to the stop record."""
        for number in self._schedulers:
            self._sample_now(number)
        self.queue(stop_tick, stop_tick, offset)

    def wake(self, is_written: bool, is_cued: bool, spared: int = 0) -> tuple[int, int]:
        """Let the schedulers see the latest packet.

        Return the net tick at which to do so again, and the `period` if there is just one of them.
        """
        engine, period = self._engine, 0
        tick, net_tick = engine.tick, engine.net_tick
        if self.are_asleep:
            return net_tick, 0
        for number, scheduler in self._schedulers.items():
            watch = engine.watchlist.sampled[number] - 1
            if is_cued and tick >= 0 and engine.watchlist.watches[watch].cues:
                self._sample_now(number)
            if not (is_written or is_cued) and net_tick < self._wake_at[number]:
                continue
            indices = engine.indices_for(watch) if is_written else ()
            written = [*filter(None, map(engine.entity, indices))]
            decision = scheduler.wake(tick, net_tick, written, spared)
            self._wake_at[number], period = decision.wake_at, decision.period
            if decision.schedule is not None:
                self._reschedule(number, decision.schedule, tick)
            if decision.samples_now and tick >= 0:
                self._sample_now(number)
        return min(self._wake_at.values()), period if len(self._schedulers) == 1 else 0

    def _reschedule(self, number: int, ticks: Sequence[int], now: int) -> None:
        self._ticks[number] = ticks
        kept = [(tick, other) for tick, other in self._waiting if other != number or tick <= now]
        after = max(now, self._first_tick) - 1  # a sign-on packet can wake a scheduler too
        new = self._due(number, after, -NEVER if self.queued_to is None else self.queued_to)
        self._set_waiting(sorted([*kept, *new]))

    def _due(self, number: int, after: int, through: int) -> list[Due]:
        ticks = self._ticks[number]
        span = ticks[bisect_right(ticks, after) : bisect_right(ticks, through)]
        return [(tick, number) for tick in span]

    @property
    @abstractmethod
    def _waiting(self) -> Sequence[Due]:
        """The samples that are queued and not yet taken, in order."""

    @abstractmethod
    def _set_waiting(self, waiting: list[Due]) -> None: ...

    @abstractmethod
    def _sample_now(self, number: int) -> None:
        """Queue a sample at the latest packet's tick. No watch takes one tick twice."""
