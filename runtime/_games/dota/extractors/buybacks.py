"""Buybacks, from the log, the announcements and the counter of gold spent on them."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import of_players, with_heroes
from runtime._games.dota.extractors.common.witnesses import ByTick, time_seen
from runtime._games.dota.extractors.log import announced, entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.economy import BuybackEvent
from runtime._model import deferred
from runtime._model.bounds import with_deadline


class _Payment(NamedTuple):
    """A rise of the gold that a player has spent on buybacks."""

    tick: int
    cost: int


@dataclass(slots=True)
class _Buyback:
    """One buyback, as one witness or more report it."""

    tick: int
    slot: int
    entry: CombatLogEntry
    payment: _Payment | None = None


class Buybacks(Extractor):
    """Any one witness is enough for a buyback, since each of them is known to miss some."""

    provides = of_players("buybacks buyback_log buyback_count")
    needs = ("log", "announcements", "_numbers", "players.net_worth_t")

    def extract(self, context: Context, frames: Frames) -> None:
        match, reach = context.match, context.spec.match_rules.announcement_ticks
        logged = entries(context, "BUYBACK").records()
        buybacks = ByTick(
            _Buyback(entry.tick, slot, entry)
            for entry in logged
            if (slot := context.slot(entry.value or 0)) is not None
        )

        def buyback_of(slot: int, tick: int, source: str) -> _Buyback:
            for known in buybacks.near(tick, reach):
                if known.slot == slot:
                    return known
            time, buyer = time_seen(context, tick), match.players[slot].replay_player_id
            entry = CombatLogEntry(tick, "BUYBACK", time, value=buyer, source=source)
            return buybacks.add(_Buyback(tick, slot, entry))

        for event in with_deadline(context, announced(context, "buyback")):
            if event["player_id"] is not None:
                buyback_of(event["player_id"], event["tick"], "chat_event")
        spent_at_start, payments = _payments(context)
        for slot, payment in with_deadline(context, payments):
            buyback_of(slot, payment.tick, "counter").payment = payment

        for buyback in with_deadline(context, buybacks.events):
            match.players[buyback.slot].buyback_log.append(buyback.entry)
            match.players[buyback.slot].buybacks.append(_event(context, buyback))
        has_messages = match.has_combat_log or context["announcements"].height
        for player in with_heroes(context):
            spent = spent_at_start.get(player.player_id)
            # Gold that was spent before the recording began does not say on how many.
            if spent == 0 or (spent is None and has_messages):
                player.buyback_count = len(player.buybacks)


def _payments(context: Context) -> tuple[dict[int, int], list[tuple[int, _Payment]]]:
    """What each slot had spent when the recording began, and each later payment with its slot."""
    start: dict[int, int] = {}
    for _, slot, value in context["_numbers"].history("spent_on_buybacks"):
        start.setdefault(slot, value)
    rises = context["_numbers"].rises("spent_on_buybacks")
    return start, [(slot, _Payment(tick, cost)) for tick, slot, cost in rises]


def _event(context: Context, buyback: _Buyback) -> BuybackEvent:
    rules, slot, payment = context.spec.match_rules, buyback.slot, buyback.payment
    player = context.match.players[slot]
    tick = min(buyback.tick, payment.tick) if payment else buyback.tick
    before = bisect_left(deferred.peek(player, "times"), tick)
    worth = deferred.peek(player, "net_worth_t")[before - 1] if before else None
    if payment:
        split = _split(context, slot, payment)
        return BuybackEvent(buyback.tick, slot, payment.cost, worth, True, *split)
    share = None if worth is None else worth // rules.buyback_net_worth_divisor
    estimate = None if share is None else rules.buyback_base_cost + share
    return BuybackEvent(buyback.tick, slot, estimate, worth, False, None, None)


def _split(context: Context, slot: int, payment: _Payment) -> tuple[int | None, int | None]:
    """The reliable and the unreliable gold in a payment. Unreliable gold goes first. If more than
    that predicts is gone, something else was bought too, and the split is unknown."""
    pools = []
    for field in ("reliable_gold", "unreliable_gold"):
        ticks, gold = context["_numbers"].of_player(field, slot)
        before, after = ticks.searchsorted([payment.tick, payment.tick + 1])
        if not before or payment.tick in context._resume_ticks:
            return None, None
        pools.append((gold.item(before - 1), gold.item(after - 1)))
    unreliable = min(payment.cost, pools[1][0])
    shares = payment.cost - unreliable, unreliable
    excess = max(old - new - share for (old, new), share in zip(pools, shares, strict=True))
    return (None, None) if excess > context.spec.match_rules.buyback_gold_tolerance else shares
