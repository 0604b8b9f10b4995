"""Buildings, bosses and the other things on the map that are fought over."""

from dataclasses import dataclass
from typing import Literal

from runtime._support.public import public

BuildingKind = Literal["tower", "barracks", "ancient", "fountain"]


@public("runtime.records")
@dataclass(slots=True)
class Building:
    """A tower, a barracks, an Ancient or a fountain."""

    name: str | None
    """The entity's name, as in `dota_goodguys_tower1_mid` and `bad_rax_melee_top`."""
    kind: BuildingKind
    """What kind of building it is."""
    team: int | None
    """Its owner."""
    x: float
    """Its east-west position, in world units."""
    y: float
    """Its north-south position, in world units."""
    destroyed_tick: int | None
    """When it was first seen to have fallen."""


@public("runtime.records")
@dataclass(slots=True)
class TowerKill:
    """The fall of a tower."""

    tick: int
    """When it happened."""
    team: int
    """The tower's owner."""
    killer: str | None
    """The unit that dealt the last hit. None if the combat log does not tell."""
    tower_name: str
    """The tower as the log names it, such as `npc_dota_goodguys_tower1_mid`. A side's two tier 4
    towers share one name."""
    killer_source: str | None
    """The killer's owner: the hero, for its summons and illusions."""
    killer_team: int | None
    """The killer's team."""
    killer_player_id: int | None
    """The player behind the killer. None if it was no player's."""
    denied: bool | None
    """Whether its own side killed it. None if nothing tells who did."""


@public("runtime.records")
@dataclass(slots=True)
class BarracksKill:
    """The fall of a barracks."""

    tick: int
    """When it happened."""
    team: int
    """The barracks' owner."""
    killer: str | None
    """The unit that dealt the last hit. None if the combat log does not tell."""
    barracks_name: str
    """The barracks as the log names it, such as `npc_dota_badguys_melee_rax_top`."""
    killer_source: str | None
    """The killer's owner."""
    killer_team: int | None
    """The killer's team."""
    killer_player_id: int | None
    """The player behind the killer. None if it was no player's."""


@public("runtime.records")
@dataclass(slots=True)
class RoshanKill:
    """A death of Roshan."""

    tick: int
    """When it happened."""
    killer: str | None
    """The unit that dealt the last hit. None if the combat log does not tell."""
    kill_number: int
    """Which of his deaths this is, from 1."""
    drops: list[str]
    """What he held just before, without `item_`: `aegis`, `cheese`."""
    killer_source: str | None
    """The killer's owner."""
    killer_team: int | None
    """The killer's team."""
    killer_player_id: int | None
    """The player behind the killer. None if it was no player's."""


@public("runtime.records")
@dataclass(slots=True)
class TormentorKill:
    """A death of a Tormentor."""

    tick: int
    """When it happened."""
    killer: str | None
    """The unit that dealt the last hit. None if the combat log does not tell."""
    killer_player_id: int | None
    """The player that the game announced, else the killer's."""
    kill_number: int
    """Which Tormentor of the match this is, from 1."""
    killer_team: int | None
    """The killer's team."""


@public("runtime.records")
@dataclass(slots=True)
class ShrineKill:
    """The game's announcement that a shrine fell."""

    tick: int
    """When it happened."""
    team: int
    """The shrine's owner."""


@public("runtime.records")
@dataclass(slots=True)
class WisdomCapture:
    """The taking of a Shrine of Wisdom or a wisdom rune."""

    tick: int
    """When it happened."""
    player_id: int | None
    """Who took it."""
    team: int | None
    """That player's team."""


@public("runtime.records")
@dataclass(slots=True)
class AegisEvent:
    """What became of an Aegis that Roshan dropped."""

    tick: int
    """When it happened."""
    player_id: int | None
    """Who picked it up or denied it."""
    event_type: Literal["pickup", "stolen", "denied"]
    """`stolen` is a pickup by the side that did not kill Roshan."""
    team: int | None = None
    """The team of that player."""


@public("runtime.records")
@dataclass(slots=True)
class BannerPlant:
    """The planting of Roshan's Banner."""

    tick: int
    """When it happened."""
    team: int | None
    """The side that planted it."""
    player_id: int | None
    """Who planted it."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""


@public("runtime.records")
@dataclass(slots=True)
class CourierDeath:
    """A death of a courier."""

    tick: int
    """When it happened."""
    killer: str | None
    """The unit that dealt the last hit. None if the combat log does not tell."""
    killer_source: str | None
    """The killer's owner."""
    team: int | None
    """The side that owns the courier."""
    killer_team: int | None
    """The killer's team."""
    killer_player_id: int | None
    """The player behind the killer. None if it was no player's."""


@public("runtime.records")
@dataclass(slots=True)
class CourierSnapshot:
    """A courier's state at one moment."""

    tick: int
    """When the snapshot was taken."""
    team: int | None
    """The side that owns the courier."""
    state: int | None
    """What it is doing: -1 starting, 0 idle, 1 at base, 2 moving, 3 delivering, 4 returning, 5
    dead."""
    flying: bool | None
    """Whether it can fly."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""
    player_id: int | None
    """Its owner. None where a team shares one courier."""


@public("runtime.records")
@dataclass(slots=True)
class Rune:
    """A rune on the map, from its spawn to its removal."""

    spawn_tick: int
    """When it appeared."""
    rune_type: int
    """0 double damage, 1 haste, 2 illusion, 3 invisibility, 4 regeneration, 5 bounty, 6 arcane,
    7 water, 8 wisdom, 9 shield."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""
    end_tick: int | None
    """When it left the map."""
    outcome: Literal["picked_up", "bottled", "denied", "not_taken", "still_there"]
    """What became of it."""
    player_id: int | None
    """Who picked it up, bottled it or denied it."""
    used_tick: int | None
    """When a bottled rune was used."""


@public("runtime.records")
@dataclass(slots=True)
class NeutralCamp:
    """A place where neutral creeps spawn."""

    camp_id: int
    """The entity index of its spawner."""
    camp_type: str | None
    """`small`, `medium`, `large` or `ancient`."""
    x: float | None
    """Its east-west position, in world units."""
    y: float | None
    """Its north-south position, in world units."""


@public("runtime.records")
@dataclass(slots=True)
class NeutralCreep:
    """A neutral creep, from its spawn to its death."""

    camp_id: int | None
    """Its camp, among `neutral_camps`."""
    spawned_tick: int
    """When it spawned."""
    died_tick: int | None
    """When it died. None if it lived to the end."""
    killer_name: str | None
    """The unit that killed it. Known only if all the neutrals that died on that tick had one
    killer."""
    killer_player_id: int | None
    """The player behind that unit."""


@public("runtime.records")
@dataclass(slots=True)
class CampStack:
    """The stacking of a camp: it spawned while older creeps lived, and the game credited a
    player."""

    tick: int
    """When it happened."""
    camp_id: int | None
    """The camp, among `neutral_camps`."""
    camp_type: str | None
    """The camp's size: `small`, `medium`, `large` or `ancient`."""
    creeps_before: int
    """Older creeps that were alive."""
    waves_alive: int
    """Spawns that now have a living creep, this one included."""
    player_id: int | None
    """Who stacked it."""
    player_exact: bool
    """False if several players stacked on this tick, so that the nearest was taken."""
