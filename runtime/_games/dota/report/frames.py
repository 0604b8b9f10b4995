"""Divides a match into the map's frames, one for each second of the game's clock."""

import math
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from runtime._games.dota.analysis.geography import Point
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.report.settings import GAME
from runtime._query.clock.game_clock import GameClock, clock_text, round_half_up

# Seven hours of half seconds. A damaged replay may claim far more.
_MOST_PROBES = 50_000


class Scene(NamedTuple):
    """A stretch of play, such as a fight, and the places that a view of it must hold."""

    first_tick: int
    last_tick: int
    places: list[Point]


class Frames:
    """The slider's positions. Whatever has a time on the page is in the frame with that time."""

    def __init__(self, match: MatchData) -> None:
        self._match = match
        self._clock = clock = match.game_clock or GameClock()
        self.seconds: list[int] = []
        """Each frame's game time. Without a game clock, it counts from the replay's start."""
        self.ticks: list[int] = []
        """A tick within each frame."""
        if seen := [tick for player in match.players for tick in player.times]:
            first, last = min(seen), max(*seen, match.post_game_tick or match.game_end_tick or 0)
            self._is_timed = clock.game_seconds_at(first) is not None
            step = max(int(clock.ticks_per_second / 2), (last - first) // _MOST_PROBES, 1)
            probes = np.append(np.arange(first, last, step), last)
            seconds, places = np.unique(self._seconds_at(probes), return_index=True)
            self.seconds, self.ticks = seconds.tolist(), probes[places].tolist()

    def _seconds_at(self, ticks: Any) -> Any:
        """Do what `story.second_at` does, for many ticks at once."""
        clock = self._clock
        if not self._is_timed:
            return (np.asarray(ticks) // clock.ticks_per_second).astype(int)
        raw = np.nan_to_num(clock._raw_seconds(ticks), nan=-1)
        seconds = raw.astype(int) - round_half_up(clock.start_time or 0)
        if (duration := self._match.duration) is None:
            return seconds
        is_in_play = np.asarray(ticks) <= (self._match.post_game_tick or 0)
        return np.where(is_in_play & (seconds == duration + 1), duration, seconds)

    def labels(self) -> list[str]:
        if self.ticks and not self._is_timed:
            return [f"tick {tick}" for tick in self.ticks]
        return [clock_text(second) for second in self.seconds]

    def at(self, tick: int) -> int:
        """Find a tick's frame, or the first or the last one for a tick outside them."""
        return min(bisect_left(self.seconds, self._seconds_at(tick)), len(self.seconds) - 1)

    def of_each(self, ticks: list[int]) -> list[int]:
        return np.searchsorted(self.seconds, self._seconds_at(ticks)).tolist()

    def view_of_second(self, second: int) -> dict[str, Any] | None:
        """Do the same as `view` for a game time."""
        frame = bisect_left(self.seconds, second)
        return {"frame": frame} if self.seconds[frame : frame + 1] == [second] else None

    def view(self, tick: int, scene: Scene | None = None) -> dict[str, Any] | None:
        """Tell the page's script what a link to this tick shows. None if the map lacks the tick.

        `box` is the centre and the half width of the ground in view, and `until` is where playing
        stops.
        """
        if not self.seconds or self.seconds[self.at(tick)] != self._seconds_at(tick):
            return None
        if scene is None:
            return {"frame": self.at(tick)}
        view: dict[str, Any] = {"frame": self.at(scene.first_tick)}
        view["until"] = self.at(scene.last_tick)
        if places := [(x, -y) for x, y in scene.places if math.isfinite(x + y)]:
            low, high = np.min(places, axis=0), np.max(places, axis=0)
            half = max(high - low) / 2 + GAME["map"]["view_margin"]
            view["box"] = [round(value) for value in (*(low + high) / 2, half)]
        return view
