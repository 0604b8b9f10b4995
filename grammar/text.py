"""The conversion between bytes and text. Strings are usually UTF-8, but players' need not be."""

from typing import Self


class LossyText(str):
    """Text that was not valid UTF-8. It shows U+FFFD for the bad bytes, and `raw` has them all."""

    raw: bytes

    def __new__(cls, raw: bytes) -> Self:
        text = super().__new__(cls, raw.decode(errors="replace"))
        text.raw = raw
        return text

    def __getnewargs__(self) -> tuple[bytes]:  # type: ignore[override]
        return (self.raw,)


def to_text(data: bytes | str) -> str:
    if isinstance(data, str):
        return data
    try:
        return data.decode()
    except UnicodeDecodeError:
        return LossyText(data)


def from_text(text: bytes | str) -> bytes:
    if isinstance(text, bytes):
        return text
    return text.raw if isinstance(text, LossyText) else text.encode(errors="surrogateescape")
