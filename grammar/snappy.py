"""Snappy's raw block format, which records, whole string tables and single values all use."""

import cramjam

from grammar.errors import Malformed, OverLimit


def pack(data: bytes) -> bytes:
    return bytes(cramjam.snappy.compress_raw(data))


def stated_size(data: bytes) -> int:
    """Return the unpacked size that the data states, or 0 if it states none."""
    try:
        return int(cramjam.snappy.decompress_raw_len(data))
    except cramjam.DecompressionError:
        return 0


def unpack(data: bytes, limit: int) -> bytes:
    size = stated_size(data)
    OverLimit.check(size, limit, "record_bytes", "snappy data would unpack to {} bytes")
    try:
        return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError as error:
        raise Malformed(f"compressed data does not unpack ({error})") from None
