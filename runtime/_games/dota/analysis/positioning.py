"""Where the heroes stood before, in and after each fight."""

import math
from collections.abc import Iterable
from types import SimpleNamespace

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.geography import Point
from runtime._games.dota.analysis.results.positioning import (
    FightPositioning,
    FightPositionSnapshot,
    HeroPositionEvidence,
    SnapshotKind,
    TeamPositionSummary,
)
from runtime._games.dota.analysis.smokes import smoked_spans
from runtime._games.dota.analysis.view import (
    ENEMY,
    MatchView,
    centroid,
    position_sample_at_tick,
    reasons,
)
from runtime._games.dota.analysis.vision import reveals_on
from runtime._games.dota.model.fights import Fight, FightPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT

ENGAGEMENT_SOURCE = "first_death_fallback"


def is_active_fight_participant(player_stats: FightPlayer) -> bool:
    """Tell whether one of a fight's `players` died, dealt or took damage, or healed in it."""
    part = player_stats
    return bool(part.deaths or part.damage_dealt or part.damage_taken or part.healing)


def active_ids(fight: Fight) -> set[int]:
    return {part.player_id for part in fight.players if is_active_fight_participant(part)}


@needs.reading(needs.POSITIONING, "positions in fights")
def fight_positioning(
    view: MatchView, rules: SimpleNamespace | None = None
) -> list[FightPositioning]:
    rules = rules or view.rules.analysis_fights
    found = []
    for index, fight in enumerate(view.match.fights):
        first, active = fight.first_death_tick, active_ids(fight)
        moments: dict[SnapshotKind, int] = {
            "pre_engagement": view.clock.ticks_after(first, -rules.pre_engagement_ticks),
            "engagement_start": first,
            "first_death": first,
            "fight_end": fight.end_tick,
        }
        snapshots = [_snapshot(view, rules, *moment, active) for moment in moments.items()]
        ticks = fight.start_tick, first, first, fight.end_tick
        found.append(FightPositioning(index, *ticks, ENGAGEMENT_SOURCE, snapshots))
    return found


def _snapshot(
    view: MatchView, rules: SimpleNamespace, kind: SnapshotKind, tick: int, active: set[int]
) -> FightPositionSnapshot:
    players = view.match.players
    places = {
        player.player_id: (sample.x, sample.y)
        for player in players
        if (sample := view.fresh_sample(player, tick, rules.max_position_age_ticks))
    }
    sides: dict[int | None, dict[int, Point]] = {
        team: {p.player_id: places[p.player_id] for p in view.side(team) if p.player_id in places}
        for team in (RADIANT, DIRE)
    }
    centres = {team: centroid([*side.values()]) for team, side in sides.items()}
    middle = centroid([place for slot, place in places.items() if slot in active])
    heroes = []
    for player in players:
        slot, enemy = player.player_id, ENEMY.get(player.team)
        place, sample = places.get(slot), position_sample_at_tick(player, tick)
        allies = (at for other, at in sides.get(player.team, {}).items() if other != slot)
        smokes = view.once(smoked_spans)[slot]
        from_middle = _nearest(place, [middle])
        visibility = view.visibility(player, enemy, tick)
        hero = HeroPositionEvidence(
            player_id=slot,
            player_name=player.player_name,
            hero_name=player.hero_name,
            team=player.team,
            active_participant=slot in active,
            is_alive=view.is_alive(player, tick),
            near_fight=None if from_middle is None else from_middle <= rules.nearby_radius,
            x=place[0] if place else None,
            y=place[1] if place else None,
            sample_tick=sample.sample_tick if sample else None,
            sample_age_ticks=sample.age_ticks if sample else None,
            visibility=visibility,
            distance_to_team_centroid=_nearest(place, [centres.get(player.team)]),
            nearest_ally_distance=_nearest(place, allies),
            nearest_enemy_distance=_nearest(place, sides.get(enemy, {}).values()),
            active_smoke_activation_tick=next(
                (s.used for s in smokes if s.first <= tick < s.end), None
            ),
            active_reveal_modifiers=sorted(
                {r.modifier_name for r in reveals_on(view, player, enemy, tick)}
            ),
            evidence_gaps=view.missing(tick, tick)
            + reasons(
                position_sample_missing=sample is None,
                position_sample_stale=sample and not place,
                visibility_unknown=visibility == "unknown",
            ),
        )
        heroes.append(hero)
    radiant, dire = (_summary(view, team, [*sides[team].values()]) for team in (RADIANT, DIRE))
    apart = _nearest(centres[RADIANT], [centres[DIRE]])
    return FightPositionSnapshot(kind, tick, heroes, radiant, dire, apart, *middle or (None, None))


def _nearest(place: Point | None, others: Iterable[Point | None]) -> float | None:
    if place is None:
        return None
    return min((math.dist(place, other) for other in others if other), default=None)


def _summary(view: MatchView, team: int, places: list[Point]) -> TeamPositionSummary:
    expected, count = len(view.side(team)), len(places)
    if (centre := centroid(places)) is None:
        return TeamPositionSummary(team, expected, 0, expected, "unavailable", None, None, None)
    spread = math.sqrt(sum(math.dist(place, centre) ** 2 for place in places) / count)
    return TeamPositionSummary(
        team,
        expected,
        count,
        expected - count,
        "complete" if count == expected else "partial",
        *centre,
        spread,
    )
