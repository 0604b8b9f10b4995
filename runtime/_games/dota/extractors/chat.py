"""Chat, pings, orders, connections and cosmetics."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import of_players, present, renamed, slot_of
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.model.chat import ChatEntry, ChatWheelEntry, ConnectionEvent
from runtime._query.frames.arrays import Integers, filled, latest_rows, sums_by
from runtime._query.handlers.message_fields import MessageFields
from runtime._query.queries import BareSample, Sample

_READ = {
    "chat": ("source_player_id", "channel_type", "message_text"),
    "old_chat": ("entityindex", "param1", "param2"),
    "chat_wheel": ("player_id", "chat_message_id"),
}


def senders(context: Context, messages: pl.DataFrame, controller: str) -> Integers:
    """Give the slot, or -1, of the controller whose entity index a column of messages holds."""
    since, indices, slots = (filled(column, -1) for column in context["controllers"])
    rows = latest_rows(
        filled(messages[controller], -1), messages["tick"].to_numpy(), indices, since
    )
    return np.append(slots, -1)[rows]


class Chat(Extractor):
    """Lists the lines of chat and the chat wheel's phrases."""

    provides = ("chat", "chat_wheel")
    needs = ("players", "controllers")

    def listens(self, context: Context) -> Queries:
        messages = context.spec.match_messages
        return {name: MessageFields(getattr(messages, name), _READ[name]) for name in _READ}

    def extract(self, context: Context, frames: Frames) -> None:
        match, ids = context.match, context.spec.match_ids
        channels = {ids.all_chat: "all", ids.team_chat: "team"}
        for tick, speaker, channel, text in frames["chat"].iter_rows():
            name = channels.get(channel, str(channel or 0))
            match.chat.append(ChatEntry(tick, context.slot(speaker), name, text or ""))
        if not match.chat:
            old = frames["old_chat"]
            slots = senders(context, old, "entityindex").tolist()
            match.chat = [
                ChatEntry(tick, None if slot < 0 else slot, "all", text or "", name)
                for slot, (tick, name, text) in zip(
                    slots, old["tick", "param1", "param2"].rows(), strict=True
                )
            ]
        match.chat_wheel = [
            ChatWheelEntry(tick, context.slot(player), message)
            for tick, player, message in frames["chat_wheel"].iter_rows()
        ]


class Controllers(Extractor):
    """Finds whose each player controller is.

    `controllers` has the `player_id` at each entity `index`, from each `tick` on.
    """

    provides = ("controllers",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        controller, ids = context.spec.match_classes.controller, context.spec.roster.player_id
        return {"all": Sample(controller, ids, on_change=ids, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        rows = renamed(present(frames["all"]))
        return {
            "controllers": rows.select("tick", "index", player_id=slot_of(context, "player_id"))
        }


class Input(Extractor):
    """Counts each player's orders and pings."""

    provides = of_players("actions pings")
    needs = ("controllers",)
    _long_answers = ("orders", "pings")

    def listens(self, context: Context) -> Queries:
        messages = context.spec.match_messages
        return {
            "orders": MessageFields(messages.order, ("entindex", "order_type")),
            "pings": MessageFields(messages.ping, ("player_id",)),
        }

    def extract(self, context: Context, frames: Frames) -> None:
        slots = senders(context, orders := frames["orders"], "entindex")
        counts = sums_by(slots[slots >= 0], filled(orders["order_type"], 0)[slots >= 0])
        for slot, order, count in zip(*counts, strict=True):
            context.match.players[slot].actions[str(order)] = count
        pings = Counter(frames["pings"]["player_id"].to_list())
        for player in context.match.players:
            player.pings = pings.get(player.replay_player_id, 0)


class Connections(Extractor):
    """Lists each player's disconnections and reconnections."""

    provides = ("players.connection_log",)
    needs = ("announcements",)

    def extract(self, context: Context, frames: Frames) -> None:
        for event in announced(context, "disconnect", "reconnect"):
            if event["player_id"] is not None:
                log = context.match.players[event["player_id"]].connection_log
                log.append(ConnectionEvent(event["tick"], event["kind"]))


class Cosmetics(Extractor):
    """Finds who wore which cosmetic item."""

    provides = ("cosmetics",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        fields, wearable = context.spec.match_fields, context.spec.match_classes.wearable
        read = [fields.wearer, fields.item_definition]
        return {"worn": BareSample(wearable, read, on_change=read, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        fields, match = context.spec.match_fields, context.match
        slots = {p.account_id: p.player_slot for p in match.players if p.account_id}
        worn = renamed(frames["worn"], item=fields.item_definition, wearer=fields.wearer)
        worn = worn.filter(pl.col("item") > 0).select("item", "wearer").unique(maintain_order=True)
        for item, wearer in worn.iter_rows():
            if (slot := slots.get(wearer)) is not None:
                match.cosmetics[str(item)] = slot
