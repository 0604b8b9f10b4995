"""The codecs that are made of others: choices, vectors, strings and blobs."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

from grammar.errors import BadLayout, DoesNotFit, Malformed
from grammar.text import from_text, to_text
from grammar.vocabulary.codec import Codec, Converted, Kind
from grammar.vocabulary.floats import Float32, real, single
from grammar.vocabulary.integers import Constant, UInt, linear, require_integer, wrap
from grammar.vocabulary.stream import BitReader, BitWriter

# Vectors reach tables as 64-bit floats, which hold integers exactly up to here.
_EXACT_IN_A_DOUBLE = 2**53


class PrefixCode:
    """Codes of 0s and 1s, first bit on the left, none of which starts another."""

    def __init__(self, codes: Sequence[str]) -> None:
        if not codes or any(not isinstance(code, str) or set(code) - {"0", "1"} for code in codes):
            raise BadLayout("a choice needs codes made of 0 and 1, in quotes")
        for shorter, longer in pairwise(sorted(codes)):
            if longer.startswith(shorter):
                raise BadLayout(f"the code {shorter!r} is the start of {longer!r}")
        self._codes = frozenset(codes)
        self._starts = {code[:length] for code in codes for length in range(len(code))}

    def read(self, stream: BitReader) -> str:
        code = ""
        while code not in self._codes:
            if code not in self._starts:
                raise Malformed(f"no choice has the code {code}")
            code += "01"[stream.read(1)]
        return code

    def write(self, code: str, stream: BitWriter) -> None:
        stream.write(int(code[::-1] or "0", 2), len(code))


def _with_float_constants(codecs: Sequence[Codec]) -> list[Codec]:
    """Turn integer constants into floats if any codec is a float: `0` then means `0.0`."""
    if all(codec.kind is not Kind.FLOAT for codec in codecs):
        return list(codecs)
    return [Float32(codec.value) if isinstance(codec, Constant) else codec for codec in codecs]


class Choice(Codec):
    """`choice({code: layout, ...})`. The raw form is (code, the branch's raw form)."""

    def __init__(self, branches: Mapping[str, Codec]) -> None:
        super().__init__()
        self._code = PrefixCode(list(branches))
        codecs = _with_float_constants(list(branches.values()))
        self.branches = dict(zip(branches, codecs, strict=True))
        self.text = f"choice({self.branches})"
        self.kind, self.parts = codecs[0].kind, codecs[0].parts
        if all(codec.is_integer for codec in codecs):
            self.bounds = min(one.bounds[0] for one in codecs), max(one.bounds[1] for one in codecs)
            self.kind = Kind.INT if self.bounds[0] < 0 else Kind.UINT
        elif any((codec.kind, codec.parts) != (self.kind, self.parts) for codec in codecs):
            raise BadLayout("the branches of a choice must give the same kind of value")

    def read(self, stream: BitReader) -> tuple[str, Any]:
        code = self._code.read(stream)
        return code, self.branches[code].read(stream)

    def write(self, raw: tuple[str, Any], stream: BitWriter) -> None:
        self._code.write(raw[0], stream)
        self.branches[raw[0]].write(raw[1], stream)

    def to_value(self, raw: tuple[str, Any]) -> Any:
        value = self.branches[raw[0]].to_value(raw[1])
        return wrap(value, self.kind) if self.kind is Kind.INT else value

    def from_value(self, value: Any) -> tuple[str, Any]:
        raws, reasons = [], []
        for code, branch in self.branches.items():
            try:
                raws.append((code, branch.from_value(value)))
            except DoesNotFit as error:
                reasons.append(str(error))
        if not raws:
            raise DoesNotFit(reasons[-1] if len(set(reasons)) == 1 else self._refusal(value))
        if len(raws) == 1:
            return raws[0]
        return min(raws, key=lambda raw: (self._distance(raw, value), self.bit_count(raw)))

    def _refusal(self, value: Any) -> str:
        if self.is_integer and not self.bounds[0] <= value <= self.bounds[1]:
            return f"{value} is outside {self.bounds[0]} to {self.bounds[1]}"
        return f"no branch of {self.text} holds {value!r}"

    def _distance(self, raw: tuple[str, Any], value: Any) -> float:
        if self.kind is Kind.FLOAT:
            return float(abs(self.to_value(raw) - real(value)))
        if self.kind is Kind.VECTOR:
            return math.dist(self.to_value(raw), [real(part) for part in value])
        return 0


class Boolean(Converted):
    """`boolean(x)`: whether x is not 0."""

    def __init__(self, inner: Codec) -> None:
        super().__init__(require_integer(inner, "boolean()"), Kind.BOOL, f"boolean({inner.text})")

    def to_value(self, raw: Any) -> bool:
        return bool(self.inner.to_value(raw))

    def from_value(self, value: Any) -> Any:
        if value not in (False, True):
            raise DoesNotFit(f"{value!r} is neither true nor false")
        return self.inner.from_value(int(value))


def _components(value: Any, count: int) -> Sequence[Any]:
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or len(value) != count:
        raise DoesNotFit(f"{value!r} is not {count} numbers")
    return tuple(value)


class Seq(Codec):
    """`seq(x, y, ...)`: a vector of numbers."""

    kind = Kind.VECTOR

    def __init__(self, *members: Codec) -> None:
        super().__init__()
        self.members = _with_float_constants(members)
        self.text = f"seq({', '.join(member.text for member in self.members)})"
        self.parts = tuple(Kind.INT if codec.is_integer else codec.kind for codec in self.members)
        if not members or set(self.parts) - {Kind.INT, Kind.FLOAT}:
            raise BadLayout("seq() takes one or more integers or floats")
        for member in self.members:
            if member.is_integer and max(map(abs, member.bounds)) > _EXACT_IN_A_DOUBLE:
                raise BadLayout(f"{member.text} is too wide for seq(): use varint32 or zigzag32")

    def read(self, stream: BitReader) -> tuple[Any, ...]:
        return tuple(member.read(stream) for member in self.members)

    def write(self, raw: tuple[Any, ...], stream: BitWriter) -> None:
        for member, part in zip(self.members, raw, strict=True):
            member.write(part, stream)

    def to_value(self, raw: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(member.to_value(part) for member, part in zip(self.members, raw, strict=True))

    def from_value(self, value: Any) -> tuple[Any, ...]:
        parts = _components(value, len(self.members))
        return tuple(
            member.from_value(part) for member, part in zip(self.members, parts, strict=True)
        )


class UnitVector(Codec):
    """`unit_vector(xy)`: two floats, then a bit that is set if the implied third is negative."""

    kind = Kind.VECTOR
    parts = (Kind.FLOAT,) * 3
    # How far a given third component may lie from the implied one. Near the equator, rounding
    # the other two to 11 bits moves it by 0.04.
    _TOLERANCE = 0.25

    def __init__(self, xy: Codec) -> None:
        super().__init__()
        if xy.parts != (Kind.FLOAT, Kind.FLOAT):
            raise BadLayout("unit_vector() takes a vector of two floats")
        self.xy, self.negative = xy, UInt(1)
        self.text = f"unit_vector({xy.text})"

    def read(self, stream: BitReader) -> tuple[Any, int]:
        return self.xy.read(stream), self.negative.read(stream)

    def write(self, raw: tuple[Any, int], stream: BitWriter) -> None:
        self.xy.write(raw[0], stream)
        self.negative.write(raw[1], stream)

    def to_value(self, raw: tuple[Any, int]) -> tuple[float, float, float]:
        x, y = self.xy.to_value(raw[0])
        rest = 1 - x * x - y * y
        z = single(math.sqrt(rest)) if rest > 0 else 0.0
        return x, y, -z if raw[1] else z

    def from_value(self, value: Any) -> tuple[Any, int]:
        x, y, z = _components(value, 3)
        raw = self.xy.from_value((x, y)), int(math.copysign(1, real(z)) < 0)
        if not abs(self.to_value(raw)[2] - z) <= self._TOLERANCE:
            raise DoesNotFit(f"{value!r} is not of length 1")
        return raw


class String(Codec):
    """`string`: bytes up to a zero byte. The raw form is the bytes, and the value their text."""

    kind = Kind.STRING
    text = "string"

    def read(self, stream: BitReader) -> bytes:
        return stream.read_to_zero()

    def write(self, raw: bytes, stream: BitWriter) -> None:
        stream.write_bytes(raw, 8 * len(raw) + 8)

    def to_value(self, raw: bytes) -> str:
        return to_text(raw)

    def from_value(self, value: Any) -> bytes:
        if not isinstance(value, str | bytes):
            raise DoesNotFit(f"{value!r} is not text")
        if 0 in (data := from_text(value)):
            raise DoesNotFit(f"{value!r} holds a zero byte, which would end it")
        return data


class Blob(Codec):
    """`blob(length)`: a length, then that many bytes.

    The raw form is (the length's raw form, bytes). With `unit=1` the length counts bits, and the
    last byte is filled up with zeros.
    """

    kind = Kind.BYTES

    def __init__(self, length: Codec, unit: int = 8) -> None:
        super().__init__()
        self.length, self.unit = require_integer(length, "blob()"), unit
        self.text = f"{'blob' if unit == 8 else 'bits'}({length.text})"

    def read(self, stream: BitReader) -> tuple[Any, bytes]:
        length = self.length.read(stream)
        if (count := self.length.to_value(length)) < 0:
            raise Malformed("a length is negative")
        return length, stream.read_bytes(count * self.unit)

    def write(self, raw: tuple[Any, bytes], stream: BitWriter) -> None:
        self.length.write(raw[0], stream)
        stream.write_bytes(raw[1], self.length.to_value(raw[0]) * self.unit)

    def to_value(self, raw: tuple[Any, bytes]) -> bytes:
        return raw[1]

    def from_value(self, value: Any) -> tuple[Any, bytes]:
        if not isinstance(value, bytes | bytearray):
            raise DoesNotFit(f"{value!r} is not bytes")
        if not isinstance(self.length, Constant):
            return self.length.from_value(8 * len(value) // self.unit), bytes(value)
        bits = self.length.value * self.unit
        if len(value) != (bits + 7) // 8 or int.from_bytes(value, "little") >> bits:
            raise DoesNotFit(f"{value!r} is not {bits} bits long")
        return self.length.value, bytes(value)


def signed(magnitude: Codec) -> Codec:
    """`signed(x)`: a bit that is set for negative, then x."""
    return Choice({"0": magnitude, "1": linear((-1, magnitude))})


def present(*members: Codec) -> Codec:
    """`present(x, y, ...)`: a bit for each member, then those whose bit is set. The rest are 0."""
    if len(members) > 8:
        raise BadLayout("present() takes at most 8 members")
    zeros = [Float32(0) if member.kind is Kind.FLOAT else Constant(0) for member in members]
    branches = {}
    for mask in product("01", repeat=len(members)):
        chosen = (m if bit == "1" else z for bit, m, z in zip(mask, members, zeros, strict=True))
        branches["".join(mask)] = Seq(*chosen)
    return Choice(branches)
