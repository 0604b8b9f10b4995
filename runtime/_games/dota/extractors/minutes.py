"""OpenDota's samples by the minute, the advantage curves, and time spent dead."""

from bisect import bisect_right
from operator import mul
from typing import Any

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import of_players, with_heroes
from runtime._games.dota.extractors.common.entries import Entries
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.model.player import ParsedPlayer
from runtime._query.frames.arrays import sums_by

_COLUMNS = {
    "times_min": "tick",
    "game_times_min": "time",
    "gold_t_min": "total_earned_gold",
    "total_earned_gold_t_min": "total_earned_gold",
    "xp_t_min": "total_earned_xp",
    "total_earned_xp_t_min": "total_earned_xp",
    "net_worth_t_min": "net_worth",
    "lh_t_min": "lh",
    "dn_t_min": "dn",
    "camps_stacked_t_min": "camps_stacked",
}
_FROM_LOG = ("hero_damage", "hero_healing", "tower_damage", "stuns")


class Minutes(Extractor):
    """Takes each player's series by the minute, and the advantage curves, from the intervals."""

    provides = (
        *("game_times_min", "radiant_gold_adv", "radiant_xp_adv"),
        *of_players(*_COLUMNS, "life_state life_state_dead"),
    )
    needs = ("intervals",)

    def extract(self, context: Context, frames: Frames) -> None:
        match, intervals = context.match, context["intervals"]
        minutes, count = intervals.filter(intervals["is_minute"]), len(context.match.players)
        for name, column in _COLUMNS.items():
            values = minutes[column].to_list()
            for player in match.players:
                setattr(player, name, values[player.player_id :: count])
        states = intervals["life_state"].to_numpy()
        is_told = intervals["in_play"].to_numpy() & ~np.isnan(states)
        groups = sums_by(
            intervals["player_id"].to_numpy()[is_told], states[is_told].astype(np.int64)
        )
        for slot, state, seconds in sorted(zip(*groups, strict=True)):
            player = match.players[slot]
            player.life_state[str(state)] = seconds
            player.life_state_dead = (player.life_state_dead or 0) + (seconds if state else 0)

        signs = [1 if player.is_radiant else -1 for player in match.players]
        earned = ((player.gold_t_min, player.xp_t_min) for player in match.players)
        by_minute = (zip(*series, strict=True) for series in zip(*earned, strict=True))
        times = match.players[0].game_times_min if match.players else []
        for time, gold, xp in zip(times, *by_minute, strict=True):
            if None not in (*gold, *xp):
                match.game_times_min.append(time)
                match.radiant_gold_adv.append(sum(map(mul, gold, signs)))
                match.radiant_xp_adv.append(sum(map(mul, xp, signs)))


class RunningTotals(Extractor):
    """Sums each player's damage, healing, stuns and deaths up to each minute."""

    provides = of_players(*(f"total_{name}_t_min" for name in (*_FROM_LOG, "deaths")))
    needs = ("credited", "_deaths", "_counters", "players.game_times_min")

    def extract(self, context: Context, frames: Frames) -> None:
        for name in _FROM_LOG:
            sums = running_sums(context, context["credited"][name])
            told = {player.player_id for player in context["_credited_to"][name]}
            for player in with_heroes(context):
                own = sums[player.player_id]
                series = own if player.player_id in told else [None] * len(own)
                setattr(player, f"total_{name}_t_min", series)
        for player in with_heroes(context):
            player.total_deaths_t_min = _running_deaths(context, player)


def running_sums(context: Context, rows: Entries) -> list[list[Any]]:
    """Sum the `amount` of entries up to each minute, for each `player_id`."""
    order = rows["time"].argsort(kind="stable")  # those without a time come last
    times, slots, values = (rows[name][order] for name in ("time", "player_id", "amount"))
    found = []
    for player in context.match.players:
        own = slots == player.player_id
        sums = np.concatenate([[0], np.cumsum(values[own])])
        found.append(sums[np.searchsorted(times[own], player.game_times_min, "right")].tolist())
    return found


def _running_deaths(context: Context, player: ParsedPlayer) -> list[int | None]:
    slot, seconds_at = player.player_id, context.clock.game_seconds_at
    start = context["_counters"]["deaths"].start.get(slot)
    is_seen = context.match.has_combat_log or (slot, False) in context["lives"]
    if start is None and (context["timeline"].began_late or not is_seen):
        return [None] * len(player.game_times_min)
    own = (death for death in real_deaths(context) if death.victim == slot)
    times = sorted((seconds_at(one.tick) if one.time is None else one.time) or 0 for one in own)
    return [(start or 0) + bisect_right(times, minute) for minute in player.game_times_min]
