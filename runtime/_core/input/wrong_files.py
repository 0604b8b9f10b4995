"""What people hand in by mistake, and what to do about each."""

import json
import re
from itertools import chain

from grammar.records import MAGIC
from runtime._core.input.source import Source
from runtime._errors import NotAReplayError
from runtime._support.escapes import printable

ENOUGH_TO_TELL = 512
AGAIN = "Download it again."
_UNPACK = "Unpack it, and open the .dem file."
_ANSWER = "Open it in a text editor to see what the server said, and download the replay again."
_MOST_QUOTED = 160
_BINARY_KINDS = [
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
]
_TEXT_KINDS = [
    (
        r"version https://(git-lfs|hawser)\.",
        "a Git LFS pointer",
        "Run `git lfs pull` to get the replay itself.",
    ),
    (r"(?i)(?=<).*<(!doctype html|html|head|body|title)\b", "a web page", _ANSWER),
    (r"<[?A-Za-z!]", "XML, probably a server's error message", _ANSWER),
    (r"\{ ?[\"}]|\[ ?[\"{\]]", "JSON, probably a server's error message", _ANSWER),
]


def kind_of(start: bytes) -> tuple[str, str] | None:
    """Return what a file that starts so is and what to do about it, or None if it is unknown."""
    start, text = start[:ENOUGH_TO_TELL], _as_text(start)
    binary = ((kind, to_do) for regex, kind, to_do in _BINARY_KINDS if re.match(regex, start))
    textual = (
        (f"{kind}, which starts {_quoted(text)}", to_do)
        for regex, kind, to_do in _TEXT_KINDS
        if re.match(regex, text)
    )
    return next(chain(binary, textual), None)


def wrong_file(source: Source, start: bytes, archive: str | None) -> NotAReplayError:
    """Make the error for input that is no replay. `start` is unpacked, if there is an archive."""
    if source.origin and not archive:
        return NotAReplayError(
            f"{source.name} has already been read: the file object is at byte {source.origin}",
            offset=0,
            advice="Call its `seek(0)` first, or pass its path.",
        )
    looks = f"starts with {start[: len(MAGIC)]!r}, and not with {MAGIC!r}"
    advice = "Check that it is the right file: a replay's name ends in .dem or .dem.bz2."
    if known := kind_of(start):
        looks, advice = f"is {known[0]}", known[1]
    elif (text := _as_text(start)) and _is_readable(text):
        looks = f"is text, which starts {_quoted(text)}"
    if source.is_stream and not archive and not start:
        advice = "A stream can be read only once: open it again, or check what writes to it."
    subject = f"what its {archive} archive holds" if archive else "it"
    cause = f"{source.name} is not a Source 2 replay: {subject} {looks}"
    return NotAReplayError(cause, offset=0, advice=advice)


def _as_text(start: bytes) -> str:
    """Decode the start of a file, with each run of white space as one space."""
    start = start[:ENOUGH_TO_TELL]
    return " ".join(start.decode(json.detect_encoding(start), "replace").split())


def _is_readable(text: str) -> bool:
    """Allow a few letters of another encoding, and a last one that is cut in half."""
    return text.isprintable() and text.count("\ufffd") <= len(text) // 4


def _quoted(text: str) -> str:
    more = "..." if len(text) > _MOST_QUOTED else ""
    return f'"{printable(text[:_MOST_QUOTED])}{more}"'
