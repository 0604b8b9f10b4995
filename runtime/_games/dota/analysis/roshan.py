"""What each team made of a Roshan."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.aegis import Aegis, follow_aegis
from runtime._games.dota.analysis.geography import HALVES
from runtime._games.dota.analysis.positioning import ENGAGEMENT_SOURCE, active_ids
from runtime._games.dota.analysis.results.roshan import (
    RoshConversion,
    RoshDifferentialProfile,
    RoshFightEvidence,
    RoshTimelineEvent,
    TeamSource,
)
from runtime._games.dota.analysis.view import ENEMY, SIDE_NAMES, MatchView, reasons
from runtime._games.dota.model.catalog import hero_title
from runtime._games.dota.model.objectives import RoshanKill

_LABELS = {
    "aegis_denied": "Aegis denied",
    "tower": "Tower taken",
    "tower_lost": "Tower lost",
    "tower_unknown": "A tower fell",
    "barracks": "Barracks taken",
    "barracks_lost": "Barracks lost",
    "barracks_unknown": "A barracks fell",
    "own_buyback": "Own buyback",
    "buyback": "Enemy buyback",
    "tormentor": "Tormentor taken",
    "opponent_tormentor": "Enemy took a Tormentor",
    "tormentor_unknown": "A Tormentor died",
    "banner": "Roshan's Banner planted",
    "opponent_banner": "Enemy planted Roshan's Banner",
    "game_end": "Game ended",
}
_AEGIS_ENDS = {"consumed": "Aegis consumed", "expired": "Aegis expired", "game_end": "Game ended"}
# What an event is called when it is the converting team's doing, the other team's, or unknown.
_KINDS = {
    "tower": ("tower", "tower_lost", "tower_unknown"),
    "barracks": ("barracks", "barracks_lost", "barracks_unknown"),
    "tormentor": ("tormentor", "opponent_tormentor", "tormentor_unknown"),
    "banner": ("banner", "opponent_banner", None),
    "buyback": ("own_buyback", "buyback", None),
    "ward": (None, None, None),
}


class _Deed(NamedTuple):
    tick: int
    what: str
    team: int | None
    value: int = 0
    name: str = ""


@needs.reading(needs.ROSHAN, "Roshan conversions")
def roshan_conversions(view: MatchView) -> list[RoshConversion]:
    kills, counted = view.match.roshans, set[int]()
    deeds = sorted(_deeds(view), key=lambda deed: deed.tick) if kills else []
    boundaries = [*(kill.tick - 1 for kill in kills[1:]), view.end_tick]
    return [
        _conversion(view, kill, max(boundary, kill.tick), deeds, counted)
        for kill, boundary in zip(kills, boundaries, strict=False)
    ]


def _deeds(view: MatchView) -> Iterator[_Deed]:
    """List what can count for a team. A denied building counts for nobody."""
    match = view.match
    for tower in match.towers:
        if tower.killer_team != tower.team:
            tier = re.search(r"tower(\d)", tower.tower_name)
            yield _Deed(tower.tick, "tower", tower.killer_team, int(tier[1]) if tier else 0)
    for rax in match.barracks:
        if rax.killer_team != rax.team:
            value = view.rules.analysis_roshan.barracks_value
            yield _Deed(rax.tick, "barracks", rax.killer_team, value, rax.barracks_name)
    yield from (_Deed(kill.tick, "tormentor", kill.killer_team) for kill in match.tormentors)
    yield from (_Deed(plant.tick, "banner", plant.team) for plant in match.banner_plants)
    for player in match.players:
        yield from (_Deed(buyback.tick, "buyback", player.team) for buyback in player.buybacks)
    for ward in match.wards:
        if ward.ward_type != "observer" or ward.team not in ENEMY:
            continue
        is_placed = ward.x is not None and ward.y is not None
        if is_placed and view.map.region_of(ward.x or 0, ward.y or 0) == HALVES[ENEMY[ward.team]]:
            yield _Deed(ward.tick, "ward", ward.team)


def _conversion(
    view: MatchView, kill: RoshanKill, boundary: int, deeds: list[_Deed], counted: set[int]
) -> RoshConversion:
    rules, aegis = view.rules.analysis_roshan, follow_aegis(view, kill.tick, boundary)
    holder = aegis.holder
    killers = kill.killer_team if kill.killer_team in ENEMY else None
    killers_source: TeamSource = "protocol" if killers else "unknown"
    team = holder.team if holder else killers
    immediate_end = view.seconds_after(kill.tick, rules.no_aegis_seconds)
    start = kill.tick if aegis.pickup_tick is None else aegis.pickup_tick
    full_end = _window_end(view, aegis) if holder else immediate_end
    end = min(full_end, boundary)
    conversion = RoshConversion(
        rosh_number=kill.kill_number,
        rosh_tick=kill.tick,
        killer_name=kill.killer,
        roshan_team=killers,
        roshan_team_source=killers_source,
        conversion_team=team,
        conversion_team_source="player_id" if holder else killers_source,
        holder_team=holder.team if holder else None,
        holder_player_id=holder.player_id if holder else None,
        holder_name=holder.hero_name if holder else None,
        aegis_pickup_tick=aegis.pickup_tick,
        aegis_end_tick=aegis.end_tick,
        aegis_fate=aegis.fate,
        aegis_fate_source=aegis.source,
        aegis_fate_inferred=aegis.source in ("holder_death_inference", "nominal_expiry"),
        immediate_end_tick=min(immediate_end, boundary),
        aegis_eval_end_tick=end,
        extended_end_tick=boundary,
        drops=list(kill.drops),
        had_high_value_drop=any(drop in rules.high_value_drops for drop in kill.drops),
        differential_profile=RoshDifferentialProfile(team, ENEMY.get(team), start, end),
    )
    deeds = [deed for deed in deeds if start <= deed.tick <= end]
    _add_fights(view, conversion, counted)
    _add_deeds(conversion, deeds)
    _add_swings(view, conversion.differential_profile)
    conversion.timeline_events = sorted(_events(view, conversion, deeds), key=lambda e: e.tick)
    _add_status(view, conversion, full_end if boundary >= view.end_tick else end)
    return conversion


def _window_end(view: MatchView, aegis: Aegis) -> int:
    end = view.seconds_after(aegis.end_tick, view.rules.analysis_roshan.after_aegis_seconds)
    if aegis.fate != "consumed":
        return end
    during = (f for f in view.match.fights if f.start_tick <= aegis.end_tick <= f.end_tick)
    return max([end, *(fight.end_tick for fight in during)])


def _add_fights(view: MatchView, conversion: RoshConversion, counted: set[int]) -> None:
    """Add the window's fights, but for those that have counted for an earlier Roshan."""
    profile, found = conversion.differential_profile, conversion.fight_evidence
    start, team = profile.window_start_tick, profile.conversion_team
    ours, theirs = ({p.player_id for p in view.side(t)} for t in (team, profile.opponent_team))
    for index, fight in enumerate(view.match.fights):
        is_within = fight.first_death_tick <= profile.window_end_tick and fight.end_tick >= start
        if is_within and index not in counted:
            counted.add(index)
            active = active_ids(fight)
            evidence = RoshFightEvidence(
                fight_index=index,
                relation="preexisting" if fight.first_death_tick < start else "in_window",
                engagement_start_tick=fight.first_death_tick,
                engagement_start_source=ENGAGEMENT_SOURCE,
                first_death_tick=fight.first_death_tick,
                end_tick=fight.end_tick,
                winner=fight.winner,
                deaths=fight.deaths,
                conversion_participant_ids=sorted(active & ours),
                opponent_participant_ids=sorted(active & theirs),
                unknown_participant_ids=sorted(active - ours - theirs),
            )
            found.append(evidence)
    conversion.fight_count = len(found)
    if found:
        conversion.first_engagement_tick = found[0].engagement_start_tick
        conversion.first_fight_tick = max(found[0].first_death_tick, start)
    if team in ENEMY:
        wins = Counter[str](fight.winner for fight in found)
        won, lost = wins[SIDE_NAMES[team]], wins[SIDE_NAMES[ENEMY[team]]]
        conversion.fights_won = profile.conversion_fights_won = won
        conversion.fights_lost = profile.opponent_fights_won = lost
        conversion.fights_drawn = profile.fights_drawn = len(found) - won - lost
        profile.fight_differential = won - lost


