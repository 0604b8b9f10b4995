"""How the lanes went, and when items came."""

from dataclasses import dataclass
from typing import Literal

from runtime._games.dota.analysis.results.status import Winner
from runtime._support.public import public

ItemSource = Literal["purchase", "starting", "inventory", "earlier"]


@public("runtime.analysis")
@dataclass(slots=True)
class LaneSide:
    """One team's heroes in a lane, and their sums since the match began. A sum is None if the
    replay lacks a part of it."""

    player_ids: list[int]
    """The players."""
    net_worth: int | None
    """Their net worth."""
    xp: int | None
    """The XP that they earned."""
    last_hits: int | None
    """Their last hits."""
    denies: int | None
    """Their denies."""
    deaths: int | None
    """Their deaths, anywhere on the map."""
    earned_gold: int | None
    """The gold that they earned."""
    creep_gold: int | None
    """The part of it that came from lane creeps."""
    hero_gold: int | None
    """The part that came from killing heroes."""
    neutral_gold: int | None
    """The part that came from neutrals."""


@public("runtime.analysis")
@dataclass(slots=True)
class LaneResult:
    """The two sides that faced each other in a lane, at one minute."""

    lane: str
    """`top`, `mid` or `bot`."""
    minute: int
    """The minute of game time."""
    winner: Winner
    """The side with clearly more net worth plus XP. `unknown` if a side had nobody there."""
    radiant_net_worth_lead: int | None
    """The Radiant's net worth less the Dire's."""
    radiant_xp_lead: int | None
    """The Radiant's XP less the Dire's."""
    radiant: LaneSide
    """The Radiant's heroes."""
    dire: LaneSide
    """The Dire's heroes."""
    evidence_gaps: list[str]
    """What the replay lacked, and `uneven_sides` if one side had more heroes."""


@public("runtime.analysis")
@dataclass(slots=True)
class ItemTiming:
    """When a player first had an item. Consumables, recipes and neutral items are left out."""

    player_id: int
    """The player."""
    hero_name: str | None
    """The player's hero."""
    team: int | None
    """The player's team."""
    item: str
    """The item, as in `item_blink`."""
    title: str | None
    """What people call it, as in `Blink Dagger`."""
    tick: int
    """When it was bought, or else first seen."""
    game_time_s: int | None
    """The same moment in whole game seconds."""
    is_major: bool
    """False for a component or a cheap early item."""
    source: ItemSource
    """How it is known. `inventory` means that the log has no purchase, so the tick is when it was
    first carried. `earlier` means that it came in a gap or before the recording began, so the tick
    is only the latest that it can have been."""
