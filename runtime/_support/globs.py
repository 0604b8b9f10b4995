"""Matching names against shell-style patterns."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_WILDCARD = re.compile(r"[*?\[]")


def plain_start(glob: str) -> str:
    """Return the part of a glob before its first wildcard."""
    return _WILDCARD.split(glob, 1)[0]


def is_plain(glob: str) -> bool:
    return plain_start(glob) == glob


class Globs:
    """Several globs, which together match what any of them does.

    Most are plain names, or end in their only star. They need no pattern, which compiles slowly.
    """

    def __init__(self, globs: Sequence[str]) -> None:
        self._names = {*filter(is_plain, globs)}
        self._starts = tuple(glob[:-1] for glob in globs if glob == f"{plain_start(glob)}*")
        others = {*globs} - self._names - {f"{start}*" for start in self._starts}
        patterns = "|".join(map(fnmatch.translate, sorted(others)))
        self._pattern = re.compile(patterns) if others else None

    def match(self, name: str) -> bool:
        if name in self._names or name.startswith(self._starts):
            return True
        return self._pattern is not None and self._pattern.match(name) is not None

    def among(self, names: Iterable[str]) -> list[str]:
        return list(filter(self.match, names))


_compiled = lru_cache(maxsize=1024)(Globs)


def any_of(globs: Iterable[str], *, and_inside: bool = False) -> Globs:
    """Compile globs into one matcher.

    With `and_inside`, each glob also matches the dotted names that go on from its matches.
    """
    globs = tuple(globs)
    return _compiled((*globs, *(f"{glob}.*" for glob in globs)) if and_inside else globs)
