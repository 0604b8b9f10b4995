"""Fights, by place and time, and as OpenDota counts them."""

from dataclasses import dataclass, field
from typing import Literal

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class FightPlayer:
    """What one player did in a fight's window, while near it. A sum that the log does not tell is
    None."""

    player_id: int
    """The player's slot."""
    deaths: int = 0
    """How many of the fight's deaths were this player's."""
    buybacks: int = 0
    """How often the player bought back in the window."""
    damage_dealt: int | None = 0
    """Damage to real heroes, by this hero and by the illusions that the player made."""
    damage_taken: int | None = 0
    """Damage taken from heroes."""
    healing: int | None = 0
    """Healing of other heroes."""
    gold_delta: int | None = 0
    """The gold that the log shows gained, less what it shows lost."""
    xp_delta: int | None = None
    """The growth of earned XP across the window, wherever the player was."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    """Casts, by ability."""
    item_uses: dict[str, int] = field(default_factory=dict)
    """Uses, by item, with `item_`."""


@public("runtime.records")
@dataclass(slots=True)
class Fight:
    """Hero deaths that were close in time and place. One is enough, and fights may overlap."""

    start_tick: int
    """The window's first tick, 15 seconds of play before the first death."""
    end_tick: int
    """The window's last tick, 15 seconds of play after the last death."""
    last_death_tick: int
    """When the last hero died."""
    deaths: int
    """How many heroes died."""
    first_death_tick: int
    """When the first hero died."""
    radiant_kills: int = 0
    """Deaths of Dire heroes."""
    dire_kills: int = 0
    """Deaths of Radiant heroes."""
    winner: Literal["radiant", "dire", "draw", "unknown"] = "unknown"
    """The side that lost fewer heroes."""
    centroid_x: float | None = None
    """With `centroid_y`, the mean position of the deaths."""
    centroid_y: float | None = None
    """The other coordinate of that position."""
    centroid_n: int = 0
    """How many deaths had a position."""
    players: list[FightPlayer] = field(default_factory=list)
    """Every player, in slot order."""


@public("runtime.records")
@dataclass(slots=True)
class OpenDotaTeamfightPlayer:
    """What one player did during an OpenDota teamfight, anywhere on the map."""

    deaths_pos: dict[str, dict[str, int]] = field(default_factory=dict)
    """Where the player died, as `{x: {y: deaths}}` in OpenDota's cells."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    """Casts, by ability."""
    ability_targets: dict[str, int] = field(default_factory=dict)
    """Always empty, as in OpenDota."""
    item_uses: dict[str, int] = field(default_factory=dict)
    """Uses, by item, without `item_`."""
    killed: dict[str, int] = field(default_factory=dict)
    """Last hits on real heroes, by name."""
    deaths: int = 0
    """How often the player died."""
    buybacks: int = 0
    """How often the player bought back."""
    damage: int = 0
    """Damage to real heroes."""
    healing: int = 0
    """Healing of real heroes, oneself included."""
    gold_delta: int = 0
    """The gold that the log shows gained, less what it shows lost."""
    xp_delta: int = 0
    """The XP that the log shows gained."""
    xp_start: int | None = None
    """Earned XP as the fight began."""
    xp_end: int | None = None
    """Earned XP as the fight ended."""


@public("runtime.records")
@dataclass(slots=True)
class OpenDotaTeamfight:
    """Three or more hero deaths, each within 15 seconds of the last, anywhere. In game seconds."""

    start: int
    """15 seconds before the first death."""
    end: int
    """15 seconds after the last death."""
    last_death: int
    """When the last hero died."""
    deaths: int
    """How many heroes died."""
    players: list[OpenDotaTeamfightPlayer] = field(default_factory=list)
    """Every player, in slot order."""
