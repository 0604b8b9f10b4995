"""OpenDota's samples by the minute, the advantage curves, and time spent dead."""

from bisect import bisect_right
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import of_players, with_heroes
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.entries import Entries
from runtime._games.dota.model.player import ParsedPlayer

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
        match, in_play = context.match, context["intervals"].filter("in_play")
        minutes = in_play.filter("is_minute")
        for (slot,), rows in minutes.partition_by("player_id", as_dict=True).items():
            for name, column in _COLUMNS.items():
                setattr(match.players[slot], name, rows[column].to_list())
        states = in_play.group_by("player_id", "life_state").len().drop_nulls()
        for slot, state, count in sorted(states.iter_rows()):
            player = match.players[slot]
            player.life_state[str(state)] = count
            player.life_state_dead = (player.life_state_dead or 0) + (count if state else 0)

        radiant = [player.player_id for player in match.players if player.is_radiant]
        sign = pl.when(pl.col("player_id").is_in(radiant)).then(1).otherwise(-1)
        earned = pl.col("total_earned_gold", "total_earned_xp")
        curves = (
            minutes.filter(pl.all_horizontal(earned.is_not_null()).all().over("time"))
            .group_by("time", maintain_order=True)
            .agg((earned * sign).sum())
        )
        match.game_times_min, match.radiant_gold_adv, match.radiant_xp_adv = (
            column.to_list() for column in curves
        )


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
