"""From the frames that queries give to the columns that extractors work with."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase, translate
from typing import Any

import polars as pl

from runtime._extract.interface import Context

Names = str | list[str]
"""A glob, or several of which any will do."""

_ELEMENT = re.compile(r"\.(\d{4})(?:\.|$)")
_ENTITY_COLUMNS = ("tick", "index", "serial", "class", "entity_name", "player_id", "op")


def globs(*names: Names) -> list[str]:
    return [glob for given in names for glob in ([given] if isinstance(given, str) else given)]


def is_any(name: str | None, patterns: Names) -> bool:
    return name is not None and any(fnmatchcase(name, glob) for glob in globs(patterns))


def names_matching(column: pl.Series, patterns: Names) -> pl.Expr:
    """A filter. Each distinct name is matched once."""
    pattern = re.compile("|".join(map(translate, globs(patterns))))
    found = [name for name in column.unique().drop_nulls() if pattern.match(name)]
    return pl.col(column.name).is_in(pl.Series(found, dtype=pl.String).implode())


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """With one type for integers and one for text, so that any two columns can be joined."""
    kinds = {
        name: pl.Int64 if kind.is_integer() or kind == pl.Null else pl.String
        for name, kind in frame.schema.items()
        if kind.is_integer() or kind in (pl.Null, pl.Categorical, pl.Enum)
    }
    return frame.cast(kinds, strict=False)  # type: ignore[arg-type]


def _first_of(names: list[str], alias: str) -> pl.Expr:
    return (pl.coalesce(names) if names else pl.lit(None)).alias(alias)


def renamed(frame: pl.DataFrame, **fields: Names) -> pl.DataFrame:
    """A sample with its fields under short names. One that this build lacks is all null."""
    there = set(frame.columns)
    picked = [_first_of([n for n in globs(v) if n in there], k) for k, v in fields.items()]
    kept = [name for name in _ENTITY_COLUMNS if name in there]
    return plain(frame.with_columns(picked).select(*kept, *fields))


def elements(columns: Iterable[str], patterns: Names) -> dict[int, list[str]]:
    """The columns that match, by their element's index."""
    found: dict[int, list[str]] = defaultdict(list)
    for glob in globs(patterns):
        for name in columns:
            if fnmatchcase(name, glob) and (element := _ELEMENT.search(name)):
                found[int(element[1])].append(name)
    return dict(sorted(found.items()))


def by_element(frame: pl.DataFrame, fields: Mapping[str, Names]) -> pl.DataFrame:
    """A sample of arrays, with a row for each `element`. `row` is the place in the sample."""
    columns = {alias: elements(frame.columns, patterns) for alias, patterns in fields.items()}
    indices = sorted({index for found in columns.values() for index in found})
    frame = frame.with_row_index("row")
    pieces = [
        (frame if indices else frame.clear()).select(
            "row",
            "tick",
            "class",
            pl.lit(index).alias("element"),
            *(_first_of(found.get(index, []), alias) for alias, found in columns.items()),
        )
        for index in indices or [0]
    ]
    return plain(pl.concat(pieces, how="vertical_relaxed")).sort("row", "element")


def element_of_name() -> pl.Expr:
    """For changes to an array."""
    return pl.col("name").cast(pl.String).str.extract(_ELEMENT.pattern).cast(pl.Int64)


def written_integer() -> pl.Expr:
    """For changes to fields that are signed in some builds and unsigned in others."""
    return pl.coalesce(pl.col("value_int", "value_uint").cast(pl.Int64, strict=False))


def own_handle(context: Context) -> pl.Expr:
    """The handle by which other entities point at each row's."""
    bits = context.spec.handles
    serial = pl.col("serial").cast(pl.Int64) % (1 << bits.serial_bits)
    return (serial * (1 << bits.index_bits) + pl.col("index").cast(pl.Int64)).alias("handle")


def slot_of(context: Context, column: str) -> pl.Expr:
    """The slots of the players whose ids in the replay a column holds."""
    slots = {player.replay_player_id: player.player_id for player in context.match.players}
    return looked_up(pl.col(column), slots)


def looked_up(key: pl.Expr, table: Mapping[Any, int | None]) -> pl.Expr:
    if not table:
        return pl.lit(None, pl.Int64)
    return key.replace_strict(table, default=None, return_dtype=pl.Int64)


def changed(frame: pl.DataFrame, columns: list[str], *over: str) -> pl.DataFrame:
    """The first row of each group, and those that differ from the one before."""
    differs = [pl.col(name).ne_missing(pl.col(name).shift()) for name in columns]
    return frame.filter((pl.any_horizontal(differs) | (pl.int_range(pl.len()) == 0)).over(over))


def as_of(
    left: pl.DataFrame, right: pl.DataFrame, by: str, strategy: Any = "backward"
) -> pl.DataFrame:
    """Each row with the columns of the latest on the right that shares `by`. Both are in tick
    order."""
    return left.join_asof(right, on="tick", by=by, strategy=strategy, check_sortedness=False)


def with_heroes(context: Context) -> list[Any]:
    """The players of whom the log can tell."""
    return [player for player in context.match.players if player.hero_name]


def of_players(*names: str) -> tuple[str, ...]:
    """Fields of the players, for `provides`. A text may hold several."""
    return tuple(f"players.{name}" for text in names for name in text.split())
