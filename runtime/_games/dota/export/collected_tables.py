"""The tables whose facts a parse collects only on request, so that no field of a match has them.

A match that was parsed without them reads its file again when it is asked for one.
"""

from collections.abc import Iterable

import polars as pl

from runtime._errors import ReplayError
from runtime._games.dota.model.match import MatchData
from runtime._query.replay_file import ReplayFile
from runtime._support.warn import warn

COLLECTED = {"hero_states": "_hero_states", "orders": "_orders"}
"""The result that each table is. Users' extractors may provide results under the tables' names."""
DEFAULT_FIELDS = "*"
"""In `only`, this stands for all that a parse gives by default."""
FILE_ATTRIBUTE, _TABLES_ATTRIBUTE = "_replay_file", "_collected_tables"


def also_collecting(
    only: str | Iterable[str] | None, tables: Iterable[str] = COLLECTED
) -> list[str]:
    """Add to an `only` what those of these tables need that are collected on request."""
    fields = [DEFAULT_FIELDS] if only is None else [only] if isinstance(only, str) else [*only]
    return [*fields, *(COLLECTED[name] for name in tables if name in COLLECTED)]


def keep(match: MatchData, results: dict[str, pl.DataFrame], file: ReplayFile | None) -> None:
    """Store beside a match the tables among a parse's results, and the file to get others from."""
    if tables := {name: results[key] for name, key in COLLECTED.items() if key in results}:
        setattr(match, _TABLES_ATTRIBUTE, tables)
    if file is not None:
        setattr(match, FILE_ATTRIBUTE, file)


def without_missing(match: MatchData, tables: list[str], named: list[str]) -> list[str]:
    """Drop the tables that a match cannot give, with a warning. A `named` one is an error."""
    kept = getattr(match, _TABLES_ATTRIBUTE, ())
    missing = [name for name in tables if name in COLLECTED and name not in kept]
    file = getattr(match, FILE_ATTRIBUTE, None)
    if not missing or (file is not None and not file.has_changed()):
        return tables
    cause = "it has no file to read again" if file is None else f"{file.path} has changed or gone"
    text = (
        f"this match was parsed without the facts for {' and '.join(missing)}, and {cause}. Use "
        "decode.parse(replay, analysis=True). A pickle then keeps them, but JSON does not"
    )
    if not {*missing}.isdisjoint(named):
        raise ReplayError(text)
    warn(f"some tables are left out: {text}")
    return [name for name in tables if name not in missing]


def collected_table(match: MatchData, name: str) -> pl.DataFrame:
    """Give a table that `without_missing` kept, from the replay's file if the match lacks it."""
    if name not in getattr(match, _TABLES_ATTRIBUTE, ()):
        with getattr(match, FILE_ATTRIBUTE).open() as session:
            again = session.parse((), COLLECTED.values())
        setattr(match, _TABLES_ATTRIBUTE, getattr(again, _TABLES_ATTRIBUTE))
    table: pl.DataFrame = getattr(match, _TABLES_ATTRIBUTE)[name]
    return table.clone()
