"""The units that each player dealt the last hit to, as the log tells them."""

from collections import deque
from itertools import pairwise

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.combat import tally, with_unknown_units
from runtime._games.dota.extractors.common.columns import globs, of_players
from runtime._games.dota.extractors.common.entries import Entries
from runtime._games.dota.extractors.deaths import is_suicide
from runtime._games.dota.extractors.log import entries, modifier_entries, told_players
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model import catalog
from runtime._model import deferred
from runtime._support.globs import any_of


def last_hits(context: Context) -> Entries:
    """Give the rows of `_logged_deaths` that are neither suicides nor undone."""
    deaths: Entries = context["_logged_deaths"]
    deaths = deaths.where(~is_suicide(deaths), ~deaths["is_undone"])
    return with_unknown_units(context, deaths, "source")


class Kills(Extractor):
    """Tallies the last hits of each player, by unit and by kind of unit."""

    provides = of_players(
        "killed killed_by kills_log multi_kills kill_streaks performance_others ancient_kills",
        "hero_kills neutral_kills lane_kills courier_kills observer_kills sentry_kills",
        "roshan_kills",
    )
    needs = ("log", "_logged_deaths")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = last_hits(context)
        deaths = deaths.with_columns(
            target_key=deaths.as_illusions("target_key", deaths["is_copy"])
        )
        of_heroes = deaths.where(deaths["of_hero"], ~deaths["is_copy"])
        tally(context, "killed", deaths, "source_player", "target_key")
        tally(context, "killed_by", of_heroes, "target_player", "source")
        tally(context, "multi_kills", entries(context, "MULTIKILL"), "attacker_player", "value")
        tally(context, "kill_streaks", entries(context, "KILLSTREAK"), "attacker_player", "value")
        own = deaths.where(deaths["source_player"] >= 0)
        sent = (own := own.take(own["source_player"].argsort(kind="stable"))).as_sent()
        starts = own["source_player"].searchsorted(range(len(context.match.players) + 1)).tolist()
        for player, (start, end) in zip(context.match.players, pairwise(starts), strict=True):
            player.kills_log = deferred.records(CombatLogEntry, sent.slice(start, end - start))
        killed = {name for player in context.match.players for name in player.killed}
        kinds = {"ancient_kills": killed.intersection(catalog.ancients())}
        for field, names in vars(context.spec.kill_categories).items():
            kinds[field] = {*any_of(globs(names)).among(killed)}
        for player in told_players(context, deaths, "source_player"):
            for field, units in kinds.items():
                setattr(player, field, sum(player.killed.get(unit, 0) for unit in units))
        _estimate_greed(context, deaths)


def _estimate_greed(context: Context, deaths: Entries) -> None:
    rules, names = context.spec.match_rules, context.spec.match_names
    learnt = modifier_entries(context, names.greed_modifier)
    learnt = learnt.where(learnt["on_real_hero"], learnt["target_player"] >= 0)
    for slot, since in dict([*learnt.tuples("target_player", "entry")][::-1]).items():
        player = context.match.players[slot]
        kills = deaths.where(deaths["entry"] > since, deaths["source_player"] == slot)
        kills = kills.where(kills["target_team"] != player.team, ~np.isnan(kills["time"]))
        recent: deque[int] = deque()
        gold = 0
        for time in kills.values("time"):
            while recent and recent[0] < time - rules.greed_seconds:
                recent.popleft()
            bonus = min(rules.greed_most_gold, rules.greed_stack_gold * len(recent))
            gold += rules.greed_base_gold + bonus
            if time not in recent:
                recent.append(time)
        if gold:
            player.performance_others["greevils_greed_gold"] = gold
