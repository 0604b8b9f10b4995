"""Archives around a replay, told apart by content: Valve serves zstd under the name .dem.bz2.

Each kind's code is imported when it is met, since most of a short command's time goes on imports.
"""

import re
from collections.abc import Generator, Iterator, Mapping
from itertools import chain, count, takewhile

from grammar.errors import Malformed, OverLimit
from grammar.records import MAGIC
from runtime._core.input.pieces import CHUNK, Cut, Piece, Reader, peeked, size_of
from runtime._core.input.source import Source

_KINDS = {
    "bzip2": re.compile(rb"BZh[1-9]"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "gzip": re.compile(rb"\x1f\x8b"),
    "zip": re.compile(rb"PK(\x03\x04|\x05\x06)"),
}
ARCHIVE_SUFFIXES = (".bz2", ".zst", ".zstd", ".gz", ".zip")
MAGIC_BYTES = 4
_MOST_LAYERS = 3


def archive_kind(start: bytes) -> str | None:
    return next((kind for kind, magic in _KINDS.items() if magic.match(start)), None)


def is_checked_last(kind: str | None) -> bool:
    """Return whether wrong bytes can come out of it before its checksum says so."""
    return kind not in (None, "bzip2")


def unpacked(source: Source, limits: Mapping[str, int]) -> Generator[Piece]:
    """Unpack every layer, since a server may gzip an archive. Only the first may be a zip."""
    from runtime._core.input.threads import thread_count

    threads = 0 if source.follow_seconds or thread_count() == 1 else thread_count()
    start, pieces = peeked(source.pieces(0), MAGIC_BYTES)
    for layer in range(_MOST_LAYERS):
        if (kind := archive_kind(start)) is None or (kind == "zip" and layer):
            break
        pieces = _bounded(_layer(kind, Reader(pieces), source, limits, threads), source, limits)
        if threads and kind != "bzip2" and source.size is not None:
            pieces = _read_ahead(pieces)
        start, pieces = peeked(pieces, MAGIC_BYTES)
    yield from pieces


def _layer(
    kind: str, packed: Reader, source: Source, limits: Mapping[str, int], threads: int
) -> Iterator[Piece]:
    if kind == "bzip2":
        from runtime._core.input import bzip2

        yield from bzip2.unpack(packed, threads)
    elif kind == "zstd":
        from runtime._core.input import zstd

        yield from zstd.unpack(packed, limits)
    elif kind == "gzip":
        from runtime._core.input import deflate

        yield from deflate.unpack_gzip(packed)
    else:
        from runtime._core.input import zips

        yield from zips.unpack(source, limits, threads, _may_hold_replay)
    if packed.is_cut:
        raise Cut


def _may_hold_replay(start: bytes) -> bool:
    return start.startswith(MAGIC) or archive_kind(start) not in (None, "zip")


def _bounded(pieces: Iterator[Piece], source: Source, limits: Mapping[str, int]) -> Iterator[Piece]:
    """Split pieces into chunks, hold them to the limits, and yield a raised fault as the last."""
    size = 0
    try:
        for piece in pieces:
            source.deadline.check()
            if not isinstance(piece, bytes):
                yield piece
                continue
            for at in range(0, len(piece), CHUNK):
                size += len(part := piece[at : at + CHUNK])
                claim = "the archive unpacks to {} bytes or more"
                OverLimit.check(size, limits["unpacked_bytes"], "unpacked_bytes", claim)
                ratio = -(-size // max(source.size or source.farthest, CHUNK))
                claim = "the archive unpacks to {} times its size or more"
                OverLimit.check(ratio, limits["unpack_ratio"], "unpack_ratio", claim)
                yield part
    except Malformed as fault:
        yield fault


def _read_ahead(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Take the pieces in a second thread, a few chunks ahead of the decoder."""
    from runtime._core.input.threads import mapped_ahead

    def take(_: int) -> list[Piece]:
        taken, size = [], 0
        while size < CHUNK and (piece := next(pieces, None)) is not None:
            taken.append(piece)
            size += size_of(piece)
        sound = [piece for piece in taken if isinstance(piece, bytes)]
        return [b"".join(sound)] if 0 < len(sound) == len(taken) else taken

    return chain.from_iterable(takewhile(bool, mapped_ahead(take, count(), 1)))
