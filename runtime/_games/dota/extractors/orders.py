"""The table `orders`: what each player told their units to do."""

from collections.abc import Callable

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.chat import senders
from runtime._games.dota.model import catalog
from runtime._query.clock.game_clock import round_half_up
from runtime._query.frames.arrays import AsOf, Integers, filled, masked, positions
from runtime._query.queries import Messages


class Orders(Extractor):
    """Puts names to the players, units and abilities of each order."""

    provides = ("_orders",)
    needs = ("controllers", "entities", "heroes")
    _long_answers = ("orders",)

    def listens(self, context: Context) -> Queries:
        return {"orders": Messages(context.spec.match_messages.order)}

    def extract(self, context: Context, frames: Frames) -> Results:
        orders, entities = frames["orders"], _Entities(context)
        ticks, slots = orders["tick"].to_numpy(), senders(context, orders, "entindex")
        types = orders["order_type"].fill_null(0)
        names = _order_names(context, types)
        has_target = names.is_in(context.spec.orders.with_entity_target).fill_null(False).to_numpy()
        targets = entities.rows(np.where(has_target, filled(orders["target_index"], 0), 0), ticks)
        units = orders["units"].fill_null([])
        teams = pl.Series("team", [player.team for player in context.match.players], pl.Int64)
        columns = [
            *(orders["tick"], _game_seconds(context, ticks)),
            *(masked("player_id", slots, slots >= 0), teams.gather(positions(slots))),
            *(types, names, orders["queue"].fill_null(False).alias("is_queued")),
            *(units.alias("unit_indexes"), _unit_names(entities, units, ticks)),
            *(orders["target_index"], entities.column("entity_name", targets).alias("target_name")),
            _hero_owners(context, filled(entities.column("handle", targets), -1), ticks),
            *(orders["ability_id"], _ability_names(context, entities, orders, names)),
            *_place(orders["position"]),
        ]
        return {"_orders": pl.DataFrame(columns)}


class _Entities:
    """Finds the entity that last had an index. An order may name one that it used up."""

    def __init__(self, context: Context) -> None:
        self.frame = context["entities"].filter(pl.col("op") != "delete").rechunk()
        self._index = AsOf(self.frame["index"].to_numpy(), self.frame["tick"].to_numpy())

    def rows(self, indexes: Integers, ticks: Integers) -> Integers:
        """Find each one's row, or -1. Index 0 is the world, which in an order means nothing."""
        return np.where(indexes > 0, self._index.rows(indexes, ticks), -1)

    def column(self, name: str, rows: Integers) -> pl.Series:
        return self.frame[name].gather(positions(rows))


def _order_names(context: Context, types: pl.Series) -> pl.Series:
    settings = context.spec.orders
    enum = context._session.game_spec.protos.pool.FindEnumTypeByName(settings.types)
    names = {one.number: one.name.removeprefix(settings.prefix).lower() for one in enum.values}
    return _named("order_name", types, names.get)


def _named(column: str, ids: pl.Series, name_of: Callable[[int], str | None]) -> pl.Series:
    distinct, places = np.unique(filled(ids, -1), return_inverse=True)
    return pl.Series(column, [*map(name_of, distinct.tolist())], pl.String).gather(places)


def _game_seconds(context: Context, ticks: Integers) -> pl.Series:
    """Give `clock.game_seconds_at` of each tick."""
    clock = context.clock
    start = np.nan if clock.start_time is None else round_half_up(clock.start_time)
    seconds = clock._raw_seconds(ticks) - start
    return pl.Series("game_time_s", seconds, nan_to_null=True).cast(pl.Int64, strict=False)


def _unit_names(entities: _Entities, units: pl.Series, ticks: Integers) -> pl.Series:
    counts = units.list.len().to_numpy()
    indexes = units.filter(counts > 0).explode().drop_nulls().to_numpy()
    names = entities.column("entity_name", entities.rows(indexes, ticks.repeat(counts)))
    orders = pl.DataFrame({"row": np.arange(len(units))})
    grouped = pl.DataFrame({"row": orders["row"].to_numpy().repeat(counts), "unit_names": names})
    joined = orders.join(grouped.group_by("row").all(), "row", "left", maintain_order="left")
    return joined["unit_names"].fill_null([])


def _hero_owners(context: Context, handles: Integers, ticks: Integers) -> pl.Series:
    """Give the player whose real hero each handle then was."""
    since, heroes, slots = (context["heroes"][name] for name in ("tick", "handle", "player_id"))
    rows = AsOf(heroes.to_numpy(), since.to_numpy()).rows(handles, ticks)
    return slots.gather(positions(rows)).cast(pl.Int64).alias("target_player_id")


def _ability_names(
    context: Context, entities: _Entities, orders: pl.DataFrame, order_names: pl.Series
) -> pl.Series:
    """Name the ability or item of each order.

    A purchase has the item's id. No real order is at hand to show whether others have an id or an
    entity's index, so the reading that fits more of this match's orders is taken.
    """
    ids = orders["ability_id"]
    by_id = _named(
        "ability_name",
        ids,
        lambda id: catalog.item_name(id) or catalog.ability_name(id) if id > 0 else None,
    )
    rows = entities.rows(filled(ids, 0), orders["tick"].to_numpy())
    is_ability = entities.column("level", rows).is_not_null().to_numpy()
    by_index = entities.column("entity_name", np.where(is_ability, rows, -1))
    in_match = entities.frame["entity_name"].drop_nulls().unique().to_list()
    has_id = order_names.is_in(context.spec.orders.with_item_id).fill_null(False)
    if by_id.filter(~has_id).is_in(in_match).sum() > by_index.filter(~has_id).count():
        return by_id
    return by_id.zip_with(has_id, by_index)


def _place(vectors: pl.Series) -> pl.DataFrame:
    """Give `x`, `y` and `z`. They are null for an order that sends no place, or sends zeros."""
    axes = pl.col("x", "y", "z")
    place = vectors.struct.unnest().select(axes.cast(pl.Float64).fill_null(0))
    return place.select(pl.when(pl.any_horizontal(axes != 0)).then(axes).name.keep())
