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
    """Several globs, compiled into one pattern that matches what any of them does."""

    def __init__(self, globs: Sequence[str]) -> None:
        self._pattern = re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")

    def match(self, name: str) -> bool:
        return self._pattern.match(name) is not None

    def among(self, names: Iterable[str]) -> list[str]:
        return list(filter(self._pattern.match, names))


_compiled = lru_cache(maxsize=1024)(Globs)


def any_of(globs: Iterable[str], *, and_inside: bool = False) -> Globs:
    """Compile globs into one matcher.

    With `and_inside`, each glob also matches the dotted names that go on from its matches.
    """
    globs = tuple(globs)
    return _compiled((*globs, *(f"{glob}.*" for glob in globs)) if and_inside else globs)
