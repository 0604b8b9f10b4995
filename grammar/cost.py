"""Bounds on what a spec's layout may cost to lower and to write. Real ones are far below them."""

from collections.abc import Callable, Iterable, Sequence

from grammar.composites import Blob, Choice, Seq, String, UnitVector
from grammar.errors import BadLayout
from grammar.integers import Sum, UInt, Varint
from grammar.wire import Viewed, Wire

# Lowering recurses once for each read, and a structure strings several integers together.
_MOST_READS, _MOST_READS_IN_AN_INTEGER = 96, 24
_LONGEST_CODE = 32
_MOST_TRIES = 20_000
_TRIES_A_TERM = 65


def require_affordable(wire: Wire) -> None:
    most = _MOST_READS_IN_AN_INTEGER if wire.is_integer else _MOST_READS
    if _reads(wire) > most:
        raise BadLayout(f"it makes more than {most} reads for one value")
    if _tries(wire) > _MOST_TRIES:
        raise BadLayout("the terms of its sum overlap too much for a value to be written")


def fewest_bits(wire: Wire) -> int:
    match wire:
        case UInt():
            return wire.width
        case Varint() | String():
            return 8
        case Choice():
            return min(len(code) + fewest_bits(branch) for code, branch in wire.branches.items())
    return sum(map(fewest_bits, _parts(wire)))


def _parts(wire: Wire) -> Sequence[Wire]:
    match wire:
        case Choice():
            return list(wire.branches.values())
        case Sum():
            return [term for _, term in wire.terms]
        case Seq():
            return wire.members
        case Viewed():
            return [wire.inner]
        case UnitVector():
            return [wire.xy, wire.negative]
        case Blob():
            return [wire.length]
    return ()


def _reads(wire: Wire) -> int:
    """Along its longest branch."""
    combine: Callable[[Iterable[int]], int] = sum
    if isinstance(wire, Choice):
        if max(map(len, wire.branches)) > _LONGEST_CODE:
            raise BadLayout(f"a code of a choice is over {_LONGEST_CODE} bits long")
        combine = max
    return max(combine(map(_reads, _parts(wire))) + isinstance(wire, Choice), 1)


def _tries(wire: Wire) -> int:
    """At worst, to find the bits of a value. A sum tries each share that a term could take."""
    if not isinstance(wire, Sum):
        return sum(map(_tries, _parts(wire))) or 1
    tries, finer_span = 0, 0
    for factor, term in sorted(wire.terms, key=lambda pair: abs(pair[0])):
        span = term.bounds[1] - term.bounds[0]
        shares = min(finer_span // (abs(factor) or 1) + 1, span + 1, _TRIES_A_TERM)
        tries, finer_span = shares * (tries + _tries(term)), finer_span + abs(factor) * span
    return tries
