"""Lanes, roles and farm priority, by OpenDota's rules."""

from collections import Counter, defaultdict
from enum import IntEnum
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.cells import heat_map, with_cells
from runtime._games.dota.extractors.common.columns import of_players
from runtime._games.dota.model.player import ParsedPlayer
from runtime._query.frames.arrays import sums_by


class Lane(IntEnum):
    """OpenDota's numbers for the lanes and the jungles."""

    BOTTOM = 1
    MIDDLE = 2
    TOP = 3
    RADIANT_JUNGLE = 4
    DIRE_JUNGLE = 5


SAFE, MIDDLE, OFF, JUNGLE = 1, 2, 3, 4
_CORES = (SAFE, MIDDLE, OFF)
_SOFT_SUPPORT, _HARD_SUPPORT = 4, 5


class Lanes(Extractor):
    """Finds each player's lane and role, and how their first ten minutes went."""

    provides = of_players(
        "lane lane_role is_roaming lane_pos lane_last_hits lane_denies lane_total_gold",
        "lane_total_xp lane_efficiency lane_efficiency_pct lane_gold_adv lane_xp_adv",
        "position_est",
    )
    needs = ("intervals", "players.gold_t_min", "players.purchase_log")

    def extract(self, context: Context, frames: Frames) -> None:
        lanes, players = context.spec.lanes, context.match.players
        intervals = context["intervals"]
        times, slots = intervals["time"].to_numpy(), intervals["player_id"].to_numpy()
        is_early = times <= lanes.seconds
        playing = {*slots[is_early & intervals["in_play"].to_numpy()].tolist()}
        places = with_cells(context, intervals["player_id", "in_play", "x", "y"].filter(is_early))
        for slot, own in _seconds_by_cell(places.drop_nulls(["x", "y"])).items():
            players[slot].lane_pos = heat_map(own)
            if slot in playing:
                _assign(lanes, players[slot], own)
        is_last = (times == lanes.seconds) & intervals["is_minute"].to_numpy()
        for row in intervals.filter(is_last).iter_rows(named=True):
            player = players[row["player_id"]]
            player.lane_last_hits, player.lane_denies = row["lh"], row["dn"]
            player.lane_total_xp = row["total_earned_xp"]
            player.lane_total_gold = gold = row["total_earned_gold"]
            if gold is not None:
                player.lane_efficiency = gold / lanes.full_gold
                player.lane_efficiency_pct = 100 * gold // lanes.full_gold
        sides = [[p for p in players if p.is_radiant is side] for side in (True, False)]
        _compare_opponents(sides)
        for side in sides:
            _estimate_positions(context, side)


def _seconds_by_cell(places: pl.DataFrame) -> dict[int, dict[tuple[int, int], int]]:
    found: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    groups = sums_by(*(places[name].to_numpy() for name in ("player_id", "x", "y")))
    for slot, x, y, seconds in sorted(zip(*groups, strict=True)):
        found[slot][x, y] = seconds
    return found


def _lane_at(lanes: Any, x: int, y: int) -> Lane | None:
    column, row = x - lanes.left, lanes.top - y
    if not (0 <= column < lanes.size and 0 <= row < lanes.size):
        return None
    if abs(row + column - (lanes.size - 1)) < lanes.mid_width:
        return Lane.MIDDLE
    if min(column, row) < lanes.top_edge:
        return Lane.TOP
    if max(column, row) >= lanes.bottom_edge:
        return Lane.BOTTOM
    if row < lanes.dire_jungle_edge:
        return Lane.DIRE_JUNGLE
    return Lane.RADIANT_JUNGLE if row >= lanes.radiant_jungle_edge else Lane.MIDDLE


def _assign(lanes: Any, player: ParsedPlayer, places: dict[tuple[int, int], int]) -> None:
    counts: Counter[Lane] = Counter()
    best = None
    for place, seconds in places.items():
        if lane := _lane_at(lanes, *place):
            counts[lane] += seconds
            # A tie stays with the lane that got there first.
            best = lane if best is None or counts[lane] > counts[best] else best
    if best is not None:
        safe, off = (Lane.BOTTOM, Lane.TOP) if player.is_radiant else (Lane.TOP, Lane.BOTTOM)
        player.lane = best.value
        player.lane_role = {safe: SAFE, Lane.MIDDLE: MIDDLE, off: OFF}.get(best, JUNGLE)
        player.is_roaming = counts[best] / counts.total() < lanes.roaming_share


def _compare_opponents(sides: list[list[ParsedPlayer]]) -> None:
    for role in _CORES:
        ranked = (
            sorted(
                (p for p in side if p.lane_role == role and p.lane_total_gold is not None),
                key=lambda player: -(player.lane_total_gold or 0),
            )
            for side in sides
        )
        for pair in zip(*ranked, strict=False):
            for one, other in (pair, pair[::-1]):
                one.lane_gold_adv = (one.lane_total_gold or 0) - (other.lane_total_gold or 0)
                one.lane_xp_adv = (one.lane_total_xp or 0) - (other.lane_total_xp or 0)


def _estimate_positions(context: Context, side: list[ParsedPlayer]) -> None:
    seconds, names = context.spec.lanes.position_seconds, context.spec.match_names
    if len(side) != _HARD_SUPPORT or any(set(seconds) - set(p.game_times_min) for p in side):
        return
    ranks = Counter[int]()
    for series in ("gold_t_min", "lh_t_min"):
        sums = {
            p.player_id: sum(getattr(p, series)[p.game_times_min.index(s)] or 0 for s in seconds)
            for p in side
        }
        ranks.update({slot: sum(v > own for v in sums.values()) for slot, own in sums.items()})

    def wards_bought(player: ParsedPlayer) -> int:
        early = (e for e in player.purchase_log if (e.game_time_s or 0) <= seconds[-1])
        return sum(e.value_name in (names.observer_item, names.sentry_item) for e in early)

    order = sorted(side, key=lambda player: (ranks[player.player_id], wards_bought(player)))
    supports = {SAFE: _HARD_SUPPORT, MIDDLE: _SOFT_SUPPORT, OFF: _SOFT_SUPPORT}
    for group, wishes, free in (
        (order[: len(_CORES)], {role: role for role in _CORES}, list(_CORES)),
        (order[len(_CORES) :], supports, [_SOFT_SUPPORT, _HARD_SUPPORT]),
    ):
        for player in group:
            if (wish := wishes.get(player.lane_role or JUNGLE)) in free:
                player.position_est = free.pop(free.index(wish))
        for player in group:
            player.position_est = player.position_est or free.pop(0)
