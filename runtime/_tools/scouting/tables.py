"""Reads the matches' tables a few matches at a time, so that memory does not grow with their rows.

`matches` is always a frame with a row for each match: its `key`, `folder` and `replay_id`, and
whatever else its rows are to be joined with.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from runtime._tools.batch.dataset import reporting_damage
from runtime._tools.batch.publisher import SUFFIX
from runtime._tools.batch.schemas import read_table
from runtime._tools.batch.tasks import BatchError

_MATCHES_AT_ONCE = 16
_INT, _FLOAT, _TEXT, _BOOL = pl.Int64, pl.Float64, pl.String, pl.Boolean
_PLACE = {"x": _FLOAT, "y": _FLOAT}
_TEAM = {"id": _INT, "name": _TEXT, "tag": _TEXT}
_SMOKE = {"smoke_event_index": _INT, "team": _INT, "activation_x": _FLOAT, "activation_y": _FLOAT}
_COLUMNS: dict[str, dict[str, Any]] = {
    "replays": {"path": _TEXT, "sha256": _TEXT, "parse_error": _TEXT, "tables": pl.List(_TEXT)},
    "match": {
        "match_id": pl.UInt64,
        **dict.fromkeys(("start_time", "duration"), _INT),
        **dict.fromkeys(("radiant_win", "has_combat_log"), _BOOL),
        **{f"{s}_team_{part}": kind for s in ("radiant", "dire") for part, kind in _TEAM.items()},
    },
    "radiant_advantage": {"game_time_s": _INT},
    "player_summary": {
        **dict.fromkeys(("player_name", "hero_name"), _TEXT),
        **dict.fromkeys(("player_id", "account_id", "team", "gold_per_min"), _INT),
        **dict.fromkeys(("kills", "deaths", "assists"), _INT),
    },
    "draft": {"hero_id": _INT, "hero_name": _TEXT, "is_pick": _BOOL, "team": _INT},
    "wards": {
        **dict.fromkeys(("team", "player_id", "killed_tick"), _INT),
        "game_time": _FLOAT,
        "ward_type": _TEXT,
        **_PLACE,
    },
    "smoke_events": {**_SMOKE, "game_time": _FLOAT},
    "smoke_outcomes": {
        **_SMOKE,
        "activation_game_time": _FLOAT,
        "outcome": _TEXT,
        "kills": _INT,
        "losses": _INT,
    },
    "smoke_routes": {"smoke_event_index": _INT, "team": _INT, "game_time": _FLOAT, **_PLACE},
    "lane_results": {
        "lane": _TEXT,
        "minute": _INT,
        "winner": _TEXT,
        **dict.fromkeys(("radiant_net_worth_lead", "radiant_xp_lead"), _INT),
        **dict.fromkeys(("radiant_player_ids", "dire_player_ids"), pl.List(_INT)),
    },
    "objectives": {"type": _TEXT, "game_time": _FLOAT, "kill_number": _INT, "killer_team": _INT},
    "roshan_conversions": {
        "rosh_game_time": _FLOAT,
        "aegis_fate": _TEXT,
        "analysis_status": _TEXT,
        **dict.fromkeys(("rosh_number", "roshan_team", "conversion_team", "net_worth_swing"), _INT),
        **dict.fromkeys(("fights_won", "fights_lost", "towers_taken", "barracks_taken"), _INT),
    },
    "item_timings": {
        **dict.fromkeys(("player_id", "game_time_s"), _INT),
        "item": _TEXT,
        "is_major": _BOOL,
    },
    "player_purchase_log": {"player_id": _INT, "game_time_s": _INT, "value_name": _TEXT},
}
"""What is read of each table. A column that an older dataset lacks is null."""


def files_of(matches: pl.DataFrame, table: str) -> list[Path]:
    """Give the path that each match's file of a table has, if it is there."""
    places = matches.select("folder", "replay_id").iter_rows()
    return [Path(folder, table, replay_id + SUFFIX) for folder, replay_id in places]


def has(matches: pl.DataFrame, table: str) -> pl.Series:
    """Tell for each match whether it has a table."""
    return pl.Series([file.exists() for file in files_of(matches, table)], dtype=pl.Boolean)


def having(matches: pl.DataFrame, table: str) -> pl.DataFrame:
    return matches.filter(has(matches, table))


def read_file(file: Path) -> pl.DataFrame:
    with reporting_damage(file):
        return read_table(file)


def batches(matches: pl.DataFrame, table: str) -> Iterator[pl.DataFrame]:
    """Yield a table's rows for a few matches at a time, each beside its match's columns.

    The first batch is empty, so that a sum over no matches still has its columns.
    """
    schema = {**_COLUMNS[table], "key": pl.UInt32}
    yield matches.join(pl.DataFrame(schema=schema), "key")
    for some in having(matches, table).iter_slices(_MATCHES_AT_ONCE):
        rows = pl.concat(_read(own, table) for own in some.partition_by("folder"))
        yield some.join(rows, "key", maintain_order="left_right")


def _read(matches: pl.DataFrame, table: str) -> pl.DataFrame:
    """Read the wanted columns for some matches of one dataset, whose files have one schema."""
    files = files_of(matches, table)
    key = pl.col("replay_id").replace_strict(matches["replay_id"], matches["key"]).alias("key")
    try:
        rows = pl.scan_parquet(files, glob=False)
        there = rows.collect_schema()
        wanted = (
            (pl.col(name) if name in there else pl.lit(None).alias(name)).cast(kind)
            for name, kind in _COLUMNS[table].items()
        )
        return rows.select(*wanted, key).collect()
    except pl.exceptions.PolarsError as error:
        for file in files:
            read_file(file)  # which names the one at fault
        raise BatchError(f"{files[0].parent} is not what demogram wrote: {error}") from None


def all_rows(matches: pl.DataFrame, table: str) -> pl.DataFrame:
    """Read all the batches at once: for a row to each match or player, or for few matches."""
    return pl.concat(batches(matches, table), rechunk=True)


def tally(batches: Iterable[pl.DataFrame], *keys: str | pl.Expr, **sums: pl.Expr) -> pl.DataFrame:
    """Sum expressions by some keys. Only the running totals are kept from batch to batch."""
    totals: list[pl.DataFrame] = []
    for batch in batches:
        own = batch.group_by(*keys).agg(**sums).cast({pl.UInt32: pl.Int64})
        totals = [pl.concat([*totals, own]).group_by(own.columns[: len(keys)]).sum()]
    return totals[0]
