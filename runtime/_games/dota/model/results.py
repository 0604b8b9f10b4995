"""The outcome of a match in one shape, whether Valve reported it or it was read from the stream."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class PlayerResult:
    """Each field means what `ParsedPlayer`'s of that name does."""

    player_slot: int
    account_id: int | None = None
    hero_id: int | None = None
    kills: int | None = None
    deaths: int | None = None
    assists: int | None = None
    level: int | None = None
    last_hits: int | None = None
    denies: int | None = None
    gold: int | None = None
    gold_spent: int | None = None
    net_worth: int | None = None
    gold_per_min: int | None = None
    xp_per_min: int | None = None
    hero_damage: int | None = None
    tower_damage: int | None = None
    hero_healing: int | None = None
    leaver_status: int | None = None
    items: dict[int, str] | None = None
    """Names by slot, for the slots that Valve reports: 0-8, 16 and 17. An id that no table names
    is given as its digits."""
    item_ids: dict[int, int] | None = None
    """The same as ids, where known."""
    ability_upgrades_arr: list[int] | None = None
    permanent_buffs: dict[int, int] | None = None
    """Stacks, by the buff's number."""


@dataclass(slots=True)
class MatchResult:
    """Each field means what the match's of that name does."""

    radiant_win: bool | None = None
    duration: int | None = None
    pre_game_duration: int | None = None
    first_blood_time: int | None = None
    radiant_score: int | None = None
    dire_score: int | None = None
    tower_status_radiant: int | None = None
    tower_status_dire: int | None = None
    barracks_status_radiant: int | None = None
    barracks_status_dire: int | None = None
    players: list[PlayerResult] = field(default_factory=list)
    """To be paired by `player_slot`."""
