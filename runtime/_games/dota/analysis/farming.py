"""Each hero's way through the neutral camps."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import polars as pl

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.geography import Camp
from runtime._games.dota.analysis.results.farming import (
    Boundary,
    FarmingRoute,
    FarmingRoutePoint,
    FarmingRouteSegment,
    Strength,
)
from runtime._games.dota.analysis.results.status import Status
from runtime._games.dota.analysis.view import MatchView, Track, is_one_of, reasons
from runtime._games.dota.model.player import ParsedPlayer

_Blow = tuple[int, bool, int, float | None, float | None]
"""A log entry on a neutral: its tick, whether it is a death, its damage, and its place."""


@dataclass
class _Visit:
    """A run of samples in one camp. `first` and `last` are places in the hero's track."""

    camp: Camp
    first: int
    last: int
    start_reason: Boundary
    end_reason: Boundary = "log_end"
    is_merged: bool = False


@needs.reading(needs.FARMING, "farming routes")
def farming_routes(view: MatchView, rules: SimpleNamespace | None = None) -> list[FarmingRoute]:
    rules = rules or view.rules.analysis_farming
    on_neutrals = view.log.lazy().filter(
        view.is_felt_damage | (pl.col("log_type") == "DEATH"),
        pl.col("target_name").cast(pl.String).str.starts_with(rules.neutral_prefix),
    )
    blows = (
        on_neutrals.select(
            *(
                "tick",
                "attacker_name",
                "damage_source_name",
                "attacker_team",
                "location_x",
                "location_y",
            ),
            pl.col("value").fill_null(0),
            is_death=pl.col("log_type") == "DEATH",
        )
        .sort("tick")
        .collect()
    )
    return [_route(view, rules, player, _own(blows, player)) for player in view.match.players]


def _own(blows: pl.DataFrame, player: ParsedPlayer) -> list[_Blow]:
    hero = player.hero_name or "?"
    own = blows.filter(
        is_one_of("attacker_name", hero) | is_one_of("damage_source_name", hero),
        pl.col("attacker_team").fill_null(player.team or 0) == (player.team or 0),
    )
    return own["tick", "is_death", "value", "location_x", "location_y"].rows()


def _route(
    view: MatchView, rules: SimpleNamespace, player: ParsedPlayer, blows: list[_Blow]
) -> FarmingRoute:
    horn = view.match.game_start_tick
    track = view.tracks[player.player_id].between(
        view.end_tick + 1 if horn is None else horn, view.end_tick
    )
    points, visits = _walk(view, rules, track)
    segments = [
        _segment(view, rules, player, number, visit, points, blows)
        for number, visit in enumerate(visits, 1)
    ]
    lacking = reasons(no_positions_after_the_horn=not points, no_camps=not view.map.camps)
    doubts = view.missing(horn or 0, view.end_tick + 1) + reasons(
        recording_starts_late=view.starts_late, no_combat_log=not view.has_log
    )
    status: Status = "unavailable" if lacking else "partial" if doubts else "complete"
    who = player.player_id, player.hero_name, player.team
    return FarmingRoute(*who, status, lacking + doubts, points, segments)


def _breaks(view: MatchView, rules: SimpleNamespace, track: Track) -> dict[int, Boundary]:
    """Find the samples that do not follow on from the one before."""
    waits = np.diff(track.play_tick)
    steps = np.hypot(np.diff(track.x), np.diff(track.y))
    is_jump = steps * view.clock.ticks_per_second > rules.max_contiguous_speed * waits
    is_gap = waits > rules.max_sample_gap_ticks
    for gap in view.match.gaps:
        is_gap |= (track.tick[:-1] <= gap.last_good_tick) & (track.tick[1:] >= gap.resume_tick)
    after = np.flatnonzero(is_jump | is_gap).tolist()
    return {at + 1: "sample_gap" if is_gap[at] else "large_jump" for at in after}


def _containing(camps: list[Camp], track: Track) -> list[Camp | None]:
    """Find the camp that holds each sample: of several, the one whose centre is nearest."""
    best, found = np.ones(len(track.x)), np.full(len(track.x), -1)
    for number, camp in enumerate(camps):
        reach = ((track.x - camp.x) / camp.radius_x) ** 2 + (
            (track.y - camp.y) / camp.radius_y
        ) ** 2
        found[reach <= best] = number
        best = np.minimum(best, reach)
    return [*map([*camps, None].__getitem__, found.tolist())]


def _is_within(camp: Camp, x: float, y: float, margin: float = 0) -> bool:
    return (
        math.hypot((x - camp.x) / (camp.radius_x + margin), (y - camp.y) / (camp.radius_y + margin))
        <= 1
    )


