"""The lines that come from messages: orders, pings, chat and the game's announcements."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import as_of, renamed
from runtime._games.dota.opendota_log.lines import Phase, placed
from runtime._games.dota.opendota_log.setting import slot_of_id
from runtime._query.queries import Messages, Sample

_KINDS = ("order", "ping", "chat_event", "chat_wheel", "chat", "old_chat")
_NOT_FIELDS = ("tick", "game_time", "message")


class MessageLines(Extractor):
    """Makes a line of each of those messages."""

    provides = ("message_lines",)
    needs = ("seconds", "seats")
    _long_answers = ("all", "order", "ping")

    def listens(self, context: Context) -> Queries:
        spec = context.spec
        names, ids = {kind: getattr(spec.match_messages, kind) for kind in _KINDS}, spec.roster
        return {
            **{kind: Messages(name) for kind, name in names.items()},
            # Only an answer that mixes the kinds tells their order within a tick.
            "all": Messages(names.values()),
            "controllers": Sample(
                spec.match_classes.controller,
                ids.player_id,
                on_change=ids.player_id,
                missing_ok=True,
            ),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, lines = context.spec, []
        controllers = renamed(frames["controllers"]).filter(pl.col("op") != "leave")
        for kind, (controller, keys) in _keys(context).items():
            rows = frames[kind]
            is_own = frames["all"]["message"] == getattr(spec.match_messages, kind)
            is_read = pl.any_horizontal(pl.exclude(*_NOT_FIELDS, "order").is_not_null())
            rows = rows.with_columns(order=is_own.arg_true()).filter(is_read)
            if controller:
                rows = rows.with_columns(index=pl.col(controller).cast(pl.Int64))
                rows = as_of(rows, controllers["tick", "index", "player_id"], "index")
            if kind == "ping":
                rows = rows.head(spec.opendota_log.pings)
            rows = context["seconds"].before(rows.with_columns(**keys)["tick", "order", *keys])
            lines.append(placed(rows, Phase.MESSAGES, *(key for key in keys if key != "type")))
        return {"message_lines": pl.concat(lines, how="diagonal")}


def _text(number: str) -> pl.Expr:
    return pl.col(number).fill_null(0).cast(pl.String)


def _keys(context: Context) -> dict[str, tuple[str | None, dict[str, pl.Expr]]]:
    """Give each kind's keys, after its field for the sender's controller if it has one."""
    slot, is_all = slot_of_id(context, "player_id"), context.spec.match_ids.all_chat
    channel = _text("channel_type").replace(str(is_all), "chat")
    event = {
        "type": pl.col("type_name").fill_null(_text("type")),
        "value": pl.col("value").fill_null(0),
        "player1": pl.col("playerid_1").fill_null(-1),
        "player2": pl.col("playerid_2").fill_null(-1),
    }
    said = {
        "key": pl.col("message_text").fill_null(""),
        "slot": slot_of_id(context, "source_player_id"),
    }
    said_of_old = {"unit": pl.col("param1"), "key": pl.col("param2").fill_null(""), "slot": slot}
    order = {"key": _text("order_type"), "slot": slot}
    phrase = {"key": _text("chat_message_id"), "slot": slot}
    return {
        "order": ("entindex", {"type": pl.lit("actions"), **order}),
        "ping": (None, {"type": pl.lit("pings"), "slot": slot}),
        "chat_event": (None, event),
        "chat_wheel": (None, {"type": pl.lit("chatwheel"), **phrase}),
        "chat": (None, {"type": channel, **said}),
        "old_chat": ("entityindex", {"type": pl.lit("chat"), **said_of_old}),
    }
