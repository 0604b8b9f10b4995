"""What players said, and what the game announced."""

from dataclasses import dataclass
from typing import Literal

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class ChatEntry:
    """A line of chat."""

    tick: int
    """When it happened."""
    player_slot: int | None
    """The speaker's `player_id`, from 0 to 9. None for a spectator or coach."""
    channel: str
    """`all`, `team`, or another channel's number."""
    text: str
    """What was typed."""
    speaker_name: str | None = None
    """The speaker's name, which only old replays send."""


@public("runtime.records")
@dataclass(slots=True)
class ChatWheelEntry:
    """A phrase or sound from the chat wheel."""

    tick: int
    """When it happened."""
    player_id: int | None
    """Who sent it. None for a spectator or coach."""
    message_id: int | None
    """The phrase's id."""


@public("runtime.records")
@dataclass(slots=True)
class ConnectionEvent:
    """The game's announcement that a player left or came back."""

    tick: int
    """When it happened."""
    event: Literal["disconnect", "reconnect"]
    """Which of the two it was."""
