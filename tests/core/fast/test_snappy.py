"""The kernel unpacks snappy as the format's description says, and leaves the rest to Python."""

import pytest

import runtime.decode as decode
from runtime._query.session import session_of
from tests.support.recipes import skirmish
from tests.support.unpacking import unpacked_by_kernel

DIGITS = b"0123456789"


@pytest.fixture(scope="module")
def reader():
    with decode.open(skirmish().finish()) as replay:
        yield session_of(replay).reader


@pytest.mark.parametrize(
    ("packed", "plain"),
    [
        (b"\x00", b""),
        (b"\x07\x08xab\x01\x02", b"xababab"),  # the description's own example
        (b"\x14\x24" + DIGITS + b"\x26\x0a\x00", DIGITS * 2),
        (b"\x14\x24" + DIGITS + b"\x27\x0a\x00\x00\x00", DIGITS * 2),
        (b"\x41\x00a\xfe\x01\x00", b"a" * 65),
        (b"\x46\xf0\x45" + DIGITS * 7, DIGITS * 7),
        (b"\xb0\x02\xf4\x2b\x01" + DIGITS * 30 + b"\x21\x2b", DIGITS * 30 + b"1234"),
        (b"", None),
        (b"\x05\x00a\x01\x00", None),  # a copy from nowhere
        (b"\x05\x00a\x01\x02", None),  # and from before the start
        (b"\x04\x00a\x01\x01", None),  # more than it states
        (b"\x06\x00a\x01\x01", None),  # and less
        (b"\x05\x10abcd", None),  # a literal past the end
        (b"\x05\x00a\x0e\x01", None),  # half a distance
        (b"\x05\xfc\xff\xff\xff\xffabcde", None),
        (b"\xff\xff\xff\x7f\x00a", None),  # more than there is room for
    ],
)
def test_known_bytes(reader, packed, plain):
    assert unpacked_by_kernel(reader, packed) == plain
