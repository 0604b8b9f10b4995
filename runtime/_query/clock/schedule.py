"""Samples whose ticks follow the game clock, and are chosen as the pass goes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from runtime._core.engine.schedules import NEVER, Decision
from runtime._core.engine.watchlist import Watch
from runtime._core.records.reader import ReplayReader
from runtime._core.state.entity import Entity
from runtime._query.clock.clock_reader import PARTS, raw_reading, ticks_per_second
from runtime._query.clock.game_clock import LARGEST_NUMBER
from runtime._query.queries import BareSample

ALL_TICKS = 2**32
_WAKING_PARTS = ("paused", "pause_start_tick", "total_paused_ticks", "start_time", "state")


@dataclass
class ClockSample(BareSample):
    """Asks for samples that follow the game clock, without a pass of its own to read that.

    It samples each multiple of `every` ticks, counted anew from the tick at which play starts; the
    first packet at which the rounded raw clock reaches each second; each packet that starts play,
    or begins or ends a pause; each packet for a second after the state of play changes; and the
    last packet. Where a field holds the time, a jump of that field is only seen within a second.
    """

    cues: Sequence[tuple[int, bytes]] = field(default=(), kw_only=True)
    """Message ids, each with how a payload starts. A packet with such a message is sampled too."""


def clock_watches(replay_reader: ReplayReader, query: ClockSample, every: int) -> list[Watch]:
    """Return the watches that schedule a `ClockSample`. The sampled one must come next."""
    settings = replay_reader.game_spec.settings("clock")
    rate = ticks_per_second(replay_reader)
    rules, waking = (settings["rules"],), tuple(settings[part] for part in _WAKING_PARTS)
    scheduler = partial(_ClockScheduler, settings, rate, every)
    return [
        # The time is written in every packet, so it is kept up to date but wakes no one.
        Watch(rules, (settings["time"],), updates=False),
        Watch(rules, waking, True, scheduler=scheduler, cues=tuple(query.cues)),
    ]


class _ClockScheduler:
    """Samples once a second, and wakes whenever the rules change how the clock runs."""

    def __init__(self, settings: Mapping[str, Any], rate: float, every: int) -> None:
        self._settings, self._rate, self._every = settings, rate, every
        self._entity: Entity | None = None
        self._rules = dict.fromkeys(PARTS, math.nan)
        self._lead, self._runs = math.nan, True
        """The raw clock in ticks, less the net tick if it runs."""
        self._second = self._every_packet_until = -math.inf
        self._has_start_time = self._has_started = False

    def wake(self, tick: int, net_tick: int, written: Sequence[Entity], spared: int) -> Decision:
        self._second += spared
        has_changed, schedule = False, None
        if written:
            self._entity, before = written[-1], self._rules
            self._rules = rules = {part: self._number(part) for part in PARTS}
            has_changed = any(repr(before[part]) != repr(rules[part]) for part in _WAKING_PARTS)
            reading, later = (float(raw_reading(rules, net_tick + n, self._rate)) for n in (0, 1))
            self._runs = later > reading
            self._lead = reading - net_tick if self._runs else reading
            if rules["state"] > before["state"]:
                self._every_packet_until = net_tick + self._rate
            if self._starts_play():
                schedule = range(tick, ALL_TICKS, self._every)
        is_counted = math.isnan(self._rules["time"])
        if is_counted:
            reading = self._lead + net_tick if self._runs else self._lead
        else:
            reading = self._number("time") * self._rate
        if math.isnan(reading):
            return Decision(NEVER, has_changed, schedule)
        second = math.floor(reading / self._rate + 0.5)
        is_new, self._second = second > self._second, max(second, self._second)
        left = (self._second + 0.5) * self._rate - reading
        # Rounding may bring the second a tick sooner, and waking early does no harm.
        wait = max(math.ceil(left - (1e-6 if is_counted else 1.5)), 1)
        if net_tick < self._every_packet_until:
            return Decision(net_tick, True, schedule)
        wake_at = NEVER if is_counted and not self._runs else net_tick + wait
        is_steady = is_counted and self._runs and self._rate.is_integer()
        return Decision(
            wake_at, is_new or has_changed, schedule, int(self._rate) if is_steady else 0
        )

    def _starts_play(self) -> bool:
        """Tell whether play starts, by the start time or, until there is one, the game state."""
        if self._has_start_time:
            return False
        self._has_start_time = self._rules["start_time"] > 0
        is_in_progress = self._rules["state"] == self._settings["in_progress_state"]
        starts = self._has_start_time or (is_in_progress and not self._has_started)
        self._has_started |= starts
        return starts

    def _number(self, part: str) -> float:
        value = self._entity.get(self._settings[part]) if self._entity else None
        is_number = isinstance(value, int | float) and abs(value) <= LARGEST_NUMBER
        return float(value) if is_number else math.nan  # type: ignore[arg-type]