def _walk(
    view: MatchView, rules: SimpleNamespace, track: Track
) -> tuple[list[FarmingRoutePoint], list[_Visit]]:
    breaks, entered = _breaks(view, rules, track), _containing(view.map.camps, track)
    ticks, play_ticks, xs, ys, living = (column.tolist() for column in track)
    points: list[FarmingRoutePoint] = []
    visits: list[_Visit] = []
    current = None
    may_merge = False
    for at, (tick, x, y, camp) in enumerate(zip(ticks, xs, ys, entered, strict=True)):
        broken = breaks.get(at)
        stop: Boundary | None = broken if living[at] else "death"
        if not living[at]:
            camp = None
        elif current and not stop and _is_within(current.camp, x, y, rules.exit_margin):
            camp = current.camp
        reason: Boundary = broken or "zone_entry"
        if current and (stop or camp is not current.camp):
            current.end_reason = stop or ("camp_change" if camp else "zone_exit")
            reason, current = current.end_reason, None
        may_merge = may_merge and not stop
        if camp is None:
            points.append(FarmingRoutePoint(tick, x, y, None, None, False, broken))
            continue
        if current is None:
            is_back = may_merge and visits[-1].camp is camp
            if is_back and play_ticks[at] - play_ticks[visits[-1].last] <= rules.merge_gap_ticks:
                visits[-1].is_merged, visits[-1].end_reason = True, "log_end"
            else:
                visits.append(_Visit(camp, at, at, reason))
            current, may_merge = visits[-1], True
        current.last = at
        inside = _is_within(camp, x, y)
        points.append(FarmingRoutePoint(tick, x, y, camp.camp_id, camp.camp_type, inside, broken))
    return points, visits


def _segment(
    view: MatchView,
    rules: SimpleNamespace,
    player: ParsedPlayer,
    number: int,
    visit: _Visit,
    points: list[FarmingRoutePoint],
    blows: list[_Blow],
) -> FarmingRouteSegment:
    camp, last_blow = visit.camp, _last_blow_tick(points, visit)
    points = points[visit.first : visit.last + 1]
    start, end = points[0].tick, points[-1].tick
    play_ticks = [view.play_tick(point.tick) for point in points]
    length, inside = play_ticks[-1] - play_ticks[0], sum(point.inside_base_zone for point in points)
    during = blows[bisect_left(blows, start, key=_tick) : bisect_right(blows, last_blow, key=_tick)]
    here = [
        blow
        for blow in during
        if blow[3] is None or blow[4] is None or _is_within(camp, blow[3], blow[4])
    ]
    kills = sum(is_death for _, is_death, *_ in here)
    damage = sum(value for _, is_death, value, *_ in here if not is_death)
    has_dwelt = length >= rules.min_weak_dwell_ticks and inside > 1
    strength: Strength = "transit_like"
    if kills or damage or has_dwelt:
        strength = "strong_farm_evidence" if kills else "weak_farm_evidence"
    first, last = (view.sample_index(player, t, rules.resource_max_age_ticks) for t in (start, end))
    xp, gold = (
        _growth(s, first, last) for s in (player.total_earned_xp_t, player.total_earned_gold_t)
    )
    expected = length // view.rules.match_rules.snapshot_ticks + 1
    return FarmingRouteSegment(
        segment_index=number,
        player_id=player.player_id,
        hero_name=player.hero_name,
        team=player.team,
        camp_id=camp.camp_id,
        camp_type=camp.camp_type,
        camp_owner_team=camp.owner_team,
        camp_lane=camp.lane,
        camp_area=camp.area,
        start_tick=start,
        end_tick=end,
        duration_seconds=length / view.clock.ticks_per_second,
        start_reason=visit.start_reason,
        end_reason=visit.end_reason,
        sample_count=len(points),
        in_zone_sample_count=inside,
        position_coverage=min(len(points) / expected, 1.0) if length else None,
        max_sample_gap_ticks=max((b - a for a, b in pairwise(play_ticks)), default=None),
        micro_exit_merged=visit.is_merged,
        distance_travelled=math.fsum(math.hypot(b.x - a.x, b.y - a.y) for a, b in pairwise(points)),
        neutral_kills=kills if view.has_log else None,
        neutral_damage=damage if view.has_log else None,
        window_xp_delta=xp,
        window_total_earned_gold_delta=gold,
        resource_start_sample_tick=None if first is None else player.times[first],
        resource_end_sample_tick=None if last is None else player.times[last],
        evidence_strength=strength,
        evidence_reasons=reasons(neutral_death=kills, neutral_damage=damage)[:1]
        or reasons(window_xp_gain=xp, window_gold_gain=gold, supported_dwell=has_dwelt),
        evidence_gaps=reasons(no_combat_log=not view.has_log, resources_unknown=None in (xp, gold)),
        points=points,
    )


def _last_blow_tick(points: list[FarmingRoutePoint], visit: _Visit) -> int:
    """Give the tick up to which blows count: heroes often leave right after the last hit."""
    if visit.end_reason in ("log_end", "sample_gap"):
        return points[visit.last].tick
    after = points[visit.last + 1]
    return after.tick if after.camp_id is None else after.tick - 1


def _tick(blow: _Blow) -> int:
    return blow[0]


def _growth(series: list[int | None], first: int | None, last: int | None) -> int | None:
    if first is None or last is None:
        return None
    before, after = series[first], series[last]
    return None if before is None or after is None else after - before
