"""Reads TOML files as people save them, and says what is wrong with those that are not TOML."""

import json
import re
import tomllib
from enum import StrEnum
from typing import Any

from grammar.errors import BadLayout, suggestion
from runtime._core.spec.sections import Expression

_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text in quotes",
    Expression: "an expression in quotes",
    list: "a list",
    dict: "a table",
}
# What text picks up on its way through web pages and word processors.
_LOOK_ALIKES = {
    "^ *```": "a Markdown fence: leave that line out",
    "[\u201c\u201d\u201e\u2018\u2019]": "curly quotes: type straight ones",
    "[\u00a0\u2009\u202f\u3000]": "a no-break or wide space: type a plain one",
    "[\u200b-\u200d\u2060\ufeff]": "an invisible character: type the line again",
    "[\u2013\u2014\u2212]": "a dash in place of a minus",
}
# tomllib takes time and memory by the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}""")


def read_document(data: bytes, known_format: int) -> dict[str, Any]:
    """Parse a TOML file, and check and drop its `format`. A file that states none has format 1."""
    text = _text(data)
    try:
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        document = tomllib.loads(text)
    except RecursionError:
        raise BadLayout("its keys or lists are nested too deeply") from None
    except ValueError as error:
        raise BadLayout(f"this is not TOML: {error}{_shown_line(text, str(error))}") from None
    expect("format", version := document.pop("format", 1), int)
    if version != known_format:
        advice = ": upgrade demogram" if version > known_format else ""
        raise BadLayout(
            f"it has format {version}, and this demogram reads format {known_format}{advice}"
        )
    return document


def _text(data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data)).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadLayout(
            f"line {line} is not {error.encoding.upper()}: save the file as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _shown_line(text: str, complaint: str) -> str:
    if not (found := re.search(r"at line (\d+)", complaint)):
        return ""
    line = text.split("\n")[int(found[1]) - 1]
    causes = (f". It has {cause}" for odd, cause in _LOOK_ALIKES.items() if re.search(odd, line))
    is_bare = "Invalid value" in complaint and re.search(r"=\s*[A-Za-z_]", line)
    return f": {line[:80]!a}{next(causes, '. Text needs quotes' if is_bare else '')}"


def expect(key: str, value: Any, wanted: Any) -> None:
    """Raise unless a value is of the wanted type, or is a member of the wanted enum."""
    if issubclass(wanted, StrEnum):
        if value not in (choices := [member.value for member in wanted]):
            near = suggestion(str(value), choices)
            raise BadLayout(f"{key} must be one of {', '.join(choices)}, not {value!r}.{near}")
    elif wanted is not object:
        accepted = {Expression: (str,), float: (float, int)}.get(wanted, (wanted,))
        if type(value) not in accepted:
            raise BadLayout(f"{key} must be {_TYPE_NAMES[wanted]}, not {value!r}")
