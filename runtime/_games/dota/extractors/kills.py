"""What each player killed, and the story of each hero's death."""

from collections import deque
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import is_any, of_players, with_heroes
from runtime._games.dota.extractors.combat import tally
from runtime._games.dota.extractors.deaths import IS_SUICIDE, dead_span
from runtime._games.dota.extractors.log import entries, modifier_entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model import catalog
from runtime._games.dota.model.kills import HeroAssist, HeroDeath, HeroKill
from runtime._model.bounds import with_deadline
from runtime._model.rows import records_of


def counted_deaths(context: Context) -> pl.DataFrame:
    undone = context["hero_deaths"].filter("is_undone")["entry"].implode()
    flagged = pl.col("will_reincarnate").fill_null(False)
    return entries(context, "DEATH").filter(~IS_SUICIDE, ~flagged, ~pl.col("entry").is_in(undone))


def file_entries(context: Context, field: str, rows: pl.DataFrame, player: str) -> None:
    """Appends the full log entries of these rows to a list of the players."""
    rows = rows.drop_nulls(player)
    full = records_of(CombatLogEntry, context["raw_log"][rows["entry"]])
    for slot, entry in zip(rows[player], full, strict=True):
        getattr(context.match.players[slot], field).append(entry)


class Kills(Extractor):
    provides = of_players(
        "killed killed_by kills_log multi_kills kill_streaks performance_others ancient_kills",
        "hero_kills neutral_kills lane_kills courier_kills observer_kills sentry_kills",
        "roshan_kills",
    )
    needs = ("log", "hero_deaths")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = counted_deaths(context)
        of_heroes = deaths.filter("on_real_hero", pl.col("source") != "")
        tally(context, "killed", deaths, "source_player", "target_key")
        tally(context, "killed_by", of_heroes, "target_player", "source")
        tally(context, "multi_kills", entries(context, "MULTIKILL"), "attacker_player", "value")
        tally(context, "kill_streaks", entries(context, "KILLSTREAK"), "attacker_player", "value")
        file_entries(context, "kills_log", deaths, "source_player")
        ancients = catalog.ancients()
        for player in with_heroes(context):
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


class HeroKills(Extractor):
    provides = of_players("hero_kills_log assists_log deaths_log")
    needs = ("log", "hero_deaths", "lives", "timeline", "smoke_events")

    def extract(self, context: Context, frames: Frames) -> None:
        players = context.match.players
        deaths = context["hero_deaths"].filter(~pl.col("is_undone")).with_columns(own=IS_SUICIDE)
        tracking = modifier_entries(context, context.spec.match_names.track_modifier)
        tracks = tracking.filter("on_real_hero").to_dicts()
        paid = entries(context, "GOLD").join(deaths, on="tick", how="semi")
        gold = paid["tick", "gold_reason", "target_player", "value"].rows_by_key("tick")
        victims = deaths["tick", "target_player"].rows_by_key("tick")
        for death in with_deadline(context, deaths.iter_rows(named=True)):
            tick, time, victim = death["tick"], death["time"], death["target_name"]
            killer = death["source_player"]
            if death["target_player"] is not None:
                record = _death(context, death, victims[tick], gold.get(tick, []))
                players[death["target_player"]].deaths_log.append(record)
            if killer is not None and not death["own"]:
                smoked, tracker = _was_smoked(context, killer, time), _tracker(tracks, death)
                players[killer].hero_kills_log.append(HeroKill(tick, time, victim, smoked, tracker))
            for helper in map(context.slot, death["assist_players"] or ()):
                if helper is not None and helper != killer:
                    players[helper].assists_log.append(HeroAssist(tick, time, victim))


def _death(
    context: Context, death: dict[str, Any], victims: list[Any], gold: list[Any]
) -> HeroDeath:
    """Of that tick: the slot of each hero who died, and each payment's reason, slot and value."""
    ids, players, time = context.spec.match_ids, context.match.players, death["time"]
    victim = players[death["target_player"]]
    side = [player.player_id for player in players if player.team == victim.team]
    lost = sum(n for why, slot, n in gold if why == ids.death_gold and slot == victim.player_id)
    fed = sum(n for why, slot, n in gold if why == ids.hero_kill_gold and slot not in (*side, None))
    return HeroDeath(
        tick=death["tick"],
        time=time,
        killer=death["source"] or None,
        gold_lost=abs(lost),
        gold_fed=fed // sum(slot in side for (slot,) in victims),
        time_dead=None if time is None else _time_dead(context, victim.player_id, time),
    )


def _time_dead(context: Context, slot: int, time: int) -> int | None:
    start, end = dead_span(context, slot, time)
    if start is None or start > time + context.spec.match_rules.reincarnation_seconds:
        return None
    end = context["timeline"].duration if end is None else end
    return None if end is None else end - time


def _was_smoked(context: Context, slot: int, time: int | None) -> bool:
    rules = context.spec.match_rules
    for smoke in context.match.smoke_events:
        for member in smoke.participants:
            start, end = member.applied_game_time_s, member.removed_game_time_s
            if member.player_id == slot and start is not None and time is not None:
                end = start + rules.smoke_unremoved_seconds if end is None else end
                if start <= time <= end + rules.smoke_kill_seconds:
                    return True
    return False


def _tracker(tracks: list[dict[str, Any]], death: dict[str, Any]) -> str | None:
    """Death itself removes the modifier, and either may be logged first."""
    caster = None
    for entry in tracks:
        if entry["target_name"] == death["target_name"]:
            if entry["log_type"] == "MODIFIER_ADD" and entry["entry"] < death["entry"]:
                caster = entry["attacker_name"]
            elif entry["log_type"] == "MODIFIER_REMOVE" and entry["tick"] < death["tick"]:
                caster = None
    return caster
