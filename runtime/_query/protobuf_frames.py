"""Protobuf messages as typed Polars columns. A field that is absent is null."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl
from google.protobuf.descriptor import FieldDescriptor

from grammar.text import to_text
from runtime._query.frames import nulls

_TYPES: Mapping[int, Any] = {
    FieldDescriptor.CPPTYPE_BOOL: pl.Boolean,
    FieldDescriptor.CPPTYPE_FLOAT: pl.Float64,
    FieldDescriptor.CPPTYPE_DOUBLE: pl.Float64,
    FieldDescriptor.CPPTYPE_UINT64: pl.UInt64,
    FieldDescriptor.CPPTYPE_STRING: pl.String,
}
_NUMBERS = (int, float, bool)


def _is_text(field: Any) -> bool:
    return field.type == field.TYPE_STRING or field.GetOptions().debug_redact


def _is_repeated(field: Any) -> bool:
    return not field.has_presence  # in our protos, every single field has it


def dtype_of(field: Any) -> Any:
    dtype: Any = _TYPES.get(field.cpp_type, pl.Int64)
    if field.message_type is not None:
        dtype = pl.Struct({inner.name: dtype_of(inner) for inner in field.message_type.fields})
    elif field.type == field.TYPE_BYTES and not _is_text(field):
        dtype = pl.Binary
    return pl.List(dtype) if _is_repeated(field) else dtype


def _plain(field: Any, value: Any) -> Any:
    def one(item: Any) -> Any:
        if field.message_type is not None:
            return as_row(item)
        return (
            str(to_text(item))
            if field.cpp_type == field.CPPTYPE_STRING and _is_text(field)
            else item
        )

    return [*map(one, value)] if _is_repeated(field) else one(value)


def as_row(message: Any) -> dict[str, Any]:
    return {
        field.name: value if type(value) in _NUMBERS else _plain(field, value)
        for field, value in message.ListFields()
    }


def sparse_frame(rows: Sequence[Mapping[str, Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    """Most rows have few of the columns, so only the values that are there are touched."""
    lists: dict[str, list[Any]] = {}
    for position, row in enumerate(rows):
        for name, value in row.items():
            if name not in lists:
                lists[name] = [None] * len(rows)
            lists[name][position] = value
    return pl.DataFrame(
        [
            pl.Series(name, lists[name], dtype) if name in lists else nulls(dtype, len(rows), name)
            for name, dtype in schema.items()
        ]
    )


def message_columns(
    descriptor: Any, messages: Iterable[Any], taken: Sequence[str]
) -> list[pl.Series]:
    """An enum has its number, and beside it its name. A field whose name is taken gets a `_`."""
    schema = {field.name: dtype_of(field) for field in descriptor.fields}
    rows = [{} if message is None else as_row(message) for message in messages]
    columns = []
    for field, column in zip(descriptor.fields, sparse_frame(rows, schema), strict=True):
        columns.append(column.alias(f"{field.name}_") if field.name in taken else column)
        if field.enum_type and not _is_repeated(field) and f"{field.name}_name" not in schema:
            names = {value.number: value.name for value in reversed(field.enum_type.values)}
            named = column.replace_strict(names, default=None, return_dtype=pl.String)
            columns.append(named.cast(pl.String).alias(f"{field.name}_name"))
    return columns
