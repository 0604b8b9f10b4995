"""gem's enums of text. A word after `+` is a value that only our analyses give."""

from enum import Enum, StrEnum
from typing import Any


def _texts(name: str, values: str, *, prints_name: bool = False, **others: str) -> Any:
    """Make an enum whose members are named as their values in capitals, or as in `others`."""
    members = {value.upper(): value for value in values.split() if value != "+"} | others
    make: Any = Enum if prints_name else StrEnum
    return make(name, members, type=str if prints_name else None, module="runtime.gem")


AegisFateSource: Any = _texts(
    "AegisFateSource",
    "denial_event holder_death_inference nominal_expiry game_end_boundary next_roshan_boundary "
    "missing_event + item replay_end gap",
)
CombatLogSource: Any = _texts("CombatLogSource", "unknown s1_game_event s2_direct s2_bulk")
EngagementStartSource: Any = _texts(
    "EngagementStartSource", "first_death_fallback last_death_fallback fight_window_start_fallback"
)
EvidenceCompleteness: Any = _texts("EvidenceCompleteness", "complete partial unavailable")
FarmingBoundaryReason: Any = _texts(
    "FarmingBoundaryReason",
    "zone_entry zone_exit camp_change sample_gap large_jump log_end + death",
    prints_name=True,
)
PointVisionStatus: Any = _texts("PointVisionStatus", "supported unsupported incomplete")
RoshFightRelation: Any = _texts("RoshFightRelation", "preexisting in_window")
RoshTeamAttributionSource: Any = _texts(
    "RoshTeamAttributionSource", "protocol player_id damage_source attacker unknown"
)
SmokeGroupStatus: Any = _texts(
    "SmokeGroupStatus", "no_members_observed early_removal expired incomplete"
)
SmokeLifecycleStatus: Any = _texts("SmokeLifecycleStatus", "expired early unobserved")
SnapshotKind: Any = _texts("SnapshotKind", "pre_engagement engagement_start first_death fight_end")
VisibilityState: Any = _texts("VisibilityState", "visible hidden unknown")
VisionModifierCloseEvidence: Any = _texts(
    "VisionModifierCloseEvidence", "observed duration_inferred unobserved ambiguous"
)
VisionModifierLifecycleStatus: Any = _texts(
    "VisionModifierLifecycleStatus", "removed expired open incomplete"
)
VisionModifierPairingStatus: Any = _texts(
    "VisionModifierPairingStatus", "exact unique_fallback ambiguous unmatched"
)
VisionModifierSemantic: Any = _texts(
    "VisionModifierSemantic", "direct_target_reveal reveal_aura aura_carrier other_vision_relevant"
)
VisionModifierTeamSource: Any = _texts(
    "VisionModifierTeamSource", "protocol snapshot_fallback unknown"
)
FarmingEvidenceStrength: Any = _texts(
    "FarmingEvidenceStrength",
    "transit_like",
    prints_name=True,
    WEAK="weak_farm_evidence",
    STRONG="strong_farm_evidence",
)

_LOG_TYPES = (
    "DAMAGE HEAL MODIFIER_ADD MODIFIER_REMOVE DEATH ABILITY ITEM GOLD XP PURCHASE BUYBACK "
    "NEUTRAL_CAMP_STACK PICKUP_RUNE MULTIKILL KILLSTREAK UNKNOWN"
)
CombatLogType: Any = _texts("CombatLogType", _LOG_TYPES)
CombatLogType.__module__ = "runtime.gem.combat"
