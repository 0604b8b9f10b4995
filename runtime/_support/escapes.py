"""Escaping the characters in a replay's text that would steer a terminal or reorder words."""

STEERING = frozenset(
    map(
        chr,
        [
            *range(0x20),  # control characters
            *range(0x7F, 0xA0),
            *(0x061C, 0x200E, 0x200F),  # marks of direction, and line separators
            *range(0x2028, 0x202F),
            *range(0x2066, 0x206A),
        ],
    )
)
_SURROGATES = ("\ud800", "\udfff")


def printable(text: str) -> str:
    """Escape all that is not printable, for a terminal or a comment in a file."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _escaped(c) for c in text)


def without_steering(text: str) -> str:
    """Escape less than `printable`, for a web page: it can show joined emoji and odd spaces."""
    if text.isprintable():
        return text
    first, last = _SURROGATES  # which cannot be written as UTF-8
    return "".join(_escaped(c) if c in STEERING or first <= c <= last else c for c in text)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()
