"""Answer an analyst's questions about a parsed Dota 2 match: Roshans, smokes, lanes and more.

This module is also `decode.analysis`, and `analyze(match)` is also `match.analyze()`. Windows run
on game time, so a pause does not shorten them. A function's `specs` are files that change the rows
of `specs/dota2_analysis.toml`. What the replay does not tell is None or `unknown`, and each result
lists what it lacked.
"""

from runtime._games.dota.analysis.api import (
    MatchAnalysis,
    analyze,
    assess_point_vision,
    build_farming_routes,
    build_fight_positioning,
    build_fight_timeline,
    build_item_timings,
    build_lane_results,
    build_map,
    build_rosh_conversions,
    build_smoke_analysis,
    build_ward_lives,
    entity_visibility_at,
    group_ability_hits,
    is_daytime,
    region_of,
    ward_vision_impact,
)
from runtime._games.dota.analysis.geography import MAP_REGIONS, Camp, MatchMap
from runtime._games.dota.analysis.helpers import (
    apply_api_rates,
    format_npc_name,
    hero_npc_name,
    map_image_to_world,
    resolve_pick_team,
    world_to_map_image,
    xp_to_next_level,
)
from runtime._games.dota.analysis.positioning import is_active_fight_participant
from runtime._games.dota.analysis.results.economy import ItemTiming, LaneResult, LaneSide
from runtime._games.dota.analysis.results.farming import (
    FarmingRoute,
    FarmingRouteConfig,
    FarmingRoutePoint,
    FarmingRouteSegment,
)
from runtime._games.dota.analysis.results.positioning import (
    FightPositioning,
    FightPositionSnapshot,
    HeroPositionEvidence,
    SampledPosition,
    TeamPositionSummary,
)
from runtime._games.dota.analysis.results.roshan import (
    RoshConversion,
    RoshDifferentialProfile,
    RoshFightEvidence,
    RoshTimelineEvent,
)
from runtime._games.dota.analysis.results.smokes import SmokeAnalysis, SmokeMemberAnalysis
from runtime._games.dota.analysis.results.timeline import (
    AbilityCast,
    CastHit,
    DamageBurst,
    DamageTaken,
    FightTimeline,
    KillRewards,
    ModifierWindow,
    TimelineBuyback,
    TimelineCast,
    TimelineDeath,
)
from runtime._games.dota.analysis.results.vision import (
    DirectTargetRevealEvidence,
    PointVisionAssessment,
    PointVisionGap,
    PointVisionSource,
    WardLife,
)
from runtime._games.dota.analysis.timeline import modifier_matches_ability
from runtime._games.dota.analysis.view import position_sample_at_tick
from runtime._games.dota.regrouping import find_fights

__all__ = [
    "MAP_REGIONS",
    "AbilityCast",
    "Camp",
    "CastHit",
    "DamageBurst",
    "DamageTaken",
    "DirectTargetRevealEvidence",
    "FarmingRoute",
    "FarmingRouteConfig",
    "FarmingRoutePoint",
    "FarmingRouteSegment",
    "FightPositionSnapshot",
    "FightPositioning",
    "FightTimeline",
    "HeroPositionEvidence",
    "ItemTiming",
    "KillRewards",
    "LaneResult",
    "LaneSide",
    "MatchAnalysis",
    "MatchMap",
    "ModifierWindow",
    "PointVisionAssessment",
    "PointVisionGap",
    "PointVisionSource",
    "RoshConversion",
    "RoshDifferentialProfile",
    "RoshFightEvidence",
    "RoshTimelineEvent",
    "SampledPosition",
    "SmokeAnalysis",
    "SmokeMemberAnalysis",
    "TeamPositionSummary",
    "TimelineBuyback",
    "TimelineCast",
    "TimelineDeath",
    "WardLife",
    "analyze",
    "apply_api_rates",
    "assess_point_vision",
    "build_farming_routes",
    "build_fight_positioning",
    "build_fight_timeline",
    "build_item_timings",
    "build_lane_results",
    "build_map",
    "build_rosh_conversions",
    "build_smoke_analysis",
    "build_ward_lives",
    "entity_visibility_at",
    "find_fights",
    "format_npc_name",
    "group_ability_hits",
    "hero_npc_name",
    "is_active_fight_participant",
    "is_daytime",
    "map_image_to_world",
    "modifier_matches_ability",
    "position_sample_at_tick",
    "region_of",
    "resolve_pick_team",
    "ward_vision_impact",
    "world_to_map_image",
    "xp_to_next_level",
]
