"""From the frames that queries give to the columns that extractors work with."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context
from runtime._query.clock.game_clock import LARGEST_NUMBER
from runtime._query.frames.arrays import positions
from runtime._query.frames.batch_frames import nulls
from runtime._support.globs import any_of
from runtime._support.warn import warn

Names = str | list[str]
"""A glob, or several of which any will do."""

ELEMENT = re.compile(r"\.(\d{4})(?:\.|$)")
_ENTITY_COLUMNS = ("tick", "index", "serial", "class", "entity_name", "player_id", "op")
_FLOATS = """x y z mana max_mana stuns teamfight_participation extra_time pre_game_start_time
    end_time"""
_FLAGS = "is_bot randomed repicked pred_vict flying waiting is_item is_enhancement"
_KINDS: Mapping[str, Any] = {
    **dict.fromkeys(_FLOATS.split(), pl.Float64),
    **dict.fromkeys(_FLAGS.split(), pl.Boolean),
    **dict.fromkeys(("player_name", "name", "tag"), pl.String),
    **dict.fromkeys(("steam_id", "match_id", "in_control"), pl.UInt64),
}
"""The type of each short name, whatever type a replay gives its field. The rest are `Int64`."""


def kind_of(alias: str) -> Any:
    """Give the type of the column with this short name."""
    return _KINDS.get(alias, pl.Int64)


def globs(*names: Names) -> list[str]:
    return [glob for given in names for glob in ([given] if isinstance(given, str) else given)]


def is_any(name: str | None, patterns: Names) -> bool:
    return name is not None and any_of(globs(patterns)).match(name)


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """Cast integers to one type and text to another, so that any two columns can be joined."""

    def cast(column: pl.Series) -> pl.Series:
        if (kind := column.dtype).is_integer() or kind == pl.Null:
            return column.cast(pl.Int64, strict=False)
        return column.cast(pl.String) if kind in (pl.Categorical, pl.Enum) else column

    return pl.DataFrame([*map(cast, frame)])


def field_of(frame: pl.DataFrame, names: Iterable[str], alias: str) -> pl.Series:
    """Take the first of these columns that has a value in each row, in the alias's type.

    What cannot be had in that type is null, and so is a number too large to mean anything.
    """
    return _sound(_typed(frame, names, alias)).alias(alias)


def _typed(frame: pl.DataFrame, names: Iterable[str], alias: str) -> pl.Series:
    kind, columns = kind_of(alias), []
    for column in map(frame.get_column, names):
        if (given := column.dtype) == kind:
            columns.append(column)
        elif kind != pl.String and (given.is_numeric() or given == pl.Boolean):
            columns.append(column.cast(kind, strict=False))
        elif column.count():
            text = f"{column.name} holds values of the wrong type, so it counts as absent"
            warn(text)
    if not columns:
        return nulls(kind, frame.height)
    return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()


def _sound(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Int64, pl.Float64):
        is_sound = np.abs(column.to_numpy(), dtype=np.float64) <= LARGEST_NUMBER
        if np.count_nonzero(is_sound) < column.count():
            return column.clone().scatter(np.flatnonzero(~is_sound), None)
    return column


def renamed(frame: pl.DataFrame, **fields: Names) -> pl.DataFrame:
    """Give a sample's fields short names. One that this build lacks is all null."""
    there = set(frame.columns)
    kept = frame[[name for name in _ENTITY_COLUMNS if name in there]]
    return kept.hstack(
        [field_of(frame, filter(there.__contains__, globs(v)), k) for k, v in fields.items()]
    )


def present(sample: pl.DataFrame) -> pl.DataFrame:
    """Drop from a sample on change the rows in which an entity goes."""
    stays = (sample["op"] != "leave") & (sample["op"] != "delete")
    return sample if stays.all() else sample.filter(stays)


def _element(name: str) -> int | None:
    found = ELEMENT.search(name)
    return int(found[1]) if found else None


def elements(columns: Sequence[str], patterns: Names) -> dict[int, list[str]]:
    """Group the columns that match by their element's index."""
    found: dict[int, list[str]] = defaultdict(list)
    for glob in globs(patterns):
        for name in any_of((glob,)).among(columns):
            if (element := _element(name)) is not None:
                found[element].append(name)
    return dict(sorted(found.items()))


def by_element(frame: pl.DataFrame, fields: Mapping[str, Names]) -> pl.DataFrame:
    """Give a sample of arrays a row for each `element`. `row` is the place in the sample."""
    names = frame.columns
    columns = {alias: elements(names, patterns) for alias, patterns in fields.items()}
    indices = np.array(sorted({index for found in columns.values() for index in found}), np.int64)
    rows, places = np.indices((frame.height, len(indices))).reshape(2, -1)
    cells = positions(places * frame.height + rows)
    picked = positions(rows)
    result = [pl.Series("row", rows), frame["tick"][picked], frame["class"][picked]]
    result.append(pl.Series("element", indices[places]))
    for alias, found in columns.items():
        pieces = [_typed(frame, found.get(index, ()), alias) for index in indices.tolist() or [0]]
        column = pl.concat(pieces, rechunk=True)[cells]
        result.append(_sound(column).alias(alias))
    return pl.DataFrame(result)


def element_of_name(changes: pl.DataFrame) -> pl.Expr:
    """Give the element's index of each change to an array."""
    return looked_up(pl.col("name"), {name: _element(name) for name in changes["name"].unique()})


def written_integer() -> pl.Expr:
    """Give each change's value, for fields that are signed in only some builds."""
    value = pl.coalesce(pl.col("value_int", "value_uint").cast(pl.Int64, strict=False))
    return pl.when(value.is_between(-LARGEST_NUMBER, LARGEST_NUMBER)).then(value)


def own_handle(context: Context) -> pl.Expr:
    """Give the handle by which other entities point at each row's."""
    bits = context.spec.handles
    serial = pl.col("serial") % (1 << bits.serial_bits)
    return (serial * (1 << bits.index_bits) + pl.col("index")).alias("handle")


def slot_of(context: Context, column: str) -> pl.Expr:
    """Give the slots of the players whose ids in the replay a column holds."""
    slots = {player.replay_player_id: player.player_id for player in context.match.players}
    return looked_up(pl.col(column), slots)


def looked_up(key: pl.Expr, table: Mapping[Any, int | None]) -> pl.Expr:
    if not table:
        return pl.lit(None, pl.Int64)
    return key.replace_strict(table, default=None, return_dtype=pl.Int64)


def changed(frame: pl.DataFrame, columns: list[str], *over: str) -> pl.DataFrame:
    """Keep the first row of each group, and those that differ from the one before."""
    differs = [pl.col(name).ne_missing(pl.col(name).shift()) for name in columns]
    return frame.filter((pl.any_horizontal(differs) | (pl.int_range(pl.len()) == 0)).over(over))


def as_of(
    left: pl.DataFrame, right: pl.DataFrame, by: str, strategy: Any = "backward"
) -> pl.DataFrame:
    """Join each row to the latest on the right that shares `by`. Both are in tick order."""
    return left.join_asof(right, on="tick", by=by, strategy=strategy, check_sortedness=False)


def with_heroes(context: Context) -> list[Any]:
    """List the players who have a hero, and so can be named in the log."""
    return [player for player in context.match.players if player.hero_name]


def of_players(*names: str) -> tuple[str, ...]:
    """Spell fields of the players for `provides`. One text may hold several."""
    return tuple(f"players.{name}" for text in names for name in text.split())