def _add_deeds(conversion: RoshConversion, deeds: list[_Deed]) -> None:
    profile = conversion.differential_profile
    team, enemy = profile.conversion_team, profile.opponent_team
    unknown = Counter(deed.what for deed in deeds if deed.team not in ENEMY)
    profile.unattributed_towers = unknown["tower"]
    profile.unattributed_barracks = unknown["barracks"]
    profile.unattributed_tormentors = unknown["tormentor"]
    if enemy is None:
        return
    own, others = ([deed for deed in deeds if deed.team == side] for side in (team, enemy))
    ours, theirs = (Counter(deed.what for deed in side) for side in (own, others))
    gained, lost = (sum(deed.value for deed in side) for side in (own, others))
    profile.conversion_towers, profile.opponent_towers = ours["tower"], theirs["tower"]
    profile.conversion_barracks, profile.opponent_barracks = ours["barracks"], theirs["barracks"]
    profile.conversion_structure_value, profile.opponent_structure_value = gained, lost
    profile.structure_delta = gained - lost
    profile.conversion_forward_wards, profile.opponent_forward_wards = ours["ward"], theirs["ward"]
    profile.forward_ward_delta = ours["ward"] - theirs["ward"]
    profile.conversion_tormentors = ours["tormentor"]
    profile.opponent_tormentors = theirs["tormentor"]
    profile.tormentor_delta = ours["tormentor"] - theirs["tormentor"]
    conversion.towers_taken, conversion.barracks_taken = ours["tower"], ours["barracks"]
    conversion.enemy_buybacks_forced = theirs["buyback"]
    conversion.enemy_half_observer_delta = profile.forward_ward_delta
    buildings = [deed for deed in own if deed.what in ("tower", "barracks")]
    conversion.first_objective_tick = buildings[0].tick if buildings else None
    if plant := next((deed for deed in own if deed.what == "banner"), None):
        conversion.banner_planted = True
        if rax := next((d for d in own if d.what == "barracks" and d.tick >= plant.tick), None):
            conversion.banner_rax_conversion = True
            conversion.banner_rax_lane = rax.name.rpartition("_")[2]


