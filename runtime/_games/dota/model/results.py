"""The outcome of a match in one shape, whoever tells it, and where two accounts of it differ."""

from dataclasses import dataclass, field
from typing import Any, Literal

from runtime._games.dota.model.catalog import hero_title
from runtime._support.public import public

Against = Literal["valve", "counter", "entity", "ledger", "clock"]

_SENTENCES = {
    "valve": "is {} in the stream, but {} by Valve",
    "counter": "is {} by the combat log, but {} by the game's counter",
    "entity": "fell {} times by the combat log, but {} by the entities",
    "ledger": "is {} by the ledger's sum, but {} by the game's counter",
    "clock": "is {} s by our clock, but {} s by the combat log's timestamp",
}


@public("runtime.records")
@dataclass(slots=True)
class PlayerResult:
    """One player's final figures, as Valve reported them or as the stream tells them."""

    player_slot: int
    """Valve's number for the player: 0 to 4 for Radiant, and 128 to 132 for Dire."""
    account_id: int | None = None
    """The Steam account's id."""
    hero_id: int | None = None
    """The hero's id."""
    kills: int | None = None
    """Enemy heroes killed."""
    deaths: int | None = None
    """Deaths, without those that a reincarnation undid."""
    assists: int | None = None
    """Kills that the player helped with."""
    level: int | None = None
    """The hero's level."""
    last_hits: int | None = None
    """Creeps killed."""
    denies: int | None = None
    """Own creeps denied."""
    gold: int | None = None
    """Gold in hand."""
    gold_spent: int | None = None
    """Gold spent on items and consumables."""
    net_worth: int | None = None
    """Gold in hand and the worth of the items."""
    gold_per_min: int | None = None
    """Gold earned per minute."""
    xp_per_min: int | None = None
    """Experience earned per minute."""
    hero_damage: int | None = None
    """Damage dealt to other real heroes."""
    tower_damage: int | None = None
    """Damage dealt to the other side's towers, barracks and Ancient."""
    hero_healing: int | None = None
    """Healing of other real heroes."""
    leaver_status: int | None = None
    """Valve's code for leaving: 0 for a player who stayed."""
    items: dict[int, str] | None = None
    """The items' names by slot, for the slots that Valve reports: 0-8, 16 and 17. An id that no
    table names is given as its digits."""
    item_ids: dict[int, int] | None = None
    """The same as ids, where known."""
    ability_upgrades_arr: list[int] | None = None
    """The abilities' ids, in the order in which they were learnt."""
    permanent_buffs: dict[int, int] | None = None
    """The stacks of each permanent buff, by the buff's number."""


@public("runtime.records")
@dataclass(slots=True)
class MatchResult:
    """The outcome of a match, as Valve reported it or as the stream tells it."""

    radiant_win: bool | None = None
    """Whether the Radiant won."""
    duration: int | None = None
    """Whole game seconds from the horn to the Ancient's fall."""
    pre_game_duration: int | None = None
    """Seconds from the heroes' arrival to the horn."""
    first_blood_time: int | None = None
    """Whole game seconds from the horn to first blood."""
    radiant_score: int | None = None
    """Dire heroes killed by the Radiant's heroes, towers or creeps."""
    dire_score: int | None = None
    """Radiant heroes killed by the Dire's heroes, towers or creeps."""
    tower_status_radiant: int | None = None
    """A bit for each standing tower of the Radiant, as in `ParsedMatch`."""
    tower_status_dire: int | None = None
    """The same for the Dire."""
    barracks_status_radiant: int | None = None
    """A bit for each standing barracks of the Radiant, as in `ParsedMatch`."""
    barracks_status_dire: int | None = None
    """The same for the Dire."""
    players: list[PlayerResult] = field(default_factory=list)
    """Each player's figures. Pair them by `player_slot`, since the order may differ."""


@public("runtime.decode")
@dataclass(frozen=True, slots=True)
class Difference:
    """Two accounts of one fact, which should agree. It prints as a sentence."""

    field: str
    """The fact: a field of `MatchResult`, `PlayerResult` or `ParsedPlayer`; `items[3]` for a slot;
    `player` if one is missing; a building, as in `badguys_tower1_mid`; or `game_time`."""
    derived: Any
    """What we read from the stream: from the log, the ledger or our clock, as `against` says."""
    official: Any
    """What the game itself says."""
    player_slot: int | None = None
    """The player, from 0 to 4 and from 128 to 132. None for a fact of the whole match."""
    hero_name: str | None = None
    """That player's hero."""
    is_estimate: bool = False
    """Whether the two may differ in a sound match: the game counts this in its own way, or no real
    match has confirmed the rule."""
    against: Against = "valve"
    """What was compared. `valve`: the stream with Valve's results. `counter`: the log with the
    game's counter. `entity`: the log with a building's entity. `ledger`: the ledger's sum with the
    gold earned. `clock`: our clock with the log's timestamps."""

    def __str__(self) -> str:
        who = hero_title(self.hero_name) or self.hero_name or "player"
        place = "" if self.player_slot is None else f"{who} (slot {self.player_slot}): "
        sentence = _SENTENCES.get(self.against, "is {}, but also {}")
        return f"{place}{self.field} {sentence.format(self.derived, self.official)}"
