"""Hypothesis strategies for values, field paths, string tables and protobuf fields."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from hypothesis import reject
from hypothesis import strategies as st

from grammar.errors import DoesNotFit, GrammarError, OutOfBits
from grammar.string_tables import TableFormat
from grammar.vocabulary.codec import Codec, Raw
from grammar.vocabulary.stream import BitReader

_WORD_BITS, _MOST_BLOB_BITS, _ATTEMPTS = 64, 8 * 2**12, 8
_LONGEST_VARINT = 10
_NONZERO_BYTES = st.binary(max_size=12).map(lambda data: data.replace(b"\0", b"0"))


class _DrawnBits(BitReader):
    """A stream that draws each number as it is read, so that each shrinks on its own."""

    def __init__(self, draw: Callable[[st.SearchStrategy[Any]], Any]) -> None:
        super().__init__(b"")
        self._draw = draw
        self._high_bytes: int | None = None

    def read(self, count: int) -> int:
        if count > _MOST_BLOB_BITS:
            raise OutOfBits(count)
        number: int = self._draw(st.integers(0, 2 ** min(count, _WORD_BITS) - 1))
        if count == 8:  # a run of bytes with the top bit set, or long varints would be rare
            if self._high_bytes is None:
                self._high_bytes = self._draw(st.just(0) | st.integers(0, _LONGEST_VARINT - 1))
            if self._high_bytes:
                self._high_bytes -= 1
                number |= 0x80
        return number

    def read_to_zero(self) -> bytes:
        return bytes(self._draw(_NONZERO_BYTES))


@st.composite
def raw_values(draw: st.DrawFn, codec: Codec) -> Raw:
    """Any spelling of any value. It comes from reading, so it owes nothing to the build side."""
    for _ in range(_ATTEMPTS):
        with suppress(GrammarError):
            raw = codec.read(_DrawnBits(draw))
            return Raw(codec.to_value(raw), raw)
    return reject()


def values(codec: Codec) -> st.SearchStrategy[Any]:
    """Values that the encoder must be able to write, some plain and some with their spelling.

    Left out are floats that are not finite, and sums that have wrapped round at 64 bits.
    """

    def is_ordinary(raw: Raw) -> bool:
        if codec.is_integer:
            return bool(codec.bounds[0] <= raw.value <= codec.bounds[1])
        parts = raw.value if isinstance(raw.value, tuple) else [raw.value]
        return all(math.isfinite(part) for part in parts if isinstance(part, float))

    spelled = raw_values(codec).filter(is_ordinary)
    if not codec.is_integer:
        return spelled
    return st.integers(*codec.bounds).filter(lambda number: fits(codec, number)) | spelled


def fits(codec: Codec, value: Any) -> bool:
    """Whether the codec has bits for the value."""
    try:
        codec.from_value(value)
    except DoesNotFit:
        return False
    return True


def path_lists(largest: int) -> st.SearchStrategy[list[tuple[int, ...]]]:
    """The rising paths of one field block."""
    components = st.integers(0, 3) | st.integers(0, min(40, largest)) | st.integers(0, largest)
    return st.sets(st.lists(components, min_size=1, max_size=9).map(tuple), max_size=12).map(sorted)


payloads = st.binary(max_size=9) | st.integers(20, 400).map(lambda count: b"ab" * count)
"""Short bytes, and long ones that are worth compressing."""

_KEYS = st.builds(
    bytes.__add__,
    st.sampled_from([b"", b"models/props/tree_", b"item_", "héros_".encode(), b"x" * 40]),
    _NONZERO_BYTES,
)

table_formats = st.builds(
    TableFormat, st.booleans(), st.integers(0, 70), st.integers(0, 7), st.booleans()
)


@st.composite
def table_rows(
    draw: st.DrawFn, table: TableFormat, most: int = 45
) -> list[tuple[int, bytes | None, bytes | None]]:
    """The (index, key, value) entries of one string-table message, by rising index."""
    data = payloads
    if table.fixed_size:
        size = (table.size_bits + 7) // 8
        data = st.integers(0, 2**table.size_bits - 1).map(lambda n: n.to_bytes(size, "little"))
    indices = draw(st.sets(st.integers(0, 50) | st.integers(0, 5000), max_size=most))
    return [(index, draw(st.none() | _KEYS), draw(st.none() | data)) for index in sorted(indices)]


_SCALARS: dict[int, st.SearchStrategy[Any]] = {
    FieldDescriptor.CPPTYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    FieldDescriptor.CPPTYPE_INT64: st.integers(-(2**63), 2**63 - 1),
    FieldDescriptor.CPPTYPE_UINT32: st.integers(0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_UINT64: st.integers(0, 2**64 - 1),
    FieldDescriptor.CPPTYPE_FLOAT: st.floats(width=32, allow_nan=False),
    FieldDescriptor.CPPTYPE_DOUBLE: st.floats(allow_nan=False),
    FieldDescriptor.CPPTYPE_BOOL: st.booleans(),
    FieldDescriptor.CPPTYPE_STRING: st.text("az 0é你", max_size=8),
}


def field_values(field: Any) -> st.SearchStrategy[Any]:
    """Values of a protobuf field, in the form that `ReplayBuilder.message` takes."""
    one: st.SearchStrategy[Any]
    if field.message_type is not None:
        one = message_values(field.message_type)
    elif field.enum_type is not None:
        one = st.sampled_from([value.number for value in field.enum_type.values])
    elif field.type == field.TYPE_BYTES and not field.GetOptions().debug_redact:
        one = st.binary(max_size=8)
    else:
        one = _SCALARS[field.cpp_type]
    return one if field.has_presence else st.lists(one, min_size=1, max_size=3)


def message_values(descriptor: Any) -> st.SearchStrategy[dict[str, Any]]:
    """A few of a protobuf message's fields, by name."""
    if not (fields := list(descriptor.fields)):
        return st.just({})
    pairs = st.sampled_from(fields).flatmap(lambda f: st.tuples(st.just(f.name), field_values(f)))
    return st.lists(pairs, max_size=4).map(dict)
