"""The results of the analyses: gem's fields of each, in gem's order."""

from dataclasses import dataclass
from typing import Any

from runtime import analysis as ours
from runtime.gem import _match_records  # noqa: F401  (these hold fights and log entries)
from runtime.gem._records import Record, record


class _SourceMembers(Record):
    @property
    def identity(self: Any) -> str:
        """The same as `name`."""
        return self.name

    @property
    def radius(self: Any) -> int:
        """The same as `vision_radius`."""
        return self.vision_radius


class _RevealMembers(Record):
    @property
    def tick(self: Any) -> int:
        """The same as `start_tick`."""
        return self.start_tick


class _CastMembers(Record):
    damage = vars(ours.TimelineCast)["damage"]


class _TimelineMembers(Record):
    rewards_at = vars(ours.FightTimeline)["rewards_at"]

    @property
    def disables(self) -> tuple[Any, ...]:
        """The modifiers that stun."""
        return tuple(vars(ours.FightTimeline)["disables"].fget(self))


@dataclass(frozen=True, slots=True)
class FarmingCampZone:
    """The outline of a camp. No analysis here takes one: the camps come from the replay."""

    __module__ = "runtime.gem"

    camp_id: int
    camp_type: str
    center_x: float
    center_y: float
    shape: str
    radius_x: float
    radius_y: float
    rotation_degrees: float
    polygon_points: tuple[tuple[float, float], ...] = ()
    enter_margin: float = 0.0
    exit_margin: float = 0.0
    owner_team: int | None = None
    lane: str = "unknown"
    area: str = "unknown"


