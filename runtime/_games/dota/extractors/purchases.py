"""Purchases, and the log with the entries that other sources add to it."""

from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.common.columns import is_any, of_players, with_heroes
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.live.log_columns import TEXTS, expanded, ids_of, names_of, widened
from runtime._games.dota.model.economy import StartingItem
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.bounds import with_deadline
from runtime._model.rows import Rows
from runtime._query.frames.arrays import Vocabulary, positions
from runtime._query.frames.batch_frames import nulls


class Purchases(Extractor):
    """Lists each player's purchases: the log's, and the starting items that it lacks.
    `starting_purchases` has the entries that are made for those."""

    provides = (
        "starting_purchases",
        *of_players(
            "purchase purchase_log purchase_time first_purchase_time purchase_tpscroll",
            "purchase_ward_observer purchase_ward_sentry",
        ),
    )
    needs = ("log", "players.starting_items")

    def extract(self, context: Context, frames: Frames) -> Results:
        added: list[CombatLogEntry] = []
        if not context.match.has_combat_log:
            return {"starting_purchases": added}
        names, (logged, unclear) = context.spec.match_names, _logged_purchases(context)
        for player in with_heroes(context):
            slot = player.player_id
            starting = [
                CombatLogEntry(
                    tick=item.tick,
                    log_type="PURCHASE",
                    target_name=context["_hero_names"].name_at(slot, item.tick),
                    value_name=item.item,
                    game_time_s=item.time,
                    source="inventory",
                )
                for item in _unlogged_items(context, player, logged[slot])
            ]
            added += starting
            _count(context, player, sorted(starting + logged[slot], key=attrgetter("tick")))
            player.purchase_tpscroll, player.purchase_ward_observer, player.purchase_ward_sentry = (
                None
                if (slot, item) in unclear
                else player.purchase.get(item.removeprefix(names.item_prefix), 0)
                for item in (names.teleport_item, names.observer_item, names.sentry_item)
            )
        return {"starting_purchases": added}


def _logged_purchases(context: Context) -> tuple[list[list[CombatLogEntry]], set[tuple[int, str]]]:
    """The log's purchases by slot, and each slot and item of those whose buyer cannot be told."""
    players, reach = context.match.players, context.spec.match_rules.same_moment_ticks
    logged: list[list[CombatLogEntry]] = [[] for _ in players]
    unclear: set[tuple[int, str]] = set()
    for entry in with_deadline(context, entries(context, "PURCHASE").records()):
        tick, item = entry.tick, entry.value_name
        slots = context["_hero_names"].candidates(entry.target_name, tick, entry.target_team)
        if len(slots) > 1:
            # The buyer is the one whose inventory gains the item. Both may, each with an entry.
            gained = [
                slot
                for slot in slots
                if _count_near(players[slot].inventory_log, "item", item, tick, reach)
                > _count_near(logged[slot], "value_name", item, tick, reach)
            ]
            slots = gained[:1] or slots
        if len(slots) > 1:
            unclear.update((slot, item) for slot in slots)
        elif slots and item:
            logged[slots[0]].append(entry)
    return logged, unclear


def _count_near(rows: list[Any], field: str, item: str, tick: int, reach: int) -> int:
    return sum(abs(row.tick - tick) <= reach and getattr(row, field) == item for row in rows)


def _unlogged_items(
    context: Context, player: ParsedPlayer, logged: list[CombatLogEntry]
) -> list[StartingItem]:
    """The starting items, without those whose purchase was logged by the time that they came."""

    def arrival(item: StartingItem) -> int:
        moves = (
            m.tick for m in player.inventory_log if m.slot == item.slot and m.tick <= item.tick
        )
        return max(moves, default=item.tick)

    left, reach = list(player.starting_items), context.spec.match_rules.same_moment_ticks
    for entry in _without_later_arrivals(player, logged, reach):
        same = [item for item in left if item.item == entry.value_name]
        if explained := [item for item in same if entry.tick <= arrival(item) + reach]:
            left.remove(min(explained, key=lambda item: abs(arrival(item) - entry.tick)))
    return left


def _without_later_arrivals(
    player: ParsedPlayer, logged: list[CombatLogEntry], reach: int
) -> list[CombatLogEntry]:
    """Keep the purchases up to the first sample, but not those whose item came just after it."""
    seen = max((item.tick for item in player.starting_items), default=0)
    early = [entry for entry in logged if entry.tick <= seen + 2 * reach]
    for move in player.inventory_log:
        if move.tick > seen:
            near = (entry for entry in reversed(early) if abs(entry.tick - move.tick) <= reach)
            if own := next((entry for entry in near if entry.value_name == move.item), None):
                early.remove(own)
    return early


def _count(context: Context, player: ParsedPlayer, purchases: list[CombatLogEntry]) -> None:
    names = context.spec.match_names
    for entry in purchases:
        item, time = entry.value_name.removeprefix(names.item_prefix), entry.game_time_s
        player.purchase[item] = player.purchase.get(item, 0) + 1
        if is_any(entry.value_name, names.unlisted_purchase):
            continue
        player.purchase_log.append(entry)
        if time is not None:
            player.first_purchase_time.setdefault(item, time)
            player.purchase_time[item] = player.purchase_time.get(item, 0) + time


class FullLog(Extractor):
    """Adds the starting items and the runes taken to the combat log."""

    provides = ("combat_log",)
    needs = ("_sent_log", "starting_purchases", "players.runes_log")

    def extract(self, context: Context, frames: Frames) -> None:
        log, match = context["_sent_log"], context.match
        added = context["starting_purchases"] + [e for p in match.players for e in p.runes_log]
        ticks = np.array([entry.tick for entry in added], np.int64)
        times = pl.Series(context.clock.game_times(ticks), nan_to_null=True).to_list()
        names, more = Vocabulary(names_of(log)), []
        for column in log.clear():
            name = column.name
            values: list[Any] = (
                times if name == "game_time" else [getattr(e, name, None) for e in added]
            )
            if name in TEXTS:
                more.append(pl.Series(name, [*map(names.id_of, values)], pl.UInt32))
            else:
                more.append(pl.Series(name, values, widened(column).dtype))
        make = partial(_merged, log, pl.DataFrame(more), names)
        match.combat_log = Rows._later(CombatLogEntry, len(log) + len(added), make, expanded)


def _merged(log: pl.DataFrame, added: pl.DataFrame, names: Vocabulary) -> pl.DataFrame:
    """Put the added entries into the compact log, after the others of their ticks."""
    order = np.append(log["tick"].to_numpy(), added["tick"].to_numpy()).argsort(kind="stable")
    every_row, sent_rows = positions(order), positions(np.where(order < len(log), order, -1))
    empty = cache(partial(nulls, height=len(order)))  # so that such columns share their memory
    enum = names.enum()

    def column(sent: pl.Series, more: pl.Series) -> pl.Series:
        if sent.name in TEXTS:
            return enum[ids_of(sent).clone().append(more)[every_row]]
        if more.count():
            return widened(sent).clone().append(more)[every_row]
        return sent[sent_rows] if sent.count() else empty(more.dtype)

    return pl.DataFrame([column(one, added[one.name]).alias(one.name) for one in log])
