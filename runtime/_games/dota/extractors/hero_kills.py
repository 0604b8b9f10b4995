"""Each player's lists of deaths, kills and assists."""

from collections import defaultdict
from typing import Any

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import of_players
from runtime._games.dota.extractors.common.witnesses import ByTick, time_seen, warn_unknown
from runtime._games.dota.extractors.counters import Rise
from runtime._games.dota.extractors.credit import is_enemy
from runtime._games.dota.extractors.death_reports import Death, Entry
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.lives import dead_span
from runtime._games.dota.extractors.log import entries, modifier_entries
from runtime._games.dota.model.kills import HeroAssist, HeroDeath, HeroKill
from runtime._model.bounds import with_deadline


class HeroKills(Extractor):
    """Files each death under its victim, the player who was credited, and those who assisted."""

    provides = of_players("hero_kills_log assists_log deaths_log")
    needs = ("log", "_deaths", "lives", "timeline", "smoke_events")

    def extract(self, context: Context, frames: Frames) -> None:
        players, deaths = context.match.players, ByTick(real_deaths(context))
        _file_deaths(context, deaths)
        tracks = track_entries(context)
        for death in with_deadline(context, deaths.events):
            if death.killer is not None:
                kill = hero_kill(context, death.killer, death, tracks)
                players[death.killer].hero_kills_log.append(kill)
        for rise in context["_unpaired_kills"]:
            kill = hero_kill(context, rise.slot, _unknown_death(context, rise), tracks)
            players[rise.slot].hero_kills_log.append(kill)
        _file_assists(context, deaths)
        for player in players:
            player.hero_kills_log.sort(key=lambda kill: kill.tick)
            player.assists_log.sort(key=lambda assist: assist.tick)
        unnamed = sum(rise.tick not in context._resume_ticks for rise in context["_unpaired_kills"])
        if unnamed:
            warn_unknown(
                context,
                f"the replay does not say who the victim was of {unnamed:,} of the kills on the "
                "scoreboard, so `victim` is None in those rows of `hero_kills_log`",
            )


def _unknown_death(context: Context, rise: Rise) -> Death:
    """A stand-in for the death behind a kill or an assist that only a counter shows."""
    return Death(rise.tick, None, time=time_seen(context, rise.tick))


def _victim_name(context: Context, death: Death) -> str | None:
    if death.entry:
        return str(death.entry["target_name"])
    if death.victim is None:
        return None
    # A hero can be replaced in the moment of its death.
    before = death.tick - context.spec.match_rules.same_moment_ticks - 1
    return context["_hero_names"].name_at(death.victim, before)


def _file_deaths(context: Context, deaths: ByTick[Death]) -> None:
    players = context.match.players
    paid, gold = entries(context, "GOLD"), defaultdict(list)
    paid = paid.where(np.isin(paid["tick"], [death.tick for death in deaths.events]))
    for tick, *row in paid.tuples("tick", "gold_reason", "target_player", "target_name", "value"):
        gold[tick].append(row)
    for death in with_deadline(context, deaths.events):
        if death.victim is None:
            continue
        player, entry = players[death.victim], death.entry
        victims = {one.victim for one in deaths.near(death.tick, 0)}
        lost, fed = _gold(context, death, victims, gold.get(death.tick, []))
        time_dead, respawned = _time_dead(context, death.victim, death.time)
        record = HeroDeath(
            tick=death.tick,
            time=death.time,
            killer=(entry["source"] or None) if entry and death.is_entry_sure else None,
            gold_lost=lost,
            gold_fed=fed,
            time_dead=time_dead,
            killer_player_id=death.killer,
            respawned=respawned,
            is_logged=entry is not None,
        )
        player.deaths_log.append(record)


