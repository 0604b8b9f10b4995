"""Wards, smokes, reveals and who sees whom."""

from dataclasses import dataclass, field
from typing import Literal

Visibility = Literal["visible", "hidden", "unknown"]
TeamSource = Literal["protocol", "snapshot_fallback", "unknown"]


@dataclass(slots=True)
class WardEvent:
    """One ward. If it was still standing at the end, `left_tick` is None."""

    tick: int
    """When it was placed."""
    player_id: int | None
    placer: str | None
    """That player's hero."""
    ward_type: Literal["observer", "sentry"]
    team: int | None
    x: float | None
    y: float | None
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
    handle: int | None = None
    """Its entity handle: OpenDota's `ehandle`."""
    cell: tuple[float, float, float] | None = None
    """Its place in OpenDota's cells, to one decimal."""

    @property
    def left_tick(self) -> int | None:
        return self.killed_tick if self.expires_tick is None else self.expires_tick


@dataclass(slots=True)
class SmokeParticipant:
    """One hero under a smoke. Positions are those of the nearest snapshots."""

    hero_name: str
    player_id: int | None
    applied_tick: int
    removed_tick: int | None = None
    modifier_duration_s: float | None = None
    """How long it could have lasted."""
    modifier_elapsed_duration_s: float | None = None
    """How long it did."""
    applied_x: float | None = None
    applied_y: float | None = None
    removed_x: float | None = None
    removed_y: float | None = None
    applied_game_time_s: int | None = None
    removed_game_time_s: int | None = None


@dataclass(slots=True)
class SmokeEvent:
    """One use of Smoke of Deceit, even if it hid no one."""

    tick: int
    activator: str
    """The hero that used it."""
    team: int | None
    smoked: list[str] = field(default_factory=list)
    """The heroes that it hid."""
    x: float | None = None
    """With `y`, their mean position."""
    y: float | None = None
    activation_x: float | None = None
    """With `activation_y`, where the activator stood."""
    activation_y: float | None = None
    participants: list[SmokeParticipant] = field(default_factory=list)
    activation_game_time_s: int | None = None


@dataclass(slots=True)
class VisionModifierEvent:
    """A window in which a unit was revealed, or carried true sight.

    Fields that start with `add_` or `remove_` repeat the two log entries as they were sent, and
    those that end in `_present` say whether the first entry had that flag at all.
    """

    tick: int
    end_tick: int | None
    """The tick of its removal, if that was logged."""
    modifier_name: str
    target_name: str
    caster_name: str
    caster_team: int | None
    semantic: str
    """`direct_target_reveal`, `aura_carrier` or `reveal_aura`."""
    lifecycle_status: Literal["removed", "expired", "open", "incomplete"] = "open"
    """`incomplete`: a removal was logged, but may have been another window's."""
    close_evidence: Literal["observed", "duration_inferred", "unobserved", "ambiguous"] = (
        "unobserved"
    )
    """How its end is known."""
    pairing_status: Literal["exact", "unique_fallback", "ambiguous", "unmatched"] = "exact"
    """How surely the removal belongs to it. `unique_fallback`: no other window was open."""
    target_is_hero: bool = False
    caster_is_hero: bool = False
    caster_is_illusion: bool = False
    target_is_illusion: bool = False
    caster_is_hero_present: bool = False
    target_is_hero_present: bool = False
    caster_is_illusion_present: bool = False
    target_is_illusion_present: bool = False
    target_team: int | None = None
    caster_team_source: TeamSource = "unknown"
    """`protocol`: from the log. `snapshot_fallback`: from the roster."""
    target_team_source: TeamSource = "unknown"
    add_attacker_team: int | None = None
    add_target_team: int | None = None
    remove_attacker_team: int | None = None
    remove_target_team: int | None = None
    add_source: str | None = None
    remove_source: str | None = None
    add_game_time_s: int | None = None
    remove_game_time_s: int | None = None
    add_modifier_duration_s: float | None = None
    remove_modifier_duration_s: float | None = None
    add_modifier_elapsed_duration_s: float | None = None
    remove_modifier_elapsed_duration_s: float | None = None
    add_aura_modifier: bool | None = None
    remove_aura_modifier: bool | None = None
    remove_modifier_purged: bool | None = None
    remove_modifier_purged_duration_s: float | None = None
    remove_caster_name: str | None = None
    remove_caster_is_hero: bool | None = None
    remove_target_is_hero: bool | None = None
    remove_caster_is_illusion: bool | None = None
    remove_target_is_illusion: bool | None = None
    evidence_gaps: list[str] = field(default_factory=list)
    """What the log left unsaid about it."""


@dataclass(slots=True)
class VisionModifierPairingIssue:
    """A logged removal that fits no window, or several. The other fields repeat that entry."""

    tick: int
    reason: Literal["ambiguous", "unmatched"]
    modifier_name: str
    caster_name: str
    target_name: str
    source: str | None
    candidate_add_ticks: list[int]
    """When each window that it might have closed began."""
    game_time_s: int | None
    modifier_duration_s: float | None
    modifier_elapsed_duration_s: float | None
    attacker_team: int | None
    target_team: int | None
    caster_is_hero: bool | None
    target_is_hero: bool | None
    caster_is_illusion: bool | None
    target_is_illusion: bool | None
    aura_modifier: bool | None
    modifier_purged: bool | None
    modifier_purged_duration_s: float | None


@dataclass(slots=True)
class HeroVisibilityEvent:
    """From this tick on, whether each side sees a player's real hero."""

    tick: int
    player_id: int
    hero_name: str | None
    entity_index: int
    entity_serial: int
    radiant_state: Visibility
    dire_state: Visibility


@dataclass(slots=True)
class EntityVisibilityEvent:
    """From this tick on, whether each side sees a unit."""

    tick: int
    entity_index: int
    entity_serial: int
    class_name: str
    npc_name: str | None
    """The entity's name."""
    team: int | None
    active: bool
    """False once it has left the replay."""
    radiant_state: Visibility
    dire_state: Visibility
