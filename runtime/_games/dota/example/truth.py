"""What happened in a scripted match, written down as it happened.

Every fact has a `tick`, and a `time`: seconds of play since the horn. Players are given by slot
(0 to 9), or None for anyone else. A `source` is the name of the unit's owner, or else its own. A
`victim` is the slot of a real hero, so never of an illusion. Places are (x, y) in world units.

    draft        is_pick team hero_id player extra_time (of the team that is next);
                 a ban in all pick has no team
    pause        end_tick
    damage, heal by attacker source by_illusion target victim on_illusion inflictor amount;
                 damage also has damage_type, which is 0 if it was absorbed
    death        by attacker source team target victim on_illusion place assists reincarnates
    cast         by name is_item target victim
    stun         by seconds
    gold, xp     player reason amount (passive income is only in the players' histories)
    purchase     player item is_starting charges
    skill        player ability ability_id level
    buyback      player cost reliable unreliable net_worth
    multi_kill, streak    player count
    first_blood  by victim
    building     name site (as in tower4_top) kind owner by attacker source team is_deny
    roshan       by source team drops; converter: the team that it counts for, with its gains and
                 losses (towers, barracks, buybacks and so on) up to end_time or the next Roshan
    aegis        player how (pickup, stolen, denied)
    aegis_end    player fate (consumed, expired)
    banner       player team place
    tormentor    by team
    shrine       team
    courier_death    by source owner team bounty
    ward         player team kind place handle fate (expired, killed, None) end_tick killer
                 killer_source is_logged saw: the seconds that each enemy stood in its sight
    rune         type place fate (picked_up, bottled, denied, not_taken, still_there) end_tick
                 player used_tick
    rune_use     player type
    neutral      name camp camp_type place index serial death_tick by
    camp         camp camp_type team place
    farm         player camp camp_type kills end_tick: a visit to clear a camp
    stack        player camp camp_type place creeps
    smoke        by team place members: player, tick, time, end_tick and end_time of each;
                 kills and losses: the seconds until each, in the next minute
    reveal       modifier by victim duration end_tick fate (expired, removed, None)
    sighting     index serial class_name player seen_by: the teams that see it, or None once gone
    neutral_item player item item_id tier enhancement enhancement_id
    token        player
    illusion     by of index
    chat         player channel text
    wheel        player message_id
    ping         player
    order        player order_type; with `order_targets` also name (as in cast_target), queue, units
                 (entity indexes), unit_names, and these or None: target target_index target_player
                 ability (an ability's or an item's name) place
    connection   player is_connected
    fight        end_tick deaths place: a fight that the story staged
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from runtime._games.dota.example.game import TICKS_A_SECOND

Fact = SimpleNamespace


class History:
    """Named values, each as it stood after any tick."""

    def __init__(self) -> None:
        self.changes: dict[str, list[tuple[int, Any]]] = defaultdict(list)

    def at(self, name: str, tick: int) -> Any:
        changes = self.changes[name]
        count = bisect_right(changes, tick, key=lambda change: change[0])
        return changes[count - 1][1] if count else None


@dataclass
class PlayerTruth:
    """Who a player was, and the history of their figures."""

    slot: int
    player_id: int
    """The row in the player resource, which is the slot unless a spectator comes first."""
    team: int
    team_slot: int
    name: str
    steam_id: int
    hero: str
    hero_id: int
    position: int
    lane: str
    facet: int | None = None
    has_randomed: bool = False
    predicted_victory: bool = False
    cosmetic: int = 0
    buffs: list[int] = field(default_factory=list)
    history: History = field(default_factory=History)
    """The names in `player.FIELDS`, and place, items (by slot), abilities (levels by name) and
    cooldowns (seconds by name)."""
    courier: History = field(default_factory=History)
    """place, state and flying."""

    @property
    def player_slot(self) -> int:
        return self.team_slot + 128 * (self.team - 2)


@dataclass
class Truth:
    """All that the script did in one match."""

    match_id: int
    game_mode: int
    league_id: int
    lobby_type: int
    winner: int
    start_time: int
    """Unix time."""
    teams: dict[int, tuple[int, str, str]]
    """Each team's id, name and tag."""
    has_newer_fields: bool
    players: list[PlayerTruth] = field(default_factory=list)
    draft_start_tick: int = 0
    spawn_tick: int = 0
    horn_tick: int = 0
    horn_clock: float = 0.0
    """The game's own clock at the horn. It started with the server, and stops in pauses."""
    end_tick: int = 0
    last_tick: int = 0
    duration: int = 0
    """As Valve's results give it."""
    score: Counter[int] = field(default_factory=Counter)
    """By team, the enemy heroes that its heroes, towers and creeps killed."""
    pre_game_duration: int = 0
    clock: dict[int, float] = field(default_factory=dict)
    """The game's own clock at each tick that has a packet."""
    log_entries: int = 0
    facts: dict[str, list[Fact]] = field(default_factory=lambda: defaultdict(list))

    def all(self, kind: str, /, **wanted: Any) -> list[Fact]:
        """List the facts of a kind that have these values, in the order that they happened."""
        return [fact for fact in self.facts[kind] if wanted.items() <= vars(fact).items()]

    def second(self, tick: int) -> int:
        """Give the second of the match at a tick as OpenDota does: both ends are rounded."""
        return int(self.clock[tick] + 0.5) - int(self.horn_clock + 0.5)

    def whole_seconds(self, tick: int) -> int:
        """Give the second of the match at a tick as Valve's results do: the rest is cut off."""
        return round((self.clock[tick] - self.horn_clock) * TICKS_A_SECOND) // TICKS_A_SECOND
