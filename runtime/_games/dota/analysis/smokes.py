"""What came of each Smoke of Deceit."""

import math
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.results.smokes import (
    SmokeAnalysis,
    SmokeLifecycle,
    SmokeMemberAnalysis,
    SmokeOutcome,
    SmokeStatus,
)
from runtime._games.dota.analysis.view import ENEMY, MatchView, centroid, reasons, seen_by
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.vision import SmokeEvent, SmokeParticipant
from runtime._model.rows import records_of

_ACTIONS = ("ABILITY", "ITEM", "DAMAGE")


class SmokedSpan(NamedTuple):
    used: int
    first: int
    end: int
    """The first tick without the smoke."""


def smoked_spans(view: MatchView) -> dict[int | None, list[SmokedSpan]]:
    """List the times for which each player's hero was smoked."""
    spans = defaultdict(list)
    for smoke in view.match.smoke_events:
        for member in smoke.participants:
            spans[member.player_id].append(
                SmokedSpan(smoke.tick, member.applied_tick, _end(view, member))
            )
    return spans


def _end(view: MatchView, member: SmokeParticipant) -> int:
    """Give the smoke's removal, or else the latest that it can have been."""
    if member.removed_tick is not None:
        return member.removed_tick
    seconds = member.modifier_duration_s or 0
    longest = view.rules.match_rules.smoke_seconds
    return view.seconds_after(member.applied_tick, seconds if 0 < seconds < longest else longest)


@needs.reading(needs.SMOKES, "smokes' outcomes")
def smoke_analysis(view: MatchView) -> list[SmokeAnalysis]:
    smokes = view.match.smoke_events
    removals = [
        m.removed_tick for s in smokes for m in s.participants if m.removed_tick is not None
    ]
    entries: dict[int | None, list[CombatLogEntry]] = defaultdict(list)
    if removals:
        for entry in records_of(CombatLogEntry, view.log.filter(pl.col("tick").is_in(removals))):
            entries[entry.tick].append(entry)
    return [_smoke(view, smoke, entries) for smoke in smokes]


def _smoke(
    view: MatchView, smoke: SmokeEvent, entries: dict[int | None, list[CombatLogEntry]]
) -> SmokeAnalysis:
    end = view.seconds_after(smoke.tick, view.rules.analysis_smoke.outcome_seconds)
    members = [_member(view, one, entries[one.removed_tick]) for one in smoke.participants]
    players = [player for one in members if (player := view.player(one.player_id))]
    fallen = [
        (death.tick, _is_near(view, players, enemy, death.tick))
        for enemy in view.side(ENEMY.get(smoke.team))
        for death in view.deaths(enemy)
        if smoke.tick <= death.tick <= end
    ]
    kills = [tick for tick, is_near in fallen if is_near]
    losses = [
        d.tick for player in players for d in view.deaths(player) if smoke.tick <= d.tick <= end
    ]
    fights = enumerate(view.match.fights)
    index = next((at for at, fight in fights if smoke.tick <= fight.first_death_tick <= end), None)
    gaps = view.missing(smoke.tick, end) + reasons(
        team_unknown=smoke.team not in ENEMY,
        player_unknown=len(players) < len(members),
        position_sample_missing=any(is_near is None for _, is_near in fallen),
    )
    return SmokeAnalysis(
        activation_tick=smoke.tick,
        activator=smoke.activator,
        team=smoke.team,
        status=_status({member.lifecycle_status for member in members}),
        outcome="unknown" if gaps else _outcome(len(kills), len(losses)),
        kills=len(kills),
        losses=len(losses),
        first_kill_seconds=view.seconds_between(smoke.tick, min(kills)) if kills else None,
        first_loss_seconds=view.seconds_between(smoke.tick, min(losses)) if losses else None,
        activation_x=smoke.activation_x,
        activation_y=smoke.activation_y,
        member_centroid_x=smoke.x,
        member_centroid_y=smoke.y,
        route=_route(view, smoke),
        members=members,
        first_fight=None if index is None else view.match.fights[index],
        first_fight_index=index,
        evidence_gaps=gaps,
    )


