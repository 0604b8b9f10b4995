"""The bits by which an engine tells watches apart. It has one word, however many there are.

Where there are more watches than bits, those that ask in the same way share one. The engine then
reports what any of them wants, and `Batch` picks out each one's own by the labels.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

BITS = 63  # masks are signed 64-bit words in the kernel


def assign_bits(manners: Sequence[Hashable], triggers: Sequence[bool]) -> list[int]:
    """Return the position of each watch's bit. Only watches of the same manner share one.

    The watch after one that triggers always gets the next bit.
    """
    if len(manners) <= BITS:
        return [*range(len(manners))]
    groups: list[tuple[Hashable, ...]] = []
    for manner, is_triggered in zip(manners, [False, *triggers], strict=False):
        groups.append((*groups.pop(), manner) if is_triggered else (manner,))
    starts, width = {}, 0
    for group in dict.fromkeys(groups):
        starts[group], width = width, width + len(group)
    if width > BITS:
        raise ValueError("the watches of one pass ask in too many different ways")
    bits, seen = list[int](), Counter[Hashable]()
    for group in groups:
        first = starts[group] + seen[group] % (BITS // width) * width
        bits += range(first, first + len(group))
        seen[group] += 1
    return bits
