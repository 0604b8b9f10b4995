"""Integers on the wire, and arithmetic on them. Values wrap at 64 bits."""

import operator
from collections.abc import Sequence
from typing import Any

from grammar.errors import BadLayout, DoesNotFit, Malformed
from grammar.vocabulary.codec import Codec, Kind
from grammar.vocabulary.stream import BitReader, BitWriter

_WORD = 1 << 64
# How many values of one term `Sum.from_value` tries. Terms that do not overlap need only one.
_SEARCH_WIDTH = 64


def wrap(number: int, kind: Kind) -> int:
    lowest = -_WORD // 2 if kind is Kind.INT else 0
    return (number - lowest) % _WORD + lowest


def require_integer(codec: Codec, user: str) -> Codec:
    if not codec.is_integer:
        raise BadLayout(f"{user} needs an integer, and {codec.text} is a {codec.kind}")
    return codec


class Integer(Codec):
    def __init__(self, text: str, low: int, high: int) -> None:
        super().__init__()
        self.text, self.bounds = text, (low, high)
        self.kind = Kind.INT if low < 0 else Kind.UINT

    def checked(self, value: Any) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            raise DoesNotFit(f"{value!r} is not an integer") from None
        low, high = self.bounds
        if not low <= number <= high or wrap(number, self.kind) != number:
            raise DoesNotFit(f"{number} is outside {low} to {high}")
        return number

    def from_value(self, value: Any) -> Any:
        return self.checked(value)


class UInt(Integer):
    """`u(n)`: n bits, the lowest first."""

    def __init__(self, width: int) -> None:
        if not isinstance(width, int) or not 0 <= width <= 64:
            raise BadLayout(f"u() takes a width from 0 to 64, not {width!r}")
        super().__init__(f"u({width})", 0, (1 << width) - 1)
        self.width = width

    def read(self, stream: BitReader) -> int:
        return stream.read(self.width)

    def write(self, raw: int, stream: BitWriter) -> None:
        stream.write(raw, self.width)


class Constant(Integer):
    """A number that takes no bits."""

    def __init__(self, value: int) -> None:
        super().__init__(str(value), value, value)
        self.value = value

    def read(self, stream: BitReader) -> int:
        return self.value

    def write(self, raw: int, stream: BitWriter) -> None:
        pass


class Varint(Integer):
    """Bytes of seven data bits, the lowest first; a set top bit means that more follow.

    With `zigzag`, 0, 1, 2, 3 stand for 0, -1, 1, -2. The raw form is (number, count of bytes).
    """

    def __init__(self, width: int, *, zigzag: bool = False) -> None:
        low = -(1 << width - 1) if zigzag else 0
        name = ("zigzag" if zigzag else "varint") + ("" if width == 64 else str(width))
        super().__init__(name, low, low + (1 << width) - 1)
        self.width, self.zigzag = width, zigzag

    def read(self, stream: BitReader) -> tuple[int, int]:
        number = 0
        for count, shift in enumerate(range(0, self.width, 7), 1):
            group = stream.read(8)
            number |= (group & 127) << shift
            if group < 128:
                return number, count
        raise Malformed("a varint is too long")

    def write(self, raw: tuple[int, int], stream: BitWriter) -> None:
        number, count = raw
        for _ in range(count - 1):
            stream.write(number & 127 | 128, 8)
            number >>= 7
        stream.write(number, 8)

    def to_value(self, raw: tuple[int, int]) -> int:
        number = raw[0] & ((1 << self.width) - 1)
        return (number >> 1) ^ -(number & 1) if self.zigzag else number

    def from_value(self, value: Any) -> tuple[int, int]:
        number = self.checked(value)
        if self.zigzag:
            number = 2 * number if number >= 0 else -2 * number - 1
        return number, max(1, (number.bit_length() + 6) // 7)


Term = tuple[int, Codec]


class Sum(Integer):
    """`a * x + b * y + c`, with x and y in wire order. The raw form is a tuple of theirs."""

    def __init__(self, terms: Sequence[Term], constant: int = 0) -> None:
        low, high = _span(terms)
        pieces = [term.text if factor == 1 else f"{factor} * {term.text}" for factor, term in terms]
        text = " + ".join([*pieces, str(constant)] if constant else pieces)
        super().__init__(f"({text})", low + constant, high + constant)
        self.terms, self.constant = tuple(terms), constant
        self._coarsest_first = sorted(range(len(terms)), key=lambda i: -abs(terms[i][0]))

    def read(self, stream: BitReader) -> tuple[Any, ...]:
        return tuple(term.read(stream) for _, term in self.terms)

    def write(self, raw: tuple[Any, ...], stream: BitWriter) -> None:
        for (_, term), part in zip(self.terms, raw, strict=True):
            term.write(part, stream)

    def to_value(self, raw: tuple[Any, ...]) -> int:
        total = self.constant
        for (factor, term), part in zip(self.terms, raw, strict=True):
            total += factor * term.to_value(part)
        return wrap(total, self.kind)

    def from_value(self, value: Any) -> tuple[Any, ...]:
        raws = self._split(self.checked(value) - self.constant, self._coarsest_first)
        if raws is None:
            raise DoesNotFit(f"{self.text} cannot make {value}")
        return tuple(raws[i] for i in range(len(self.terms)))

    def _split(self, total: int, order: Sequence[int]) -> dict[int, Any] | None:
        """Find each term's share of `total`, as one finds the digits of a number."""
        if not order:
            return {} if total == 0 else None
        factor, term = self.terms[order[0]]
        low, high = _span([self.terms[i] for i in order[1:]])
        least, most = (total - high, total - low) if factor > 0 else (low - total, high - total)
        first = max(-(-least // (abs(factor) or 1)), term.bounds[0])
        last = min(most // (abs(factor) or 1), term.bounds[1], first + _SEARCH_WIDTH)
        for share in range(first, last + 1):
            try:
                raw = term.from_value(share)
            except DoesNotFit:
                continue
            if (rest := self._split(total - factor * share, order[1:])) is not None:
                return {order[0]: raw, **rest}
        return None


def _span(terms: Sequence[Term]) -> tuple[int, int]:
    ends = [(factor * term.bounds[0], factor * term.bounds[1]) for factor, term in terms]
    return sum(map(min, ends)), sum(map(max, ends))


def linear(*terms: Term) -> Codec:
    """Return a `Sum` of these terms, with nested sums and constants folded in."""
    flat: list[Term] = []
    constant = 0
    for factor, term in terms:
        if isinstance(term, Constant):
            constant += factor * term.value
        elif isinstance(term, Sum):
            flat += [(factor * inner, codec) for inner, codec in term.terms]
            constant += factor * term.constant
        else:
            flat.append((factor, require_integer(term, "arithmetic")))
    return Sum(flat, constant) if flat else Constant(constant)
