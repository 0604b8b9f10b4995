"""Matching names against shell-style patterns."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

_WILDCARD = re.compile(r"[*?\[]")


def plain_start(glob: str) -> str:
    """Return the part of a glob before its first wildcard."""
    return _WILDCARD.split(glob, 1)[0]


def is_plain(glob: str) -> bool:
    return plain_start(glob) == glob


def _needed_part(glob: str) -> str:
    """Return a dotted part that every match of a glob has, or "" if none is certain."""
    parts = () if "[" in glob else reversed(glob.split("."))
    return next(filter(is_plain, parts), "")


@lru_cache(maxsize=4096)
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


class Globs:
    """Several globs, which together match what any of them does.

    A pattern compiles slowly. Most globs are plain names or end in their only star, and need none.
    Any other waits for a name that has its last plain part.
    """

    def __init__(self, globs: Sequence[str]) -> None:
        self.needed_parts = {*map(_needed_part, globs)}
        """Each match has one of these between its dots, unless "" is among them."""
        self._names = {*filter(is_plain, globs)}
        self._starts = tuple(glob[:-1] for glob in globs if glob == f"{plain_start(glob)}*")
        others = sorted({*globs} - self._names - {f"{start}*" for start in self._starts})
        grouped = groupby(sorted(others, key=_needed_part), _needed_part)
        self._others = {part: tuple(group) for part, group in grouped}

    def match(self, name: str) -> bool:
        if name in self._names or name.startswith(self._starts):
            return True
        for part in ("", *name.split(".")) if self._others else ():
            if part in self._others and _pattern(self._others[part]).match(name):
                return True
        return False

    def among(self, names: Iterable[str]) -> list[str]:
        has_wildcards = self._starts or self._others
        return list(filter(self.match if has_wildcards else self._names.__contains__, names))


_compiled = lru_cache(maxsize=1024)(Globs)


def any_of(globs: Iterable[str], *, and_inside: bool = False) -> Globs:
    """Compile globs into one matcher.

    With `and_inside`, each glob also matches the dotted names that go on from its matches.
    """
    globs = tuple(globs)
    return _compiled((*globs, *(f"{glob}.*" for glob in globs)) if and_inside else globs)
