"""The kernel's unpacking of snappy's raw format. Positions here count bytes in `m.data`.

It refuses whatever is not plainly sound. Python then hands that to the library, which alone judges
what is malformed.
"""

from runtime._core.fast.kernel.native import Ref, likely, load_word, move, native, store_word
from runtime._core.fast.kernel.steps import read_varint

REFUSED = -1
_LITERAL, _NEAR_COPY, _COPY, _FAR_COPY = range(4)
_LONGEST_PLAIN_LITERAL, _LONGEST_COPY = 60, 64


@native
def unpack(m: Ref, at: int, end: int, start: int, room: int) -> int:
    """Unpack to `start`, and return the size. Up to 16 bytes after that are overwritten too."""
    size, after = read_varint(m, 8 * at, 28)
    if after > 8 * end or size > room:
        return REFUSED
    data, at, to, stop = m.data, after >> 3, start, start + size
    while at < end:
        word = load_word(data, at)
        kind, length, operand = word & 3, (word >> 2 & 63) + 1, word >> 8
        if kind == _LITERAL:
            if length > _LONGEST_PLAIN_LITERAL:
                width = length - _LONGEST_PLAIN_LITERAL
                if end - at <= 4:  # the library wants room for the widest length
                    return REFUSED
                length, at = (operand & (1 << 8 * width) - 1) + 1, at + width
            source, at = at + 1, at + 1 + length
            distance = length + 16  # as from a copy that cannot overlap
        else:
            if kind == _NEAR_COPY:
                distance, length, at = (
                    (word & 224) << 3 | operand & 255,
                    (word >> 2 & 7) + 4,
                    at + 2,
                )
            elif likely(kind == _COPY):
                distance, at = operand & 0xFFFF, at + 3
            else:
                distance, at = operand & 0xFFFFFFFF, at + 5
            source = to - distance
            if not likely(start <= source < to):
                return REFUSED
        if not likely(at <= end and length <= stop - to):
            return REFUSED
        if likely(length <= 16 and distance >= 8):
            store_word(data, to, load_word(data, source))
            store_word(data, to + 8, load_word(data, source + 8))
        elif likely(length <= _LONGEST_COPY and distance >= 8):
            for byte in range(0, length, 8):
                store_word(data, to + byte, load_word(data, source + byte))
        elif distance >= length:
            move(data, to, source, length)
        else:
            for byte in range(length):
                data[to + byte] = data[source + byte]
        to += length
    return size if to == stop else REFUSED
