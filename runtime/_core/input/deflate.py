"""gzip, and the same compression without its wrapping, as a zip has it."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from runtime._core.input.pieces import CHUNK, Cut, Damage, Reader

GZIP_MAGIC = b"\x1f\x8b"
_STEP = 1 << 18
_MOST_FINAL_ZEROS = 16


def inflate(packed: Reader, archive: str) -> Iterator[bytes]:
    """One stream. `packed` is left right behind it."""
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
                unpacked = decoder.decompress(packed.zeros(_MOST_FINAL_ZEROS * is_gzip), CHUNK)
            if not decoder.eof:
                raise Cut
            yield unpacked
    packed.unread(decoder.unused_data)


def _before_the_error(decoder: Any, data: bytes) -> bytes:
    """zlib drops what a failing call had unpacked."""
    unpacked = bytearray()
    with suppress(zlib.error):
        for at in range(len(data)):
            unpacked += decoder.decompress(data[at : at + 1])
    return bytes(unpacked)


def unpack_gzip(packed: Reader) -> Iterator[bytes]:
    """As for the gzip program, what follows the last member does not matter."""
    while (start := packed.read(len(GZIP_MAGIC), 0)) == GZIP_MAGIC:
        packed.unread(start)
        yield from inflate(packed, "gzip")
