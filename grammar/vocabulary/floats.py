"""Floats on the wire. Every operation rounds to float32, as the game's do."""

import math
import struct
from ctypes import c_float
from functools import cached_property
from numbers import Real
from typing import Any

from grammar.errors import BadLayout, DoesNotFit
from grammar.vocabulary.codec import Codec, Converted, Kind
from grammar.vocabulary.integers import Constant, UInt, require_integer, wrap


def single(number: float) -> float:
    """Round a number to float32."""
    return c_float(number).value


def real(value: Any) -> float:
    """Return a user's number as a float32, or raise `DoesNotFit`."""
    if not isinstance(value, Real):
        raise DoesNotFit(f"{value!r} is not a number")
    rounded = single(float(value))
    if math.isinf(rounded) and not math.isinf(value):
        raise DoesNotFit(f"{value!r} is too large for a 32-bit float")
    return rounded


def float_bits(number: float) -> int:
    return int.from_bytes(struct.pack("<f", single(number)), "little")


def bits_as_float(bits: int) -> float:
    return float(struct.unpack("<f", bits.to_bytes(4, "little"))[0])


class Float32(Converted):
    """`f32`: 32 bits taken as an IEEE 754 single. Given `constant`, that float, in no bits."""

    def __init__(self, constant: float | None = None) -> None:
        if constant is None:
            super().__init__(UInt(32), Kind.FLOAT, "f32")
        else:
            super().__init__(Constant(float_bits(constant)), Kind.FLOAT, repr(single(constant)))

    def to_value(self, raw: int) -> float:
        return bits_as_float(raw)

    def from_value(self, value: Any) -> Any:
        if isinstance(self.inner, Constant):
            if real(value) != self.to_value(self.inner.value):
                raise DoesNotFit(f"{value!r} is not {self.text}")
            return self.inner.value
        return float_bits(real(value))


class Scale(Converted):
    """`scale(x, step, span, low)`: the float `low + span * (x * step)`."""

    def __init__(self, inner: Codec, step: float, span: float = 1, low: float = 0) -> None:
        if not all(isinstance(number, int | float) for number in (step, span, low)):
            raise BadLayout("scale() takes an integer layout, then plain numbers")
        self.step, self.span, self.low = single(step), single(span), single(low)
        text = f"scale({inner.text}, {self.step!r}, {self.span!r}, {self.low!r})"
        super().__init__(require_integer(inner, "scale()"), Kind.FLOAT, text)

    def at(self, number: int) -> float:
        return single(self.low + single(self.span * single(single(number) * self.step)))

    def to_value(self, raw: Any) -> float:
        return self.at(wrap(self.inner.to_value(raw), Kind.INT))

    @cached_property
    def _range(self) -> list[float]:
        return sorted(map(self.at, self.inner.bounds))

    def from_value(self, value: Any) -> Any:
        wanted = real(value)
        low, high = self._range
        grain = abs(self.span * self.step)
        # A whole step of slack: ranges such as 0 to 360 stop one step short of their end.
        if not (math.isfinite(wanted) and low - grain * 1.01 <= wanted <= high + grain * 1.01):
            raise DoesNotFit(f"{value!r} is outside {low:g} to {high:g}")
        return self.inner.from_value(self._nearest(wanted))

    def _nearest(self, wanted: float) -> int:
        """Return the nearest step. If there are more steps than a float has digits, bisect."""
        first, last = self.inner.bounds
        rising = (grain := self.span * self.step) >= 0
        if grain and math.isfinite(steps := (wanted - self.low) / grain):
            below = math.floor(steps)
            under, over = wanted - self.at(below), self.at(below + 1) - wanted
            if first <= below < last and min(under, over) >= 0:
                return below + (over < under)
        while last - first > 1:
            middle = (first + last) // 2
            if (self.at(middle) < wanted) == rising:
                first = middle
            else:
                last = middle
        return min(first, last, key=lambda number: abs(self.at(number) - wanted))
