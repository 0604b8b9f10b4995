"""Bytes that come in pieces, some of which are faults, and reading them by count."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from grammar.errors import Malformed

CHUNK = 1 << 20
ZERO_TAIL = 8
"""This many zeros or more at the very end are padding, or what a download has yet to fill."""
_SEEN_OF_AN_END = 256

Piece = bytes | Malformed
"""A fault counts as one byte, so that what follows it has an offset of its own."""


class Cut(Malformed):
    """The archive ends early."""


class Damage(Malformed):
    """The archive does not unpack. That spoils all before it, unless a checksum has passed that."""

    is_damage = True

    def __init__(self, archive: str, cause: object, *, spoils_all: bool = True) -> None:
        doubt = ". Any part of the replay may be wrong" if spoils_all else ""
        super().__init__(f"the {archive} archive is damaged: {cause}{doubt}")
        self.spoils_all = spoils_all


def size_of(piece: Piece) -> int:
    return len(piece) if isinstance(piece, bytes) else 1


def peeked(pieces: Iterator[Piece], count: int) -> tuple[bytes, Iterator[Piece]]:
    """Return the first `count` bytes or more, as far as any fault, and all the pieces again."""
    seen, start = [], b""
    while len(start) < count and (piece := next(pieces, None)) is not None:
        seen.append(piece)
        if not isinstance(piece, bytes):
            break
        start += piece
    return start, chain(seen, pieces)


def skipped(pieces: Iterator[Piece], count: int) -> Iterator[Piece]:
    for piece in pieces:
        if count < size_of(piece):
            yield piece[count:] if isinstance(piece, bytes) else piece
        count = max(count - size_of(piece), 0)


class PlainFile(Protocol):
    """Bytes that are not packed, and so can be read from any position."""

    def pieces(self, position: int) -> Iterator[Piece]: ...

    def read_into(self, position: int, target: memoryview) -> int: ...


class Reader:
    """Reads pieces by byte count.

    Its data ends where a tail of zeros begins, since a half-zeroed record might still decode.
    """

    def __init__(
        self,
        pieces: Iterator[Piece],
        offset: int = 0,
        *,
        is_live: bool = False,
        file: PlainFile | None = None,
    ) -> None:
        """`file` is where the pieces are from, if they are not unpacked on the way."""
        self.offset, self._file = offset, file
        self.zero_tail = 0
        """Once the end is reached: how many zeros follow it."""
        self.is_cut = False
        """Once the end is reached: whether that is because an archive ends early."""
        self._pieces = self._without_zero_tail(pieces, is_live)
        self._piece: Piece = b""
        self._at = 0

    def read(self, at_least: int, at_most: int = CHUNK) -> bytes:
        """Read bytes, fewer than `at_least` only at the end. A fault is raised at every call."""
        parts: list[bytes] = []
        size = 0
        while size < at_least:
            if isinstance(self._piece, Malformed):
                raise self._piece
            # Taking little of a second piece lets later reads take whole ones, without a copy.
            count = at_least - size if parts else max(at_least, at_most)
            if part := self._piece[self._at : self._at + count]:
                parts.append(part)
                self._at, size = self._at + len(part), size + len(part)
            elif (piece := next(self._pieces, None)) is None:
                break
            else:
                self._piece, self._at = piece, 0
        self.offset += size
        return b"".join(parts)

    def read_into(self, target: memoryview) -> int:
        """Read some bytes without a copy, and return their count. If it is 0, use `read`."""
        if self._file is None:
            return 0
        count = self._file.read_into(self.offset, target)
        # Zeros at the end may begin the tail of zeros, so they are left for the next read.
        last = bytes(target[max(count - _SEEN_OF_AN_END, 0) : count])
        if not (kept := last.rstrip(b"\0")):
            return 0
        count -= len(last) - len(kept)
        self.offset, self._piece, self._at = self.offset + count, b"", 0
        self._pieces = self._without_zero_tail(self._file.pieces(self.offset), False)
        return count

    def unread(self, data: bytes) -> None:
        assert isinstance(self._piece, bytes)
        self._piece, self._at = data + self._piece[self._at :], 0
        self.offset -= len(data)

    def zeros(self, count: int) -> bytes:
        """Take bytes from the tail of zeros, to complete what is known to end in zeros."""
        count = min(count, self.zero_tail)
        self.zero_tail, self.offset = self.zero_tail - count, self.offset + count
        return bytes(count)

    def skip_to(self, offset: int) -> None:
        while self.offset < offset and self.read(1, min(CHUNK, offset - self.offset)):
            pass

    def read_to_the_end(self) -> None:
        while self.read(1):
            pass

    def _without_zero_tail(self, pieces: Iterator[Piece], is_live: bool) -> Iterator[Piece]:
        """Hold zeros back until something follows them. Live input passes short runs at once."""
        held = 0
        for piece in pieces:
            if isinstance(piece, Cut):
                self.is_cut = True
                break
            data = piece
            if isinstance(piece, bytes) and piece[-1:] in b"\0":
                data = b"" if piece == bytes(len(piece)) else piece.rstrip(b"\0")
            if data:
                yield from (bytes(min(left, CHUNK)) for left in range(held, 0, -CHUNK))
                yield data
                held = 0
            held += size_of(piece) - size_of(data)
            if is_live and 0 < held < ZERO_TAIL:
                yield bytes(held)
                held = 0
        if held < ZERO_TAIL:
            yield bytes(held)
        else:
            self.zero_tail = held
