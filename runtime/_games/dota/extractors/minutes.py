"""OpenDota's samples by the minute, the advantage curves, and time spent dead."""

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import of_players, with_heroes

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
_RUNNING = ("hero_damage", "hero_healing", "tower_damage", "stuns", "deaths")


class Minutes(Extractor):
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
    provides = of_players(*(f"total_{name}_t_min" for name in _RUNNING))
    needs = ("credited", "hero_deaths", "players.game_times_min")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = context["hero_deaths"].filter(~pl.col("is_undone"))
        amounts = dict(context["credited"])
        amounts["deaths"] = deaths.select("time", player_id="target_player", amount=pl.lit(1))
        for name in _RUNNING:
            with_deadline = amounts[name].drop_nulls().sort("time", maintain_order=True)
            times, slots, values = (
                with_deadline[n].to_numpy() for n in ("time", "player_id", "amount")
            )
            for player in with_heroes(context):
                own = slots == player.player_id
                sums = np.concatenate([[0], np.cumsum(values[own])])
                counted = np.searchsorted(times[own], player.game_times_min, "right")
                setattr(player, f"total_{name}_t_min", sums[counted].tolist())
