"""Unpacking bzip2, a block at a time and on several cores.

Each block begins with a 48-bit mark, at any bit, and has a checksum of its own. Wrapped as a stream
by itself, it is work for the standard library. So only checked bytes are handed on, and the blocks
after a damaged one can still be read.
"""

import bz2
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grammar.errors import Malformed
from runtime._core.input.pieces import Cut, Damage, Piece, Reader
from runtime._core.input.threads import mapped_ahead

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECKSUM_BITS = 48, 32
_MARKED_BITS = _MARK_BITS + _CHECKSUM_BITS
_STREAM_HEAD = b"BZh9"
_LONGEST_BLOCK = 3 << 20  # 900,000 symbols of 20 bits, and their tables
_MOST_AHEAD = 4 << 20  # a block of long runs unpacks to 46 MB, and is not done ahead of need
_MOST_FALSE_MARKS = 5  # a block's map of the bytes that it uses can spell so many


def _mark_words() -> dict[int, list[tuple[int, int]]]:
    """Map each aligned 16-bit word that a mark can cover to its (mark, bits before the word)."""
    words = defaultdict(list)
    for mark in (_BLOCK, _END):
        for before in range(16):
            word = (mark >> (_MARK_BITS - 16 - before) & 0xFFFF).to_bytes(2)
            words[int.from_bytes(word, "little")].append((mark, before))
    return words


_MARK_WORDS = _mark_words()
_IS_MARK_WORD = np.zeros(1 << 16, bool)
_IS_MARK_WORD[list(_MARK_WORDS)] = True


def _bits(data: bytes, start: int, count: int) -> int:
    end = -(-(start + count) // 8)
    number = int.from_bytes(data[start // 8 : end].ljust(end - start // 8, b"\0"))
    return number >> (-(start + count) % 8) & ((1 << count) - 1)


def _marks(data: bytes, first_bit: int) -> Iterator[tuple[int, int]]:
    """Yield (bit, mark) for each mark that lies wholly in the data, from `first_bit` on."""
    skip = first_bit // 16
    words = np.frombuffer(data, "<u2", len(data) // 2)[skip:]
    for at in np.flatnonzero(_IS_MARK_WORD.take(words)).tolist():
        for mark, before in _MARK_WORDS[words.item(at)]:
            bit = 16 * (skip + at) - before
            is_inside = first_bit <= bit <= 8 * len(data) - _MARK_BITS
            if is_inside and _bits(data, bit, _MARK_BITS) == mark:
                yield bit, mark


class _Span(NamedTuple):
    """The data from one mark to the next. `start` and `end` are bits of `data`."""

    mark: int | None
    data: bytes
    start: int
    end: int
    is_last: bool = False

    @property
    def checksum(self) -> int:
        return _bits(self.data, self.start + _MARK_BITS, _CHECKSUM_BITS)

    def joined(self, later: "_Span") -> "_Span":
        data = self.data[: self.end // 8]
        end = 8 * len(data) + later.end
        return _Span(self.mark, data + later.data, self.start, end, later.is_last)

    def as_stream(self) -> bytes:
        whole, odd = divmod(self.end - self.start, 8)
        data, shift = np.frombuffer(self.data + b"\0", np.uint8), self.start
        moved = data[:whole] << shift | data[1 : whole + 1] >> (8 - shift)
        if self.is_last:
            return _STREAM_HEAD + moved.tobytes()
        ending = _bits(self.data, self.end - odd, odd) << _MARK_BITS | _END
        ending = (ending << _CHECKSUM_BITS | self.checksum) << (8 - odd)
        return _STREAM_HEAD + moved.tobytes() + ending.to_bytes(_MARKED_BITS // 8 + 1)


def _spans(packed: Reader, faults: list[Malformed]) -> Iterator[_Span]:
    """Split the input at its marks. A fault is put in `faults`, to be raised after the blocks."""
    mark, data, start, searched = None, b"", 0, 0
    while True:
        try:
            more = packed.read(1)
        except Malformed as fault:
            faults.append(fault)
            more = b""
        if not more:
            yield _Span(mark, data, start, 8 * len(data), is_last=True)
            return
        data += more
        for bit, found in _marks(data, searched):
            yield _Span(mark, data[start // 8 : -(-bit // 8)], start % 8, bit - start // 8 * 8)
            mark, start = found, bit
        data, start = data[start // 8 :], start % 8
        if len(data) > _LONGEST_BLOCK:  # no block, then: keep only where the next mark may begin
            data = data[: _LONGEST_BLOCK // 2] + data[-_MARK_BITS // 8 :]
        searched = max(8 * len(data) - _MARK_BITS + 1, 0)


def _unpacked(span: _Span, most: int = -1) -> bytes | None:
    """Unpack a block. Return None if it is unsound, and b"" if unfinished or over `most` bytes."""
    if span.mark != _BLOCK:
        return None
    decoder = bz2.BZ2Decompressor()
    try:
        parts = [decoder.decompress(span.as_stream(), most)]
        while span.is_last and most < 0 and parts[-1] and not decoder.eof:
            parts.append(decoder.decompress(b""))
    except OSError:
        return None
    if decoder.eof or (span.is_last and most < 0):
        return b"".join(parts)
    return b"" if span.is_last or len(parts[0]) == most else None


def _ahead(span: _Span) -> tuple[_Span, bytes | None]:
    return span, b"" if span.is_last else _unpacked(span, _MOST_AHEAD)


def _blocks(spans: Iterator[_Span], threads: int) -> Iterator[tuple[_Span, bytes | None]]:
    """Unpack each span. One that fails is joined to the next, since a mark can occur by chance."""
    held, joins = None, 0
    for span, data in mapped_ahead(_ahead, spans, threads) if threads else map(_ahead, spans):
        data = _unpacked(span) if data == b"" else data
        if held and not data and joins < _MOST_FALSE_MARKS:
            span, joins = held.joined(span), joins + 1
            data = _unpacked(span) or None
        elif held:
            yield held, None
            joins = 0
        held = span if span.mark == _BLOCK and data is None else None
        if not held:
            yield span, data
            joins = 0
    if held:
        yield held, None


def last_block(path: Path) -> bytes:
    """Unpack only the last block of a file. It is empty unless the file ends as bzip2 does."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_BLOCK, 0))
        *blocks, end = _spans(Reader(iter([file.read()])), [])
    is_ended = end.mark == _END and end.end >= end.start + _MARKED_BITS
    return (is_ended and _unpacked(blocks[-1])) or b""


def unpack(packed: Reader, threads: int) -> Iterator[Piece]:
    faults: list[Malformed] = []
    total: int | None = 0  # the stream's checksum, while no block is lost
    for span, data in _blocks(_spans(packed, faults), threads):
        if span.mark == _BLOCK and data is None:
            yield Damage("bzip2", "a block does not unpack", spoils_all=False)
            total = None
            continue
        if data:
            yield data
            if total is not None:
                total = (total << 1 | total >> 31) & 0xFFFFFFFF ^ span.checksum
        if span.is_last and faults:
            raise faults[0]
        ending = span.start + _MARKED_BITS if span.mark == _END else 0
        is_right = span.mark == _END and total in (None, span.checksum)
        if span.is_last and (span.mark != _END or (span.end < ending and not is_right)):
            raise Cut
        if span.mark == _END and not is_right:
            raise Damage("bzip2", "its checksum does not match")
        if span.mark != _BLOCK:
            total = 0
            if not span.is_last and span.end != ending + -ending % 8 + 8 * len(_STREAM_HEAD):
                yield Damage("bzip2", "a block has lost its mark", spoils_all=False)
                total = None
