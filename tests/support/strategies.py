"""Generated layouts, values and schemas."""

import random
from itertools import product

from hypothesis import reject
from hypothesis import strategies as st

from grammar.errors import BadLayout, GrammarError
from grammar.string_tables import TableFormat
from grammar.vocabulary.expressions import evaluate
from grammar.vocabulary.field_codecs import Parameters
from grammar.vocabulary.stream import parse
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


@st.composite
def raw_values(draw, layout):
    """Any spelling of any value: what the layout reads from noise."""
    for _ in range(8):
        try:
            return parse(layout, draw(noise), raw=True)
        except GrammarError:
            continue
    return reject()


_components = st.integers(0, 3) | st.integers(0, 40) | st.integers(0, 2**20)
path_lists = st.sets(st.lists(_components, min_size=1, max_size=9).map(tuple), max_size=12).map(
    sorted
)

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
        [(0, 0, 1), (1, -4, 12), (2, 0, 60), (4, -4096, 4096), (-8, 0, 5), (5, -1000.5, 77.7)],
    )
]

_keys = st.builds(
    bytes.__add__,
    st.sampled_from([b"", b"npc_dota_hero_", b"item_", "héros_".encode(), b"x" * 40]),
    st.binary(max_size=4).map(lambda data: data.replace(b"\0", b"0")),
)


@st.composite
def table_rows(draw, table, most=45):
    """(index, key, value) by rising index, for one message."""
    if table.fixed_size:
        size = (table.size_bits + 7) // 8
        data = st.integers(0, 2**table.size_bits - 1).map(lambda n: n.to_bytes(size, "little"))
    else:
        data = st.binary(max_size=9) | st.integers(20, 200).map(lambda count: b"ab" * count)
    indices = draw(st.sets(st.integers(0, 50) | st.integers(0, 5000), max_size=most))
    return [(index, draw(st.none() | _keys), draw(st.none() | data)) for index in sorted(indices)]


table_formats = st.builds(
    TableFormat, st.booleans(), st.integers(0, 70), st.integers(0, 7), st.booleans()
)
