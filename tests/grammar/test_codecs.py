import math

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from grammar.errors import BadLayout, DoesNotFit, Malformed
from grammar.vocabulary.codec import Kind
from grammar.vocabulary.expressions import as_codec, evaluate
from grammar.vocabulary.field_codecs import Parameters
from grammar.vocabulary.floats import single
from grammar.vocabulary.quantized import quantized
from grammar.vocabulary.stream import BitReader, BitWriter, build, parse
from runtime._tools.spec_tester.strategies import raw_values
from tests.support.bits import bits_of, pin, reader, text, u
from tests.support.recipes import game_spec
from tests.support.strategies import declarations, layouts, noise
from tests.support.views import exactly

CODECS = game_spec().grammar.codecs
ONE, TWO = u(0x3F800000, 32), u(0x40000000, 32)


def codec(expression, **parameters):
    return as_codec(evaluate(expression, CODECS.names(Parameters(**parameters))))


@pytest.mark.parametrize(
    ("expression", "value", "bits"),
    [
        ("u(5)", 6, "01100"),
        ("u(64)", 2**63 + 1, "1" + "0" * 62 + "1"),
        ("varint", 0, text(b"\x00")),
        ("varint", 128, text(b"\x80\x01")),
        ("varint", 2**64 - 1, text(b"\xff" * 9 + b"\x01")),
        ("varint32", 2**32 - 1, text(b"\xff\xff\xff\xff\x0f")),
        ("zigzag", -1, text(b"\x01")),
        ("zigzag", 1, text(b"\x02")),
        ("zigzag", -(2**63), text(b"\xff" * 9 + b"\x01")),
        ("zigzag32", -65, text(b"\x81\x01")),
        ("varint - 1", -1, text(b"\x00")),
        ("ubitvar", 4, u(4, 6)),
        ("ubitvar", 55, u(0x0D7, 10)),
        ("ubitvar", 554, u(0x8AA, 14)),
        ("ubitvar", 4096, "0000 11" + u(256, 28)),
        ("fpvar", 3, "1 11"),
        ("fpvar", 4, "01 0010"),
        ("fpvar", 16, "001" + u(16, 10)),
        ("fpvar", 1024, "0001" + u(1024, 17)),
        ("fpvar", 2**17, "0000" + u(2**17, 31)),
        ("polymorphic_pointer", 5, "1" + u(2, 6)),
        ("f32", 1.0, ONE),
        ("string", "hé", text(b"h\xc3\xa9\x00")),
        ("blob(varint32)", b"\x00\xff", text(b"\x02\x00\xff")),
        ("coord", 0.0, "00"),
        ("coord", 3.0, "10 0" + u(2, 14)),
        ("coord", -0.25, "01 1" + u(8, 5)),
        ("coord", -16384.5, "11 1" + u(16383, 14) + u(16, 5)),
        ("normal", -1.0, "1" + "1" * 11),
    ],
)
def test_known_bits(expression, value, bits):
    pin(codec(expression), value, bits)


@pytest.mark.parametrize(
    ("section", "name", "parameters", "value", "bits"),
    [
        ("types", "bool", {}, True, "1"),
        ("types", "GameTick_t", {}, 3, text(b"\x06")),
        ("types", "MatchID_t", {}, 7518690009, text(bytes.fromhex("d9b598811c"))),
        ("types", "float32", {"bits": 32}, 2.0, TWO),
        ("types", "float32", {"encoder": "coord", "bits": 8}, 0.0, "00"),
        ("types", "Vector2D", {}, (1.0, 2.0), ONE + TWO),
        ("types", "Vector", {"encoder": "coord"}, (0.0, 0.5, 0.0), "00 010" + u(16, 5) + "00"),
        ("types", "Vector", {"encoder": "normal"}, (0.0, 0.0, -1.0), "00 1"),
        ("types", "Vector", {"encoder": "normal"}, (0.0, 1.0, 0.0), "01 0" + "1" * 11 + "0"),
        ("types", "Quaternion", {}, (1.0, 2.0, 1.0, 2.0), (ONE + TWO) * 2),
        ("types", "CTransform", {}, (1.0, 2.0) * 3, (ONE + TWO) * 3),
        ("types", "QAngle", {"bits": 2}, (90.0, 180.0, 270.0), "10 01 11"),
        ("types", "QAngle", {"bits": 32, "encoder": "qangle_precise"}, (1.0,) * 3, ONE * 3),
        ("types", "QAngle", {"bits": 2, "encoder": "qangle_pitch_yaw"}, (90, 180, 0), "10 01"),
        ("types", "QAngle", {"encoder": "qangle_pitch_yaw"}, (1.0, 2.0, 0.0), ONE + TWO),
        ("types", "QAngle", {"encoder": "qangle_precise"}, (0, -90, 0), "010" + u(2**18, 20)),
        ("types", "QAngle", {}, (0.0, 0.0, 1.0), "001 100" + u(0, 14)),
        ("encoders", "fixed8", {"type": "uint8"}, 200, u(200, 8)),
        ("encoders", "fixed8", {"type": "int8"}, -56, u(200, 8)),
        ("encoders", "fixed64", {}, 1, u(1, 64)),
        ("codecs", "default", {}, 3, text(b"\x03")),
        ("codecs", "default", {"signed_enum": True}, -2, text(b"\x03")),
        ("fields", "m_flRuneTime", {"bits": 4}, 9, "1001"),
    ],
)
def test_known_bits_of_the_specs_rows(section, name, parameters, value, bits):
    pin(CODECS.of(CODECS.spec[section][name], Parameters(**parameters)), value, bits)


