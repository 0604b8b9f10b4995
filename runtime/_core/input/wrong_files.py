"""What people hand in by mistake, and what to do about each."""

import re

from grammar.records import MAGIC
from runtime._errors import NotAReplayError

ENOUGH_TO_TELL = 512
AGAIN = "Download it again."
_UNPACK = "Unpack it, and open the .dem file."
_ANSWER = "Open it in a text editor to see what the server said, and download the replay again."
_TEXT = rb"(?:\xef\xbb\xbf)?\s*"
_KINDS = [
    (rb"\Z", "empty", AGAIN),
    (rb"\0+\Z", "zeros where a replay should begin", "Let the download finish, or start it again."),
    (
        rb"PBUFDEM\0",
        "a Source 1 replay of Dota 2, from before Reborn (2015)",
        "Use a Source 1 parser, such as clarity.",
    ),
    (
        rb"HL2DEMO\0",
        "a Source 1 replay, of a game such as CS:GO or Team Fortress 2",
        "Use a parser for that game.",
    ),
    (rb"Rar!\x1a\x07", "a rar archive", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"\xfd7zXZ\0", "an xz archive", _UNPACK),
    (rb"(?s).{257}ustar", "a tar archive", _UNPACK),
    (rb"PK\x03\x04|BZh[1-9]|\x1f\x8b|\x28\xb5\x2f\xfd", "yet another archive", _UNPACK),
    (
        rb"version https://(git-lfs|hawser)\.",
        "a Git LFS pointer",
        "Run `git lfs pull` to get the replay itself.",
    ),
    (rb"(?is)" + _TEXT + rb"(?=<).*<(!doctype html|html|head|body|title)\b", "a web page", _ANSWER),
    (_TEXT + rb"<[?A-Za-z!]", "XML, probably a server's error message", _ANSWER),
    (_TEXT + rb"(\{\s*[\"}]|\[\s*[\"{\]])", "JSON, probably a server's error message", _ANSWER),
]


def kind_of(start: bytes) -> tuple[str, str] | None:
    """What it is, and what to do."""
    start = start[:ENOUGH_TO_TELL]
    return next(((kind, to_do) for regex, kind, to_do in _KINDS if re.match(regex, start)), None)


def wrong_file(name: str, start: bytes, archive: str | None) -> NotAReplayError:
    """`start` is of what the archive holds, if there is one."""
    subject = f"what its {archive} archive holds" if archive else "it"
    looks = f"starts with {start[: len(MAGIC)]!r}, and not with {MAGIC!r}"
    advice = "Check that it is the right file: a replay's name ends in .dem or .dem.bz2."
    if known := kind_of(start):
        looks, advice = f"is {known[0]}", known[1]
    cause = f"{name} is not a Source 2 replay: {subject} {looks}"
    return NotAReplayError(cause, offset=0, advice=advice)
