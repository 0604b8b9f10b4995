"""Splitting bzip2 into blocks, against the standard library reading it whole."""

import bz2
import random

import pytest

from runtime._core.input import bzip2
from runtime._core.input.pieces import Cut, Damage, Reader
from tests.core.input.support import overwritten

DATA = bytes(random.Random(0).choices(range(1, 200), k=1_250_000))
PACKED = bz2.compress(DATA, 1)
MARKS = [bit for bit, _ in bzip2._marks(PACKED, 0)]


def unpacked(packed, threads=2, step=1 << 16):
    """Pieces, and the fault that ended them."""
    pieces, parts = [], (packed[at : at + step] for at in range(0, len(packed), step))
    try:
        for piece in bzip2.unpack(Reader(parts), threads):
            pieces.append(piece)
    except (Cut, Damage) as fault:
        pieces.append(fault)
    return pieces


@pytest.mark.parametrize("threads", [0, 3])
def test_blocks_at_every_bit_of_a_byte(threads):
    small = [bz2.compress(DATA[:size]) for size in range(300, 340)]
    assert {list(bzip2._marks(stream, 0))[1][0] % 8 for stream in small} == set(range(8))
    assert len({bit % 8 for bit in MARKS}) > 4
    assert b"".join(unpacked(PACKED, threads)) == DATA
    for step in (1, 5, 4096):
        assert b"".join(unpacked(b"".join(small[:9]), threads, step)) == bz2.decompress(
            b"".join(small[:9])
        )


def test_a_block_of_long_runs():
    assert unpacked(bz2.compress(b"\7" * 5_000_000)) == [b"\7" * 5_000_000]


@pytest.mark.parametrize("count", [1, 5])
def test_a_block_that_holds_marks(count):
    """A block lists the bytes that it uses as bits, sixteen at a time, which can spell anything."""
    used = [bit for bit in range(48 * count) if 0x314159265359 >> (47 - bit % 48) & 1]
    packed = bz2.compress(data := bytes(used) * 50)
    assert len(list(bzip2._marks(packed, 0))) == 2 + count
    assert unpacked(packed * 2) == [data, data]


def test_a_cut_keeps_every_whole_block():
    for whole_blocks, bits_more in ((1, 8), (2, 40), (3, 5000)):
        *blocks, fault = unpacked(PACKED[: -(-(MARKS[whole_blocks] + bits_more) // 8)])
        assert (len(blocks), type(fault)) == (whole_blocks, Cut)
        assert DATA.startswith(b"".join(blocks))


def test_only_checked_blocks_are_handed_on():
    blocks = unpacked(PACKED)
    pieces = unpacked(overwritten(PACKED, MARKS[2] // 8 + 9000, b"x"))
    assert isinstance(pieces[2], Damage)
    assert pieces[:2] + pieces[3:] == blocks[:2] + blocks[3:]
    *same, fault = unpacked(overwritten(PACKED, len(PACKED) - 3, b"x"))
    assert (same, "checksum does not match" in str(fault)) == (blocks, True)
