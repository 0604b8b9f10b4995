"""A match as the analyses read it: on game time, with its gaps known and its long lists indexed."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.analysis.geography import MatchMap, Point, survey
from runtime._games.dota.analysis.results.positioning import SampledPosition
from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.kills import HeroDeath
from runtime._games.dota.model.match import MatchData, late_start
from runtime._games.dota.model.player import ParsedPlayer, nearest
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.model.vision import HeroVisibilityEvent, Visibility
from runtime._model.record_columns import frame_of
from runtime._model.rows import Rows
from runtime._query.clock.game_clock import GameClock
from runtime._support.forks import require_polars
from runtime._support.warn import warn

Result = TypeVar("Result")
ENEMY: dict[int | None, int] = {RADIANT: DIRE, DIRE: RADIANT}
SIDE_NAMES: dict[int | None, str] = {RADIANT: "radiant", DIRE: "dire"}
_ADDED_TO_THE_LOG = ("inventory", "chat_event")


class Track(NamedTuple):
    """A hero's samples as arrays, without those taken in a pause or a gap."""

    tick: npt.NDArray[np.int64]
    play_tick: npt.NDArray[np.int64]
    """The tick less the paused ticks before it."""
    x: npt.NDArray[np.float64]
    y: npt.NDArray[np.float64]
    is_alive: npt.NDArray[np.bool_]

    def between(self, first: int, last: int) -> "Track":
        """Keep the samples from one tick to another, both included."""
        part = slice(*np.searchsorted(self.tick, [first, last + 1]))
        return Track._make(column[part] for column in self)


def position_sample_at_tick(player: ParsedPlayer, tick: int) -> SampledPosition | None:
    """Give a hero's nearest sample, the earlier on a tie. None if the hero was never seen."""
    after = bisect_left(player.position_log, (tick,))
    if not (near := player.position_log[max(after - 1, 0) : after + 1]):
        return None
    sample_tick, x, y = min(near, key=lambda row: abs(row[0] - tick))
    return SampledPosition(x, y, sample_tick, abs(sample_tick - tick))


