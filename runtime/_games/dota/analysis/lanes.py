"""Who won each lane."""

from collections.abc import Iterable

import numpy as np

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.geography import LANES, distance_to
from runtime._games.dota.analysis.results.economy import LaneResult, LaneSide
from runtime._games.dota.analysis.results.status import Winner
from runtime._games.dota.analysis.view import MatchView, reasons
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT


@needs.reading(needs.LANES, "lane results")
def lane_results(view: MatchView) -> list[LaneResult]:
    """Compare the sides of each lane, at each of the spec's minutes that the match reached."""
    rules, horn = view.rules.analysis_lanes, view.match.game_start_tick
    if horn is None:
        return []
    until = view.clock.tick_at(rules.assignment_seconds)
    if until is None:
        until = horn - 1 if view.starts_late else view.end_tick
    lanes = {player.player_id: _lane(view, player, horn, until) for player in view.match.players}
    results = []
    for minute in rules.minutes:
        tick = view.clock.tick_at(60 * minute)
        if tick is None or tick > view.end_tick:
            continue
        for lane in LANES:
            radiant, dire = (
                _side(
                    view, [p for p in view.side(team) if lanes[p.player_id] == lane], minute, tick
                )
                for team in (RADIANT, DIRE)
            )
            gaps = view.missing(horn, max(tick, until)) + reasons(
                recording_starts_late=view.starts_late,
                uneven_sides=len(radiant.player_ids) != len(dire.player_ids),
            )
            leads = _lead(radiant.net_worth, dire.net_worth), _lead(radiant.xp, dire.xp)
            winner = _winner(radiant, dire, rules.winning_lead)
            results.append(LaneResult(lane, minute, winner, *leads, radiant, dire, gaps))
    return results


def _lane(view: MatchView, player: ParsedPlayer, first: int, last: int) -> str | None:
    track = view.tracks[player.player_id].between(first, last)
    x, y = track.x[track.is_alive], track.y[track.is_alive]
    if not len(x):
        return None
    distances = np.array([distance_to(view.map.lanes[lane], x, y) for lane in LANES])
    is_in_lane = distances.min(axis=0) <= view.rules.analysis_map.lane_half_width
    counts = np.bincount(distances.argmin(axis=0)[is_in_lane], minlength=len(LANES))
    is_enough = counts.max() >= view.rules.analysis_lanes.least_share * len(x)
    return LANES[counts.argmax()] if is_enough else None


def _side(view: MatchView, players: list[ParsedPlayer], minute: int, tick: int) -> LaneSide:
    time, is_lost = 60 * minute, view.has_gap(tick, tick)

    def total(values: Iterable[int | None]) -> int | None:
        known = [value for value in values if value is not None]
        return sum(known) if players and len(known) == len(players) and not is_lost else None

    def sampled(series: str) -> int | None:
        samples = (zip(p.game_times_min, getattr(p, series), strict=False) for p in players)
        return total(dict(own).get(time) for own in samples)

    def earned(source: str) -> int | None:
        rows = (row for p in players if p.gold_ledger for row in p.gold_ledger.per_minute)
        return total(getattr(row, source) for row in rows if row.game_time_s == time)

    return LaneSide(
        player_ids=[player.player_id for player in players],
        net_worth=sampled("net_worth_t_min"),
        xp=sampled("total_earned_xp_t_min"),
        last_hits=sampled("lh_t_min"),
        denies=sampled("dn_t_min"),
        deaths=sampled("total_deaths_t_min"),
        earned_gold=sampled("total_earned_gold_t_min"),
        creep_gold=earned("creep_kill_gold"),
        hero_gold=earned("hero_kill_gold"),
        neutral_gold=earned("neutral_kill_gold"),
    )


def _lead(radiant: int | None, dire: int | None) -> int | None:
    return None if radiant is None or dire is None else radiant - dire


def _winner(radiant: LaneSide, dire: LaneSide, margin: float) -> Winner:
    totals = [
        s.net_worth + s.xp for s in (radiant, dire) if s.net_worth is not None and s.xp is not None
    ]
    if len(totals) < 2:
        return "unknown"
    if max(totals) <= min(totals) * (1 + margin):
        return "draw"
    return "radiant" if totals[0] > totals[1] else "dire"
