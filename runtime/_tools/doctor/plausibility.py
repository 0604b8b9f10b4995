"""How surprising a value is, in bits. Of two ways to read the same bits, the duller is likelier."""

import math
from typing import Any

from grammar.vocabulary.floats import bits_as_float, float_bits

_LARGEST_FLOAT = bits_as_float(0x7F7FFFFF)
_MANTISSA_BITS = 23
_ABSURD = 60.0
_INTEGER_BIT = 1.15  # over 1, since small numbers are the commoner
_NEGATIVE = 3.0
_LETTER, _OTHER_CHARACTER, _BYTE = 5.0, 20.0, 9.0


def surprise(value: Any) -> float:
    if isinstance(value, tuple):
        return sum(map(surprise, value))
    if not value or value is True:
        return 0.0
    if isinstance(value, int):
        size = math.log2(1 + abs(value))
        return _INTEGER_BIT * size + (value < -1) * (_NEGATIVE + size / 4)
    if isinstance(value, float):
        return _of_float(abs(value))
    if isinstance(value, str):
        return sum(
            _LETTER if c.isprintable() and c != "\ufffd" else _OTHER_CHARACTER for c in value
        )
    return _BYTE * (1 + len(value))


def _of_float(size: float) -> float:
    """Rate a float. Games hold round numbers of everyday size, and the largest for "never"."""
    if size in (_LARGEST_FLOAT, math.inf):
        return 6.0
    if not 1e-10 < size < 1e10:
        return _ABSURD
    mantissa = float_bits(size) | 1 << _MANTISSA_BITS
    digits = _MANTISSA_BITS + 1 - (mantissa & -mantissa).bit_length()
    return 3.0 + digits + abs(math.log2(size)) / 3
