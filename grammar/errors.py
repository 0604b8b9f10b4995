"""The errors of parsing and building."""

from collections.abc import Iterable
from difflib import get_close_matches

from construct import ConstructError


class GrammarError(ConstructError):
    """The bits or the value do not match a layout."""


class OutOfBits(GrammarError):
    """The input ended early. With `needed` bits in all, parsing would get further."""

    def __init__(self, needed: int) -> None:
        super().__init__("the data ends in the middle of a value")
        self.needed = needed


class Malformed(GrammarError):
    """The input is invalid, and no further bits could make it valid."""


class OverLimit(Malformed):
    """The input asks for more than a row of `[limits]` allows. The message names the row."""

    def __init__(self, message: str, row: str | None = None) -> None:
        super().__init__(message)
        self.limit_row = row
        """The row of `[limits]`, if raising one would help."""

    @classmethod
    def check(cls, size: int, limit: int, row: str, claim: str) -> None:
        """Raise if `size` is over `limit`.

        `claim` says what is asked for, with `{}` for the size.
        """
        if size > limit:
            raise cls(f"{claim.format(size)}, over the limit of {limit} in limits.{row}", row)


class DoesNotFit(GrammarError):
    """The layout has no bits for this value."""


class BadLayout(ValueError):
    """A spec describes a layout that cannot exist."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a "Did you mean" sentence for an unknown name, or an empty string."""
    near = get_close_matches(name, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
