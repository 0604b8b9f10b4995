"""Read Source 2 replays.

import runtime.decode as decode

with decode.open("match.dem") as replay:
    replay.state(tick=9000)
    replay.sample("CDOTA_Unit_Hero_*", ["x", "y"], every=30)

parser = decode.ReplayParser("match.dem")
parser.on_combat_log_entry(print)
parser.parse()
"""

from grammar.text import LossyText
from runtime._callbacks.parser import ReplayParser
from runtime._callbacks.records import ChatMessage, EntityOp, NeutralItemFound
from runtime._errors import (
    NotAReplayError,
    ReplayDataError,
    ReplayError,
    ReplayWarning,
    SpecError,
    TruncatedReplayError,
    UnknownNameError,
    UnknownTableError,
)
from runtime._events.clock import GameClock, Pause
from runtime._events.combat_log import CombatLogEntry
from runtime._events.game_events import GameEvent
from runtime._events.messages import Message
from runtime._events.string_tables import (
    StringTable,
    StringTableItem,
    StringTables,
    handle_create,
    handle_update,
    parse_string_table,
)
from runtime._messages.recording import Header
from runtime._query.queries import (
    Changes,
    CombatLog,
    Events,
    Lifecycle,
    Messages,
    Modifiers,
    Query,
    Sample,
)
from runtime._query.replay import Replay
from runtime._query.state import State
from runtime._spec.layers import SpecPaths as _SpecPaths
from runtime._state.entity import Entity, FieldValue
from runtime._stream.source import Input as _Input

__all__ = [
    "Changes",
    "ChatMessage",
    "CombatLog",
    "CombatLogEntry",
    "Entity",
    "EntityOp",
    "Events",
    "FieldValue",
    "GameClock",
    "GameEvent",
    "Header",
    "Lifecycle",
    "LossyText",
    "Message",
    "Messages",
    "Modifiers",
    "NeutralItemFound",
    "NotAReplayError",
    "Pause",
    "Query",
    "Replay",
    "ReplayDataError",
    "ReplayError",
    "ReplayParser",
    "ReplayWarning",
    "Sample",
    "SpecError",
    "State",
    "StringTable",
    "StringTableItem",
    "StringTables",
    "TruncatedReplayError",
    "UnknownNameError",
    "UnknownTableError",
    "handle_create",
    "handle_update",
    "open",
    "parse_string_table",
]


def open(
    source: _Input,
    *,
    specs: _SpecPaths = (),
    engine: str = "fast",
    partial: bool = False,
    follow: bool | float = False,
) -> Replay:
    """Open a replay: a path, bytes or a binary file (plain, bzip2 or zstd, under any name), a
    broadcast's folder, or "-" for standard input.

    `specs` are TOML files to lay over the built-in specs. `engine` is "fast" or "reference". With
    `partial`, a replay that is cut short or damaged gives all that came before that point and sets
    `replay.error`, where otherwise queries raise. With `follow`, wait for a replay that is still
    being recorded, until it has not grown for a minute or for so many seconds.
    """
    return Replay(source, specs=specs, engine=engine, partial=partial, follow=follow)
