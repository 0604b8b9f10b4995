"""Unpacking zstd with zstandard, a block at a time, which bounds what one call unpacks.

zstandard's `stream_reader` is bounded too, but it takes an archive that is cut short for a whole
one, raises on padding after the last frame, and drops sound blocks along with a damaged one.
"""

import re
from collections.abc import Iterator, Mapping

import zstandard

from grammar.errors import OverLimit
from runtime._core.input.pieces import Cut, Damage, Reader

_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_MAGIC_BYTES, _BLOCK_HEAD_BYTES, _WORD_BYTES = 4, 3, 4
_RUN_BLOCK = 1
_MOST_FINAL_ZEROS = 16


def unpack(packed: Reader, limits: Mapping[str, int]) -> Iterator[bytes]:
    library = zstandard.ZstdDecompressor(max_window_size=1 << zstandard.WINDOWLOG_MAX)
    while True:
        magic = packed.read(_MAGIC_BYTES, 0)
        if _SKIPPABLE.match(magic):
            size = int.from_bytes(_read_exactly(packed, _WORD_BYTES), "little")
            packed.skip_to(packed.offset + size)
        elif magic == zstandard.FRAME_HEADER:
            try:
                yield from _frame(packed, library, limits)
            except zstandard.ZstdError as error:
                raise Damage("zstd", str(error).rpartition(": ")[2].lower()) from None
        else:
            return


def _read_exactly(packed: Reader, count: int) -> bytes:
    if len(data := packed.read(count, 0)) < count:
        raise Cut
    return data


def _frame(
    packed: Reader, library: zstandard.ZstdDecompressor, limits: Mapping[str, int]
) -> Iterator[bytes]:
    head = zstandard.FRAME_HEADER + _read_exactly(packed, 1)
    head += _read_exactly(packed, zstandard.frame_header_size(head) - len(head))
    stated = zstandard.get_frame_parameters(head)
    if stated.content_size != zstandard.CONTENTSIZE_UNKNOWN:
        claim = "the zstd archive would unpack to {} bytes"
        OverLimit.check(stated.content_size, limits["unpacked_bytes"], "unpacked_bytes", claim)
    claim = "the zstd archive needs a window of {} bytes"
    OverLimit.check(stated.window_size, limits["window_bytes"], "window_bytes", claim)

    decoder = library.decompressobj()
    decoder.decompress(head)
    is_last = False
    while not is_last:
        number = int.from_bytes(head := _read_exactly(packed, _BLOCK_HEAD_BYTES), "little")
        is_last, size = bool(number & 1), 1 if number >> 1 & 3 == _RUN_BLOCK else number >> 3
        yield decoder.decompress(head)  # which refuses an impossible size
        yield decoder.decompress(block := packed.read(size, 0))
        if len(block) < size and not is_last:
            raise Cut
    missing = size - len(block)
    if stated.has_checksum and not missing:
        missing = _WORD_BYTES - len(checksum := packed.read(_WORD_BYTES, 0))
        yield decoder.decompress(checksum)
    if not decoder.eof:
        try:
            rest = decoder.decompress(packed.zeros(min(missing, _MOST_FINAL_ZEROS)))
        except zstandard.ZstdError:
            raise Cut from None
        if not decoder.eof:
            raise Cut
        yield rest
