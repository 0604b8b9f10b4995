"""The built-in spec files, cut into sections so that each can be parsed when it is needed."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from runtime._support.bundled import SPECS

ENGINE_PATHS = sorted((SPECS / "engine").glob("*.toml"))
GAME_PATHS = sorted(SPECS.glob("*.toml"))


class SplitFile(NamedTuple):
    """A file's bytes, what stands before its first section, and each section's TOML."""

    data: bytes
    head: bytes
    sections: Mapping[str, bytes]


@cache
def split_sections(path: Path) -> SplitFile:
    """Read a built-in file, and cut it at each line that starts with a bracket."""
    data, sections = path.read_bytes(), dict[str, bytes]()
    head, *pieces = re.split(rb"\n(?=\[+(\w+))", data)
    for name, text in zip(map(bytes.decode, pieces[::2]), pieces[1::2], strict=True):
        sections[name] = sections.get(name, b"") + text + b"\n"
    return SplitFile(data, head, sections)
