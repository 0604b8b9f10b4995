"""The table `hero_states`: each player's hero at each whole second of the game."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    Names,
    elements,
    field_of,
    globs,
    own_handle,
    present,
)
from runtime._games.dota.extractors.player_numbers import Floats, column_of
from runtime._games.dota.model import catalog
from runtime._model.bounds import require_within
from runtime._query.frames.arrays import AsOf, Integers, Mask, filled, masked, positions
from runtime._query.handlers.numbers import NumberChanges
from runtime._query.queries import Sample

_OF_SNAPSHOTS = (
    *("x", "y", "hp", "max_hp", "mana", "max_mana", "level", "gold", "net_worth"),
    *("total_earned_gold", "total_earned_xp", "lh", "dn"),
)
_OF_ITEMS = {"items": "entity_name", "item_charges": "charges", "item_cooldowns": "cooldown"}
_OF_ABILITIES = {
    "abilities": "entity_name",
    "ability_levels": "level",
    "ability_cooldowns": "cooldown",
}
_ALIVE = 0


class HeroStates(Extractor):
    """Adds items, abilities and sight to the players' states at each second."""

    provides = ("_hero_states",)
    needs = ("intervals", "entities", "hero_visibility_events", "_numbers")
    _long_answers = ("slots", "cooldowns")

    def listens(self, context: Context) -> Queries:
        fields, hero = context.spec.match_fields, context.spec.match_classes.hero
        slots = globs(fields.items, fields.abilities)
        return {
            "slots": Sample(hero, slots, on_change=slots, missing_ok=True),
            "cooldowns": NumberChanges(("*",), tuple(globs(fields.cooldown)), with_handles=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        rows = _seconds(context)
        ticks = rows["tick"].to_numpy()
        heroes = np.where(rows["has_hero"].to_numpy(), filled(rows["handle"], -1), -1)
        entities, fields = _Entities(context, frames["cooldowns"]), context.spec.match_fields
        slots = present(frames["slots"]).with_columns(own_handle(context))
        latest = AsOf(slots["handle"].to_numpy(), slots["tick"].to_numpy()).rows(heroes, ticks)

        columns = [
            rows["tick"],
            rows["time"].alias("game_time_s"),
            *(who := [*_players(context, rows, entities.names_at(heroes, ticks))]),
            (rows["life_state"] == _ALIVE).alias("is_alive"),
            _is_seen(context, heroes, ticks, teams=who[-1]),
            *(rows[name] for name in _OF_SNAPSHOTS),
            *_scores(context, rows),
        ]
        for field, sources in ((fields.items, _OF_ITEMS), (fields.abilities, _OF_ABILITIES)):
            handles = _handles_in(context, slots, field, latest)
            cells = entities.at(handles, ticks, sources.values())
            for name, column in zip(sources, cells, strict=True):
                columns.append(_lists(name, column, len(handles), has_row=latest >= 0))
        return {"_hero_states": pl.DataFrame(columns)}


def _seconds(context: Context) -> pl.DataFrame:
    """Pick the intervals that have a game time, from the first in which any hero is there."""
    rows = context["intervals"].drop_nulls("time")
    first_tick = rows.filter("has_hero")["tick"].min()
    return rows.clear() if first_tick is None else rows.filter(pl.col("tick") >= first_tick)


def _players(context: Context, rows: pl.DataFrame, hero_names: pl.Series) -> Iterator[pl.Series]:
    """Say whose each row is. A hero goes by its entity's name then, since heroes can be swapped."""
    players, slots = context.match.players, rows["player_id"]
    last_names = pl.Series([player.hero_name for player in players], dtype=pl.String).gather(slots)
    names = pl.select(pl.when(rows["has_hero"]).then(pl.coalesce(hero_names, last_names)))
    ids = {name: catalog.hero_id(name) for name in names.to_series().drop_nulls().unique()}
    ids |= {p.hero_name: p.hero_id for p in players if p.hero_name and not ids.get(p.hero_name)}
    yield slots
    yield (named := names.to_series().alias("hero_name"))
    yield (
        named.replace_strict(ids, default=None, return_dtype=pl.Int64)
        .cast(pl.Int64)
        .alias("hero_id")
    )
    yield pl.Series("team", [player.team for player in players], pl.Int64).gather(slots)


def _scores(context: Context, rows: pl.DataFrame) -> Iterator[pl.Series]:
    ticks, moments = np.unique(rows["tick"].to_numpy(), return_inverse=True)
    for name in ("kills", "deaths", "assists"):
        yield column_of(name, context["_numbers"].at(name, ticks)[rows["player_id"], moments])


def _is_seen(context: Context, heroes: Integers, ticks: Integers, teams: pl.Series) -> pl.Series:
    """Tell whether the other side sees each hero. It is null where the replay does not say."""
    told = pl.DataFrame(
        [
            (one.tick, one.entity_index, one.entity_serial, one.radiant_state, one.dire_state)
            for one in context.match.hero_visibility_events
        ],
        dict.fromkeys(("tick", "index", "serial"), pl.Int64)
        | {"radiant": pl.String, "dire": pl.String},
        orient="row",
    ).with_columns(own_handle(context))
    latest = told[
        positions(AsOf(told["handle"].to_numpy(), told["tick"].to_numpy()).rows(heroes, ticks))
    ]
    state = pl.when(teams == context.spec.match_ids.radiant).then("dire").otherwise("radiant")
    return latest.select(
        is_visible_to_enemy=pl.when(state != "unknown").then(state == "visible")
    ).to_series()


def _handles_in(context: Context, slots: pl.DataFrame, field: Names, latest: Integers) -> Integers:
    """Give the handles in the heroes' array, by slot and then by row, or -1.

    The slots end with the last that was ever filled.
    """
    filled_slots = {}
    for slot, names in elements(slots.columns, field).items():
        handles = np.append(filled(field_of(slots, names, "handle"), -1), -1)
        handles[handles == context.spec.handles.none] = -1
        if (handles[latest] >= 0).any():
            filled_slots[slot] = handles
    width = max(filled_slots, default=-1) + 1
    require_within(context, "match_rows", width * len(latest), "slots in its heroes' states")
    found = np.full((width, len(latest)), -1)
    for slot, handles in filled_slots.items():
        found[slot] = handles[latest]
    return found


def _lists(name: str, cells: pl.Series, width: int, has_row: Mask) -> pl.Series:
    """Fold cells, which run row by row, into a list for each row. A row with no hero is null."""
    if not len(cells):
        return pl.Series(name, [[] if has else None for has in has_row], pl.List(cells.dtype))
    lists = cells.reshape((-1, width)).arr.to_list()
    return lists.gather(positions(np.where(has_row, np.arange(len(lists)), -1))).alias(name)


class _Entities:
    """Every entity's name, level, charges and cooldown, by handle and tick."""

    def __init__(self, context: Context, cooldowns: pl.DataFrame) -> None:
        self._clock, self._frame = context.clock, context["entities"].rechunk()
        self._index = AsOf(self._frame["handle"].to_numpy(), self._frame["tick"].to_numpy())
        self._is_gone = np.append((self._frame["op"] == "delete").to_numpy(), True)
        ticks, values = cooldowns["tick"].to_numpy(), cooldowns["value"].to_numpy()
        self._writes = AsOf(cooldowns["handle"].to_numpy(), ticks)
        self._cooldowns = np.append(values, np.nan)
        self._holds_ends = self._are_ends(cooldowns.filter(values > 0))

    def names_at(self, handles: Integers, ticks: Integers) -> pl.Series:
        return self._frame["entity_name"].gather(positions(self._rows(handles, ticks)))

    def at(self, handles: Integers, ticks: Integers, names: Iterable[str]) -> Iterator[pl.Series]:
        """Look up columns of `entities`, or the cooldown. The cells run tick by tick."""
        rows = self._rows(handles, ticks).T.ravel()
        picked = positions(rows)
        for name in names:
            if name == "cooldown":
                left = self._seconds_left(handles, ticks).T.ravel()
                yield masked(name, left, (rows >= 0) & np.isfinite(left))
            else:
                yield self._frame[name].gather(picked)

    def _are_ends(self, writes: pl.DataFrame) -> bool:
        """Tell whether cooldowns are sent as the times at which they end. Today they count down.

        An end is ahead of the clock when it is written, and later than the one before.
        """
        ticks, values = writes["tick"].to_numpy(), writes["value"].to_numpy()
        if 2 * np.count_nonzero(values > self._clock.raw_times(ticks)) <= len(values):
            return False
        before = self._cooldowns[self._writes.rows(writes["handle"].to_numpy(), ticks - 1)]
        return bool(2 * np.count_nonzero(values < before) < len(values))

    def _rows(self, handles: Integers, ticks: Integers) -> Integers:
        rows = self._index.rows(handles, ticks)
        return np.where(self._is_gone[rows], -1, rows)

    def _seconds_left(self, handles: Integers, ticks: Integers) -> Floats:
        values = self._cooldowns[self._writes.rows(handles, ticks)]
        return np.maximum(values - self._clock.raw_times(ticks) if self._holds_ends else values, 0)
