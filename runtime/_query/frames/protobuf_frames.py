"""Protobuf messages as typed Polars columns. A field that is absent is null."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import polars as pl
from google.protobuf.descriptor import FieldDescriptor

from grammar.text import to_text
from runtime._query.frames.arrays import distinct, positions
from runtime._query.frames.batch_frames import nulls, spread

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
        dtype = pl.Struct(schema_of(field.message_type))
    elif field.type == field.TYPE_BYTES and not _is_text(field):
        dtype = pl.Binary
    return pl.List(dtype) if _is_repeated(field) else dtype


def schema_of(descriptor: Any) -> dict[str, Any]:
    return {field.name: dtype_of(field) for field in descriptor.fields}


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


def sparse_columns(rows: Sequence[Mapping[str, Any]], schema: Mapping[str, Any]) -> list[pl.Series]:
    """Make the columns that occur. Most rows have few, so only their values are touched."""
    lists: dict[str, list[Any]] = {}
    for position, row in enumerate(rows):
        for name, value in row.items():
            if name not in lists:
                lists[name] = [None] * len(rows)
            lists[name][position] = value
    return [pl.Series(name, lists[name], dtype) for name, dtype in schema.items() if name in lists]


def completed(columns: Iterable[pl.Series], schema: Mapping[str, Any], height: int) -> pl.DataFrame:
    """Make a frame in the schema's order. Missing columns are null, and share their memory."""
    there, empty = {column.name: column for column in columns}, cache(partial(nulls, height=height))
    return pl.DataFrame(
        [there[name] if name in there else empty(kind).alias(name) for name, kind in schema.items()]
    )


def sparse_frame(rows: Sequence[Mapping[str, Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    return completed(sparse_columns(rows, schema), schema, len(rows))


def message_columns(descriptor: Any, frame: pl.DataFrame, taken: Sequence[str]) -> list[pl.Series]:
    """Put each enum's name beside its number, and a `_` after a name that is `taken`."""
    columns, fields = [], descriptor.fields_by_name
    for field, column in zip(descriptor.fields, frame, strict=True):
        columns.append(column.alias(f"{field.name}_") if field.name in taken else column)
        if field.enum_type and not _is_repeated(field) and f"{field.name}_name" not in fields:
            names = {value.number: value.name for value in reversed(field.enum_type.values)}
            columns.append(named(column, names.get).alias(f"{field.name}_name"))
    return columns


def named(numbers: pl.Series, name_of: Callable[[int], str | None]) -> pl.Series:
    """Turn numbers into names, looking each distinct one up once. Null stays null."""
    if numbers.has_nulls():
        there = numbers.is_not_null()
        names = named(numbers.filter(there), name_of)
        return spread([(there.to_numpy(), names)], pl.String, len(numbers)).alias(numbers.name)
    known, places = distinct(numbers.to_numpy())
    return pl.Series(numbers.name, [*map(name_of, known.tolist())], pl.String)[positions(places)]
