"""Picks and bans."""

from dataclasses import dataclass

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class DraftEvent:
    tick: int | None
    """When it was first seen. None if only the post-game summary has it."""
    slot_index: int
    """Its place among the picks, or among the bans, in the game's own list."""
    hero_id: int
    hero_name: str | None
    is_pick: bool
    team: int | None
    """None for the bans of the all-pick modes, which no team makes."""


@public("runtime.records")
@dataclass(slots=True)
class DraftTiming:
    """A step of a Captains Mode draft, in OpenDota's shape."""

    order: int
    """From 1."""
    pick: bool
    active_team: int | None
    hero_id: int
    player_slot: int | None
    """The slot, from 0 to 9, of the player who had the hero. None for a ban."""
    extra_time: int | None
    """Seconds of reserve time left."""
    total_time_taken: int | None
    """Seconds since the step before."""
