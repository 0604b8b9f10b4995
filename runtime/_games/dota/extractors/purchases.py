"""Purchases, and the log with the entries that other sources add to it."""

from operator import attrgetter

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.columns import is_any, of_players, with_heroes
from runtime._games.dota.extractors.kills import file_entries
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._model.rows import Rows


class Purchases(Extractor):
    provides = (
        "starting_purchases",
        *of_players(
            "purchase purchase_log purchase_time first_purchase_time purchase_tpscroll",
            "purchase_ward_observer purchase_ward_sentry",
        ),
    )
    needs = ("log", "players.starting_items")

    def extract(self, context: Context, frames: Frames) -> Results:
        names, invented = context.spec.match_names, []
        for player in with_heroes(context):
            player.purchase_log = [
                CombatLogEntry(
                    tick=item.tick,
                    log_type="PURCHASE",
                    target_name=player.hero_name,
                    value_name=item.item,
                    game_time_s=item.time,
                    source="inventory",
                )
                for item in player.starting_items
            ]
            invented += player.purchase_log
        file_entries(context, "purchase_log", entries(context, "PURCHASE"), "target_player")

        for player in with_heroes(context):
            bought = sorted((e for e in player.purchase_log if e.value_name), key=lambda e: e.tick)
            player.purchase_log = []
            for entry in bought:
                item, time = entry.value_name.removeprefix(names.item_prefix), entry.game_time_s
                player.purchase[item] = player.purchase.get(item, 0) + 1
                if is_any(entry.value_name, names.unlisted_purchase):
                    continue
                player.purchase_log.append(entry)
                if time is not None:
                    player.first_purchase_time.setdefault(item, time)
                    player.purchase_time[item] = player.purchase_time.get(item, 0) + time
            player.purchase_tpscroll, player.purchase_ward_observer, player.purchase_ward_sentry = (
                player.purchase.get(item.removeprefix(names.item_prefix), 0)
                for item in (names.teleport_item, names.observer_item, names.sentry_item)
            )
        return {"starting_purchases": invented}


class FullLog(Extractor):
    provides = ("combat_log",)
    needs = ("raw_log", "starting_purchases", "players.runes_log")

    def extract(self, context: Context, frames: Frames) -> None:
        log, match = context["raw_log"], context.match
        added = context["starting_purchases"] + [e for p in match.players for e in p.runes_log]
        if added:
            names = [name for name in log.columns if name in CombatLogEntry.__dataclass_fields__]
            columns = (pl.Series(n, [*map(attrgetter(n), added)], log[n].dtype) for n in names)
            extra = pl.DataFrame(columns)
            times = context.clock.game_times(extra["tick"].to_numpy())
            extra = extra.with_columns(game_time=pl.Series(times, nan_to_null=True))
            log = pl.concat([log, extra], how="diagonal").sort("tick", maintain_order=True)
        match.combat_log = Rows(CombatLogEntry, log)
