"""OpenDota's teamfights: runs of hero deaths, in whole seconds, wherever they were."""

from bisect import bisect_left
from collections import defaultdict

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.cells import heat_map, with_cells
from runtime._games.dota.extractors.common.entries import SLOT, Entries
from runtime._games.dota.extractors.deaths import is_suicide
from runtime._games.dota.extractors.fights import Deed, credit, within
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.model.fights import OpenDotaTeamfight, OpenDotaTeamfightPlayer


class Teamfights(Extractor):
    """Finds the teamfights by OpenDota's rules, from the log alone."""

    provides = ("opendota_teamfights",)
    needs = ("log", "_logged_deaths", "intervals", "timeline")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths: Entries = context["_logged_deaths"]
        deaths = deaths.where(deaths["of_hero"], ~deaths["seems_undone"], ~is_suicide(deaths))
        deaths = deaths.where(~np.isnan(deaths["time"]))
        if not (fights := _runs(context, deaths)):
            return
        intervals, windows = context["intervals"], [(f.start, f.end) for f in fights]
        is_edge = np.isin(intervals["time"].to_numpy(), windows)
        earned = intervals["time", "total_earned_xp"].filter(is_edge).rows_by_key("time")
        for fight in fights:
            fight.players = [OpenDotaTeamfightPlayer() for _ in context.match.players]
            both = zip(fight.players, earned[fight.start], earned[fight.end], strict=False)
            for player, (start,), (end,) in both:
                player.xp_start, player.xp_end = start, end
        for field, (rows, role, key) in _deeds(context, deaths).items():
            for during in within(rows, "time", windows):
                credit(fights, field, (during, role, key))
        _place_deaths(context, fights, deaths)
        context.match.opendota_teamfights = fights


def _place_deaths(context: Context, fights: list[OpenDotaTeamfight], deaths: Entries) -> None:
    intervals = context["intervals"]["time", "player_id", "in_play", "x", "y"]
    at_deaths = intervals.filter(np.isin(intervals["time"].to_numpy(), deaths["time"]))
    rows = with_cells(context, at_deaths)["time", "player_id", "x", "y"].rows()
    places = {(time, slot): (x, y) for time, slot, x, y in rows}
    found = defaultdict(list)
    for during in within(deaths, "time", [(fight.start, fight.end) for fight in fights]):
        for number, time, slot in during.tuples("fight", "time", "target_player"):
            if (time, slot) in places:
                found[number, slot].append(places[time, slot])
    for (number, slot), own in found.items():
        player = fights[number].players[slot]
        player.deaths = len(own)
        player.deaths_pos = heat_map(place for place in own if None not in place)


def _runs(context: Context, deaths: Entries) -> list[OpenDotaTeamfight]:
    """An interval closes a fight, so one that is still open when play ends is lost."""
    rules, intervals = context.spec.match_rules, context["timeline"].intervals.drop_nulls("time")
    times, ticks = intervals["time"].to_list(), intervals["tick"].to_list()
    fights: list[OpenDotaTeamfight] = []
    closing = 0
    for tick, time in deaths.tuples("tick", "time"):
        if not fights or (closing < len(ticks) and ticks[closing] < tick):
            fights.append(OpenDotaTeamfight(time - rules.teamfight_seconds, time, time, 0))
        closing = bisect_left(times, time + rules.teamfight_seconds)
        fights[-1].last_death, fights[-1].deaths = time, fights[-1].deaths + 1
        fights[-1].end = times[closing] if closing < len(times) else time
    closed = fights if closing < len(times) else fights[:-1]
    return [fight for fight in closed if fight.deaths >= rules.teamfight_deaths]


def _deeds(context: Context, deaths: Entries) -> dict[str, Deed]:
    buybacks, damage, heals = (entries(context, kind) for kind in ("BUYBACK", "DAMAGE", "HEAL"))
    buyers = [-1 if slot is None else slot for slot in map(context.slot, buybacks.values("value"))]
    buybacks = buybacks.with_columns(
        buyer=np.array(buyers, SLOT), value=np.ones(len(buyers), np.int64)
    )
    return {
        "killed": (deaths, "source_player", "target_name"),
        "damage": (damage.where(damage["on_real_hero"]), "source_player", None),
        "healing": (heals.where(heals["on_real_hero"]), "source_player", None),
        "gold_delta": (entries(context, "GOLD"), "target_player", None),
        "xp_delta": (entries(context, "XP"), "target_player", None),
        "buybacks": (buybacks, "buyer", None),
        "ability_uses": (entries(context, "ABILITY"), "attacker_player", "inflictor"),
        "item_uses": (entries(context, "ITEM"), "attacker_player", "inflictor"),
    }