@pytest.mark.parametrize(
    ("declaration", "escape", "step", "value"),
    [
        ((13, 1, 0, 256), None, 4864, 152),
        ((10, -8, 0, 5), None, 128, 1),
        ((8, 5, -4, 12), None, 80, 1),
        ((8, 2, 0, 60), 60, 100, 23.671877),
        ((10, 2, 0, 102.3), 102.3, 1, 0.1998047),
        ((18, 4, -4096, 4096), 0, 140000, 279.0166),
        ((20, 0, 0, 65536), None, 4800, 300.00027),
    ],
)
def test_quantized_floats(declaration, escape, step, value):
    layout = quantized(*declaration)
    bits = "0" * (escape is not None) + u(step, declaration[0])
    assert layout.parse_stream(reader(bits)) == pytest.approx(value, rel=2e-7)
    assert bits_of(layout, value) == bits
    if escape is not None:
        pin(layout, single(escape), "1")


@given(layouts, noise)
def test_any_layout_builds_the_bits_that_it_parsed(expression, data):
    layout = codec(expression)
    try:
        raw = layout.parse_stream(source := BitReader(data, raw=True))
    except Malformed:
        reject()
    layout.build_stream(raw, copy := BitWriter())
    assert copy.position == source.position
    assert copy.to_int() == int.from_bytes(data, "little") % (1 << source.position)
    assert exactly(parse(layout, data)) == exactly(raw.value)


SPELLED_IN_SPECS = {
    row["wire"]
    for section in ("types", "encoders", "var_serializers", "codecs")
    for row in CODECS.spec[section].values()
    if "wire" in row
}


@pytest.mark.parametrize("expression", sorted(SPELLED_IN_SPECS), ids=lambda e: e.strip()[:24])
@given(data=st.data())
def test_every_codec_keeps_its_bits_and_its_values(expression, data):
    declared = data.draw(st.sampled_from(declarations)).values()
    names = ("encoder", "bits", "flags", "low", "high")
    layout = codec(expression, **dict(zip(names, declared, strict=True)))
    raw = data.draw(raw_values(layout))
    assert parse(layout, build(layout, raw), raw=True).raw == raw.raw
    numbers = raw.value if layout.kind is Kind.VECTOR else [raw.value]
    wrapped = layout.is_integer and raw.value < layout.bounds[0]
    if not wrapped and not any(isinstance(n, float) and math.isnan(n) for n in numbers):
        assert parse(layout, build(layout, raw.value)) == raw.value


def test_one_value_can_have_two_spellings():
    layout, present_zero = codec("angles", encoder="qangle_precise"), "100" + u(2**19, 20)
    raw = layout.parse_stream(reader(present_zero, raw=True))
    assert raw.value == (0, 0, 0)
    assert (bits_of(layout, raw), bits_of(layout, raw.value)) == (present_zero, "000")


def test_text_that_is_not_utf8_keeps_its_bytes():
    value = parse(codec("string"), b"a\xff\x00")
    assert (value, value.raw, build(codec("string"), value)) == ("a\ufffd", b"a\xff", b"a\xff\x00")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("u(3)", 8),
        ("u(3)", 1.5),
        ("varint", -1),
        ("varint32", 2**32),
        ("ubitvar", "1"),
        ("2 * u(3)", 3),
        ("coord", 20000),
        ("quantized(8, 0, 0, 1)", 1.1),
        ("quantized(8, 0, 0, 1)", math.nan),
        ("f32", 1e39),
        ("string", "a\0b"),
        ("boolean(u(1))", 2),
        ("seq(f32, f32)", (1, 2, 3)),
        ("unit_vector(seq(normal, normal))", (0, 0, 0)),
        ("blob(u(1))", b"ab"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(expression, value):
    with pytest.raises(DoesNotFit):
        build(codec(expression), value)


@pytest.mark.parametrize(
    ("expression", "data"), [("varint32", b"\x80" * 5 + b"\0"), ("choice({'1': 0})", b"\0")]
)
def test_bits_that_mean_nothing_are_refused(expression, data):
    with pytest.raises(Malformed):
        parse(codec(expression), data)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("varnt", "Did you mean 'varint'"),
        ("chioce({'0': 1})", "Did you mean 'choice'"),
        ("u(65)", "0 to 64"),
        ("u()", "wrong arguments"),
        ("u(3", "cannot read"),
        ("choice({'0': 1, '01': 2})", "is the start of"),
        ("choice({'0': 1, '0': 2})", "same code twice"),
        ("choice({0: 1})", "in quotes"),
        ("choice({'0': string, '1': f32})", "same kind"),
        ("f32 + 1", "needs an integer"),
        ("u(3) / 2", r"use scale\(\)"),
        ("u(1) if u(1) else u(2)", "cannot read bits"),
        ("seq(varint)", "too wide"),
        ("9 ** 9 ** 9", "too large"),
        ("__import__('os')", "unknown function"),
        ("varint.width", "not allowed"),
        ("[x for x in (1,)]", "not allowed"),
    ],
)
def test_a_bad_expression_is_explained(expression, cause):
    with pytest.raises(BadLayout, match=cause):
        codec(expression)