AbilityCast: Any = record(
    ours.AbilityCast,
    "tick caster ability",
    "targets total_damage damage_type stun_duration entries",
)
DirectTargetRevealEvidence: Any = record(
    ours.DirectTargetRevealEvidence,
    "modifier_name target_name caster_name caster_team start_tick end_tick target_player_id",
    frozen=True,
    base=_RevealMembers,
)
FarmingRoutePoint: Any = record(
    ours.FarmingRoutePoint,
    "tick x y camp_id? camp_type? inside_base_zone",
    "boundary_before:FarmingBoundaryReason?",
    frozen=True,
)
FarmingRouteSegment: Any = record(
    ours.FarmingRouteSegment,
    "segment_index player_id hero_name team camp_id camp_type start_tick end_tick "
    "duration_seconds start_reason:FarmingBoundaryReason end_reason:FarmingBoundaryReason "
    "sample_count in_zone_sample_count position_coverage? max_sample_gap_ticks? micro_exit_merged "
    "neutral_kills neutral_damage window_xp_delta? window_total_earned_gold_delta? "
    "resource_start_sample_tick? resource_end_sample_tick? "
    "evidence_strength:FarmingEvidenceStrength",
    "evidence_reasons evidence_gaps points distance_travelled? camp_owner_team? camp_lane "
    "camp_area camp_catalog_version:int? camp_map_patch:str? camp_topology_patch:str?",
    defaults={"camp_lane": "unknown", "camp_area": "unknown"},
)
FarmingRoute: Any = record(
    ours.FarmingRoute,
    "player_id hero_name team camp_catalog_version:int? camp_map_patch:str? status",
    "status_reasons points segments camp_topology_patch:str?",
)
FarmingRouteConfig: Any = record(
    ours.FarmingRouteConfig,
    "",
    "max_sample_gap_ticks max_contiguous_speed merge_gap_ticks min_weak_dwell_ticks "
    "resource_max_age_ticks",
    frozen=True,
    defaults={
        "max_sample_gap_ticks": 300,
        "max_contiguous_speed": 900.0,
        "merge_gap_ticks": 150,
        "min_weak_dwell_ticks": 150,
        "resource_max_age_ticks": 60,
    },
)
HeroPositionEvidence: Any = record(
    ours.HeroPositionEvidence,
    "player_id hero_name player_name team active_participant near_fight? x? y? sample_tick? "
    "sample_age_ticks? visibility:VisibilityState distance_to_team_centroid? "
    "nearest_ally_distance? nearest_enemy_distance? active_smoke_activation_tick? "
    "active_reveal_modifiers evidence_gaps",
    frozen=True,
)
TeamPositionSummary: Any = record(
    ours.TeamPositionSummary,
    "team expected_count positioned_count unpositioned_count completeness:EvidenceCompleteness "
    "centroid_x? centroid_y? rms_spread?",
    frozen=True,
)
FightPositionSnapshot: Any = record(
    ours.FightPositionSnapshot,
    "kind:SnapshotKind tick heroes radiant dire centroid_distance? active_participant_centroid_x? "
    "active_participant_centroid_y?",
    frozen=True,
)
FightPositioning: Any = record(
    ours.FightPositioning,
    "fight_index start_tick engagement_start_tick first_death_tick end_tick "
    "engagement_start_source:EngagementStartSource snapshots",
    frozen=True,
)
CastHit: Any = record(ours.CastHit, "hero", "damage damage_type stun_s modifiers", frozen=True)
TimelineCast: Any = record(
    ours.TimelineCast,
    "tick caster ability is_item",
    "level target? target_is_hero hits self_effect?",
    frozen=True,
    base=_CastMembers,
)
DamageBurst: Any = record(
    ours.DamageBurst,
    "start_tick end_tick attacker attacker_is_illusion attacker_hero? target source damage_type "
    "damage hits",
    frozen=True,
)
ModifierWindow: Any = record(
    ours.ModifierWindow,
    "target modifier source source_hero? start_tick? end_tick?",
    "duration_s? stun_s aura?",
    frozen=True,
)
DamageTaken: Any = record(
    ours.DamageTaken,
    "attacker attacker_is_illusion attacker_hero? source damage_type damage",
    frozen=True,
)
TimelineDeath: Any = record(
    ours.TimelineDeath,
    "tick victim killer killer_hero? reincarnated",
    "gold_lost recent_damage",
    frozen=True,
)
KillRewards: Any = record(ours.KillRewards, "tick victims", "gold xp", frozen=True)
TimelineBuyback: Any = record(ours.TimelineBuyback, "tick hero cost cost_exact", frozen=True)
FightTimeline: Any = record(
    ours.FightTimeline,
    "start_tick end_tick player_ids",
    "casts damage modifiers deaths rewards buybacks",
    frozen=True,
    base=_TimelineMembers,
)
SmokeMemberAnalysis: Any = record(
    ours.SmokeMemberAnalysis,
    "hero_name player_id? applied_tick removed_tick? lifecycle_status:SmokeLifecycleStatus "
    "visibility_at_apply:VisibilityState visibility_at_remove:VisibilityState",
    "first_visible_tick? nearest_enemy_hero? nearest_enemy_player_id? nearest_enemy_distance? "
    "same_tick_actions same_tick_deaths evidence_gaps",
)
SmokeAnalysis: Any = record(
    ours.SmokeAnalysis,
    "activation_tick activator team status:SmokeGroupStatus activation_x? activation_y? "
    "member_centroid_x? member_centroid_y?",
    "members first_fight? evidence_gaps",
)
RoshTimelineEvent: Any = record(ours.RoshTimelineEvent, "tick kind label", "fight_index?")
RoshFightEvidence: Any = record(
    ours.RoshFightEvidence,
    "fight_index relation:RoshFightRelation engagement_start_tick "
    "engagement_start_source:EngagementStartSource first_death_tick end_tick winner deaths "
    "conversion_participant_ids opponent_participant_ids unknown_participant_ids",
    frozen=True,
)
RoshDifferentialProfile: Any = record(
    ours.RoshDifferentialProfile,
    "",
    "conversion_team? opponent_team? window_start_tick? window_end_tick? conversion_fights_won? "
    "opponent_fights_won? fights_drawn? fight_differential? conversion_towers? opponent_towers? "
    "conversion_barracks? opponent_barracks? unattributed_towers unattributed_barracks "
    "conversion_structure_value? opponent_structure_value? structure_delta? "
    "net_worth_advantage_start? net_worth_advantage_end? net_worth_swing? "
    "net_worth_swing_per_minute? xp_advantage_start? xp_advantage_end? xp_swing? "
    "xp_swing_per_minute? conversion_forward_wards? opponent_forward_wards? forward_ward_delta? "
    "conversion_tormentors? opponent_tormentors? unattributed_tormentors tormentor_delta? status "
    "status_reasons",
    defaults={"status": "unavailable"},
)
RoshConversion: Any = record(
    ours.RoshConversion,
    "rosh_number rosh_tick killer_name holder_team? holder_player_id? holder_name "
    "aegis_pickup_tick? immediate_end_tick aegis_end_tick aegis_eval_end_tick extended_end_tick "
    "aegis_fate first_fight_tick? first_objective_tick? fight_count fights_won fights_lost "
    "fights_drawn towers_taken barracks_taken enemy_buybacks_forced enemy_half_observer_delta",
    "timeline_events drops had_high_value_drop banner_planted banner_rax_conversion "
    "banner_rax_lane? roshan_team? conversion_team? roshan_team_source:RoshTeamAttributionSource "
    "conversion_team_source:RoshTeamAttributionSource aegis_fate_source:AegisFateSource "
    "aegis_fate_inferred first_engagement_tick? fight_evidence analysis_status "
    "analysis_status_reasons differential_profile",
    defaults={
        "roshan_team_source": "unknown",
        "conversion_team_source": "unknown",
        "aegis_fate_source": "missing_event",
        "analysis_status": "unavailable",
    },
)
MatchAnalysis: Any = record(
    ours.MatchAnalysis, "", "smoke roshan_conversions farming_routes fight_positioning"
)
PointVisionSource: Any = record(
    ours.PointVisionSource,
    "kind name distance vision_radius x y position_provenance",
    "position_tick? position_age_ticks? player_id?",
    frozen=True,
    base=_SourceMembers,
)
PointVisionGap: Any = record(ours.PointVisionGap, "code subject", frozen=True)
PointVisionAssessment: Any = record(
    ours.PointVisionAssessment,
    "team tick x y status:PointVisionStatus sources gaps direct_target_reveals target_player_id? "
    "authoritative_applicable authoritative_visibility:VisibilityState max_position_age_ticks",
    frozen=True,
    sequence=list,
)
SampledPosition: Any = record(ours.SampledPosition, "x y sample_tick age_ticks", frozen=True)
