"""What came of each Smoke of Deceit."""

from dataclasses import dataclass
from typing import Literal

from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.fights import Fight
from runtime._games.dota.model.vision import Visibility
from runtime._support.public import public

SmokeLifecycle = Literal["expired", "early", "unobserved"]
SmokeStatus = Literal["no_members_observed", "early_removal", "expired", "incomplete"]
SmokeOutcome = Literal["won", "lost", "even", "nothing", "unknown"]


@public("runtime.analysis")
@dataclass(slots=True)
class SmokeMemberAnalysis:
    """One hero's time under a smoke."""

    hero_name: str
    """The hero."""
    player_id: int | None
    """Its player."""
    applied_tick: int
    """When the smoke hid it."""
    removed_tick: int | None
    """When the smoke left it."""
    lifecycle_status: SmokeLifecycle
    """Whether the smoke ran its time or broke early. `unobserved` if the log does not tell."""
    visibility_at_apply: Visibility
    """Whether the enemy saw the hero as the smoke began."""
    visibility_at_remove: Visibility
    """Whether the enemy saw it as the smoke ended."""
    first_visible_tick: int | None
    """When it first came into the enemy's sight while smoked."""
    nearest_enemy_hero: str | None
    """The nearest living enemy as the smoke ended, who may have broken it."""
    nearest_enemy_player_id: int | None
    """That enemy's player."""
    nearest_enemy_distance: float | None
    """How far away that enemy was."""
    same_tick_actions: list[CombatLogEntry]
    """The hero's casts, item uses and damage on the tick that the smoke ended."""
    same_tick_deaths: list[CombatLogEntry]
    """The hero's death on that tick, if it died."""
    evidence_gaps: list[str]
    """What the replay lacked."""


@public("runtime.analysis")
@dataclass(slots=True)
class SmokeAnalysis:
    """One use of Smoke of Deceit, and what came of it in the next minute of play."""

    activation_tick: int
    """When it was used."""
    activator: str
    """The hero that used it."""
    team: int | None
    """That hero's team."""
    status: SmokeStatus
    """`early_removal` if it broke for anyone, and `expired` if it ran its time for all."""
    outcome: SmokeOutcome
    """`won` with more kills than losses, `lost` with fewer, `even` with as many, and `nothing` with
    neither. `unknown` if part of the minute is missing."""
    kills: int
    """Enemy heroes that died near a member."""
    losses: int
    """Members that died."""
    first_kill_seconds: float | None
    """Seconds of play from the use to the first of those kills."""
    first_loss_seconds: float | None
    """Seconds of play to the first of those losses."""
    activation_x: float | None
    """Where the activator stood, east to west."""
    activation_y: float | None
    """The same, north to south."""
    member_centroid_x: float | None
    """The members' mean position as it began, east to west."""
    member_centroid_y: float | None
    """The same, north to south."""
    route: list[tuple[int, float, float]]
    """The mean position of those still smoked, each second, as `(tick, x, y)`. It ends when the
    smoke has left most of them."""
    members: list[SmokeMemberAnalysis]
    """A record for each hero that it hid."""
    first_fight: Fight | None
    """The first fight to begin in that minute, anywhere on the map."""
    first_fight_index: int | None
    """That fight's place in `match.fights`."""
    evidence_gaps: list[str]
    """What the replay lacked."""
