"""Deaths of real heroes, and which of them a reincarnation undid."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.log import announced, entries, modifier_entries
from runtime._model.bounds import with_deadline

IS_SUICIDE = (pl.col("attacker_name") == pl.col("target_key")) & ~pl.col("attacker_is_illusion")


class Lives(Extractor):
    """`lives` has, by slot and by whether the hero was dead, the seconds at which that was so."""

    provides = ("lives",)
    needs = ("intervals",)

    def extract(self, context: Context, frames: Frames) -> Results:
        states = context["intervals"].select("player_id", "time", dead=pl.col("life_state") != 0)
        seconds = states.drop_nulls().group_by("player_id", "dead").all()
        return {"lives": {(slot, dead): times for slot, dead, times in seconds.iter_rows()}}


class HeroDeaths(Extractor):
    """Those rows of `log`, with `seems_undone` (OpenDota's guess) and `is_undone` (the log's own
    flag, or where it is absent in a replay that never sets it, the guess)."""

    provides = ("hero_deaths",)
    needs = ("log", "announcements", "lives")

    def extract(self, context: Context, frames: Frames) -> Results:
        # The log can flag as heroes what only behaves like one, such as Lone Druid's bear.
        is_hero = pl.col("target_name").str.starts_with(context.spec.match_names.hero_prefix)
        deaths = entries(context, "DEATH").filter("on_real_hero", is_hero)
        dated = deaths.drop_nulls(["time", "target_player"]).to_dicts()
        guesses = (_by_aegis, _by_modifier, _by_quick_return)
        undone = [death["entry"] for guess in guesses for death in guess(context, dated)]
        guessed, flagged = pl.col("entry").is_in(undone), pl.col("will_reincarnate")
        is_undone = flagged.fill_null(False if deaths["will_reincarnate"].any() else guessed)
        return {"hero_deaths": deaths.with_columns(seems_undone=guessed, is_undone=is_undone)}


def _by_aegis(context: Context, deaths: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for pickup in with_deadline(context, announced(context, "aegis", "aegis_stolen")):
        expiry = (context.stamp(pickup["tick"]) or 0) + context.spec.match_rules.aegis_seconds
        own = [d for d in deaths if d["target_player"] == pickup["player_id"]]
        yield from [d for d in own if d["tick"] >= pickup["tick"] and d["time"] <= expiry][:1]


def _by_modifier(context: Context, deaths: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    added = modifier_entries(context, context.spec.match_names.reincarnation_modifier)
    added = added.filter("on_real_hero", log_type="MODIFIER_ADD").drop_nulls("time")
    window = context.spec.match_rules.reincarnation_seconds
    for slot, time in with_deadline(context, added["target_player", "time"].iter_rows()):
        own = (death for death in deaths if death["target_player"] == slot)
        yield from (death for death in own if abs(death["time"] - time) <= window)


def _by_quick_return(context: Context, deaths: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    rules, bought = context.spec.match_rules, entries(context, "BUYBACK").drop_nulls("time")
    for death in with_deadline(context, deaths):
        if death["target_name"] != context.spec.match_names.reincarnating_hero:
            continue
        time, player = death["time"], context.match.players[death["target_player"]]
        start, end = dead_span(context, player.player_id, time - 1)
        if start is None or end is None or start > time + rules.reincarnation_seconds:
            continue
        buybacks = bought.filter(
            pl.col("time").is_between(time, end), value=player.replay_player_id
        )
        if end - start <= rules.reincarnation_dead_seconds and buybacks.is_empty():
            yield death


def dead_span(context: Context, slot: int, since: int) -> tuple[int | None, int | None]:
    """The first second from `since` at which the hero was dead, and the next at which it lived."""

    def first(is_dead: bool, time: int) -> int | None:
        seconds = context["lives"].get((slot, is_dead), [])
        return seconds[at] if (at := bisect_left(seconds, time)) < len(seconds) else None

    start = first(True, since)
    return start, None if start is None else first(False, start)