def _is_near(
    view: MatchView, members: list[ParsedPlayer], enemy: ParsedPlayer, tick: int
) -> bool | None:
    """Tell whether a living member was near an enemy. None if a missing position decides it."""
    place = view.place(enemy, tick)
    # A member who fell a moment before still has a part in the kill.
    before = view.seconds_after(tick, -1)
    places = [view.place(one, tick) for one in members if view.is_alive(one, before) is not False]
    radius = view.rules.analysis_smoke.kill_radius
    if any(place and other and math.dist(place, other) <= radius for other in places):
        return True
    return None if places and None in (place, *places) else False


def _outcome(kills: int, losses: int) -> SmokeOutcome:
    if kills == losses:
        return "even" if kills else "nothing"
    return "won" if kills > losses else "lost"


def _status(lifecycles: set[SmokeLifecycle]) -> SmokeStatus:
    if not lifecycles:
        return "no_members_observed"
    if "early" in lifecycles:
        return "early_removal"
    return "expired" if lifecycles == {"expired"} else "incomplete"


def _route(view: MatchView, smoke: SmokeEvent) -> list[tuple[int, float, float]]:
    ends = [(p, _end(view, m)) for m in smoke.participants if (p := view.player(m.player_id))]
    if not ends:
        return []
    last = sorted(end for _, end in ends)[len(ends) // 2]
    route, tick = [], smoke.tick
    while tick <= min(last, view.end_tick):
        places = (view.place(player, tick) for player, end in ends if tick <= end)
        if centre := centroid([place for place in places if place]):
            route.append((tick, *centre))
        tick = view.seconds_after(tick, 1)
    return route


def _member(
    view: MatchView, member: SmokeParticipant, entries: list[CombatLogEntry]
) -> SmokeMemberAnalysis:
    hero, removed, player = member.hero_name, member.removed_tick, view.player(member.player_id)
    found = SmokeMemberAnalysis(
        hero_name=hero,
        player_id=member.player_id,
        applied_tick=member.applied_tick,
        removed_tick=removed,
        lifecycle_status=_lifecycle(view, member),
        visibility_at_apply="unknown",
        visibility_at_remove="unknown",
        first_visible_tick=None,
        nearest_enemy_hero=None,
        nearest_enemy_player_id=None,
        nearest_enemy_distance=None,
        same_tick_actions=[
            e for e in entries if e.log_type in _ACTIONS and e.attacker_name == hero
        ],
        same_tick_deaths=[e for e in entries if e.log_type == "DEATH" and e.target_name == hero],
        evidence_gaps=reasons(removal_unobserved=removed is None, player_unknown=player is None),
    )
    if player is None:
        return found
    enemy, end = ENEMY.get(player.team), _end(view, member)
    found.visibility_at_apply = view.visibility(player, enemy, member.applied_tick)
    found.evidence_gaps += reasons(visibility_unknown=found.visibility_at_apply == "unknown")
    changes = (e for e in view.sightings[player.player_id] if member.applied_tick <= e.tick <= end)
    found.first_visible_tick = next(
        (e.tick for e in changes if seen_by(enemy, e) == "visible"), None
    )
    if removed is not None:
        found.visibility_at_remove = view.visibility(player, enemy, removed)
        place = view.place(player, removed)
        living = [one for one in view.side(enemy) if view.is_alive(one, removed) is not False]
        distances = [
            (math.dist(place, at), one.player_id, one.hero_name)
            for one in living
            if place and (at := view.place(one, removed))
        ]
        if distances:
            nearest = min(distances)
            found.nearest_enemy_distance, found.nearest_enemy_player_id = nearest[:2]
            found.nearest_enemy_hero = nearest[2]
        found.evidence_gaps += reasons(position_sample_missing=place is None)
    return found


def _lifecycle(view: MatchView, member: SmokeParticipant) -> SmokeLifecycle:
    if member.removed_tick is None or not member.modifier_duration_s:
        return "unobserved"
    elapsed = member.modifier_elapsed_duration_s
    if elapsed is None:
        elapsed = view.seconds_between(member.applied_tick, member.removed_tick)
    tolerance = view.rules.analysis_smoke.expiry_tolerance_seconds
    return "expired" if elapsed + tolerance >= member.modifier_duration_s else "early"
