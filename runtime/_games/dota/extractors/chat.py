"""Chat, pings, orders, connections and cosmetics."""

from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.columns import as_of, of_players, plain, renamed, slot_of
from runtime._games.dota.extractors.combat import tally
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.model.chat import ChatEntry, ChatWheelEntry, ConnectionEvent
from runtime._query.queries import Messages, Sample


def _senders(context: Context, messages: pl.DataFrame, controller: str) -> pl.DataFrame:
    """Add the `player_id` of the controller whose entity index a column holds."""
    return as_of(plain(messages.rename({controller: "index"})), context["controllers"], "index")


class Chat(Extractor):
    """Lists the lines of chat and the chat wheel's phrases."""

    provides = ("chat", "chat_wheel")
    needs = ("players", "controllers")

    def listens(self, context: Context) -> Queries:
        messages = context.spec.match_messages
        return {
            name: Messages(getattr(messages, name)) for name in ("chat", "old_chat", "chat_wheel")
        }

    def extract(self, context: Context, frames: Frames) -> None:
        match, ids = context.match, context.spec.match_ids
        channels = {ids.all_chat: "all", ids.team_chat: "team"}
        said = frames["chat"].select("tick", "source_player_id", "channel_type", "message_text")
        for tick, speaker, channel, text in said.iter_rows():
            name = channels.get(channel, str(channel or 0))
            match.chat.append(ChatEntry(tick, context.slot(speaker), name, text or ""))
        if not match.chat:
            old = frames["old_chat"].select("tick", "entityindex", "param1", "param2")
            match.chat = [
                ChatEntry(row["tick"], row["player_id"], "all", row["param2"] or "", row["param1"])
                for row in _senders(context, old, "entityindex").iter_rows(named=True)
            ]
        wheel = frames["chat_wheel"].select("tick", "player_id", "chat_message_id")
        match.chat_wheel = [
            ChatWheelEntry(tick, context.slot(player), message)
            for tick, player, message in wheel.iter_rows()
        ]


class Controllers(Extractor):
    """`controllers` has the `player_id` at each entity `index`, from each `tick` on."""

    provides = ("controllers",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        controller, ids = context.spec.match_classes.controller, context.spec.roster.player_id
        return {"all": Sample(controller, ids, on_change=ids, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        rows = renamed(frames["all"]).filter(~pl.col("op").is_in(["leave", "delete"]))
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
        return {"orders": Messages(messages.order), "pings": Messages(messages.ping)}

    def extract(self, context: Context, frames: Frames) -> None:
        orders = frames["orders"].select("tick", "entindex", pl.col("order_type").fill_null(0))
        tally(context, "actions", _senders(context, orders, "entindex"), "player_id", "order_type")
        pings = dict(frames["pings"]["player_id"].value_counts().iter_rows())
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
        return {"worn": Sample(wearable, read, on_change=read, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        fields, match = context.spec.match_fields, context.match
        slots = {p.account_id: p.player_slot for p in match.players if p.account_id}
        worn = renamed(frames["worn"], item=fields.item_definition, wearer=fields.wearer)
        worn = worn.filter(pl.col("item") > 0).select("item", "wearer").unique(maintain_order=True)
        for item, wearer in worn.iter_rows():
            if (slot := slots.get(wearer)) is not None:
                match.cosmetics[str(item)] = slot
