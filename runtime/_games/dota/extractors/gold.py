"""The gold ledger."""

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.model.economy import GoldLedger, GoldLedgerSnapshot


class Ledger(Extractor):
    """Reads each player's gold by source and by use, each minute and at the end."""

    provides = ("players.gold_ledger",)
    needs = ("_numbers", "timeline")

    def extract(self, context: Context, frames: Frames) -> None:
        timeline, fields = context["timeline"], [*vars(context.spec.ledger_fields)]
        ticks = sorted({*(minutes := {*timeline.minutes}), timeline.end_tick})
        times = [*map(context.clock.game_seconds_at, ticks)]
        by_field = (context["_numbers"].values_at(field, ticks) for field in fields)
        for player, *own in zip(context.match.players, *by_field, strict=True):
            for tick, time, *values in zip(ticks, times, *own, strict=True):
                # Each build keeps its own set of totals, so only a moment with none is dropped.
                if values.count(None) == len(values):
                    continue
                totals = dict(zip(fields, values, strict=True))
                snapshot = GoldLedgerSnapshot(tick=tick, game_time_s=time, **totals)
                player.gold_ledger = player.gold_ledger or GoldLedger()
                if tick in minutes:
                    player.gold_ledger.per_minute.append(snapshot)
                if tick == timeline.end_tick:
                    player.gold_ledger.final = snapshot
