"""OpenDota's teamfights: runs of hero deaths, in whole seconds, wherever they were."""

from bisect import bisect_left

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.cells import heat_map, with_cells
from runtime._games.dota.extractors.columns import slot_of
from runtime._games.dota.extractors.deaths import IS_SUICIDE
from runtime._games.dota.extractors.fights import credit, deeds_of, within
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.model.fights import OpenDotaTeamfight, OpenDotaTeamfightPlayer


class Teamfights(Extractor):
    """Finds the teamfights by OpenDota's rules, from the log alone."""

    provides = ("opendota_teamfights",)
    needs = ("log", "_logged_deaths", "intervals", "timeline")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = context["_logged_deaths"].filter("of_hero", ~pl.col("seems_undone"), ~IS_SUICIDE)
        deaths = deaths.drop_nulls("time")
        if not (fights := _runs(context, deaths)):
            return
        intervals, windows = context["intervals"], [(f.start, f.end) for f in fights]
        edges = intervals.filter(pl.col("time").is_in([time for pair in windows for time in pair]))
        earned = edges["time", "total_earned_xp"].rows_by_key("time")
        for fight in fights:
            fight.players = [OpenDotaTeamfightPlayer() for _ in context.match.players]
            both = zip(fight.players, earned[fight.start], earned[fight.end], strict=False)
            for player, (start,), (end,) in both:
                player.xp_start, player.xp_end = start, end
        for deeds in within(_deeds(context, deaths).drop_nulls("time"), "time", windows):
            credit(fights, deeds)
        victims = deaths.select("time", player_id="target_player")
        victims = with_cells(context, victims.join(intervals, on=["time", "player_id"]))
        for during in within(victims, "time", windows):
            places = during["fight", "player_id", "x", "y"].rows_by_key(["fight", "player_id"])
            for (number, slot), own in places.items():
                player = fights[number].players[slot]
                player.deaths = len(own)
                player.deaths_pos = heat_map(place for place in own if None not in place)
        context.match.opendota_teamfights = fights


def _runs(context: Context, deaths: pl.DataFrame) -> list[OpenDotaTeamfight]:
    """An interval closes a fight, so one that is still open when play ends is lost."""
    rules, intervals = context.spec.match_rules, context["timeline"].intervals.drop_nulls("time")
    times, ticks = intervals["time"].to_list(), intervals["tick"].to_list()
    fights: list[OpenDotaTeamfight] = []
    closing = 0
    for tick, time in deaths.select("tick", "time").iter_rows():
        if not fights or (closing < len(ticks) and ticks[closing] < tick):
            fights.append(OpenDotaTeamfight(time - rules.teamfight_seconds, time, time, 0))
        closing = bisect_left(times, time + rules.teamfight_seconds)
        fights[-1].last_death, fights[-1].deaths = time, fights[-1].deaths + 1
        fights[-1].end = times[closing] if closing < len(times) else time
    closed = fights if closing < len(times) else fights[:-1]
    return [fight for fight in closed if fight.deaths >= rules.teamfight_deaths]


def _deeds(context: Context, deaths: pl.DataFrame) -> pl.DataFrame:
    buybacks = entries(context, "BUYBACK")
    buybacks = buybacks.with_columns(buyer=slot_of(context, "value"), value=pl.lit(1, pl.Int64))
    return deeds_of(
        {
            "killed": (deaths, "source_player", "target_name"),
            "damage": (entries(context, "DAMAGE").filter("on_real_hero"), "source_player", None),
            "healing": (entries(context, "HEAL").filter("on_real_hero"), "source_player", None),
            "gold_delta": (entries(context, "GOLD"), "target_player", None),
            "xp_delta": (entries(context, "XP"), "target_player", None),
            "buybacks": (buybacks, "buyer", None),
            "ability_uses": (entries(context, "ABILITY"), "attacker_player", "inflictor"),
            "item_uses": (entries(context, "ITEM"), "attacker_player", "inflictor"),
        }
    )
