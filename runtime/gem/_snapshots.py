"""The snapshots of players that gem's `PlayerExtractor` gives."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from runtime import decode
from runtime.gem._conversions import OFFSET, ability_levels, states_at

_DEAD = 2
_SUMS = ("hero_damage", "hero_healing", "stuns")
_STATE = (
    *("level", "xp", "gold", "net_worth", "lh", "dn", "hp", "max_hp", "mana", "max_mana"),
    *("total_earned_gold", "total_earned_xp"),
)


@dataclass
class PlayerStateSnapshot:
    """A player and their hero at one tick."""

    __module__ = "runtime.gem.extractors"

    tick: int
    player_id: int
    npc_name: str
    team: int
    level: int
    xp: int
    gold: int
    net_worth: int
    lh: int
    dn: int
    hp: int
    max_hp: int
    mana: float
    max_mana: float
    x: float | None
    y: float | None
    total_earned_gold: int = 0
    total_earned_xp: int = 0
    game_time_s: int | None = None
    life_state: int = 0
    """0 if the hero has health, and else 2."""
    ability_levels: dict[str, int] = field(default_factory=dict)
    total_hero_damage: int = 0
    total_hero_healing: int = 0
    total_deaths: int = 0
    total_stuns: float = 0.0
    items: dict[int, str] = field(default_factory=dict)


@dataclass
class PlayerTimeSeries:
    """A player's snapshots as parallel lists."""

    __module__ = "runtime.gem.extractors"

    player_id: int
    ticks: list[int] = field(default_factory=list)
    gold_t: list[int] = field(default_factory=list)
    total_earned_gold_t: list[int] = field(default_factory=list)
    total_earned_xp_t: list[int] = field(default_factory=list)
    net_worth_t: list[int] = field(default_factory=list)
    lh_t: list[int] = field(default_factory=list)
    dn_t: list[int] = field(default_factory=list)
    xp_t: list[int] = field(default_factory=list)
    hp_t: list[int] = field(default_factory=list)
    mana_t: list[float] = field(default_factory=list)
    x_t: list[float | None] = field(default_factory=list)
    y_t: list[float | None] = field(default_factory=list)
    total_hero_damage_t: list[int] = field(default_factory=list)
    total_hero_healing_t: list[int] = field(default_factory=list)
    total_deaths_t: list[int] = field(default_factory=list)
    total_stuns_t: list[float] = field(default_factory=list)
    game_times_s: list[int] = field(default_factory=list)
    max_hp_t: list[int] = field(default_factory=list)
    max_mana_t: list[float] = field(default_factory=list)


class Samples(decode.Extractor):
    """Keeps what the snapshots need, and a match does not hold."""

    provides = ("minutes", "amounts")
    needs = ("intervals", "credited")

    def extract(self, context: decode.Context, frames: Any) -> dict[str, Any]:
        minutes = context["intervals"].filter("in_play", "is_minute")
        return {"minutes": minutes, "amounts": context["credited"]}


def regular_snapshots(match: decode.ParsedMatch, slot: int) -> list[PlayerStateSnapshot]:
    player = match.players[slot]
    places = {tick: (x, y) for tick, x, y in player.position_log}
    columns = {name: getattr(player, f"{name}_t") for name in _STATE} | {"tick": player.times}
    for at, axis in enumerate("xy"):
        columns[axis] = [places[tick][at] if tick in places else None for tick in player.times]
    columns["time"] = [*map((match.game_clock or decode.GameClock()).game_seconds_at, player.times)]
    return _snapshots(match, player, columns)


def minute_snapshots(match: decode.ParsedMatch, slot: int) -> list[PlayerStateSnapshot]:
    columns = match.extras["minutes"].filter(player_id=slot).to_dict(as_series=False)
    return _snapshots(match, match.players[slot], columns)


def _snapshots(
    match: decode.ParsedMatch, player: decode.ParsedPlayer, known: dict[str, list[Any]]
) -> list[PlayerStateSnapshot]:
    ticks, times = known["tick"], known["time"]
    items = [(row.tick, row.slot, row.item) for row in player.inventory_log if row.slot != 17]
    columns = {
        **{name: [value or 0 for value in known[name]] for name in _STATE},
        **{axis: [None if at is None else at + OFFSET for at in known[axis]] for axis in "xy"},
        **{f"total_{name}": _sums(match, player, name, times) for name in _SUMS},
        "tick": ticks,
        "game_time_s": times,
        "life_state": [_DEAD if health == 0 else 0 for health in known["hp"]],
        "total_deaths": np.searchsorted(
            [d.tick for d in player.deaths_log], ticks, "right"
        ).tolist(),
        "ability_levels": ability_levels(player.ability_log, ticks),
        "items": [dict(sorted(held.items())) for held in states_at(ticks, items)],
    }
    own: dict[str, Any] = {
        "player_id": player.player_id,
        "npc_name": player.hero_name or "",
        "team": player.team or 0,
    }
    return [
        PlayerStateSnapshot(**own, **dict(zip(columns, row, strict=True)))
        for row in zip(*columns.values(), strict=True)
    ]


def _sums(
    match: decode.ParsedMatch, player: decode.ParsedPlayer, name: str, times: list[int | None]
) -> list[Any]:
    """Sum one of a player's totals to the end of each of these game seconds."""
    rows = match.extras["amounts"][name]
    own = np.flatnonzero(rows["player_id"] == player.player_id)
    own = own[rows["time"][own].argsort(kind="stable")]
    sums = np.concatenate([[0], np.cumsum(rows["amount"][own])])
    seconds = [-np.inf if time is None else time for time in times]
    return sums[np.searchsorted(rows["time"][own], seconds, "right")].tolist()


def series_of(player_id: int, snapshots: list[PlayerStateSnapshot]) -> PlayerTimeSeries:
    names = [one.name for one in fields(PlayerTimeSeries) if one.name.endswith("_t")]
    lists = {name: [getattr(one, name.removesuffix("_t")) for one in snapshots] for name in names}
    return PlayerTimeSeries(player_id, [one.tick for one in snapshots], **lists)
