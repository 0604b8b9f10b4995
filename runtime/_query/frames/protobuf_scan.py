"""Many protobuf messages of one type, read at once into columns.

It reads only what is plainly well-formed numbers, lists of numbers and inner messages. A message
with anything else in it is left for the protobuf library, which alone judges what is malformed.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from google.protobuf.descriptor import FieldDescriptor
from numpy.typing import NDArray

from grammar.errors import OverLimit
from runtime._core.fast.kernel.layout import Scan
from runtime._errors import LimitError
from runtime._query.frames.arrays import masked
from runtime._query.frames.batch_frames import spread
from runtime._query.frames.protobuf_frames import completed, schema_of, sparse_columns

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_VARINT, _BYTES, _FIXED32 = 0, 2, 5
_MOST_BYTES = 2**32  # the place of an inner message has 32 bits
_FEW = 32
"""A scan costs about as much as the library takes for so many messages."""
_TYPES: Mapping[int, tuple[int, Scan, Any]] = {
    FieldDescriptor.TYPE_BOOL: (_VARINT, Scan.FLAG, np.bool_),
    FieldDescriptor.TYPE_ENUM: (_VARINT, Scan.NUMBER, np.int32),
    FieldDescriptor.TYPE_INT32: (_VARINT, Scan.NUMBER, np.int32),
    FieldDescriptor.TYPE_UINT32: (_VARINT, Scan.NUMBER, np.uint32),
    FieldDescriptor.TYPE_INT64: (_VARINT, Scan.WIDE_NUMBER, np.int64),
    FieldDescriptor.TYPE_UINT64: (_VARINT, Scan.WIDE_NUMBER, np.uint64),
    FieldDescriptor.TYPE_FLOAT: (_FIXED32, Scan.NUMBER, np.float32),
}


class Numbers(NamedTuple):
    """The fields that occur in many messages, by name, each in the type that it is declared in."""

    single: dict[str, tuple[NDArray[Any], Flags]]
    """Each message's value, or 0, and whether it has one."""
    lists: dict[str, tuple[Integers, NDArray[Any]]]
    """The message and the value of each element, in order."""
    inner: dict[str, tuple[Flags, Integers, Integers]]
    """The messages that have an inner message, and the start and size of each that there is."""
    is_left: Flags
    """The messages that were not read. Their rows mean nothing."""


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


def scan_numbers(descriptor: Any, payloads: bytes, starts: Integers, sizes: Integers) -> Numbers:
    """Read messages into NumPy columns."""
    from runtime._core.fast.message_scan import scan_messages  # which loads LLVM

    if len(payloads) >= _MOST_BYTES:
        return Numbers({}, {}, {}, np.ones(len(starts), np.bool_))
    fields = {1 + 2 * at: field for at, field in enumerate(descriptor.fields)}
    tags: dict[int, tuple[Scan, int]] = {}
    for column, field in fields.items():
        tags |= {field.number << 3 | wire_type: (Scan.LEAVE, 0) for wire_type in range(8)}
        if plain := _plain_form(field):
            tags[field.number << 3 | plain[0]] = plain[1], column
    try:
        scanned = scan_messages(tags, 1 + 2 * len(fields), payloads, starts, sizes)
    except (OverLimit, MemoryError):  # a scan has no limit but the memory that there is
        raise LimitError(f"there is no memory to read {len(starts)} messages at once") from None
    cells, is_set, occurs, elements = scanned
    numbers = Numbers({}, {}, {}, is_set[0])
    for column in np.flatnonzero(occurs).tolist():
        field, low, high, there = fields[column], cells[column], cells[column + 1], is_set[column]
        if field.message_type is not None:
            numbers.inner[field.name] = there, *(n[there].astype(np.int64) for n in (low, high))
        elif field.has_presence:
            is_wide = _TYPES[field.type][1] is Scan.WIDE_NUMBER
            words = high.astype(np.int64) << 32 | low if is_wide else low
            numbers.single[field.name] = _typed(words, field), there
        else:
            own = elements[elements["label"] == column]
            numbers.lists[field.name] = own["event"], _typed(own["value"], field)
    return numbers


def scan(
    descriptor: Any,
    payloads: bytes,
    starts: Integers,
    sizes: Integers,
    only: Iterable[str] | None = None,
) -> Scanned:
    """Read messages into Polars columns. `only` names the fields to make columns of."""
    if (height := len(starts)) < _FEW or not descriptor.fields:
        return Scanned([], np.ones(height, np.bool_))
    single, lists, inner, is_left = scan_numbers(descriptor, payloads, starts, sizes)
    if only is not None:
        single = {name: single[name] for name in only if name in single}
        lists = {name: lists[name] for name in only if name in lists}
        inner = {name: inner[name] for name in only if name in inner}
    columns = [masked(name, _widened(values), there) for name, (values, there) in single.items()]
    columns += [list_column(name, *elements, height) for name, elements in lists.items()]
    for name, (there, *spans) in inner.items():
        message_type = descriptor.fields_by_name[name].message_type
        scanned = scan(message_type, payloads, *spans)
        is_left[there] |= scanned.is_left
        structs = completed(scanned.columns, schema_of(message_type), len(scanned.is_left))
        column = spread([(there, structs.to_struct())], pl.Struct(structs.schema), height)
        columns.append(column.alias(name))
    return Scanned(columns, is_left)


def list_column(name: str, owners: Integers, values: NDArray[Any], height: int) -> pl.Series:
    """Make the column of one of `Numbers.lists`."""
    listed = pl.DataFrame({"owner": owners, "value": _widened(values)})
    grouped = listed.group_by("owner", maintain_order=True).all()
    rows, column = grouped["owner"].to_numpy(), grouped["value"]
    return spread([(rows, column)], column.dtype, height).alias(name)


def _plain_form(field: Any) -> tuple[int, Scan] | None:
    """Return a field's wire type and how it is scanned, or None if only the library reads it."""
    if field.containing_oneof or (field.enum_type and field.enum_type.is_closed):
        return None
    if field.type == field.TYPE_MESSAGE and field.has_presence:
        return _BYTES, Scan.INNER
    if field.type not in _TYPES:
        return None
    wire_type, kind, _ = _TYPES[field.type]
    return wire_type, kind if field.has_presence else Scan.ELEMENT


def _typed(words: NDArray[Any], field: Any) -> NDArray[Any]:
    _, kind, dtype = _TYPES[field.type]
    if kind is Scan.FLAG:
        return words != 0
    return (words.astype(np.uint32, copy=False) if kind is Scan.NUMBER else words).view(dtype)


def _widened(values: NDArray[Any]) -> NDArray[Any]:
    """Give 32-bit numbers the 64 bits that they have in a frame."""
    if values.itemsize != 4:
        return values
    with np.errstate(invalid="ignore"):  # a signalling NaN is a value like any other
        return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
