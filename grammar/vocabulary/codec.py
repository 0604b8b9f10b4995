"""The base class of all codecs.

    bits --read--> raw form --to_value---> value
    bits <-write-- raw form <-from_value-- value

The raw form keeps every branch taken and integer read, so it always gives the same bits back. A
value may have several encodings, and `from_value` picks the shortest.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from construct import Construct

from grammar.vocabulary.stream import BitReader, BitWriter


class Kind(StrEnum):
    INT = "int"
    UINT = "uint"
    FLOAT = "float"
    BOOL = "bool"
    STRING = "string"
    BYTES = "bytes"
    VECTOR = "vector"


@dataclass(frozen=True)
class Raw:
    """A value with its raw form, so that building it gives the same bits back."""

    value: Any
    raw: Any = field(compare=False)


def plain(parsed: Any) -> Any:
    """Return the value of something that was parsed, whether or not it is a `Raw`."""
    return parsed.value if isinstance(parsed, Raw) else parsed


class Span(NamedTuple):
    """The bits that one member of a structure was parsed from."""

    name: str
    """The member's name, with those of the structures around it: `details.class_id`."""
    codec: "Codec"
    start: int
    end: int
    value: Any


class Tracer(BitReader):
    """A reader that records the span of each value parsed, even if a later one fails."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.spans: list[Span] = []


class Codec(Construct):
    """A construct that reads and writes one value."""

    kind: Kind
    text: str
    """The codec as a spec's expression. Codecs with equal text are equal."""
    parts: tuple[Kind, ...] = ()
    """For a vector, whether each component is a FLOAT or an INT."""
    bounds: tuple[int, int]
    """For an integer, its least and greatest value."""

    @property
    def is_integer(self) -> bool:
        return self.kind in (Kind.INT, Kind.UINT)

    @property
    def is_number(self) -> bool:
        return self.kind in (Kind.INT, Kind.UINT, Kind.FLOAT, Kind.BOOL)

    def read(self, stream: BitReader) -> Any:
        raise NotImplementedError

    def write(self, raw: Any, stream: BitWriter) -> None:
        raise NotImplementedError

    def to_value(self, raw: Any) -> Any:
        return raw

    def from_value(self, value: Any) -> Any:
        """Return the raw form of `value`, or of the nearest value if the codec rounds.

        Raise `DoesNotFit` if there is none.
        """
        raise NotImplementedError

    def bit_count(self, raw: Any) -> int:
        stream = BitWriter()
        self.write(raw, stream)
        return stream.position

    def _parse(self, stream: BitReader, context: Any, path: str) -> Any:
        start, raw = stream.position, self.read(stream)
        if type(stream) is Tracer:
            name = ".".join(path.split(" -> ")[1:])
            stream.spans.append(Span(name, self, start, stream.position, self.to_value(raw)))
        return Raw(self.to_value(raw), raw) if stream.raw else self.to_value(raw)

    def _build(self, obj: Any, stream: BitWriter, context: Any, path: str) -> Any:
        self.write(obj.raw if isinstance(obj, Raw) else self.from_value(obj), stream)
        return obj

    def __repr__(self) -> str:
        return self.text


class Converted(Codec):
    """A codec that reads the bits of `inner` as another kind of value."""

    def __init__(self, inner: Codec, kind: Kind, text: str) -> None:
        super().__init__()
        self.inner, self.kind, self.text = inner, kind, text

    def read(self, stream: BitReader) -> Any:
        return self.inner.read(stream)

    def write(self, raw: Any, stream: BitWriter) -> None:
        self.inner.write(raw, stream)
