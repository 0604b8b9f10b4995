"""The three lines that end the log of a whole replay."""

import json
import math
from typing import Any

import numpy as np
import polars as pl

from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._games.dota.export.opendota import as_float32
from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import by_element, globs, renamed
from runtime._games.dota.opendota_log.lines import Phase, placed
from runtime._query.events.messages import LEFT_UNREAD
from runtime._query.queries import Sample
from runtime._query.session import Session

_LARGEST_JAVA_INT = 2**31 - 1


def why_not_whole(session: Session) -> ReplayError | None:
    """Tell why a replay that has been read is not whole, which here includes its very end."""
    if error := session.error():
        return error
    for warning in session.warnings:
        if warning.endswith(LEFT_UNREAD):
            return ReplayDataError(warning.removesuffix(LEFT_UNREAD))
    if session.summary() is None:
        return TruncatedReplayError("the summary that ends a replay is missing, cut off or damaged")
    if (unpacked := session.reader.unpacked).archive:
        rest = session.reader.stream(max(unpacked.header.summary_offset, unpacked.first_record))
        rest.read_to_the_end()
        if rest.is_cut:
            return TruncatedReplayError("the archive is cut short, and lacks its last checksum")
    return None


class ClosingLines(Extractor):
    """Makes `cosmetics`, `dotaplus` and `epilogue`, each with JSON in a string as its `key`."""

    provides = ("closing_lines",)
    needs = ("seats", "post_game_tick")

    def listens(self, context: Context) -> Queries:
        spec, fields = context.spec, context.spec.match_fields
        worn, xp = globs(fields.wearer, fields.item_definition), spec.opendota_log.plus_xp
        return {
            "worn": Sample(spec.match_classes.wearable, worn, on_change=worn, missing_ok=True),
            "plus": Sample(spec.roster.players, xp, on_change=xp, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        if why_not_whole(context._session):
            return {"closing_lines": pl.DataFrame()}
        keys = {
            "cosmetics": _cosmetics(context, frames["worn"]),
            "dotaplus": _plus_xp(context, frames["plus"]),
            "epilogue": _as_java_fields(context._session.summary()),
        }
        texts = [json.dumps(value, separators=(",", ":")) for value in keys.values()]
        rows = pl.DataFrame({"type": [*keys], "key": texts})
        rows = rows.with_columns(tick=np.iinfo(np.int64).max, time=0)
        return {"closing_lines": placed(rows, Phase.END, "key")}


def _cosmetics(context: Context, sample: pl.DataFrame) -> dict[int, int]:
    """Map each item that appeared once the roster was known to its wearer's `player_slot`."""
    fields, first = context.spec.match_fields, context.spec.match_ids.first_steam_id
    seats = context["seats"].select(
        "player_slot", since="tick", wearer=pl.col("steam_id").cast(pl.Int64, strict=False) - first
    )
    worn = renamed(sample.filter(op="create"), item=fields.item_definition, wearer=fields.wearer)
    worn = worn.drop_nulls("item").filter(pl.col("wearer").is_between(1, _LARGEST_JAVA_INT))
    worn = worn.join(seats, on="wearer", maintain_order="left")
    return dict(worn.filter(pl.col("tick") > pl.col("since"))["item", "player_slot"].iter_rows())


def _plus_xp(context: Context, sample: pl.DataFrame) -> dict[int, int]:
    """Map each `player_slot` to the Dota Plus XP at the end of play."""
    if (end := context["post_game_tick"]) is None:
        return {}
    last = sample.filter(pl.col("tick") <= end).tail(1)
    xp = dict(by_element(last, {"xp": context.spec.opendota_log.plus_xp})["element", "xp"].rows())
    seats = context["seats"]["element", "player_slot"].iter_rows()
    return {player_slot: xp.get(element) or 0 for element, player_slot in seats}


def _as_java_fields(message: Any) -> dict[str, Any]:
    """Give a message as the fields of its class in Java, which is how the parser writes it."""
    found = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if not field.has_presence:
            value = [_as_java_value(field, one) for one in value]
        elif isinstance(value, str | bytes) and not message.HasField(field.name):
            value = ""
        else:
            value = _as_java_value(field, value)
        found[f"{field.camelcase_name}_"] = value
    return found


def _as_java_value(field: Any, value: Any) -> Any:
    if field.type == field.TYPE_MESSAGE:
        return _as_java_fields(value)
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return {"bytes": np.frombuffer(data, np.int8).tolist()}
    if isinstance(value, float):
        return as_float32(value) if math.isfinite(value) else None
    return value
