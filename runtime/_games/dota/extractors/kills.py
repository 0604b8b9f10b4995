"""The units that each player dealt the last hit to, as the log tells them."""

from collections import deque

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import is_any, of_players
from runtime._games.dota.extractors.combat import tally
from runtime._games.dota.extractors.deaths import IS_SUICIDE
from runtime._games.dota.extractors.log import entries, full_entries, modifier_entries, told_players
from runtime._games.dota.model import catalog


def last_hits(context: Context) -> pl.DataFrame:
    """The rows of `_logged_deaths` that are neither suicides nor undone."""
    source = pl.col("source").replace("", context.spec.match_names.unknown_unit)
    return context["_logged_deaths"].filter(~IS_SUICIDE, ~pl.col("is_undone")).with_columns(source)


class Kills(Extractor):
    """Tallies the last hits of each player, by unit and by kind of unit."""

    provides = of_players(
        "killed killed_by kills_log multi_kills kill_streaks performance_others ancient_kills",
        "hero_kills neutral_kills lane_kills courier_kills observer_kills sentry_kills",
        "roshan_kills",
    )
    needs = ("log", "_logged_deaths")

    def extract(self, context: Context, frames: Frames) -> None:
        key = pl.when("is_copy").then("illusion_" + pl.col("target_key")).otherwise("target_key")
        deaths = last_hits(context).with_columns(target_key=key)
        of_heroes = deaths.filter("of_hero", ~pl.col("is_copy"))
        tally(context, "killed", deaths, "source_player", "target_key")
        tally(context, "killed_by", of_heroes, "target_player", "source")
        tally(context, "multi_kills", entries(context, "MULTIKILL"), "attacker_player", "value")
        tally(context, "kill_streaks", entries(context, "KILLSTREAK"), "attacker_player", "value")
        own = deaths.drop_nulls("source_player")
        for slot, entry in zip(own["source_player"], full_entries(context, own), strict=True):
            context.match.players[slot].kills_log.append(entry)
        ancients = catalog.ancients()
        for player in told_players(context, deaths, "source_player"):
            killed = player.killed.items()
            player.ancient_kills = sum(count for name, count in killed if name in ancients)
            for field, names in vars(context.spec.kill_categories).items():
                setattr(player, field, sum(count for name, count in killed if is_any(name, names)))
        _estimate_greed(context, deaths)


def _estimate_greed(context: Context, deaths: pl.DataFrame) -> None:
    rules, names = context.spec.match_rules, context.spec.match_names
    learnt = modifier_entries(context, names.greed_modifier).filter("on_real_hero")
    learnt = learnt.drop_nulls("target_player").unique("target_player", keep="first")
    for slot, since in learnt.select("target_player", "entry").iter_rows():
        player = context.match.players[slot]
        kills = deaths.filter(pl.col("entry") > since, source_player=slot).drop_nulls("time")
        recent: deque[int] = deque()
        gold = 0
        for time in kills.filter(pl.col("target_team").ne_missing(player.team))["time"]:
            while recent and recent[0] < time - rules.greed_seconds:
                recent.popleft()
            bonus = min(rules.greed_most_gold, rules.greed_stack_gold * len(recent))
            gold += rules.greed_base_gold + bonus
            if time not in recent:
                recent.append(time)
        if gold:
            player.performance_others["greevils_greed_gold"] = gold
