"""gem's analyses, which `runtime.analysis` works out. That module has the rules of each."""

from collections.abc import Iterable
from functools import cache
from math import dist, inf
from typing import Any

from runtime import analysis as _ours
from runtime import decode
from runtime.analysis import MAP_REGIONS, format_npc_name, modifier_matches_ability
from runtime.gem._analysis_records import *
from runtime.gem._clock import GameClock, our_clock
from runtime.gem._conversions import OFFSET
from runtime.gem._enums import *
from runtime.gem._match_records import CombatLogEntry, DraftEvent, Fight, ParsedMatch, ParsedPlayer
from runtime.gem._matches import our_match
from runtime.gem._records import from_ours, to_ours

__all__ = [
    "DEFAULT_FARMING_ROUTE_CONFIG",
    "MAP_REGIONS",
    "AbilityCast",
    "AegisFateSource",
    "CastHit",
    "DamageBurst",
    "DamageTaken",
    "DirectTargetRevealEvidence",
    "EngagementStartSource",
    "EvidenceCompleteness",
    "FarmingBoundaryReason",
    "FarmingCampZone",
    "FarmingEvidenceStrength",
    "FarmingRoute",
    "FarmingRouteConfig",
    "FarmingRoutePoint",
    "FarmingRouteSegment",
    "FightPositionSnapshot",
    "FightPositioning",
    "FightTimeline",
    "HeroPositionEvidence",
    "KillRewards",
    "MatchAnalysis",
    "ModifierWindow",
    "PointVisionAssessment",
    "PointVisionGap",
    "PointVisionSource",
    "PointVisionStatus",
    "RoshConversion",
    "RoshDifferentialProfile",
    "RoshFightEvidence",
    "RoshFightRelation",
    "RoshTeamAttributionSource",
    "RoshTimelineEvent",
    "SampledPosition",
    "SmokeAnalysis",
    "SmokeGroupStatus",
    "SmokeLifecycleStatus",
    "SmokeMemberAnalysis",
    "SnapshotKind",
    "TeamPositionSummary",
    "TimelineBuyback",
    "TimelineCast",
    "TimelineDeath",
    "ability_level_at_tick",
    "analyze",
    "assess_point_vision",
    "build_farming_routes",
    "build_fight_positioning",
    "build_fight_timeline",
    "build_rosh_conversions",
    "build_smoke_analysis",
    "entity_visibility_at",
    "fight_at_tick",
    "find_fights",
    "find_player",
    "format_npc_name",
    "group_ability_hits",
    "hero_visibility_at",
    "heroes_near",
    "is_active_fight_participant",
    "is_daytime",
    "modifier_matches_ability",
    "net_worth_at",
    "position_at_tick",
    "position_sample_at_tick",
    "region_of",
    "resolve_pick_team",
    "ward_vision_impact",
]

DEFAULT_FARMING_ROUTE_CONFIG = FarmingRouteConfig()

# ---- Analyses of a whole match ----


def analyze(match: ParsedMatch) -> MatchAnalysis:
    """Work out the smokes, Roshans, farming routes and fight positions, with their defaults."""
    return MatchAnalysis(
        build_smoke_analysis(match),
        build_rosh_conversions(match),
        build_farming_routes(match),
        build_fight_positioning(match),
    )


def build_rosh_conversions(match: ParsedMatch) -> list[RoshConversion]:
    """Tell for each Roshan what became of the Aegis, and what the team gained with it."""
    return from_ours(_ours.build_rosh_conversions(our_match(match)))


def build_smoke_analysis(match: ParsedMatch) -> list[SmokeAnalysis]:
    """Tell for each smoke who was in it, and how it ended for them."""
    return from_ours(_ours.build_smoke_analysis(our_match(match)))


def build_farming_routes(
    match: ParsedMatch, *, config: FarmingRouteConfig = DEFAULT_FARMING_ROUTE_CONFIG
) -> list[FarmingRoute]:
    """Give each hero's path and its visits to neutral camps."""
    return from_ours(_ours.build_farming_routes(our_match(match), config=to_ours(config)))


def build_fight_positioning(
    match: ParsedMatch,
    *,
    pre_engagement_ticks: int = 300,
    max_position_age_ticks: int = 60,
    nearby_radius: float = 3000.0,
) -> list[FightPositioning]:
    """Tell where everyone stood at four moments of each fight."""
    return from_ours(
        _ours.build_fight_positioning(
            our_match(match),
            pre_engagement_ticks=pre_engagement_ticks,
            max_position_age_ticks=max_position_age_ticks,
            nearby_radius=nearby_radius,
        )
    )


def build_fight_timeline(
    match: ParsedMatch,
    start_tick: int,
    end_tick: int,
    *,
    hit_window_ticks: int = 90,
    recap_ticks: int = 300,
    burst_ticks: int = 15,
) -> FightTimeline:
    """List the heroes' casts, damage, modifiers, deaths and buybacks between two ticks."""
    return from_ours(
        _ours.build_fight_timeline(
            our_match(match),
            start_tick,
            end_tick,
            hit_window_ticks=hit_window_ticks,
            recap_ticks=recap_ticks,
            burst_ticks=burst_ticks,
        )
    )


# ---- Fights and the log ----


