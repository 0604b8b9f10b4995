"""The game's own counters when play ended."""

from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import by_element, globs, of_players, slot_of
from runtime._games.dota.extractors.flat_arrays import in_any_layout
from runtime._games.dota.extractors.roster import by_player, team_data
from runtime._query.queries import Sample

_COPIED = (
    *("firstblood_claimed", "teamfight_participation", "randomed", "repicked", "pred_vict"),
    *("obs_placed", "sen_placed", "creeps_stacked", "camps_stacked", "rune_pickups"),
    *("tower_kills", "roshans_killed", "stuns"),
)


class Scoreboard(Extractor):
    """Reads the counters at the end of play. `scoreboard` has, by slot, the spec's scoreboard,
    economy, counter and ledger fields."""

    provides = ("scoreboard", *of_players(*_COPIED, "observers_placed"))
    needs = ("players",)
    listens_after = ("timeline",)

    def listens(self, context: Context) -> Queries:
        spec, end = context.spec, [context["timeline"].end_tick]
        scores = globs(*in_any_layout(context, vars(spec.scoreboard_fields)).values())
        return {
            "scores": Sample(spec.roster.players, scores, ticks=end, missing_ok=True),
            "data": team_data(context, _data_fields(context), ticks=end),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        fields = in_any_layout(context, vars(context.spec.scoreboard_fields))
        scores = by_element(frames["scores"], fields)
        scores = scores.with_columns(player_id=slot_of(context, "element"))
        data = by_player(context, frames["data"], _data_fields(context))
        board: dict[int, dict[str, Any]] = {p.player_id: {} for p in context.match.players}
        for row in (*scores.drop_nulls("player_id").to_dicts(), *data.to_dicts()):
            board[row["player_id"]] |= row
        for player in context.match.players:
            for name in _COPIED:
                setattr(player, name, board[player.player_id].get(name))
            player.observers_placed = player.obs_placed
        return {"scoreboard": board}


def _data_fields(context: Context) -> dict[str, str | list[str]]:
    spec = context.spec
    return vars(spec.economy_fields) | vars(spec.counter_fields) | vars(spec.ledger_fields)
