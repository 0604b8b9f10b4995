"""The encoding of values, field blocks and entity data. The grammar's results are cached."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from construct import Construct, Struct

from grammar.entities import Command
from grammar.field_paths import START, Path
from grammar.replay import Grammar
from grammar.text import LossyText
from grammar.vocabulary.codec import Codec, Raw
from grammar.vocabulary.members import write_members
from grammar.vocabulary.stream import BitWriter
from runtime._encoder.builder.errors import within_limits

_CACHE_SIZE = 1 << 17
_FEW = 32


class EncodedBits(NamedTuple):
    """A run of bits. Plain integers join many times faster than bitstring's `Bits`."""

    number: int
    """The bits, with the first one lowest."""
    length: int

    def to_bytes(self) -> bytes:
        return self.number.to_bytes((self.length + 7) // 8, "little")


Write = tuple[Path, EncodedBits]


class EntityEntry(NamedTuple):
    position: int
    command: Command
    block: EncodedBits | None = None
    class_id: int = 0
    serial: int = 0


def joined(pieces: Sequence[EncodedBits]) -> EncodedBits:
    if (half := len(pieces) // 2) > _FEW:  # shifting piece by piece would take quadratic time
        pieces = joined(pieces[:half]), joined(pieces[half:])
    whole = position = 0
    for number, length in pieces:
        whole |= number << position
        position += length
    return EncodedBits(whole, position)


def encoded(layout: Construct, value: Any) -> EncodedBits:
    layout.build_stream(value, stream := BitWriter())
    return EncodedBits(stream.to_int(), stream.position)


def encoded_members(layout: Construct, values: Mapping[str, Any]) -> EncodedBits:
    write_members(layout, values, stream := BitWriter())
    return EncodedBits(stream.to_int(), stream.position)


def exact_key(value: Any) -> Any:
    """Return a key that is equal only for identical values: 0, False, 0.0 and -0.0 all differ."""
    if type(value) is int:
        return value
    return value.raw if isinstance(value, LossyText) else repr(value)


class BitEncoder:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._values: dict[tuple[Codec, Any], tuple[EncodedBits, Any]] = {}
        self._move = lru_cache(_CACHE_SIZE)(self._encode_move)
        self._header = lru_cache(_CACHE_SIZE)(self._encode_entity_header)

    def value(self, codec: Codec, value: Any) -> tuple[EncodedBits, Any]:
        """Return a value's bits, and the value that they read back as.

        It may raise `DoesNotFit`.
        """
        if isinstance(value, Raw):
            return _written(codec, value.raw), value.value
        key = codec, exact_key(value)
        if (known := self._values.get(key)) is None:
            if len(self._values) >= _CACHE_SIZE:
                self._values.clear()
            raw = codec.from_value(value)
            known = self._values[key] = _written(codec, raw), codec.to_value(raw)
        return known

    def block(self, writes: Iterable[Write]) -> EncodedBits:
        """Encode a field block."""
        moves, values, at = [], [], START
        for path, bits in writes:
            moves.append(self._move(at, path))
            values.append(bits)
            at = path
        moves.append(self._move(at, None))
        return joined(_in_order(self._grammar.field_block, {"paths": moves, "writes": values}))

    def entity_data(self, entries: Iterable[EntityEntry], class_count: int) -> EncodedBits:
        """Encode the entity stream, without visibility bits or trailing deletions."""
        layout = self._grammar.entity_stream(class_count, False)
        entry_layout, pieces, previous = layout.entries.subcon.subcon, [], -1
        for index, command, block, class_id, serial in entries:
            header = self._header(class_count, index - previous, command, class_id, serial)
            members = {"header": [header], "block": [block] if block else []}
            pieces += _in_order(entry_layout, members)
            previous = index
        return joined(_in_order(layout, {"entries": pieces, "deletions": []}))

    def _encode_move(self, start: Path, goal: Path | None) -> EncodedBits:
        with within_limits():
            self._grammar.field_paths.write_move(start, goal, stream := BitWriter())
        return EncodedBits(stream.to_int(), stream.position)

    def _encode_entity_header(
        self, class_count: int, gap: int, command: Command, class_id: int, serial: int
    ) -> EncodedBits:
        header = {"gap": gap, "command": command, "class_id": class_id, "serial": serial}
        return encoded_members(self._grammar.entity_header(class_count, False), header)


def _in_order(layout: Struct, members: Mapping[str, Sequence[EncodedBits]]) -> list[EncodedBits]:
    """Arrange encoded members as the layout declares them. Any others get their defaults."""
    pieces: list[EncodedBits] = []
    for member in layout.subcons:
        given = members.get(member.name)
        pieces += [encoded_members(member, {})] if given is None else given
    return pieces


def _written(codec: Codec, raw: Any) -> EncodedBits:
    codec.write(raw, stream := BitWriter())
    return EncodedBits(stream.to_int(), stream.position)
