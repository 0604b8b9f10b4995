"""Records as columns. The types come from the model's annotations, and never from the values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import polars as pl

from runtime._model.rows import Rows
from runtime._support.forks import require_polars

_SCALARS = {bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64(), str: pl.String()}
_WIDER: dict[Any, Any] = {pl.Float32(): pl.Float64(), pl.List(pl.Float32): pl.List(pl.Float64)}
_UNSIGNED = ("match_id", "match_seq_num", "steam_id")


def plain_hint(hint: Any) -> Any:
    """Simplify an annotation: drop `| None`, and take a choice of texts as `str`."""
    if get_origin(hint) is Literal:
        return str
    if isinstance(hint, UnionType) or NoneType in get_args(hint):
        (only,) = (one for one in get_args(hint) if one is not NoneType)
        return plain_hint(only)
    return hint


def _hints_of(kind: type) -> dict[str, Any]:
    return {name: plain_hint(hint) for name, hint in get_type_hints(kind).items()}


hints_of: Callable[[Any], dict[str, Any]] = cache(_hints_of)


def dtype_of(hint: Any) -> pl.DataType | None:
    """Give the column type for an annotation, or None for what does not fit in a column."""
    if get_origin(hint) is list and (inner := _SCALARS.get(plain_hint(get_args(hint)[0]))):
        return pl.List(inner)
    return _SCALARS.get(hint)


@cache
def schema_of(kind: Any, *, lists: bool = True) -> Mapping[str, Any]:
    found = {name: dtype_of(hint) for name, hint in hints_of(kind).items()}
    return {
        name: pl.UInt64() if name in _UNSIGNED else dtype
        for name, dtype in found.items()
        if dtype is not None and (lists or not dtype.is_nested())
    }


def item_kind(hint: Any) -> Any:
    """Give the annotation of a list's items."""
    return get_args(hint)[0]


def from_rows(rows: Iterable[Sequence[Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    if not (columns := [*zip(*rows, strict=True)]):
        return _empty(tuple(schema.items())).clone()
    return pl.DataFrame([*map(pl.Series, schema, columns, schema.values())])


@cache
def _empty(schema: tuple[tuple[str, Any], ...]) -> pl.DataFrame:
    return pl.DataFrame(schema=schema)


def frame_of(kind: type, records: Sequence[Any], *, lists: bool = True) -> pl.DataFrame:
    schema = schema_of(kind, lists=lists)
    if isinstance(records, Rows):
        require_polars()
        return pl.DataFrame([typed(records.frame[name], dtype) for name, dtype in schema.items()])
    return from_rows(map(attrgetter(*schema), records), schema)


def typed(column: pl.Series, dtype: Any) -> pl.Series:
    """Cast a column. Polars takes its time even where there is nothing to do."""
    return column if column.dtype == dtype else column.cast(dtype)


def wide_type(column: pl.Series) -> Any:
    """Give a column's type, with floats as wide as Python's."""
    return _WIDER.get(column.dtype, column.dtype)
