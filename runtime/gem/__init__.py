"""The interface of gem (the gem-dota package) 0.14, over demogram's decoder.

    import runtime.gem as gem

    match = gem.parse("match.dem")

It keeps gem's names, arguments and conventions. docs/from-gem.md lists the differences.
"""

import sys as _sys

from runtime.gem import analysis as analysis
from runtime.gem import (
    catalog,
    constants,
)
from runtime.gem import combat as combat
from runtime.gem import errors as errors
from runtime.gem import extractors as extractors
from runtime.gem import parser as parser
from runtime.gem import replays as replays
from runtime.gem import results as results
from runtime.gem import state as state
from runtime.gem._clock import GameClock, GamePause
from runtime.gem._json import GEM_VERSION as __version__
from runtime.gem._json import SCHEMA_VERSION, parse_to_json
from runtime.gem._matches import parse
from runtime.gem._tables import parse_to_dataframe, parse_to_parquet, to_parquet
from runtime.gem.analysis import *
from runtime.gem.catalog import hero_npc_name
from runtime.gem.errors import ReplayDataError, TruncatedReplayError
from runtime.gem.extractors import detect_opendota_teamfights
from runtime.gem.replays import *
from runtime.gem.results import *

__all__ = [
    "DEFAULT_FARMING_ROUTE_CONFIG",
    "MAP_REGIONS",
    "SCHEMA_VERSION",
    "AbilityCast",
    "AegisFateSource",
    "BannerPlant",
    "BuybackEvent",
    "CampStack",
    "ChatEntry",
    "CombatLogSource",
    "DirectTargetRevealEvidence",
    "EngagementStartSource",
    "EntityVisibilityEvent",
    "EvidenceCompleteness",
    "FarmingBoundaryReason",
    "FarmingCampZone",
    "FarmingEvidenceStrength",
    "FarmingRoute",
    "FarmingRouteConfig",
    "FarmingRoutePoint",
    "FarmingRouteSegment",
    "Fight",
    "FightPlayer",
    "FightPositionSnapshot",
    "FightPositioning",
    "FightTimeline",
    "GameClock",
    "GamePause",
    "GoldLedger",
    "GoldLedgerSnapshot",
    "HeroPositionEvidence",
    "HeroVisibilityEvent",
    "MatchAnalysis",
    "NeutralCreep",
    "NeutralItemFoundEvent",
    "OpenDotaTeamfight",
    "OpenDotaTeamfightPlayer",
    "ParseResult",
    "ParsedMatch",
    "ParsedPlayer",
    "PointVisionAssessment",
    "PointVisionGap",
    "PointVisionSource",
    "PointVisionStatus",
    "ReplayDataError",
    "RoshConversion",
    "RoshDifferentialProfile",
    "RoshFightEvidence",
    "RoshFightRelation",
    "RoshTeamAttributionSource",
    "RoshTimelineEvent",
    "Rune",
    "SampledPosition",
    "SmokeAnalysis",
    "SmokeEvent",
    "SmokeGroupStatus",
    "SmokeLifecycleStatus",
    "SmokeMemberAnalysis",
    "SmokeParticipant",
    "SnapshotKind",
    "TeamPositionSummary",
    "TruncatedReplayError",
    "VisibilityState",
    "VisionModifierCloseEvidence",
    "VisionModifierEvent",
    "VisionModifierLifecycleStatus",
    "VisionModifierPairingIssue",
    "VisionModifierPairingStatus",
    "VisionModifierSemantic",
    "VisionModifierTeamSource",
    "__version__",
    "ability_level_at_tick",
    "analyze",
    "apply_api_rates",
    "assess_point_vision",
    "build_farming_routes",
    "build_fight_positioning",
    "build_fight_timeline",
    "build_rosh_conversions",
    "build_smoke_analysis",
    "catalog",
    "constants",
    "detect_opendota_teamfights",
    "download_and_decompress",
    "enrich_with_api_rates",
    "entity_visibility_at",
    "fetch_opendota_match",
    "fetch_replay",
    "fetch_replay_url",
    "fight_at_tick",
    "find_fights",
    "find_player",
    "format_npc_name",
    "from_dict",
    "group_ability_hits",
    "hero_npc_name",
    "hero_visibility_at",
    "heroes_near",
    "is_active_fight_participant",
    "load_json",
    "net_worth_at",
    "parse",
    "parse_many",
    "parse_many_to_dataframe",
    "parse_many_to_parquet",
    "parse_to_dataframe",
    "parse_to_json",
    "parse_to_parquet",
    "position_at_tick",
    "position_sample_at_tick",
    "read_parquet_table",
    "region_of",
    "resolve_pick_team",
    "to_dict",
    "to_json",
    "to_parquet",
    "ward_vision_impact",
]

# gem spreads these modules over packages. Each of their parts is here the whole module.
_PARTS = {
    "analysis": "abilities bundle combat farming fight_positioning fight_timeline formatting "
    "regions roshan smoke spatial vision",
    "catalog": "abilities heroes items leagues map resources xp",
    "combat": "log",
    "extractors": "courier draft fights neutral_camps objectives players runes wards",
    "replays": "batch fetch",
    "results": "dataframes models serialization",
    "state": "entities game_clock game_events string_table",
}


def _add_parts() -> None:
    for name, parts in {"": "api", **_PARTS}.items():
        module = _sys.modules[f"{__name__}.{name}".rstrip(".")]
        for part in parts.split():
            _sys.modules[f"{module.__name__}.{part}"] = module
            setattr(module, part, module)


_add_parts()
