"""Generated layouts and declarations. Values, paths and tables are the spec tester's."""

import random
from itertools import product

from hypothesis import strategies as st

from grammar.errors import BadLayout
from grammar.vocabulary.expressions import evaluate
from grammar.vocabulary.field_codecs import Parameters
from runtime._tools.spec_tester.declarations import RANGES
from tests.support.recipes import game_spec

_CODE_SETS = [["0", "1"], ["1", "01", "00"], ["00", "10", "01", "11"], ["1", "0000000001", "01"]]


def _choices(branch):
    def spell(codes):
        pairs = st.tuples(*[branch] * len(codes))
        return pairs.map(lambda b: "choice({" + ", ".join(map("'{}': {}".format, codes, b)) + "})")

    return st.sampled_from(_CODE_SETS).flatmap(spell)


def _formatted(pattern, *parts):
    return st.builds(pattern.format, *parts)


def _is_affordable(expression):
    """A spec refuses the others, as tests/core/spec shows."""
    try:
        evaluate(expression, game_spec().grammar.codecs.names(Parameters()))
    except BadLayout as error:
        if "overlap too much" not in str(error):
            raise
        return False
    return True


_small = st.integers(-40, 40)
integer_layouts = st.recursive(
    _formatted("u({})", st.integers(0, 64) | st.integers(1, 9))
    | st.sampled_from(["varint", "varint32", "zigzag", "zigzag32", "ubitvar", "fpvar", "u(0) + 7"]),
    lambda inner: st.one_of(
        _formatted(
            "({} * {} + {})", st.integers(1, 300) | st.just(-2), inner.map("({})".format), _small
        ),
        _formatted("({} + 256 * ({}))", inner, inner),
        _formatted("signed({})", inner),
        _choices(inner),
    ),
    max_leaves=4,
)
_floats = st.floats(-1e6, 1e6, width=32)
_plain_floats = st.sampled_from(["f32", "coord", "normal", "precise_angle", "1.5"]) | _formatted(
    "scale({}, {}, {}, {})", integer_layouts, _floats, _floats, _floats
)
float_layouts = _plain_floats | _choices(_plain_floats)
layouts = st.one_of(
    integer_layouts,
    float_layouts,
    _formatted("boolean({})", integer_layouts),
    _formatted("seq({}, {}, zigzag32)", float_layouts, float_layouts),
    _formatted("present({}, {})", float_layouts, float_layouts),
    _formatted("unit_vector(seq({}, {}))", float_layouts, float_layouts),
    _choices(st.sampled_from(["blob(u(3))", "blob(2)", "blob(u(2) + 7)"])),
    st.just("string"),
).filter(_is_affordable)


def _noise(seed):
    """Random bytes, with enough low and zero ones to end varints and strings."""
    source = random.Random(seed)
    return bytes(source.getrandbits(source.choice((0, 3, 7, 8, 8, 8))) for _ in range(160))


noise = st.integers(0, 2**32).map(_noise) | st.binary(max_size=12).map(lambda b: b + bytes(150))

declarations = [
    {
        "encoder": encoder,
        "bit_count": bits,
        "encode_flags": flags,
        "low_value": low,
        "high_value": high,
    }
    for encoder, bits, (flags, low, high) in product(
        ["", "coord", "normal", "qangle_pitch_yaw", "qangle_precise"],
        [0, 8, 13, 32],
        RANGES,
    )
]
