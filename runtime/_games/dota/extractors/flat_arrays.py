"""The layouts of 2015, which keep some of a player's fields in flat arrays by player id."""

from collections.abc import Mapping, Sequence

import polars as pl

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.extractors.columns import Names, elements, globs, looked_up, slot_of


def flat_names(context: Context, names: Names) -> list[str]:
    """List the flat arrays that once held what these fields hold today."""
    arrays = vars(context.spec.flat_arrays)
    return [arrays[last] for name in globs(names) if (last := name.split(".")[-1]) in arrays]


def in_any_layout(context: Context, fields: Mapping[str, Names]) -> dict[str, Names]:
    """Give each field its flat arrays as further names, after today's."""
    return {alias: globs(names, flat_names(context, names)) for alias, names in fields.items()}


def only_flat(
    context: Context, fields: Mapping[str, Names], found: Sequence[str]
) -> dict[str, Names]:
    """Give the flat arrays of those fields that are among the `found` names in no other layout."""
    flat = {alias: flat_names(context, names) for alias, names in fields.items()}
    return {
        alias: names
        for alias, names in flat.items()
        if elements(found, names) and not elements(found, fields[alias])
    }


def data_classes(context: Context) -> list[str]:
    """List the classes that hold, or once held, the fields of a side's data."""
    classes = context.spec.match_classes
    sides = [classes.radiant_data, classes.dire_data]
    return [*sides, classes.spectator_data, context.spec.roster.players]


def seated_by_id(context: Context, rows: pl.DataFrame) -> pl.DataFrame:
    """Add the `player_id` to rows of flat arrays that have `class` and `element`.

    A side's data has an element for every player, and is right only about its own.
    """
    classes = context.spec.match_classes
    is_radiant = {p.player_id: int(bool(p.is_radiant)) for p in context.match.players}
    of_radiant = looked_up(pl.col("class"), {classes.radiant_data: 1, classes.dire_data: 0})
    is_own = (of_radiant == looked_up(pl.col("player_id"), is_radiant)).fill_null(True)
    rows = rows.with_columns(player_id=slot_of(context, "element"))
    return rows.filter(pl.col("player_id").is_not_null(), is_own)
