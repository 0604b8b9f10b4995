"""Least-significant-bit-first streams for construct.

bitstring counts from the most significant bit. Reversing the bytes and slicing from the end
turns that into Source 2's order, in which the first bit read is a number's lowest.
"""

from typing import Any

from bitstring import Bits
from construct import Construct

from grammar.errors import OutOfBits

# Slicing a bitstring costs far more than shifting an int, so both streams move this much at once.
_WINDOW_BITS = 512


class BitReader:
    """A stream of bits to parse. With `raw`, codecs parse to `Raw`, which keeps the exact bits."""

    def __init__(self, data: bytes, length: int | None = None, *, raw: bool = False) -> None:
        self._data, self._bits = data, Bits.from_bytes(data[::-1])
        self._total = 8 * len(data)
        self._window = self._window_start = self._window_end = 0
        self.length = self._total if length is None else length
        self.position = 0
        self.raw = raw

    @property
    def remaining(self) -> int:
        return self.length - self.position

    def read(self, count: int) -> int:
        start, end = self.position, self.position + count
        if end > self.length:
            raise OutOfBits(end)
        if end > self._window_end or start < self._window_start:
            stop = min(self._total, max(end, start + _WINDOW_BITS))
            window = self._bits[self._total - stop : self._total - start]
            self._window = window.u if stop > start else 0
            self._window_start, self._window_end = start, stop
        self.position = end
        return self._window >> (start - self._window_start) & ((1 << count) - 1)

    def read_bytes(self, bit_count: int) -> bytes:
        start, end = self.position, self.position + bit_count
        if start % 8 or end % 8 or not start <= end <= self.length:
            return self.read(bit_count).to_bytes((bit_count + 7) // 8, "little")
        self.position = end
        return bytes(self._data[start // 8 : end // 8])

    def read_to_zero(self) -> bytes:
        """Read up to and including the next zero byte, and return the bytes before it."""
        pieces, size = [], _WINDOW_BITS // 16
        while size := min(size, self.remaining // 8):
            piece, zero, rest = self.read_bytes(8 * size).partition(b"\0")
            pieces.append(piece)
            if zero:
                self.position -= 8 * len(rest)
                return b"".join(pieces)
            size *= 2
        raise OutOfBits(self.position + 8)


class BitWriter:
    """A stream of bits being built."""

    def __init__(self) -> None:
        self._pieces: list[Bits] = []
        self._window = self._window_bits = 0
        self.position = 0

    def write(self, value: int, count: int) -> None:
        self._window |= value << self._window_bits
        self._window_bits += count
        self.position += count
        if self._window_bits >= _WINDOW_BITS:
            self._pieces.append(Bits(u=self._window, length=self._window_bits))
            self._window = self._window_bits = 0

    def write_bytes(self, data: bytes, bit_count: int) -> None:
        self.write(int.from_bytes(data, "little"), bit_count)

    def to_int(self) -> int:
        """Return all that was written, with the first bit lowest."""
        if not self._pieces:
            return self._window
        flushed = Bits.from_joined(self._pieces[::-1])
        return int(flushed.u | self._window << len(flushed))

    def to_bytes(self) -> bytes:
        """Return all that was written, padded with zero bits."""
        return self.to_int().to_bytes((self.position + 7) // 8, "little")


def parse(layout: Construct, data: bytes, *, raw: bool = False, **context: Any) -> Any:
    return layout.parse_stream(BitReader(data, raw=raw), **context)


def build(layout: Construct, value: Any, **context: Any) -> bytes:
    stream = BitWriter()
    layout.build_stream(value, stream, **context)
    return stream.to_bytes()
