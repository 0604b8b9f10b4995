"""Buildings, bosses and the other things on the map that are fought over."""

from dataclasses import dataclass
from typing import Literal

BuildingKind = Literal["tower", "barracks", "ancient", "fountain"]


@dataclass(slots=True)
class Building:
    name: str | None
    """Its entity's, as in `dota_goodguys_tower1_mid` and `bad_rax_melee_top`."""
    kind: BuildingKind
    team: int | None
    x: float
    y: float
    destroyed_tick: int | None
    """When it was first seen to have fallen."""


@dataclass(slots=True)
class TowerKill:
    tick: int
    team: int
    """The tower's owner."""
    killer: str | None
    """The unit that dealt the last hit."""
    tower_name: str
    """As in `npc_dota_goodguys_tower1_mid`. A side's two tier 4 towers share one name."""
    killer_source: str | None
    """The killer's owner: the hero, for its summons and illusions."""
    killer_team: int | None
    killer_player_id: int | None
    """The source's player, else the killer's."""
    denied: bool
    """Its own side killed it."""


@dataclass(slots=True)
class BarracksKill:
    tick: int
    team: int
    """The barracks' owner."""
    killer: str | None
    """The unit that dealt the last hit."""
    barracks_name: str
    """As in `npc_dota_badguys_melee_rax_top`."""
    killer_source: str | None
    """The killer's owner."""
    killer_team: int | None
    killer_player_id: int | None


@dataclass(slots=True)
class RoshanKill:
    tick: int
    killer: str | None
    """The unit that dealt the last hit."""
    kill_number: int
    """From 1."""
    drops: list[str]
    """What he held just before, without `item_`: `aegis`, `cheese`."""
    killer_source: str | None
    """The killer's owner."""
    killer_team: int | None
    killer_player_id: int | None


@dataclass(slots=True)
class TormentorKill:
    tick: int
    killer: str | None
    """The unit that dealt the last hit."""
    killer_player_id: int | None
    """The player that the game announced, else the killer's."""
    kill_number: int
    """From 1."""
    killer_team: int | None


@dataclass(slots=True)
class ShrineKill:
    """The game's announcement that a shrine fell."""

    tick: int
    team: int
    """The shrine's owner."""


@dataclass(slots=True)
class WisdomCapture:
    """A Shrine of Wisdom or a wisdom rune was taken."""

    tick: int
    player_id: int | None
    team: int | None


@dataclass(slots=True)
class AegisEvent:
    tick: int
    player_id: int | None
    event_type: Literal["pickup", "stolen", "denied"]


@dataclass(slots=True)
class BannerPlant:
    """Roshan's Banner was planted."""

    tick: int
    team: int | None
    player_id: int | None
    x: float | None
    y: float | None


@dataclass(slots=True)
class CourierDeath:
    tick: int
    killer: str | None
    """The unit that dealt the last hit."""
    killer_source: str | None
    """The killer's owner."""
    team: int | None
    """The courier's owner."""
    killer_team: int | None
    killer_player_id: int | None


@dataclass(slots=True)
class CourierSnapshot:
    tick: int
    team: int | None
    state: int | None
    """-1 starting, 0 idle, 1 at base, 2 moving, 3 delivering, 4 returning, 5 dead."""
    flying: bool | None
    x: float | None
    y: float | None
    player_id: int | None
    """Its owner. None where a team shares one courier."""


@dataclass(slots=True)
class Rune:
    """A rune on the map, from its spawn to its removal."""

    spawn_tick: int
    rune_type: int
    """0 double damage, 1 haste, 2 illusion, 3 invisibility, 4 regeneration, 5 bounty, 6 arcane,
    7 water, 8 wisdom, 9 shield."""
    x: float | None
    y: float | None
    end_tick: int | None
    """When it left the map."""
    outcome: Literal["picked_up", "bottled", "denied", "not_taken", "still_there"]
    player_id: int | None
    """Who picked it up, bottled it or denied it."""
    used_tick: int | None
    """When a bottled rune was used."""


@dataclass(slots=True)
class NeutralCamp:
    camp_id: int
    """The entity index of its spawner."""
    camp_type: str | None
    """`small`, `medium`, `large` or `ancient`."""
    x: float | None
    y: float | None


@dataclass(slots=True)
class NeutralCreep:
    camp_id: int | None
    """Its camp, among `neutral_camps`."""
    spawned_tick: int
    died_tick: int | None
    killer_name: str | None
    """Known only if all the neutrals that died on that tick had one killer."""
    killer_player_id: int | None


@dataclass(slots=True)
class CampStack:
    """A camp spawned while older creeps lived, and the game credited a player."""

    tick: int
    camp_id: int | None
    camp_type: str | None
    creeps_before: int
    """Older creeps that were alive."""
    waves_alive: int
    """Spawns that now have a living creep, this one included."""
    player_id: int | None
    player_exact: bool
    """False if several players stacked on this tick, so that the nearest was taken."""
