"""Many protobuf messages of one type, read at once: all first fields, then all second, and so on.

It reads only what is plainly well-formed numbers, lists of numbers and inner messages. A message
with anything else in it is left for the protobuf library, which alone judges what is malformed.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from google.protobuf.descriptor import FieldDescriptor
from numpy.typing import NDArray

from runtime._query.frames import nulls, spread
from runtime._query.protobuf_frames import completed, schema_of, sparse_columns

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_LONGEST_VARINT, _LONGEST_TAG_OR_SIZE, _SHORT_TAGS = 10, 4, 1 << 14
_UNKNOWN, _ODD = 0, 1
"""Rows of `_Fields` that stand for no field: one to be passed over, and one for the library."""
_FEW = 32
"""A round costs about as much as the library takes for so many messages."""


def _int32(raw: Integers) -> Integers:
    return raw.astype(np.int32).astype(np.int64)


def _float(raw: Integers) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return raw.astype(np.uint32).view(np.float32).astype(np.float64)


_TYPES: Mapping[int, tuple[int, Callable[[Integers], NDArray[Any]]]] = {
    FieldDescriptor.TYPE_BOOL: (_VARINT, lambda raw: raw != 0),
    FieldDescriptor.TYPE_ENUM: (_VARINT, _int32),
    FieldDescriptor.TYPE_INT32: (_VARINT, _int32),
    FieldDescriptor.TYPE_UINT32: (_VARINT, lambda raw: raw & 0xFFFFFFFF),
    FieldDescriptor.TYPE_INT64: (_VARINT, np.copy),
    FieldDescriptor.TYPE_UINT64: (_VARINT, lambda raw: raw.astype(np.uint64)),
    FieldDescriptor.TYPE_FLOAT: (_FIXED32, _float),
}


class Scanned(NamedTuple):
    """What `scan` could read of many messages."""

    columns: list[pl.Series]
    """A column for each field that occurs, with a row for each message."""
    is_left: Flags
    """The messages that it did not read. Their rows mean nothing."""

    def frame(
        self, rows_of: Callable[[int], Iterable[dict[str, Any]]], schema: Mapping[str, Any]
    ) -> tuple[pl.DataFrame, Integers]:
        """Make the frame, and also give the message that each of its rows is from.

        Each message that was left is replaced by any number of rows from `rows_of`.
        """
        if len(self.is_left) and not self.is_left.any():
            return completed(self.columns, schema, len(self.is_left)), np.arange(len(self.is_left))
        left = [(at, row) for at in np.flatnonzero(self.is_left).tolist() for row in rows_of(at)]
        read = np.flatnonzero(~self.is_left)
        messages = np.concatenate([read, np.array([at for at, _ in left], np.int64)])
        order = np.argsort(messages, kind="stable")
        columns = sparse_columns([row for _, row in left], schema)
        if len(read) and (names := {column.name for column in (*self.columns, *columns)}):
            used, height = {name: schema[name] for name in names}, len(self.is_left)
            both = completed(self.columns, used, height).vstack(completed(columns, used, len(left)))
            rows = np.concatenate([read, height + np.arange(len(left))])[order]
            columns = both.rechunk()[rows].get_columns()
        return completed(columns, schema, len(messages)), messages[order]


class _Fields(NamedTuple):
    values: Integers
    """By field and message: a number's bits, or where an inner message's size stands."""
    is_present: Flags
    elements: Integers
    """The field, the message and the value of each element of a list."""
    is_left: Flags


def scan(descriptor: Any, payloads: bytes, starts: Integers, sizes: Integers) -> Scanned:
    if len(starts) < _FEW:
        return Scanned([], np.ones(len(starts), bool))
    # A tag and a value may both run over the end before that is noticed.
    data = np.frombuffer(payloads + bytes(2 * _LONGEST_VARINT), np.uint8)
    return _scan(descriptor, data, starts, starts + sizes)


def _scan(descriptor: Any, data: NDArray[np.uint8], starts: Integers, ends: Integers) -> Scanned:
    fields, height = descriptor.fields, len(starts)
    if height < _FEW or not fields:
        return Scanned([], np.ones(height, bool))
    values, is_present, elements, is_left = _read_fields(fields, data, starts, ends)
    columns = []
    for row, field in enumerate(fields, _ODD + 1):
        if not (there := is_present[row]).any():
            continue
        if field.message_type is not None:
            sizes, at = _varints(data, values[row][there])
            inner = _scan(field.message_type, data, at, at + sizes)
            is_left[there] |= inner.is_left
            structs = completed(inner.columns, schema_of(field.message_type), len(at))
            column = spread([(there, structs.to_struct())], pl.Struct(structs.schema), height)
        elif field.has_presence:
            column = pl.Series(_TYPES[field.type][1](values[row]))
            column = column.zip_with(pl.Series(there), nulls(column.dtype, 1))
        else:
            _, owners, raw = elements[:, elements[0] == row]
            listed = pl.DataFrame({"owner": owners, "value": _TYPES[field.type][1](raw)})
            lists = listed.group_by("owner").all().sort("owner")["value"]
            column = spread([(there, lists)], lists.dtype, height)
        columns.append(column.alias(field.name))
    return Scanned(columns, is_left)


def _wire_type(field: Any) -> int | None:
    """None for a field that only the library reads."""
    if field.containing_oneof or (field.enum_type and field.enum_type.is_closed):
        return None
    if field.type == field.TYPE_MESSAGE and field.has_presence:
        return _BYTES
    return _TYPES[field.type][0] if field.type in _TYPES else None


def _rows_by_tag(fields: Any) -> Integers:
    """The last stands for all longer tags."""
    rows = np.full((_SHORT_TAGS // 8 + 1, 8), _ODD)
    rows[1:-1, [_VARINT, _FIXED64, _BYTES, _FIXED32]] = _UNKNOWN
    for row, field in enumerate(fields, _ODD + 1):
        if field.number < len(rows) - 1:
            rows[field.number] = _ODD
            if (wire_type := _wire_type(field)) is not None:
                rows[field.number, wire_type] = row
    return rows.ravel()


def _read_fields(fields: Any, data: NDArray[np.uint8], starts: Integers, ends: Integers) -> _Fields:
    rows_by_tag, shape = _rows_by_tag(fields), (_ODD + 1 + len(fields), len(starts))
    is_list = np.array([False, False, *(not field.has_presence for field in fields)])
    values, is_present = np.zeros(shape, np.int64), np.zeros(shape, bool)
    elements, is_left = [np.zeros((3, 0), np.int64)], is_present[_ODD]
    words: NDArray[np.uint32] = np.ndarray(len(data) - 3, "<u4", data, strides=(1,))
    going = np.flatnonzero(starts < ends)
    at, ends = starts[going], ends[going]
    while len(going) >= _FEW:
        tags, start = _varints(data, at, _LONGEST_TAG_OR_SIZE)
        rows, wire_types = rows_by_tag.take(tags, mode="clip"), tags & 7
        value, at = _varints(data, start)
        if len(fixed := np.flatnonzero((wire_types == _FIXED32) | (wire_types == _FIXED64))):
            value[fixed] = words[start[fixed]]
            at[fixed] = start[fixed] + np.where(wire_types[fixed] == _FIXED32, 4, 8)
        if len(sized := np.flatnonzero(wire_types == _BYTES)):
            sizes, after = _varints(data, start[sized], _LONGEST_TAG_OR_SIZE)
            value[sized], at[sized] = start[sized], after + sizes
            # An inner message that comes twice is merged.
            again = is_present[rows[sized], going[sized]] & (rows[sized] != _UNKNOWN)
            rows[sized[again]] = _ODD
        rows[at > ends] = _ODD
        cells = rows * shape[1] + going
        values.ravel()[cells], is_present.ravel()[cells] = value, True
        if len(listed := np.flatnonzero(is_list[rows])):
            elements.append(np.stack([rows[listed], going[listed], value[listed]]))
        if not (goes_on := (at < ends) & (rows != _ODD)).all():
            going, at, ends = going[goes_on], at[goes_on], ends[goes_on]
    is_left[going] = True
    return _Fields(values, is_present, np.concatenate(elements, axis=1), is_left.copy())


def _varints(
    data: NDArray[np.uint8], at: Integers, longest: int = _LONGEST_VARINT
) -> tuple[Integers, Integers]:
    """Their values and their ends. One that is too long ends beyond every message."""
    byte = data[at]
    values, ends = (byte & 0x7F).astype(np.int64), at + 1
    unfinished = np.flatnonzero(byte > 0x7F)
    for place in range(1, longest):
        if not len(unfinished):
            break
        byte = data[ends[unfinished]]
        values[unfinished] |= (byte & 0x7F).astype(np.int64) << 7 * place
        ends[unfinished] += 1
        unfinished = unfinished[byte > 0x7F]
    ends[unfinished] = len(data) - _LONGEST_VARINT
    return values, ends
