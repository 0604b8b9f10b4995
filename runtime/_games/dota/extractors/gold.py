"""The gold ledger, and what buybacks cost."""

from bisect import bisect_left
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.columns import Names, of_players, slot_of, with_heroes
from runtime._games.dota.extractors.kills import file_entries
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.extractors.roster import by_player, team_data
from runtime._games.dota.model.economy import BuybackEvent, GoldLedger, GoldLedgerSnapshot
from runtime._model.bounds import require_within, with_deadline


class Ledger(Extractor):
    provides = ("players.gold_ledger",)
    needs = ("players",)
    listens_after = ("timeline",)

    def listens(self, context: Context) -> Queries:
        ticks = sorted({*context["timeline"].minutes, context["timeline"].end_tick})
        return {"ledger": team_data(context, vars(context.spec.ledger_fields), ticks=ticks)}

    def extract(self, context: Context, frames: Frames) -> None:
        timeline = context["timeline"]
        minutes = set(timeline.minutes)
        rows = by_player(context, frames["ledger"], vars(context.spec.ledger_fields))
        # Each build keeps its own set of totals, so only a row with none of them is dropped.
        rows = rows.filter(pl.any_horizontal(pl.exclude("tick", "player_id").is_not_null()))
        for row in rows.iter_rows(named=True):
            player, tick = context.match.players[row.pop("player_id")], row["tick"]
            snapshot = GoldLedgerSnapshot(game_time_s=context.clock.game_seconds_at(tick), **row)
            player.gold_ledger = player.gold_ledger or GoldLedger()
            if tick in minutes:
                player.gold_ledger.per_minute.append(snapshot)
            if tick == timeline.end_tick:
                player.gold_ledger.final = snapshot


def _purse(context: Context) -> dict[str, Names]:
    economy = context.spec.economy_fields
    return {
        "spent": context.spec.ledger_fields.spent_on_buybacks,
        "reliable": economy.reliable_gold,
        "unreliable": economy.unreliable_gold,
    }


class Buybacks(Extractor):
    provides = of_players("buybacks buyback_log buyback_count")
    needs = ("log", "players.net_worth_t")
    listens_after = ("raw_log",)

    def listens(self, context: Context) -> Queries:
        reach = context.spec.match_rules.same_moment_ticks
        logged = context["raw_log"].filter(log_type="BUYBACK")["tick"]
        steps = range(-reach - 1, reach + 1)
        require_within(context, "match_samples", len(steps) * len(logged), "ticks near buybacks")
        ticks = {max(tick + step, 0) for tick in logged for step in steps}
        return {"purses": team_data(context, _purse(context), ticks=sorted(ticks))} if ticks else {}

    def extract(self, context: Context, frames: Frames) -> None:
        logged = entries(context, "BUYBACK")
        logged = logged.with_columns(player_id=slot_of(context, "value")).drop_nulls("player_id")
        file_entries(context, "buyback_log", logged, "player_id")
        if logged.height:
            purses = by_player(context, frames["purses"], _purse(context))
            for slot, tick in with_deadline(context, logged["player_id", "tick"].iter_rows()):
                event = _buyback(context, slot, tick, purses.filter(player_id=slot))
                context.match.players[slot].buybacks.append(event)
        for player in with_heroes(context):
            player.buyback_count = len(player.buybacks)


def _buyback(context: Context, slot: int, tick: int, purse: pl.DataFrame) -> BuybackEvent:
    rules, player = context.spec.match_rules, context.match.players[slot]
    reach, before = rules.same_moment_ticks, bisect_left(player.times, tick)
    worth = player.net_worth_t[before - 1] if before else None
    payments = (
        purse.filter(pl.col("tick").is_between(tick - reach - 1, tick + reach))
        .select(
            cost=pl.col("spent").diff(),
            unreliable=pl.col("unreliable").shift(),
            reliable_fall=-pl.col("reliable").diff(),
            unreliable_fall=-pl.col("unreliable").diff(),
        )
        .filter(pl.col("cost") > 0)
    )
    for payment in payments.iter_rows(named=True):
        split = _split(payment, rules.buyback_gold_tolerance)
        return BuybackEvent(tick, slot, payment["cost"], worth, True, *split)
    share = None if worth is None else worth // rules.buyback_net_worth_divisor
    estimate = None if share is None else rules.buyback_base_cost + share
    return BuybackEvent(tick, slot, estimate, worth, False, None, None)


def _split(payment: dict[str, Any], tolerance: int) -> tuple[int | None, int | None]:
    """Unreliable gold goes first. If more than that is gone, something else was bought too."""
    if None in payment.values():
        return None, None
    unreliable = min(payment["cost"], payment["unreliable"])
    reliable = payment["cost"] - unreliable
    excess = max(payment["reliable_fall"] - reliable, payment["unreliable_fall"] - unreliable)
    return (None, None) if excess > tolerance else (reliable, unreliable)