class MatchView:
    """What the analyses share. Each part is worked out when it is first needed."""

    def __init__(self, match: MatchData, specs: SpecPaths = (), *, warns: bool = True) -> None:
        if not isinstance(match, MatchData):
            raise TypeError(f"expected a match from decode.parse(), not {type(match).__name__}")
        require_polars()
        self.match = match
        self.rules = load_rules(match, specs)
        self.clock = match.game_clock or GameClock()
        self.has_ended = match.post_game_tick is not None
        self.end_tick = match.post_game_tick or match.game_end_tick or 0
        """The end of play, or else of the replay."""
        self.late_start = late_start(match)
        self.starts_late = self.late_start is not None
        self.skipped: list[str] = []
        """A sentence for each analysis that could not be made. It is a warning too, if `warns`."""
        self._warns = warns
        self._results: dict[Callable[..., Any], Any] = {}

    def once(self, analysis: Callable[["MatchView"], Result]) -> Result:
        """Run an analysis, or give what it returned before."""
        if analysis not in self._results:
            self._results[analysis] = analysis(self)
        return self._results[analysis]

    def left_out(self, fields: Iterable[str]) -> list[str]:
        """List those of these fields that `only` left out of the match."""
        return [field for field in fields if field in self.match.left_out]

    def skip(self, why: str) -> None:
        self.skipped.append(why)
        if self._warns:
            warn(why)

    @cached_property
    def map(self) -> MatchMap:
        return survey(self.match, self.rules)

    def player(self, player_id: int | None) -> ParsedPlayer | None:
        return next((p for p in self.match.players if p.player_id == player_id), None)

    def side(self, team: int | None) -> list[ParsedPlayer]:
        return [player for player in self.match.players if team and player.team == team]

    # ---- Time ----

    def play_tick(self, tick: int) -> int:
        """Give the tick less the paused ticks before it."""
        return tick - self.clock.paused_ticks_before(tick)

    def seconds_between(self, first: int, last: int) -> float:
        return (self.play_tick(last) - self.play_tick(first)) / self.clock.ticks_per_second

    def seconds_after(self, tick: int, seconds: float) -> int:
        return self.clock.ticks_after(tick, round(seconds * self.clock.ticks_per_second))

    def has_gap(self, first: int, last: int) -> bool:
        """Tell whether any tick from the first to the last was lost."""
        return any(g.last_good_tick < last and first < g.resume_tick for g in self.match.gaps)

    def missing(self, first: int, last: int) -> list[str]:
        """Name the reasons for which the replay does not hold all of these ticks."""
        is_cut = last > self.end_tick and not self.has_ended
        return reasons(gap=self.has_gap(first, last), replay_ends=is_cut)

    # ---- Heroes ----

    @cached_property
    def has_shared_hero(self) -> bool:
        """Whether several players have one hero, so that the log's names do not tell them apart."""
        heroes = [player.hero_name for player in self.match.players if player.hero_name]
        return len(set(heroes)) < len(heroes)

    def deaths(self, player: ParsedPlayer) -> list[HeroDeath]:
        """List a player's deaths, but for those in a gap, whose ticks are unknown."""
        return [d for d in player.deaths_log if d.is_logged or not self.has_gap(d.tick - 1, d.tick)]

    def fresh_sample(self, player: ParsedPlayer, tick: int, max_age: int) -> SampledPosition | None:
        sample = position_sample_at_tick(player, tick)
        is_fresh = sample and sample.age_ticks <= max_age and not self.has_gap(tick, tick)
        return sample if is_fresh else None

    def place(self, player: ParsedPlayer, tick: int) -> Point | None:
        sample = self.fresh_sample(player, tick, self.rules.analysis_fights.max_position_age_ticks)
        return None if sample is None else (sample.x, sample.y)

    def sample_index(self, player: ParsedPlayer, tick: int, max_age: int) -> int | None:
        """Find the place of the nearest snapshot in the player's `_t` lists, if it is fresh."""
        if not player.times or self.has_gap(tick, tick):
            return None
        at = nearest(player.times, tick)
        return at if abs(player.times[at] - tick) <= max_age else None

    def is_alive(self, player: ParsedPlayer, tick: int) -> bool | None:
        at = self.sample_index(player, tick, self.rules.analysis_fights.max_position_age_ticks)
        health = None if at is None else player.hp_t[at]
        return None if health is None else health > 0

    @cached_property
    def tracks(self) -> dict[int, Track]:
        return {player.player_id: self._track(player) for player in self.match.players}

    def _track(self, player: ParsedPlayer) -> Track:
        times, x, y = np.array(player.position_log, float).reshape(-1, 3).T
        ticks = times.astype(np.int64)
        dead = [
            tick for tick, health in zip(player.times, player.hp_t, strict=False) if health == 0
        ]
        play, kept = ticks.copy(), np.isfinite(x + y)
        for pause in self.clock.pauses:
            end = self.clock.last_tick if pause.end_tick is None else pause.end_tick
            play -= (ticks.clip(max=end) - pause.start_tick).clip(min=0)
            kept &= (ticks <= pause.start_tick) | (ticks > end)
        for gap in self.match.gaps:
            kept &= (ticks <= gap.last_good_tick) | (ticks >= gap.resume_tick)
        return Track._make(column[kept] for column in (ticks, play, x, y, ~np.isin(ticks, dead)))

    @cached_property
    def sightings(self) -> dict[int, list[HeroVisibilityEvent]]:
        """Each player's changes in visibility."""
        events = defaultdict(list)
        for event in self.match.hero_visibility_events:
            events[event.player_id].append(event)
        return events

    def visibility(self, player: ParsedPlayer, team: int | None, tick: int) -> Visibility:
        events = self.sightings[player.player_id]
        count = bisect_right(events, tick, key=lambda event: event.tick)
        return (
            seen_by(team, events[count - 1])
            if count and not self.has_gap(tick, tick)
            else "unknown"
        )

    # ---- The combat log ----

    @cached_property
    def log(self) -> pl.DataFrame:
        log = self.match.combat_log
        return log.frame if isinstance(log, Rows) else frame_of(CombatLogEntry, log)

    @cached_property
    def has_log(self) -> bool:
        """Whether the log has entries of its own, beside the starting items and runes we add."""
        return not set(self.log["source"].unique()) <= {*_ADDED_TO_THE_LOG}

    @cached_property
    def is_felt_damage(self) -> pl.Expr:
        """Picks the DAMAGE entries, without the second ones that tell what was absorbed."""
        is_damage = pl.col("log_type") == "DAMAGE"
        is_felt = is_damage & pl.col("damage_type").ne_missing(self.rules.match_ids.absorbed_damage)
        return is_felt if self.log.select(is_felt.any()).item() else is_damage


def seen_by(team: int | None, event: Any) -> Visibility:
    """Read a team's state from a hero's or a unit's visibility event."""
    return getattr(event, f"{SIDE_NAMES[team]}_state") if team in SIDE_NAMES else "unknown"


def checked_team(team: int) -> int:
    if team not in SIDE_NAMES:
        raise ValueError(f"team must be 2 (Radiant) or 3 (Dire), not {team!r}")
    return team


def reasons(**conditions: object) -> list[str]:
    """List the names of the conditions that hold."""
    return [name for name, holds in conditions.items() if holds]


def centroid(points: list[Point]) -> Point | None:
    if not points:
        return None
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)


def is_one_of(column: str, *names: str) -> pl.Expr:
    """Test a column of the log's names, whether it is text or categorical."""
    return pl.col(column).cast(pl.String).is_in(names)


def is_on(player: ParsedPlayer) -> pl.Expr:
    """Pick the log's entries on a hero: not on its illusions, nor on the other side's same hero."""
    return (
        is_one_of("target_name", player.hero_name or "?")
        & ~pl.col("target_is_illusion").fill_null(False)
        & pl.col("target_team").ne_missing(ENEMY.get(player.team, -1))
    )
