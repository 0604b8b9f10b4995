"""The records that Dota's chat and neutral-item callbacks are given."""

from dataclasses import dataclass, fields
from typing import Any

from grammar.text import to_text
from runtime._core.engine.engine import Engine
from runtime._core.spec.protobuf import present
from runtime._support.public import public

CHAT, OLD_CHAT = "CDOTAUserMsg_ChatMessage", "CUserMessageSayText2"
CHAT_EVENT, NEUTRAL_ITEM = "CDOTAUserMsg_ChatEvent", "CDOTAUserMsg_FoundNeutralItem"


@public("runtime.decode")
@dataclass(frozen=True)
class ChatMessage:
    """A line that a player typed."""

    tick: int
    """The tick at which it was sent."""
    player_id: int | None
    """The speaker, by the id that entities and messages use."""
    channel: str | None
    """`all`, `team`, or another channel's number. None in the older form of the message."""
    text: str
    """What was typed."""
    player_name: str | None = None
    """The speaker's name. Only the older form of the message has it."""


@public("runtime.decode")
@dataclass(frozen=True)
class NeutralItemFound:
    """A player has found or crafted a neutral item. What the message leaves out is None."""

    tick: int
    """The tick of the message."""
    player_id: int | None
    """The finder, by the id that entities and messages use."""
    item_ability_id: int | None
    """The item's id."""
    item_tier: int | None
    """The item's tier, as the game sends it."""
    tier_item_count: int | None
    """The game's count of the items of that tier."""
    enhancement_ability_id: int | None
    """The id of the enchantment that came with it."""
    enhancement_level: int | None
    """The enchantment's level."""
    trinket_level: int | None
    """The item's own level."""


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
