"""Wards, smokes, reveals and who sees whom."""

from dataclasses import dataclass, field
from typing import Literal

from runtime._support.public import public

Visibility = Literal["visible", "hidden", "unknown"]
TeamSource = Literal["protocol", "snapshot_fallback", "unknown"]


@public("runtime.records")
@dataclass(slots=True)
class WardEvent:
    """One ward. If it was still standing at the end, `left_tick` is None."""

    tick: int
    """When it was placed."""
    player_id: int | None
    """Who placed it."""
    placer: str | None
    """That player's hero."""
    ward_type: Literal["observer", "sentry"]
    """Which kind of ward it is."""
    team: int | None
    """The side that it gives sight to."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""
    expires_tick: int | None = None
    """When it ran out, if it did."""
    killed_tick: int | None = None
    """When it was destroyed, if it was."""
    killer: str | None = None
    """The unit that destroyed it, if the log says."""
    left_attacker: str | None = None
    """The source of its death in the log: the killer's owner, or on expiry its own."""
    left_player_id: int | None = None
    """Its owner when it left."""
    z: float | None = None
    """Its height, in world units."""
    handle: int | None = None
    """Its entity handle: OpenDota's `ehandle`."""
    cell: tuple[float, float, float] | None = None
    """Its place in OpenDota's cells, to one decimal."""

    @property
    def left_tick(self) -> int | None:
        """When it ran out or was destroyed."""
        return self.killed_tick if self.expires_tick is None else self.expires_tick


@public("runtime.records")
@dataclass(slots=True)
class SmokeParticipant:
    """One hero under a smoke. Positions are those of the nearest snapshots."""

    hero_name: str
    """The hero."""
    player_id: int | None
    """Its player."""
    applied_tick: int
    """When the smoke hid it."""
    removed_tick: int | None = None
    """When the smoke left it. None if the log does not tell."""
    modifier_duration_s: float | None = None
    """The seconds that the smoke could have lasted."""
    modifier_elapsed_duration_s: float | None = None
    """The seconds that it did last."""
    applied_x: float | None = None
    """Where the hero was when the smoke hid it, east to west."""
    applied_y: float | None = None
    """The same, north to south."""
    removed_x: float | None = None
    """Where the hero was when the smoke left it, east to west."""
    removed_y: float | None = None
    """The same, north to south."""
    applied_game_time_s: int | None = None
    """`applied_tick` in whole game seconds."""
    removed_game_time_s: int | None = None
    """`removed_tick` in whole game seconds."""


@public("runtime.records")
@dataclass(slots=True)
class SmokeEvent:
    """One use of Smoke of Deceit, even if it hid no one."""

    tick: int
    """When it happened."""
    activator: str
    """The hero that used it."""
    team: int | None
    """That hero's team."""
    smoked: list[str] = field(default_factory=list)
    """The heroes that it hid."""
    x: float | None = None
    """Their mean position, east to west."""
    y: float | None = None
    """The same, north to south."""
    activation_x: float | None = None
    """Where the activator stood, east to west."""
    activation_y: float | None = None
    """The same, north to south."""
    participants: list[SmokeParticipant] = field(default_factory=list)
    """A record for each hero that it hid."""
    activation_game_time_s: int | None = None
    """`tick` in whole game seconds."""


