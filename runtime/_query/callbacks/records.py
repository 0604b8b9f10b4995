"""What callbacks are given, beside entities, game events and combat-log entries."""

from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from grammar.text import to_text
from runtime._core.engine.engine import Engine
from runtime._core.spec.protobuf import present

CHAT, OLD_CHAT = "CDOTAUserMsg_ChatMessage", "CUserMessageSayText2"
CHAT_EVENT, NEUTRAL_ITEM = "CDOTAUserMsg_ChatEvent", "CDOTAUserMsg_FoundNeutralItem"


class EntityOp(StrEnum):
    CREATE = "create"
    RECREATE = "recreate"
    """A create for an entity that still exists: its state is rebuilt."""
    UPDATE = "update"
    LEAVE = "leave"
    DELETE = "delete"


@dataclass(frozen=True)
class ChatMessage:
    tick: int
    player_id: int | None
    channel: str | None
    """`all`, `team`, or another channel's number."""
    text: str
    player_name: str | None = None
    """Only the older message has it."""


@dataclass(frozen=True)
class NeutralItemFound:
    tick: int
    player_id: int | None
    item_ability_id: int | None
    item_tier: int | None
    tier_item_count: int | None
    enhancement_ability_id: int | None
    enhancement_level: int | None
    trinket_level: int | None


def chat_message(tick: int, message: Any, engine: Engine) -> ChatMessage:
    if message.DESCRIPTOR.name == CHAT:
        channels = {number: name for name, number in engine.game_spec.settings("chat").items()}
        channel = channels.get(message.channel_type, str(message.channel_type))
        player_id = present(message, "source_player_id")
        return ChatMessage(tick, player_id, channel, to_text(message.message_text))
    speaker = engine.entity(message.entityindex)
    names = engine.game_spec.settings("roster").get("player_id", ())
    ids = [speaker[name] for name in names if speaker and name in speaker]
    return ChatMessage(
        tick, next(iter(ids), None), None, to_text(message.param2), to_text(message.param1)
    )


def neutral_item(tick: int, message: Any) -> NeutralItemFound:
    return NeutralItemFound(
        tick, *(present(message, one.name) for one in fields(NeutralItemFound)[1:])
    )