def find_fights(
    match: ParsedMatch, *, window_s: float = 15, radius: float | None = 3000.0
) -> list[Fight]:
    """Group the deaths into fights again. With no `radius`, by time alone."""
    radius = inf if radius is None else radius
    return from_ours(_ours.find_fights(our_match(match), window_s=window_s, radius=radius))


def fight_at_tick(match: ParsedMatch, tick: int) -> Fight | None:
    """Find the first fight whose window holds the tick."""
    return decode.ParsedMatch.fight_at_tick(match, tick)


def is_active_fight_participant(player_stats: Any) -> bool:
    """Tell whether a fight's player died, dealt or took damage, or healed."""
    return _ours.is_active_fight_participant(player_stats)


def group_ability_hits(
    combat_log: Iterable[CombatLogEntry], window_ticks: int = 5
) -> list[AbilityCast]:
    """Group an ability's hits by one unit that land within so many ticks of the first."""
    hits = [entry for entry in combat_log if entry.log_type == "DAMAGE" and entry.inflictor_name]
    originals = {id(ours := to_ours(entry)): (ours, entry) for entry in hits}
    casts = from_ours(_ours.group_ability_hits([o for o, _ in originals.values()], window_ticks))
    for cast in casts:
        cast.entries = [originals[id(ours)][1] for ours in cast._source.entries]
    return casts


# ---- Players ----


def find_player(match: ParsedMatch, hero: str) -> ParsedPlayer | None:
    """Find the player of a hero, which may be spelled as `Dragon Knight` or as the game does."""
    return decode.ParsedMatch.find_player(match, hero)


def position_at_tick(player: ParsedPlayer, tick: int) -> tuple[float, float] | None:
    """Give the hero's place at the nearest snapshot. None if the hero was never seen."""
    return decode.ParsedPlayer.position_at_tick(player, tick)


def position_sample_at_tick(player: ParsedPlayer, tick: int) -> SampledPosition | None:
    """Give the nearest snapshot's place, with its tick and how far off that is."""
    sample = _ours.position_sample_at_tick(player, tick)
    return sample and SampledPosition(sample.x, sample.y, sample.sample_tick, sample.age_ticks)


def heroes_near(
    match: ParsedMatch, tick: int, x: float, y: float, radius: float
) -> list[ParsedPlayer]:
    """List the players whose nearest snapshot is within the radius, the closest first."""
    places = ((position_at_tick(player, tick), player) for player in match.players)
    near = [(dist(place, (x, y)), player) for place, player in places if place]
    return [player for far, player in sorted(near, key=lambda pair: pair[0]) if far <= radius]


def net_worth_at(player: ParsedPlayer, tick: int) -> int:
    """Give the net worth at the nearest snapshot, or 0 if there is none."""
    return decode.ParsedPlayer.net_worth_at(player, tick) or 0


def ability_level_at_tick(player: ParsedPlayer, ability: str, tick: int) -> int:
    """Give an ability's level after a tick. It is 0 if it had not been learnt by then."""
    return to_ours(player).ability_level_at_tick(ability, tick)


def resolve_pick_team(event: DraftEvent, players: list[ParsedPlayer]) -> int:
    """Give the team of the player who has a pick's hero, or else the event's own team."""
    return _ours.resolve_pick_team(event, players) or 0


# ---- Sight and the map ----


def assess_point_vision(
    match: ParsedMatch,
    team: int,
    tick: int,
    x: float,
    y: float,
    *,
    target_player_id: int | None = None,
    max_position_age_ticks: int = 150,
) -> PointVisionAssessment:
    """List a team's living heroes and observers that were near enough to see a point."""
    return from_ours(
        _ours.assess_point_vision(
            our_match(match),
            team,
            tick,
            x - OFFSET,
            y - OFFSET,
            target_player_id=target_player_id,
            max_position_age_ticks=max_position_age_ticks,
        )
    )


def hero_visibility_at(
    match: ParsedMatch, *, player_id: int, observing_team: int, tick: int
) -> VisibilityState:
    """Tell whether a team, 2 or 3, saw a player's hero at a tick."""
    seen = decode.ParsedMatch.hero_visibility_at(match, player_id, observing_team, tick)
    return VisibilityState(seen)


def entity_visibility_at(
    match: ParsedMatch, *, entity_index: int, entity_serial: int, observing_team: int, tick: int
) -> VisibilityState:
    """Tell whether a team, 2 or 3, saw any unit at a tick."""
    return VisibilityState(
        _ours.entity_visibility_at(
            our_match(match),
            entity_index=entity_index,
            entity_serial=entity_serial,
            observing_team=observing_team,
            tick=tick,
        )
    )


def ward_vision_impact(ward: Any, match: ParsedMatch) -> int:
    """Count the enemy heroes that came alive into an observer's range. It is 0 for a sentry."""
    return _ours.ward_vision_impact(to_ours(ward), our_match(match))


def is_daytime(game_start_tick: int | None, tick: int) -> bool:
    """Tell whether it was day, going by ticks alone. `runtime.analysis` also knows the pauses."""
    horn = game_start_tick or 0
    match = decode.ParsedMatch(game_clock=our_clock(GameClock(horn)))
    return bool(_ours.is_daytime(match, max(tick, horn)))


def region_of(x: float, y: float) -> str:
    """Name the region of the standard map that holds a point: one of `MAP_REGIONS`."""
    return _standard_map().region_of(x - OFFSET, y - OFFSET)


_standard_map = cache(_ours.build_map)
