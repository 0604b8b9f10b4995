"""The tables that have rows for each player."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, get_origin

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
from runtime._model import deferred
from runtime._model.record_columns import frame_of, from_rows, hints_of, item_kind, schema_of, typed
from runtime._model.rows import Rows

_WHO = ("player_id", "player_name", "hero_name", "team")
_HINTS = hints_of(ParsedPlayer)
_DAMAGE_TYPES = ("physical", "magical", "pure", "other")
_POSITION = {"tick": INT, "x": FLOAT, "y": FLOAT}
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


def _each(rows_of: Callable[[ParsedPlayer], Iterable[Sequence[Any]]], **schema: Any) -> Table:
    """Make a table of each player's rows, after the player's id."""
    return lambda match: from_rows(
        ((player.player_id, *row) for player in match.players for row in rows_of(player)),
        {"player_id": INT, **schema},
    )


def _series(suffix: str, **first: str) -> Table:
    lists = (n for n, hint in _HINTS.items() if n.endswith(suffix) and get_origin(hint) is list)
    fields = first | {name.removesuffix(suffix): name for name in lists}

    def table(match: MatchData) -> pl.DataFrame:
        frame, counts = series_frame(match.players, ParsedPlayer, **fields)
        return under(_naming(match, _WHO), counts, frame)

    return table


def _minutes(match: MatchData) -> pl.DataFrame:
    return with_minute(_series("_t_min", tick="times_min", game_time_s="game_times_min")(match))


def _positions(match: MatchData) -> pl.DataFrame:
    frames = [*map(_own_positions, match.players)]
    together = pl.concat(frames or [from_rows((), _POSITION)], rechunk=True)
    return under(_naming(match, ("player_id", "hero_name", "team")), [*map(len, frames)], together)


def _own_positions(player: ParsedPlayer) -> pl.DataFrame:
    if (columns := deferred.columns_of(player, "position_log")) is None:
        return from_rows(player.position_log, _POSITION)
    return pl.DataFrame([typed(columns[name], dtype) for name, dtype in _POSITION.items()])


def _breakdowns(player: ParsedPlayer) -> Iterator[tuple[str, str, str | None, int]]:
    for stat in _COUNTERS:
        for key, inner in getattr(player, stat).items():
            for subkey, value in inner.items() if isinstance(inner, dict) else [(None, inner)]:
                yield stat, key, subkey, value


def _items(player: ParsedPlayer) -> Iterator[tuple[int, str, int | None]]:
    return ((slot, item, catalog.item_id(item)) for slot, item in player.final_items.items())


def _upgrades(player: ParsedPlayer) -> Iterator[tuple[int, str, int | None]]:
    for order, name in enumerate(player.ability_upgrades, 1):
        yield order, name, int(name) if name.isdecimal() else catalog.ability_id(name)


def _listed(kind: type, records: Callable[[ParsedPlayer], list[Any]]) -> Table:
    make = log_frame if kind is CombatLogEntry else None
    return lambda match: nested(
        _naming(match, ("player_id",)), kind, [*map(records, match.players)], make
    )


def _field(name: str) -> Table:
    """Make the table of a list of records, from its columns if no player's has been read."""
    kind = item_kind(_HINTS[name])

    def table(match: MatchData) -> pl.DataFrame:
        held = [deferred.columns_of(player, name) for player in match.players]
        frames = [one for one in held if one is not None]
        lists = (
            getattr(p, name) for p, one in zip(match.players, held, strict=True) if one is None
        )
        if not frames or any(lists):
            return _listed(kind, attrgetter(name))(match)
        rows: Rows[Any] = Rows(kind, pl.concat(frames, how="diagonal", rechunk=True))
        own = log_frame(rows) if kind is CombatLogEntry else frame_of(kind, rows)
        counts = [0 if one is None else len(one) for one in held]
        return under(_naming(match, ("player_id",)), counts, own)

    return table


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
    "player_timeseries": _series("_t", tick="times"),
    "players_minute": _minutes,
    "positions": _positions,
    "player_breakdowns": _each(_breakdowns, stat=TEXT, key=TEXT, subkey=TEXT, value=INT),
    "player_final_items": _each(_items, slot=INT, item=TEXT, item_id=INT),
    "player_ability_upgrades": _each(_upgrades, order=INT, ability=TEXT, ability_id=INT),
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
