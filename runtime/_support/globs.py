"""Matching names against shell-style patterns."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

_WILDCARD = re.compile(r"[*?\[]")
_AROUND_AN_INDEX = re.compile(r"(?:([^*?\[]*)(\?+))?([^*?\[]*)")


def plain_start(glob: str) -> str:
    return _WILDCARD.split(glob, 1)[0]


def is_plain(glob: str) -> bool:
    return plain_start(glob) == glob


class Globs:
    """Most are plain names, or have one run of `?` for an index. Compiling a pattern for those
    would cost more than all the matching. With `and_inside`, each also matches the dotted names
    that go on from what it matches."""

    def __init__(self, globs: Sequence[str], and_inside: bool) -> None:
        ends, wild = defaultdict(list), []
        for glob in globs:
            if parts := _AROUND_AN_INDEX.fullmatch(glob):
                start, index, end = parts.groups("")
                ends[start, len(start + index)].append(end)
            else:
                wild += [glob, f"{glob}.*"] if and_inside else [glob]
        self._simple = [
            (start, at, {*listed}, tuple(f"{end}." for end in listed if and_inside))
            for (start, at), listed in ends.items()
        ]
        self._pattern = re.compile("|".join(map(fnmatch.translate, wild)) or "(?!)")
        self._starts = tuple({plain_start(glob) for glob in globs})

    def match(self, name: str) -> bool:
        for start, at, ends, outer_ends in self._simple:
            is_aligned = name.startswith(start) and len(name) >= at
            if is_aligned and (name[at:] in ends or name.startswith(outer_ends, at)):
                return True
        return self._pattern.match(name) is not None

    def among(self, names: Iterable[str]) -> list[str]:
        starts = self._starts
        return [name for name in names if name.startswith(starts) and self.match(name)]


_kept = lru_cache(maxsize=1024)(Globs)


def any_of(globs: Iterable[str], *, and_inside: bool = False) -> Globs:
    return _kept(tuple(globs), and_inside)
