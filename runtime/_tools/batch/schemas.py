"""Keeps one schema for all of a table's files, though columns can vary from replay to replay."""

from pathlib import Path
from typing import Any

import polars as pl

from runtime._games.dota.export.tables import parquet_bytes
from runtime._support.atomic_files import write_errors


class SchemaConflict(Exception):
    """A replay's column and the dataset's have types that cannot be merged."""


# Polars gets no paths: it would take brackets for a glob, and not say that a disk is full.
def write_table(frame: pl.DataFrame, path: Path) -> None:
    with write_errors(path):
        path.write_bytes(parquet_bytes(frame))


def valid_text(text: str) -> str:
    """Escape what is not UTF-8, which a path may hold and Parquet's text may not."""
    return text.encode(errors="backslashreplace").decode()


def read_table(path: Path) -> pl.DataFrame:
    with path.open("rb") as file:
        return pl.read_parquet(file)


def read_schema(path: Path) -> pl.Schema:
    with path.open("rb") as file:
        return pl.Schema(pl.read_parquet_schema(file))


def conform(source: Path, schema: pl.Schema, target: Path) -> None:
    """Copy a file to `target`, cast to `schema`, with nulls for the columns that it lacks."""
    frame = read_table(source)
    columns = [
        pl.col(name).cast(dtype) if name in frame.columns else pl.lit(None, dtype).alias(name)
        for name, dtype in schema.items()
    ]
    try:
        write_table(frame.select(columns), target)
    except pl.exceptions.InvalidOperationError as error:
        raise SchemaConflict(f"no type holds its values and the dataset's: {error}") from None


def merge_schemas(table: str, old: pl.Schema, new: pl.Schema) -> pl.Schema:
    """Give a schema that holds the rows of both. New columns come last."""
    both = dict(old)
    for name, dtype in new.items():
        try:
            both[name] = _wider(both.get(name, dtype), dtype)
        except SchemaConflict:
            raise SchemaConflict(
                f"the column {name!r} of {table} is {dtype} here, and {old[name]} in the dataset"
            ) from None
    return pl.Schema(both)


def _wider(one: Any, other: Any) -> Any:
    if pl.Null in (one, other) or one == other:
        return other if one == pl.Null else one
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        return pl.List(_wider(one.inner, other.inner))
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        ours, theirs = one.to_schema(), other.to_schema()
        if list(ours) == list(theirs):
            return pl.Struct({name: _wider(ours[name], theirs[name]) for name in ours})
    # Ids are UInt64. A float would round them, and DuckDB does not read Polars' Int128.
    if all((x.is_integer() or x.is_float()) and x != pl.UInt64 for x in (one, other)):
        frames = [pl.DataFrame(schema={"column": dtype}) for dtype in (one, other)]
        return pl.concat(frames, how="vertical_relaxed").dtypes[0]
    if one.is_integer() and other.is_integer():
        return pl.Int64() if one.is_signed_integer() or other.is_signed_integer() else pl.UInt64()
    raise SchemaConflict
