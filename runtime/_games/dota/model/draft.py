"""Picks and bans."""

from dataclasses import dataclass

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class DraftEvent:
    """A pick or a ban."""

    tick: int | None
    """When it was first seen. None if only Valve's list or the roster has it."""
    slot_index: int
    """Its place among the picks, or among the bans, in the game's own list."""
    hero_id: int
    """Valve's number for the hero."""
    hero_name: str | None
    """The hero's name, as in `npc_dota_hero_axe`. None for a new hero that no one played."""
    is_pick: bool
    """True for a pick, and False for a ban."""
    team: int | None
    """The side that made it. None for the bans of the all-pick modes, which no side makes."""


@public("runtime.records")
@dataclass(slots=True)
class DraftTiming:
    """A step of a Captains Mode draft, in OpenDota's shape."""

    order: int
    """Its place in the draft, from 1."""
    pick: bool
    """True for a pick, and False for a ban."""
    active_team: int | None
    """The side that made it."""
    hero_id: int
    """Valve's number for the hero."""
    player_slot: int | None
    """The slot, from 0 to 9, of the player who had the hero. None for a ban."""
    extra_time: int | None
    """Seconds of reserve time left."""
    total_time_taken: int | None
    """Seconds since the step before."""
