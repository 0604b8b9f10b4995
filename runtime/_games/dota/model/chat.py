"""What players said, and what the game announced."""

from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True)
class ChatEntry:
    tick: int
    player_slot: int | None
    """The speaker's `player_id`, from 0 to 9. None for a spectator or coach."""
    channel: str
    """`all`, `team`, or another channel's number."""
    text: str
    speaker_name: str | None = None
    """Only old replays send it."""


@dataclass(slots=True)
class ChatWheelEntry:
    tick: int
    player_id: int | None
    message_id: int | None


@dataclass(slots=True)
class ConnectionEvent:
    tick: int
    event: Literal["disconnect", "reconnect"]
