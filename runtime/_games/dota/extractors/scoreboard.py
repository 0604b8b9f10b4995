"""The game's own counters when play ended."""

from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.common.columns import of_players

_COPIED = (
    *("firstblood_claimed", "teamfight_participation", "randomed", "repicked", "pred_vict"),
    *("obs_placed", "sen_placed", "creeps_stacked", "camps_stacked", "rune_pickups"),
    *("tower_kills", "roshans_killed", "stuns"),
)


class Scoreboard(Extractor):
    """Reads the counters at the end of play. `scoreboard` has, by slot, the spec's scoreboard,
    economy, counter and ledger fields."""

    provides = ("scoreboard", *of_players(*_COPIED, "observers_placed"))
    needs = ("_numbers", "timeline")

    def extract(self, context: Context, frames: Frames) -> Results:
        numbers, end = context["_numbers"], [context["timeline"].end_tick]
        board: dict[int, dict[str, Any]] = {p.player_id: {} for p in context.match.players}
        for field in numbers.fields:
            for slot, (value,) in enumerate(numbers.values_at(field, end)):
                board[slot][field] = value
        for player in context.match.players:
            for name in _COPIED:
                setattr(player, name, board[player.player_id].get(name))
            player.observers_placed = player.obs_placed
        return {"scoreboard": board}
