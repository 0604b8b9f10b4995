"""Unpacking gzip, and the bare deflate streams of a zip, with zlib.

zlib checks gzip's header and checksum itself. The `gzip` module would not do: it raises the same
error for a wrong checksum as for harmless text after the end, and cannot read a zip's streams.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from runtime._core.input.pieces import CHUNK, Cut, Damage, Reader

GZIP_MAGIC = b"\x1f\x8b"
_STEP = 1 << 18
_MOST_FINAL_ZEROS = 16


def inflate(packed: Reader, archive: str) -> Iterator[bytes]:
    """Unpack one stream, and leave `packed` right behind it."""
    is_gzip = archive == "gzip"
    decoder = zlib.decompressobj(16 + zlib.MAX_WBITS if is_gzip else -zlib.MAX_WBITS)
    while not decoder.eof:
        data, before = decoder.unconsumed_tail or packed.read(1, _STEP), decoder.copy()
        try:
            yield (unpacked := decoder.decompress(data, CHUNK))
        except zlib.error as error:
            yield _before_the_error(before, data)
            raise Damage(archive, str(error).rpartition(": ")[2]) from None
        if not (data or unpacked or decoder.eof):
            with suppress(zlib.error):  # gzip ends in zeros, and its checksum vouches for them
                unpacked = decoder.decompress(
                    packed.zeros(_MOST_FINAL_ZEROS if is_gzip else 0), CHUNK
                )
            if not decoder.eof:
                raise Cut
            yield unpacked
    packed.unread(decoder.unused_data)


def _before_the_error(decoder: Any, data: bytes) -> bytes:
    """Unpack a byte at a time up to the error, since zlib drops a failing call's output."""
    unpacked = bytearray()
    with suppress(zlib.error):
        for at in range(len(data)):
            unpacked += decoder.decompress(data[at : at + 1])
    return bytes(unpacked)


def unpack_gzip(packed: Reader) -> Iterator[bytes]:
    """Unpack every member. What follows the last one is ignored, as the gzip program does."""
    while (start := packed.read(len(GZIP_MAGIC), 0)) == GZIP_MAGIC:
        packed.unread(start)
        yield from inflate(packed, "gzip")
