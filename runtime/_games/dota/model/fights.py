"""Fights, by place and time, and as OpenDota counts them."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True)
class FightPlayer:
    """What one player did in a fight's window, while near it."""

    player_id: int
    deaths: int = 0
    buybacks: int = 0
    damage_dealt: int | None = 0
    """To real heroes, by this hero and by the illusions that the player made."""
    damage_taken: int | None = 0
    """From heroes."""
    healing: int | None = 0
    """Of other heroes."""
    gold_delta: int | None = 0
    xp_delta: int | None = None
    """The growth of earned XP across the window, wherever the player was."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    item_uses: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Fight:
    """Hero deaths that were close in time and place. One is enough, and fights may overlap."""

    start_tick: int
    """15 seconds of play before the first death."""
    end_tick: int
    """15 seconds after the last, inclusive."""
    last_death_tick: int
    deaths: int
    first_death_tick: int
    radiant_kills: int = 0
    """Deaths of Dire heroes."""
    dire_kills: int = 0
    """Deaths of Radiant heroes."""
    winner: Literal["radiant", "dire", "draw", "unknown"] = "unknown"
    centroid_x: float | None = None
    """With `centroid_y`, the mean position of the deaths."""
    centroid_y: float | None = None
    centroid_n: int = 0
    """How many deaths had a position."""
    players: list[FightPlayer] = field(default_factory=list)
    """Every player, in slot order."""


@dataclass(slots=True)
class OpenDotaTeamfightPlayer:
    deaths_pos: dict[str, dict[str, int]] = field(default_factory=dict)
    """`{x: {y: deaths}}`, in OpenDota's cells."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    ability_targets: dict[str, int] = field(default_factory=dict)
    """Always empty, as in OpenDota."""
    item_uses: dict[str, int] = field(default_factory=dict)
    """By name, without `item_`."""
    killed: dict[str, int] = field(default_factory=dict)
    """Real heroes, by name."""
    deaths: int = 0
    buybacks: int = 0
    damage: int = 0
    """To real heroes."""
    healing: int = 0
    """Of real heroes, oneself included."""
    gold_delta: int = 0
    xp_delta: int = 0
    xp_start: int | None = None
    """Earned XP as the fight began."""
    xp_end: int | None = None


@dataclass(slots=True)
class OpenDotaTeamfight:
    """Three or more hero deaths, each within 15 seconds of the last, anywhere. In game seconds."""

    start: int
    end: int
    last_death: int
    deaths: int
    players: list[OpenDotaTeamfightPlayer] = field(default_factory=list)
    """Every player, in slot order."""
