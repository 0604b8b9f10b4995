"""Neutral items: the game's announcements of finds, and the items as they appeared."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import globs, is_any, of_players, renamed
from runtime._games.dota.model import catalog
from runtime._games.dota.model.economy import NeutralItemChoice, NeutralItemFoundEvent, NeutralToken
from runtime._query.queries import Messages, Sample

_COPIED = ("tick", "item_tier", "tier_item_count", "enhancement_level", "trinket_level")


class NeutralFinds(Extractor):
    """Lists the game's messages of neutral items that were found."""

    provides = ("neutral_item_finds",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        return {"finds": Messages(context.spec.match_messages.neutral_item)}

    def extract(self, context: Context, frames: Frames) -> None:
        for row in frames["finds"].iter_rows(named=True):
            values = {name: row[name] for name in _COPIED}
            for part in ("item", "enhancement"):
                number = row[f"{part}_ability_id"]
                number = number if (number or 0) > 0 else None
                name = None if number is None else catalog.item_name(number)
                key = name and name.removeprefix(context.spec.match_names.item_prefix)
                values |= {f"{part}_ability_id": number, f"{part}_key": key}
            find = NeutralItemFoundEvent(player_id=context.slot(row["player_id"]), **values)
            context.match.neutral_item_finds.append(find)


class NeutralItems(Extractor):
    """Lists each player's neutral items and tokens, by their entities."""

    provides = of_players("neutral_item_history neutral_tokens_log")
    needs = ("players", "timeline")

    def listens(self, context: Context) -> Queries:
        fields, item = context.spec.match_fields, context.spec.match_classes.item
        team = fields.neutral_drop_team
        read = globs(team, fields.neutral_item, fields.neutral_enhancement)
        return {"items": Sample(item, read, on_change=team, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        fields, names = context.spec.match_fields, context.spec.match_names
        items = renamed(
            frames["items"],
            team=fields.neutral_drop_team,
            is_item=fields.neutral_item,
            is_enhancement=fields.neutral_enhancement,
        )
        new = items.unique(["index", "serial"], keep="first", maintain_order=True).filter(
            pl.col("tick") > context["timeline"].first_tick
        )
        for row in new.drop_nulls(["entity_name", "player_id"]).iter_rows(named=True):
            if (player := context.player(row["player_id"])) is None:
                continue
            tick, name = row["tick"], row["entity_name"].removeprefix(names.item_prefix)
            if is_any(row["entity_name"], names.neutral_token):
                key = name.title().replace("_", "")
                player.neutral_tokens_log.append(NeutralToken(tick, context.stamp(tick), key))
            elif row["team"] and (row["is_item"] or row["is_enhancement"]):
                history, time = player.neutral_item_history, context.stamp(tick)
                if not history or history[-1].time != time:
                    history.append(NeutralItemChoice(tick, time, None, None))
                part = "item_neutral_enhancement" if row["is_enhancement"] else "item_neutral"
                setattr(history[-1], part, name)