def _add_swings(view: MatchView, profile: RoshDifferentialProfile) -> None:
    edges = profile.window_start_tick, profile.window_end_tick
    minutes = view.seconds_between(*edges) / 60
    for name, series in (("net_worth", "net_worth_t"), ("xp", "total_earned_xp_t")):
        first, last = (_lead(view, profile.conversion_team, series, tick) for tick in edges)
        setattr(profile, f"{name}_advantage_start", first)
        setattr(profile, f"{name}_advantage_end", last)
        if first is not None and last is not None:
            setattr(profile, f"{name}_swing", last - first)
            setattr(
                profile, f"{name}_swing_per_minute", (last - first) / minutes if minutes else None
            )


def _lead(view: MatchView, team: int | None, series: str, tick: int) -> int | None:
    if team not in ENEMY:
        return None
    lead = 0
    for player in view.match.players:
        at = view.sample_index(player, tick, view.rules.analysis_fights.max_position_age_ticks)
        if at is None or (value := getattr(player, series)[at]) is None:
            return None
        lead += value if player.team == team else -value
    return lead


def _events(
    view: MatchView, conversion: RoshConversion, deeds: list[_Deed]
) -> Iterator[RoshTimelineEvent]:
    team, event = conversion.conversion_team, RoshTimelineEvent
    yield event(conversion.rosh_tick, "roshan", f"Roshan #{conversion.rosh_number} killed")
    if conversion.aegis_pickup_tick is not None:
        hero = hero_title(conversion.holder_name) or conversion.holder_name
        yield event(conversion.aegis_pickup_tick, "aegis_pickup", f"Aegis taken by {hero}")
    if conversion.aegis_fate == "denied":
        yield event(conversion.aegis_end_tick, "aegis_denied", _LABELS["aegis_denied"])
    elif label := _AEGIS_ENDS.get(conversion.aegis_fate):
        yield event(conversion.aegis_end_tick, "aegis_end", label)
    if team not in ENEMY:
        return
    results = {SIDE_NAMES[team]: ("win", "won"), SIDE_NAMES[ENEMY[team]]: ("loss", "lost")}
    for fight in conversion.fight_evidence:
        result, verb = results.get(fight.winner, ("draw", "drawn"))
        deaths = "1 death" if fight.deaths == 1 else f"{fight.deaths} deaths"
        tick = max(fight.first_death_tick, conversion.differential_profile.window_start_tick)
        yield event(tick, f"fight_{result}", f"Fight {verb} ({deaths})", fight.fight_index)
    for deed in deeds:
        own, enemys, unknown = _KINDS[deed.what]
        if kind := {team: own, ENEMY[team]: enemys}.get(deed.team, unknown):
            yield event(deed.tick, kind, _LABELS[kind])
    has_won = view.match.radiant_win is (SIDE_NAMES[team] == "radiant")
    if has_won and view.has_ended and conversion.aegis_eval_end_tick == view.end_tick:
        yield event(view.end_tick, "game_end", _LABELS["game_end"])


def _add_status(view: MatchView, conversion: RoshConversion, wanted_end: int) -> None:
    profile = conversion.differential_profile
    has_team = profile.opponent_team is not None
    profile.status_reasons = view.missing(conversion.rosh_tick, wanted_end) + reasons(
        conversion_team_unknown=not has_team,
        no_combat_log=not view.has_log,
        net_worth_series_unavailable=has_team and profile.net_worth_swing is None,
        xp_series_unavailable=has_team and profile.xp_swing is None,
        killer_unknown=profile.unattributed_towers
        or profile.unattributed_barracks
        or profile.unattributed_tormentors,
    )
    conversion.analysis_status_reasons = profile.status_reasons + reasons(
        aegis_fate_unknown=conversion.aegis_fate == "unknown"
    )
    if not has_team:
        profile.status = conversion.analysis_status = "unavailable"
        return
    profile.status = "partial" if profile.status_reasons else "complete"
    conversion.analysis_status = "partial" if conversion.analysis_status_reasons else "complete"
