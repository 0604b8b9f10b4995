"""LZSS, in which Dota builds up to 962 compress whole string tables."""

from collections.abc import Callable, Iterator
from typing import Any

from construct import Array, Const, IfThenElse, RepeatUntil, Struct

from grammar.errors import Malformed, OverLimit
from grammar.vocabulary.composites import Blob
from grammar.vocabulary.integers import Constant, UInt
from grammar.vocabulary.stream import BitReader, build
from grammar.vocabulary.structures import Flag

MAGIC = b"LZSS"
_GROUP_SIZE = 8

Literal = UInt(8)
Copy = Struct(
    "distance_high" / UInt(8),  # from 16 * high + low + 1 bytes back
    "length" / UInt(4),  # copy one more than this; 0 ends the stream
    "distance_low" / UInt(4),
)


def _is_end(item: Any) -> bool:
    return not isinstance(item, int) and item["length"] == 0


Group = Struct(
    "is_copy" / Array(_GROUP_SIZE, Flag),
    "entries"
    / RepeatUntil(
        lambda item, items, _: _is_end(item) or len(items) == _GROUP_SIZE,
        IfThenElse(lambda context: context.is_copy[context._index], Copy, Literal),
    ),
)

Head = Struct(
    "magic" / Const(MAGIC, Blob(Constant(len(MAGIC)))),
    "size" / UInt(32),
)
Lzss = Struct(
    *Head.subcons,
    "groups" / RepeatUntil(lambda group, *_: _is_end(group["entries"][-1]), Group),
)


def _items(reader: BitReader, check_time: Callable[[], None]) -> Iterator[Any]:
    """Yield the literals and copies, parsing a group at a time to keep memory small."""
    while True:
        check_time()
        yield from Group.parse_stream(reader).entries


def unpack(data: bytes, limit: int, check_time: Callable[[], None] = lambda: None) -> bytes:
    size = Head.parse_stream(reader := BitReader(data)).size
    OverLimit.check(size, limit, "record_bytes", "LZSS data would unpack to {} bytes")
    output = bytearray()
    for item in _items(reader, check_time):
        if len(output) > size:
            raise Malformed(f"LZSS data unpacks to more than the {size} bytes that it declares")
        if isinstance(item, int):
            output.append(item)
        elif _is_end(item):
            break
        else:
            distance = 16 * item.distance_high + item.distance_low + 1
            if distance > len(output):
                raise Malformed("LZSS data copies from before its start")
            for _ in range(item.length + 1):
                output.append(output[-distance])
    if len(output) != size:
        raise Malformed(f"LZSS data unpacks to {len(output)} bytes, and declares {size}")
    return bytes(output)


def pack(data: bytes) -> bytes:
    items = [*_matches(data), {"distance_high": 0, "length": 0, "distance_low": 0}]
    groups = []
    for start in range(0, len(items), _GROUP_SIZE):
        entries = items[start : start + _GROUP_SIZE]
        is_copy = [not isinstance(item, int) for item in entries]
        groups.append(
            {"is_copy": (is_copy + [False] * _GROUP_SIZE)[:_GROUP_SIZE], "entries": entries}
        )
    return build(Lzss, {"size": len(data), "groups": groups})


def _matches(data: bytes) -> Iterator[Any]:
    """Yield the longest copy at each point, or else a literal."""
    longest = Copy.length.subcon.bounds[1] + 1
    window = 16 * (Copy.distance_high.subcon.bounds[1] + 1)
    at = 0
    while at < len(data):
        for length in range(min(longest, len(data) - at), 2, -1):
            found = data.rfind(data[at : at + length], max(0, at - window), at + length - 1)
            if found >= 0:
                high, low = divmod(at - found - 1, 16)
                yield {"distance_high": high, "length": length - 1, "distance_low": low}
                at += length
                break
        else:
            yield data[at]
            at += 1
