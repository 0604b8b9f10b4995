"""Each hero's way through the neutral camps."""

from dataclasses import dataclass
from typing import Literal

from runtime._games.dota.analysis.results.status import Status
from runtime._support.public import public

Boundary = Literal[
    "zone_entry", "zone_exit", "camp_change", "sample_gap", "large_jump", "death", "log_end"
]
Strength = Literal["transit_like", "weak_farm_evidence", "strong_farm_evidence"]


@public("runtime.analysis")
@dataclass(slots=True)
class FarmingRouteConfig:
    """Thresholds for one call of `build_farming_routes`. None stands for the spec's value."""

    max_sample_gap_ticks: int | None = None
    """A longer time between two samples breaks a visit."""
    max_contiguous_speed: float | None = None
    """So does a faster move, in units a second."""
    merge_gap_ticks: int | None = None
    """Two visits to one camp are one if they are no further apart."""
    min_weak_dwell_ticks: int | None = None
    """A stay this long is weak evidence of farming."""
    resource_max_age_ticks: int | None = None
    """How far from a visit's ends gold and XP may be read."""


@public("runtime.analysis")
@dataclass(slots=True)
class FarmingRoutePoint:
    """One sample of a hero's position."""

    tick: int
    """When it was taken."""
    x: float
    """Its east-west position, in world units."""
    y: float
    """Its north-south position, in world units."""
    camp_id: int | None
    """The camp that the hero was in."""
    camp_type: str | None
    """That camp's size."""
    inside_base_zone: bool
    """Whether it was inside the camp proper, and not only within the margin for leaving."""
    boundary_before: Boundary | None
    """What broke the path just before: `sample_gap` or `large_jump`."""


@public("runtime.analysis")
@dataclass(slots=True)
class FarmingRouteSegment:
    """One visit of a hero to a camp."""

    segment_index: int
    """Which of the hero's visits this is, from 1."""
    player_id: int
    """The player."""
    hero_name: str | None
    """The player's hero."""
    team: int | None
    """The player's team."""
    camp_id: int
    """The camp, among `match.neutral_camps`."""
    camp_type: str | None
    """Its size: `small`, `medium`, `large` or `ancient`."""
    camp_owner_team: int
    """The team in whose half it lies."""
    camp_lane: str
    """The lane that is nearest to it."""
    camp_area: str
    """Its area: `jungle`, `triangle`, `outer` or `river`."""
    start_tick: int
    """The visit's first sample."""
    end_tick: int
    """Its last sample."""
    duration_seconds: float
    """The seconds of play between them."""
    start_reason: Boundary
    """How the visit began."""
    end_reason: Boundary
    """How it ended."""
    sample_count: int
    """Its samples."""
    in_zone_sample_count: int
    """Those inside the camp proper."""
    position_coverage: float | None
    """Its samples as a share of one for each second. None if there is only one."""
    max_sample_gap_ticks: int | None
    """The most ticks of play between two of them. None if there is only one."""
    micro_exit_merged: bool
    """Whether the hero stepped out and came back."""
    distance_travelled: float
    """The length of its path."""
    neutral_kills: int | None
    """Neutrals that the hero or its units killed. None without a combat log."""
    neutral_damage: int | None
    """The damage that they dealt to neutrals. None without a combat log."""
    window_xp_delta: int | None
    """The XP that the player earned meanwhile, from any source."""
    window_total_earned_gold_delta: int | None
    """The gold that the player earned meanwhile, from any source."""
    resource_start_sample_tick: int | None
    """When gold and XP were first read."""
    resource_end_sample_tick: int | None
    """When they were last read."""
    evidence_strength: Strength
    """Strong with a kill, weak with damage or a long stay, and otherwise the hero was passing."""
    evidence_reasons: list[str]
    """A kill, or else damage, or else each lesser sign of farming."""
    evidence_gaps: list[str]
    """What the replay lacked."""
    points: list[FarmingRoutePoint]
    """The samples themselves."""


@public("runtime.analysis")
@dataclass(slots=True)
class FarmingRoute:
    """One hero's path from the horn on, and its visits to camps."""

    player_id: int
    """The player."""
    hero_name: str | None
    """The player's hero."""
    team: int | None
    """The player's team."""
    status: Status
    """Whether the replay held all that this rests on."""
    status_reasons: list[str]
    """What it lacked."""
    points: list[FarmingRoutePoint]
    """The hero's position in each second of play."""
    segments: list[FarmingRouteSegment]
    """The visits, in order."""
