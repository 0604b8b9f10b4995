"""Read Source 2 replays.

import runtime.decode as decode

with decode.open("match.dem") as replay:
    replay.header
    replay.state(tick=9000)
    replay.changes("CDOTA_Unit_Hero_*", ["m_flMana"])
"""

from grammar.text import LossyText
from runtime._errors import (
    NotAReplayError,
    ReplayDataError,
    ReplayError,
    ReplayWarning,
    SpecError,
    TruncatedReplayError,
)
from runtime._messages.recording import Header
from runtime._query.replay import Replay
from runtime._query.snapshot import State, StringTable, StringTables
from runtime._spec.layers import SpecPaths
from runtime._state.entity import Entity, FieldValue
from runtime._stream.source import Input

__all__ = [
    "Entity",
    "FieldValue",
    "Header",
    "LossyText",
    "NotAReplayError",
    "Replay",
    "ReplayDataError",
    "ReplayError",
    "ReplayWarning",
    "SpecError",
    "State",
    "StringTable",
    "StringTables",
    "TruncatedReplayError",
    "open",
]


def open(
    source: Input, *, specs: SpecPaths = (), engine: str = "fast", partial: bool = False
) -> Replay:
    """Open a replay from a path, bytes or a binary file: plain, bzip2 or zstd, under any name.

    `specs` are TOML files to lay over the built-in specs. `engine` is "fast" or "reference". With
    `partial`, a replay that is cut short or damaged gives all that came before that point and sets
    `replay.error`, where otherwise queries raise.
    """
    return Replay(source, specs=specs, engine=engine, partial=partial)