def _gold(
    context: Context, death: Death, victims: set[int | None], payments: list[Any]
) -> tuple[int | None, int | None]:
    """The gold that a death lost and fed, from the victims and the GOLD entries of its tick."""
    ids, players = context.spec.match_ids, context.match.players
    if death.entry is None or death.victim is None:
        return None, None
    side = {p.player_id for p in players if p.team == players[death.victim].team}
    lost = fed = 0
    for reason, slot, name, value in payments:
        if reason not in (ids.death_gold, ids.hero_kill_gold):
            continue
        if slot is None and name in context["_hero_names"].shared:
            return None, None
        if reason == ids.death_gold and slot == death.victim:
            lost += value
        elif reason == ids.hero_kill_gold and slot is not None and slot not in side:
            fed += value
    return abs(lost), fed // len(victims & side)


def _time_dead(context: Context, slot: int, time: int | None) -> tuple[int | None, bool | None]:
    """The seconds until a hero lived again or play ended, and whether it lived again."""
    if time is None:
        return None, None
    start, end = dead_span(context, slot, time)
    if start is None or start > time + context.spec.match_rules.reincarnation_seconds:
        return None, None
    if end is None:
        duration = context["timeline"].duration
        return None if duration is None else duration - time, False
    is_in_gap = any(context.clock.game_seconds_at(tick) == end for tick in context._resume_ticks)
    return None if is_in_gap else end - time, True


def _file_assists(context: Context, deaths: ByTick[Death]) -> None:
    """The log names those who assisted. A counter adds the assists that the log lacks."""
    reach, players = context.spec.match_rules.witness_ticks, context.match.players
    rises = ByTick[Rise](context["_counters"]["assists"].rises)
    unpaired = ByTick[Rise](context["_unpaired_kills"])
    helped: set[tuple[int, Death]] = set()

    def file(slot: int, death: Death) -> None:
        helped.add((slot, death))
        assist = HeroAssist(death.tick, death.time, _victim_name(context, death), death.victim)
        players[slot].assists_log.append(assist)

    for death in with_deadline(context, deaths.events):
        named = death.entry["assist_players"] if death.entry and death.is_entry_sure else None
        for slot in map(context.slot, named or ()):
            # The log also names the killer, who may be any of those whose kill has no victim.
            unsure = () if death.killer is not None else unpaired.near(death.tick, reach)
            if slot is not None and slot not in (death.killer, *(kill.slot for kill in unsure)):
                file(slot, death)
                if own := [rise for rise in rises.near(death.tick, reach) if rise.slot == slot]:
                    rises.events.remove(own[0])
    for rise in with_deadline(context, list(rises.events)):
        near = (death for death in deaths.near(rise.tick, reach) if death.killer != rise.slot)
        left = [d for d in near if is_enemy(context, rise.slot, d) and (rise.slot, d) not in helped]
        count = sum(other.slot == rise.slot for other in rises.near(rise.tick, reach))
        file(rise.slot, left[0] if 0 < len(left) <= count else _unknown_death(context, rise))
        rises.events.remove(rise)


def track_entries(context: Context) -> list[Entry]:
    """The entries that put Track on a real hero, or take it off."""
    tracking = modifier_entries(context, context.spec.match_names.track_modifier)
    return tracking.where(tracking["on_real_hero"]).dicts()


def hero_kill(context: Context, killer: int, death: Death, tracks: list[Entry]) -> HeroKill:
    """Make the record of a death as one player's kill."""
    is_told = context.match.has_combat_log and death.time is not None
    return HeroKill(
        tick=death.tick,
        time=death.time,
        victim=_victim_name(context, death),
        smoke=_was_smoked(context, killer, death.time) if is_told else None,
        tracked_by=_tracker(tracks, death.entry) if death.entry else None,
        victim_player_id=death.victim,
    )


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


def _tracker(tracks: list[Entry], death: Entry) -> str | None:
    """The hero whose Track was on the victim. Death removes it, and either may be logged first."""
    caster = None
    for entry in tracks:
        if entry["target_player"] == death["target_player"] and (
            entry["target_name"] == death["target_name"]
        ):
            if entry["log_type"] == "MODIFIER_ADD" and entry["entry"] < death["entry"]:
                caster = entry["attacker_name"]
            elif entry["log_type"] == "MODIFIER_REMOVE" and entry["tick"] < death["tick"]:
                caster = None
    return caster
