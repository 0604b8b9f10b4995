"""The tables that have rows for each player."""

from collections.abc import Callable, Iterator
from typing import Any, get_args, get_origin

import polars as pl

from runtime._games.dota.export.match_tables import (
    FLOAT,
    INT,
    TEXT,
    Table,
    log_frame,
    nested,
    series_frame,
    under,
    with_minute,
)
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model import catalog
from runtime._games.dota.model.economy import BuybackEvent, GoldLedgerSnapshot
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.record_columns import frame_of, from_rows, hints_of, schema_of

_WHO = ("player_id", "player_name", "hero_name", "team")
_HINTS = hints_of(ParsedPlayer)
_DAMAGE_TYPES = ("physical", "magical", "pure", "other")
_HARDEST_HIT = {"value": INT, "inflictor": TEXT, "key": TEXT, "time": INT}
_COUNTERS = [
    name for name, hint in _HINTS.items() if hint in (dict[str, int], dict[str, dict[str, int]])
]


def _naming(match: MatchData, who: tuple[str, ...]) -> pl.DataFrame:
    rows = ([getattr(player, name) for name in who] for player in match.players)
    return from_rows(rows, {name: schema_of(ParsedPlayer)[name] for name in who})


def _summary(match: MatchData) -> pl.DataFrame:
    def damage(player: ParsedPlayer) -> Iterator[int | None]:
        for by_type in (player.damage_by_type, player.damage_taken_by_type):
            # No damage of a type is 0, but only if the log was counted for this player at all.
            absent = None if player.stuns_dealt is None and not by_type else 0
            yield from (by_type.get(kind, absent) for kind in _DAMAGE_TYPES)

    schema: dict[str, Any] = {
        f"{side}_{kind}": INT for side in ("damage", "damage_taken") for kind in _DAMAGE_TYPES
    }
    schema |= {f"max_hero_hit_{key}": dtype for key, dtype in _HARDEST_HIT.items()}
    rows = ([*damage(p), *map((p.max_hero_hit or {}).get, _HARDEST_HIT)] for p in match.players)
    more = from_rows(rows, schema).rename({"max_hero_hit_key": "max_hero_hit_target"})
    return frame_of(ParsedPlayer, match.players, lists=False).hstack(more)


def _each(who: tuple[str, ...], make: Callable[[ParsedPlayer], pl.DataFrame]) -> Table:
    """A table of what `make` gives for each player, after the columns that name them."""

    def table(match: MatchData) -> pl.DataFrame:
        frames = [*map(make, match.players)]
        together = pl.concat(frames or [make(ParsedPlayer(0))])
        return under(_naming(match, who), [*map(len, frames)], together)

    return table


def _series(suffix: str, **first: str) -> Callable[[ParsedPlayer], pl.DataFrame]:
    lists = (n for n, hint in _HINTS.items() if n.endswith(suffix) and get_origin(hint) is list)
    fields = {name.removesuffix(suffix): name for name in lists}
    return lambda player: series_frame(player, **first, **fields)


def _minutes(player: ParsedPlayer) -> pl.DataFrame:
    return with_minute(_series("_t_min", tick="times_min", game_time_s="game_times_min")(player))


def _positions(player: ParsedPlayer) -> pl.DataFrame:
    return from_rows(player.position_log, {"tick": INT, "x": FLOAT, "y": FLOAT})


def _breakdowns(player: ParsedPlayer) -> pl.DataFrame:
    rows = [
        (stat, key, subkey, value)
        for stat in _COUNTERS
        for key, inner in getattr(player, stat).items()
        for subkey, value in (inner.items() if isinstance(inner, dict) else [(None, inner)])
    ]
    return from_rows(rows, {"stat": TEXT, "key": TEXT, "subkey": TEXT, "value": INT})


def _items(player: ParsedPlayer) -> pl.DataFrame:
    rows = ((slot, item, catalog.item_id(item)) for slot, item in player.final_items.items())
    return from_rows(rows, {"slot": INT, "item": TEXT, "item_id": INT})


def _upgrades(player: ParsedPlayer) -> pl.DataFrame:
    rows = (
        (order, name, int(name) if name.isdecimal() else catalog.ability_id(name))
        for order, name in enumerate(player.ability_upgrades, 1)
    )
    return from_rows(rows, {"order": INT, "ability": TEXT, "ability_id": INT})


def _listed(kind: type, records: Callable[[ParsedPlayer], list[Any]]) -> Table:
    make = log_frame if kind is CombatLogEntry else None
    return lambda match: nested(
        _naming(match, ("player_id",)), kind, [*map(records, match.players)], make
    )


def _field(name: str) -> Table:
    return _listed(get_args(_HINTS[name])[0], lambda player: getattr(player, name))


def _buybacks(match: MatchData) -> pl.DataFrame:
    costs = _listed(BuybackEvent, lambda player: player.buybacks)(match).drop("player_slot")
    keys = ["player_id", "tick"]
    return _field("buyback_log")(match).join(
        costs.unique(keys, keep="first"), keys, "left", maintain_order="left"
    )


def _final_ledger(player: ParsedPlayer) -> list[GoldLedgerSnapshot]:
    return [player.gold_ledger.final] if player.gold_ledger and player.gold_ledger.final else []


TABLES: dict[str, Table] = {
    "player_summary": _summary,
    "player_timeseries": _each(_WHO, _series("_t", tick="times")),
    "players_minute": _each(_WHO, _minutes),
    "positions": _each(("player_id", "hero_name", "team"), _positions),
    "player_breakdowns": _each(("player_id",), _breakdowns),
    "player_final_items": _each(("player_id",), _items),
    "player_ability_upgrades": _each(("player_id",), _upgrades),
    "player_buyback_log": _buybacks,
    "player_gold_ledger": _listed(GoldLedgerSnapshot, _final_ledger),
    "player_gold_ledger_minutes": _listed(
        GoldLedgerSnapshot, lambda p: p.gold_ledger.per_minute if p.gold_ledger else []
    ),
    **{
        f"player_{name}": _field(name)
        for name in (
            *("kills_log", "purchase_log", "runes_log", "hero_kills_log", "deaths_log"),
            *("assists_log", "starting_items", "inventory_log", "ability_log", "connection_log"),
            *("neutral_item_history", "neutral_tokens_log"),
        )
    },
}
