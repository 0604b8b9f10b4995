"""Set-up of a quantized float: from a field's declaration to its layout.

Which escape bits exist hangs on equality tests, so each operation must round to float32.
"""

import math
from enum import IntFlag

from grammar.errors import BadLayout
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.composites import Choice
from grammar.vocabulary.floats import Float32, Scale, single
from grammar.vocabulary.integers import UInt


class Flag(IntFlag):
    DOWN = 1
    UP = 2
    ZERO = 4
    INTEGERS = 8


def quantized(bits: int, encode_flags: int, low: float, high: float) -> Codec:
    """Return `u(bits)` spread from low to high, after a bit for each exact value it would miss."""
    low, high = single(low), single(high)
    if not 0 < bits < 32:
        raise BadLayout(f"a quantized float takes 1 to 31 bits, not {bits}")
    flags = _effective_flags(Flag(encode_flags & 15), low, high)
    if flags & Flag.DOWN:
        high = single(high - single(single(high - low) / 2**bits))
    elif flags & Flag.UP:
        low = single(low + single(single(high - low) / 2**bits))
    if flags & Flag.INTEGERS and math.isfinite(width := single(high - low)):
        whole = 1 << (math.ceil(max(width, 1)) - 1).bit_length()
        bits = max(bits, whole.bit_length())
        high = single(single(low + whole) - single(whole / 2**bits))

    span, top = single(high - low), single(2**bits - 1)
    grid = Scale(UInt(bits), single(1 / top), span, low)
    multiplier = _multiplier(top, span)

    layout: Codec = grid
    for flag, exact in ((Flag.ZERO, 0.0), (Flag.UP, high), (Flag.DOWN, low)):
        steps = single(single(exact - low) * multiplier)
        on_grid = math.isfinite(steps) and grid.at(int(steps)) == exact
        if flags & flag and not on_grid:
            layout = Choice({"1": Float32(exact), "0": layout})
    return layout


def _effective_flags(flags: Flag, low: float, high: float) -> Flag:
    if (low == 0 and flags & Flag.DOWN) or (high == 0 and flags & Flag.UP):
        flags &= ~Flag.ZERO
    if low == 0 and flags & Flag.ZERO:
        flags = flags & ~Flag.ZERO | Flag.DOWN
    if high == 0 and flags & Flag.ZERO:
        flags = flags & ~Flag.ZERO | Flag.UP
    if low > 0 or high < 0:
        flags &= ~Flag.ZERO
    if flags & Flag.INTEGERS:
        return Flag.INTEGERS
    if flags & Flag.DOWN and flags & Flag.UP:
        raise BadLayout("a quantized float cannot round both down and up")
    return flags


def _multiplier(top: float, span: float) -> float:
    """Return the steps per unit, lowered until the range's end cannot pass the last step."""
    ideal = single(top / span) if span else top
    for damping in (1, 0.9999, 0.99, 0.9, 0.8, 0.7):
        multiplier = single(ideal * single(damping))
        if not single(multiplier * span) > top:
            break
    return multiplier
