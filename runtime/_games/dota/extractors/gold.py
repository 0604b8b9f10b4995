"""The gold ledger."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.roster import by_player, team_data
from runtime._games.dota.model.economy import GoldLedger, GoldLedgerSnapshot


class Ledger(Extractor):
    """Reads each player's gold by source and by use, each minute and at the end."""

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
