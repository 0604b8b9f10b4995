"""A Dota match as JSON and back: what the game-neutral reader and writer need to be told."""

from collections.abc import Iterator
from typing import Any

from runtime._games.dota.export.tables import game_times
from runtime._games.dota.model.match import MatchData
from runtime._model import json_reader, json_writer
from runtime._model.rows import Rows

_COMPUTED = ("duration_seconds", "duration_minutes")
"""Properties, which are written for readers and not read back."""


def json_pieces(match: MatchData) -> Iterator[bytes]:
    """Write a match as JSON, in pieces."""
    return json_writer.json_pieces(match, MatchData, _COMPUTED)


def read_fields(source: json_reader.JsonInput) -> dict[str, Any]:
    """Read the fields of a match from JSON. The log gets its `game_time` column back."""
    found = json_reader.read_fields(source, MatchData, marker="game_clock", computed=_COMPUTED)
    if isinstance(log := found.get("combat_log"), Rows):
        times = game_times(found["game_clock"], log.frame["tick"], "game_time")
        log.frame = log.frame.insert_column(1, times)
    return found