@public("runtime.records")
@dataclass(slots=True)
class VisionModifierEvent:
    """A window in which a unit was revealed, or carried true sight.

    Fields that start with `add_` or `remove_` repeat the two log entries as they were sent, and
    those that end in `_present` say whether the first entry had that flag at all.
    """

    tick: int
    """When the modifier was added."""
    end_tick: int | None
    """The tick of its removal, if that was logged."""
    modifier_name: str
    """The modifier, as in `modifier_bounty_hunter_track`."""
    target_name: str
    """The unit that bore it."""
    caster_name: str
    """The unit that applied it."""
    caster_team: int | None
    """The caster's team."""
    semantic: str
    """What the modifier does: `direct_target_reveal`, `aura_carrier` or `reveal_aura`."""
    lifecycle_status: Literal["removed", "expired", "open", "incomplete"] = "open"
    """How it ended. `incomplete` means that it is over, but that no removal is surely its own."""
    close_evidence: Literal["observed", "duration_inferred", "unobserved", "ambiguous"] = (
        "unobserved"
    )
    """How its end is known."""
    pairing_status: Literal["exact", "unique_fallback", "ambiguous", "unmatched"] = "exact"
    """How surely the removal belongs to it. `unique_fallback` means that neither caster nor age
    singled it out, and it was the likeliest of the windows that could still be open."""
    target_is_hero: bool = False
    """Whether the target is a hero."""
    caster_is_hero: bool = False
    """Whether the caster is a hero."""
    caster_is_illusion: bool = False
    """Whether the caster is an illusion."""
    target_is_illusion: bool = False
    """Whether the target is an illusion."""
    caster_is_hero_present: bool = False
    """Whether the log sent `caster_is_hero`."""
    target_is_hero_present: bool = False
    """Whether the log sent `target_is_hero`."""
    caster_is_illusion_present: bool = False
    """Whether the log sent `caster_is_illusion`."""
    target_is_illusion_present: bool = False
    """Whether the log sent `target_is_illusion`."""
    target_team: int | None = None
    """The target's team."""
    caster_team_source: TeamSource = "unknown"
    """Where `caster_team` is from: `protocol` is the log, and `snapshot_fallback` the roster."""
    target_team_source: TeamSource = "unknown"
    """The same for `target_team`."""
    add_attacker_team: int | None = None
    """The caster's team, as the addition gave it."""
    add_target_team: int | None = None
    """The target's team, as the addition gave it."""
    remove_attacker_team: int | None = None
    """The caster's team, as the removal gave it."""
    remove_target_team: int | None = None
    """The target's team, as the removal gave it."""
    add_source: str | None = None
    """The addition's wire form: `message`, `bulk` or `game_event`."""
    remove_source: str | None = None
    """The removal's wire form."""
    add_game_time_s: int | None = None
    """The addition's time, in whole game seconds."""
    remove_game_time_s: int | None = None
    """The removal's time, in whole game seconds."""
    add_modifier_duration_s: float | None = None
    """The modifier's full length in seconds, as the addition gave it."""
    remove_modifier_duration_s: float | None = None
    """The same, as the removal gave it."""
    add_modifier_elapsed_duration_s: float | None = None
    """The seconds that it had lasted, as the addition gave them."""
    remove_modifier_elapsed_duration_s: float | None = None
    """The same, as the removal gave them."""
    add_aura_modifier: bool | None = None
    """Whether the addition says that an aura applied it."""
    remove_aura_modifier: bool | None = None
    """Whether the removal says so."""
    remove_modifier_purged: bool | None = None
    """Whether it was dispelled."""
    remove_modifier_purged_duration_s: float | None = None
    """The duration that the log gives for the dispel, in seconds."""
    remove_caster_name: str | None = None
    """The caster, as the removal gave it."""
    remove_caster_is_hero: bool | None = None
    """Whether the removal says that the caster is a hero."""
    remove_target_is_hero: bool | None = None
    """Whether the removal says that the target is a hero."""
    remove_caster_is_illusion: bool | None = None
    """Whether the removal says that the caster is an illusion."""
    remove_target_is_illusion: bool | None = None
    """Whether the removal says that the target is an illusion."""
    evidence_gaps: list[str] = field(default_factory=list)
    """What the log left unsaid about it."""


@public("runtime.records")
@dataclass(slots=True)
class VisionModifierPairingIssue:
    """A logged removal that fits no window, or several. The other fields repeat that entry."""

    tick: int
    """When it happened."""
    reason: Literal["ambiguous", "unmatched"]
    """`ambiguous` if several windows fit, and `unmatched` if none does."""
    modifier_name: str
    """The modifier that was removed."""
    caster_name: str
    """The unit that had applied it."""
    target_name: str
    """The unit that bore it."""
    source: str | None
    """The entry's wire form: `message`, `bulk` or `game_event`."""
    candidate_add_ticks: list[int]
    """When each window that it might have closed began."""
    game_time_s: int | None
    """The entry's time, in whole game seconds."""
    modifier_duration_s: float | None
    """The modifier's full length, in seconds."""
    modifier_elapsed_duration_s: float | None
    """The seconds that it had lasted."""
    attacker_team: int | None
    """The caster's team."""
    target_team: int | None
    """The target's team."""
    caster_is_hero: bool | None
    """Whether the caster is a hero."""
    target_is_hero: bool | None
    """Whether the target is a hero."""
    caster_is_illusion: bool | None
    """Whether the caster is an illusion."""
    target_is_illusion: bool | None
    """Whether the target is an illusion."""
    aura_modifier: bool | None
    """Whether an aura had applied it."""
    modifier_purged: bool | None
    """Whether it was dispelled."""
    modifier_purged_duration_s: float | None
    """The duration that the log gives for the dispel, in seconds."""


@public("runtime.records")
@dataclass(slots=True)
class HeroVisibilityEvent:
    """A change in which sides see a player's real hero."""

    tick: int
    """When it happened."""
    player_id: int
    """The player."""
    hero_name: str | None
    """The player's hero."""
    entity_index: int
    """The entity's index."""
    entity_serial: int
    """The entity's serial number, which tells apart entities that reuse an index."""
    radiant_state: Visibility
    """Whether the Radiant sees it."""
    dire_state: Visibility
    """Whether the Dire sees it."""


@public("runtime.records")
@dataclass(slots=True)
class EntityVisibilityEvent:
    """A change in which sides see a unit."""

    tick: int
    """When it happened."""
    entity_index: int
    """The entity's index."""
    entity_serial: int
    """The entity's serial number, which tells apart entities that reuse an index."""
    class_name: str
    """The entity's class."""
    npc_name: str | None
    """The entity's name."""
    team: int | None
    """The unit's team."""
    active: bool
    """False once it has left the replay."""
    radiant_state: Visibility
    """Whether the Radiant sees it."""
    dire_state: Visibility
    """Whether the Dire sees it."""
