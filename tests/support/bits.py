"""Bits written out by hand, in the order that they are read."""

import pytest

from grammar.errors import OutOfBits
from grammar.vocabulary.stream import BitReader, BitWriter


def u(value, width):
    return f"{value:0{width}b}"[::-1]


def text(data):
    return "".join(u(byte, 8) for byte in data)


def reader(bits, **options):
    bits = bits.replace(" ", "")
    data = int(bits[::-1] or "0", 2).to_bytes(len(bits) // 8 + 1, "little")
    return BitReader(data, len(bits), **options)


def bits_of(layout, value, **context):
    stream = BitWriter()
    layout.build_stream(value, stream, **context)
    return u(stream.to_int(), stream.position) if stream.position else ""


def pin(layout, value, bits):
    """Both ways; with bits left over; and one bit short."""
    bits = bits.replace(" ", "")
    stream = reader(bits + "1011")
    assert layout.parse_stream(stream) == value
    assert stream.position == len(bits)
    assert bits_of(layout, value) == bits
    with pytest.raises(OutOfBits):
        layout.parse_stream(reader(bits[:-1]))
