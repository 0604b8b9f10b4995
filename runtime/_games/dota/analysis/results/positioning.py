"""Where the heroes stood before, in and after each fight."""

from dataclasses import dataclass
from typing import Literal

from runtime._games.dota.analysis.results.status import Status
from runtime._games.dota.model.vision import Visibility
from runtime._support.public import public

SnapshotKind = Literal["pre_engagement", "engagement_start", "first_death", "fight_end"]


@public("runtime.analysis")
@dataclass(slots=True)
class SampledPosition:
    """A hero's position at the sample that is nearest to a tick."""

    x: float
    """Its east-west position, in world units."""
    y: float
    """Its north-south position, in world units."""
    sample_tick: int
    """When the sample was taken."""
    age_ticks: int
    """How far that is from the tick that was asked for, either way."""


@public("runtime.analysis")
@dataclass(slots=True)
class HeroPositionEvidence:
    """One hero at one moment of a fight. Without a fresh sample, it has no position and no
    distances."""

    player_id: int
    """The player."""
    player_name: str | None
    """The player's name."""
    hero_name: str | None
    """The player's hero."""
    team: int | None
    """The player's team."""
    active_participant: bool
    """Whether it died, dealt or took damage, or healed in the fight."""
    is_alive: bool | None
    """Whether it lived at the sample."""
    near_fight: bool | None
    """Whether it was near the mean position of the active participants."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""
    sample_tick: int | None
    """When the nearest sample was taken."""
    sample_age_ticks: int | None
    """How far that is from the moment."""
    visibility: Visibility
    """Whether the enemy saw it."""
    distance_to_team_centroid: float | None
    """Its distance from its team's mean position."""
    nearest_ally_distance: float | None
    """Its distance from the nearest ally."""
    nearest_enemy_distance: float | None
    """Its distance from the nearest enemy."""
    active_smoke_activation_tick: int | None
    """When the smoke that hid it was used, if one did."""
    active_reveal_modifiers: list[str]
    """The enemy's reveals that were on it, such as Track."""
    evidence_gaps: list[str]
    """What the replay lacked."""


@public("runtime.analysis")
@dataclass(slots=True)
class TeamPositionSummary:
    """One team's shape at one moment. All its heroes count, even the dead and the distant."""

    team: int
    """The team."""
    expected_count: int
    """Its players."""
    positioned_count: int
    """Those with a position."""
    unpositioned_count: int
    """Those without."""
    completeness: Status
    """Whether all, some or none have a position."""
    centroid_x: float | None
    """Their mean position, east to west."""
    centroid_y: float | None
    """The same, north to south."""
    rms_spread: float | None
    """The root mean square of their distances from it."""


@public("runtime.analysis")
@dataclass(slots=True)
class FightPositionSnapshot:
    """Both teams at one moment of a fight."""

    kind: SnapshotKind
    """Which moment it is."""
    tick: int
    """When that was."""
    heroes: list[HeroPositionEvidence]
    """Every player's hero, in slot order."""
    radiant: TeamPositionSummary
    """The Radiant's shape."""
    dire: TeamPositionSummary
    """The Dire's shape."""
    centroid_distance: float | None
    """The distance between the teams' mean positions."""
    active_participant_centroid_x: float | None
    """The mean position of those who took part, east to west."""
    active_participant_centroid_y: float | None
    """The same, north to south."""


@public("runtime.analysis")
@dataclass(slots=True)
class FightPositioning:
    """Where everyone stood at four moments of a fight."""

    fight_index: int
    """The fight's place in `match.fights`."""
    start_tick: int
    """When its window began."""
    engagement_start_tick: int
    """When the engagement began, which is taken to be the first death."""
    first_death_tick: int
    """When the first hero died."""
    end_tick: int
    """When its window ended."""
    engagement_start_source: str
    """How the engagement's start is known: always `first_death_fallback`."""
    snapshots: list[FightPositionSnapshot]
    """Ten seconds of play before the engagement, its start, the first death, and the fight's
    end."""
