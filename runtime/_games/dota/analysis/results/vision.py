"""What a team could see, and what its wards saw."""

from dataclasses import dataclass, field
from typing import Literal

from runtime._games.dota.model.vision import Visibility
from runtime._support.public import public

WardEnding = Literal["expired", "killed", "standing", "unknown"]


@public("runtime.analysis")
@dataclass(slots=True)
class PointVisionSource:
    """A hero or an observer ward whose circle of sight holds a point."""

    kind: Literal["hero", "observer_ward"]
    """Which of the two it is."""
    name: str | None
    """The hero's name, or `observer_ward`."""
    distance: float
    """Its distance from the point."""
    vision_radius: int
    """How far it is taken to see."""
    x: float
    """Its east-west position, in world units."""
    y: float
    """Its north-south position, in world units."""
    position_provenance: Literal["sampled_player_position", "ward_placement"]
    """Where that position is from."""
    position_tick: int
    """When the sample was taken, or the ward placed."""
    position_age_ticks: int | None
    """For a hero, how far the sample is from the tick."""
    player_id: int | None
    """The hero's player, or the ward's owner."""


@public("runtime.analysis")
@dataclass(slots=True)
class PointVisionGap:
    """Something that the replay lacked, and that might have given sight."""

    code: str
    """What it lacked, such as `allied_hero_position_stale`."""
    subject: str
    """The hero or the ward that this concerns, or `match`."""


@public("runtime.analysis")
@dataclass(slots=True)
class DirectTargetRevealEvidence:
    """A reveal, such as Track, that was on a hero."""

    modifier_name: str
    """The modifier."""
    target_name: str
    """The hero."""
    target_player_id: int
    """Its player."""
    caster_name: str
    """The unit that applied it."""
    caster_team: int
    """That unit's team."""
    start_tick: int
    """When it was added."""
    end_tick: int
    """When it was removed."""


@public("runtime.analysis")
@dataclass(slots=True)
class PointVisionAssessment:
    """Whether a team had a hero or an observer near enough to see a point. Trees, cliffs, creeps
    and buildings are left out."""

    team: int
    """The team."""
    tick: int
    """The tick."""
    x: float
    """The point, east to west."""
    y: float
    """The point, north to south."""
    status: Literal["supported", "unsupported", "incomplete"]
    """`supported` with any source, and otherwise `incomplete` with any gap."""
    sources: list[PointVisionSource]
    """What was near enough, the nearest first."""
    gaps: list[PointVisionGap]
    """What the replay lacked."""
    target_player_id: int | None
    """The player who was asked about."""
    direct_target_reveals: list[DirectTargetRevealEvidence]
    """The team's reveals on that player's hero."""
    authoritative_applicable: bool
    """Whether a player was asked about."""
    authoritative_visibility: Visibility
    """Whether the team saw that hero, as the replay itself says."""
    max_position_age_ticks: int
    """How far off a hero's sample was allowed to be."""


@public("runtime.analysis")
@dataclass(slots=True)
class WardLife:
    """A ward's life, its end, and what it saw. Its seconds are summed over the living enemy heroes
    in its range, and are None for a sentry."""

    ward_index: int
    """Its place in `match.wards`."""
    ward_type: Literal["observer", "sentry"]
    """Which kind of ward it is."""
    team: int | None
    """The side that it gave sight to."""
    player_id: int | None
    """Who placed it."""
    tick: int
    """When it was placed."""
    end_tick: int | None
    """When it ran out or was destroyed."""
    lifetime_seconds: float
    """The seconds of play for which it stood, up to the end of the match."""
    ending: WardEnding
    """How it ended. `standing` if it outlasted the match, or the replay."""
    killer: str | None
    """The unit that destroyed it."""
    killer_player_id: int | None
    """The player behind that unit."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""
    region: str | None
    """The map's region there, one of `MAP_REGIONS`."""
    in_enemy_half: bool | None
    """Whether that is the enemy's half."""
    enemies_in_range: int | None = None
    """How many different enemy heroes came into its range."""
    seen_player_ids: list[int] | None = None
    """Those of them that the team saw there, by this ward or otherwise."""
    seconds_visible: float | None = None
    """Seconds in which the team saw them."""
    seconds_hidden: float | None = None
    """Seconds in which it did not, as behind trees."""
    seconds_smoked: float | None = None
    """Seconds in which they were smoked and not seen."""
    seconds_unknown: float | None = None
    """Seconds for which the replay does not tell."""
    wards_cleared: int | None = None
    """For a sentry, the enemy wards that were destroyed in its range while it stood."""
    evidence_gaps: list[str] = field(default_factory=list)
    """What the replay lacked."""
