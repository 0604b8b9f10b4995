"""Bounds on what a spec's layout may cost to lower and to write. Real ones are far below them."""

from collections.abc import Callable, Iterable, Sequence

from grammar.errors import BadLayout
from grammar.vocabulary.codec import Codec, Converted
from grammar.vocabulary.composites import Blob, Choice, Seq, String, UnitVector
from grammar.vocabulary.integers import Sum, UInt, Varint

# Lowering recurses once for each read, and a structure strings several integers together.
_MOST_READS, _MOST_READS_IN_AN_INTEGER = 96, 24
_LONGEST_CODE = 32
_MOST_TRIES = 20_000
_TRIES_A_TERM = 65


def require_affordable(codec: Codec) -> None:
    most = _MOST_READS_IN_AN_INTEGER if codec.is_integer else _MOST_READS
    if _reads(codec) > most:
        raise BadLayout(f"it makes more than {most} reads for one value")
    if _tries(codec) > _MOST_TRIES:
        raise BadLayout("the terms of its sum overlap too much for a value to be written")


def fewest_bits(codec: Codec) -> int:
    match codec:
        case UInt():
            return codec.width
        case Varint() | String():
            return 8
        case Choice():
            return min(len(code) + fewest_bits(branch) for code, branch in codec.branches.items())
    return sum(map(fewest_bits, _parts(codec)))


def _parts(codec: Codec) -> Sequence[Codec]:
    match codec:
        case Choice():
            return list(codec.branches.values())
        case Sum():
            return [term for _, term in codec.terms]
        case Seq():
            return codec.members
        case Converted():
            return [codec.inner]
        case UnitVector():
            return [codec.xy, codec.negative]
        case Blob():
            return [codec.length]
    return ()


def _reads(codec: Codec) -> int:
    """Return the number of reads along a codec's longest branch."""
    combine: Callable[[Iterable[int]], int] = sum
    if isinstance(codec, Choice):
        if max(map(len, codec.branches)) > _LONGEST_CODE:
            raise BadLayout(f"a code of a choice is over {_LONGEST_CODE} bits long")
        combine = max
    return max(combine(map(_reads, _parts(codec))) + isinstance(codec, Choice), 1)


def _tries(codec: Codec) -> int:
    """Return how many tries it takes at worst to encode a value. A sum tries each term's shares."""
    if not isinstance(codec, Sum):
        return sum(map(_tries, _parts(codec))) or 1
    tries, finer_span = 0, 0
    for factor, term in sorted(codec.terms, key=lambda pair: abs(pair[0])):
        span = term.bounds[1] - term.bounds[0]
        shares = min(finer_span // (abs(factor) or 1) + 1, span + 1, _TRIES_A_TERM)
        tries, finer_span = shares * (tries + _tries(term)), finer_span + abs(factor) * span
    return tries
