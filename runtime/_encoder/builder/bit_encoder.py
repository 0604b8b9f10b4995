"""The bits of values, paths and headers. Each is built by the grammar once, and then remembered."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from construct import Construct

from grammar.entities import Command
from grammar.field_paths import START, Path
from grammar.replay import Grammar
from grammar.text import LossyText
from grammar.vocabulary.codec import Codec, Raw
from grammar.vocabulary.stream import BitWriter
from runtime._encoder.builder.errors import within_limits

_REMEMBERED = 1 << 17
_FEW = 32


class Bits(NamedTuple):
    number: int
    """The first bit lowest."""
    length: int

    def to_bytes(self) -> bytes:
        return self.number.to_bytes((self.length + 7) // 8, "little")


Write = tuple[Path, Bits]


def joined(pieces: Sequence[Bits]) -> Bits:
    if (half := len(pieces) // 2) > _FEW:  # shifting piece by piece would take quadratic time
        pieces = joined(pieces[:half]), joined(pieces[half:])
    whole = position = 0
    for number, length in pieces:
        whole |= number << position
        position += length
    return Bits(whole, position)


def spelled(layout: Construct, value: Any) -> Bits:
    layout.build_stream(value, stream := BitWriter())
    return Bits(stream.to_int(), stream.position)


def identity(value: Any) -> Any:
    """Equal only for values that are the same to the bit: 0, False, 0.0 and -0.0 all differ."""
    if type(value) is int:
        return value
    return value.raw if isinstance(value, LossyText) else repr(value)


class BitEncoder:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._values: dict[tuple[Codec, Any], tuple[Bits, Any]] = {}
        self._move = lru_cache(_REMEMBERED)(self._spell_move)
        self.entity_header = lru_cache(_REMEMBERED)(self._spell_entity_header)

    def value(self, codec: Codec, value: Any) -> tuple[Bits, Any]:
        """The bits, and the value that they read back as. Or `DoesNotFit`."""
        if isinstance(value, Raw):
            return _written(codec, value.raw), value.value
        key = codec, identity(value)
        if (known := self._values.get(key)) is None:
            if len(self._values) >= _REMEMBERED:
                self._values.clear()
            raw = codec.from_value(value)
            known = self._values[key] = _written(codec, raw), codec.to_value(raw)
        return known

    def block(self, writes: Iterable[Write]) -> Bits:
        """As `Grammar.field_block` builds it."""
        moves, values, at = [], [], START
        for path, bits in writes:
            moves.append(self._move(at, path))
            values.append(bits)
            at = path
        return joined([*moves, self._move(at, None), *values])

    def write_members(self, layout: Construct, stream: BitWriter, **members: Any) -> None:
        """Build a `Struct` whose members do not depend on each other, sparing it a context."""
        for member in layout.subcons:
            part, value = member.subcon, members[member.name]
            if isinstance(part, Codec) and part.is_integer:
                stream.write(*self.value(part, value)[0])
            else:
                part._build(value, stream, None, "")

    def _spell_move(self, start: Path, goal: Path | None) -> Bits:
        with within_limits():
            self._grammar.field_paths.write_move(start, goal, stream := BitWriter())
        return Bits(stream.to_int(), stream.position)

    def _spell_entity_header(
        self, class_count: int, gap: int, command: Command, class_id: int, serial: int
    ) -> Bits:
        created = {"class_id": class_id, "serial": serial, "spawn_group": 0}
        details = {**created, "no_block": False, "active": False}
        header = {"gap": gap, "command": command, "details": details}
        return spelled(self._grammar.entity_header(class_count), header)


def _written(codec: Codec, raw: Any) -> Bits:
    codec.write(raw, stream := BitWriter())
    return Bits(stream.to_int(), stream.position)
