"""Where the couriers were."""

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import renamed, slot_of
from runtime._games.dota.model.objectives import CourierSnapshot
from runtime._model.rows import Rows
from runtime._query.queries import Sample


def _fields(context: Context) -> dict[str, str]:
    fields = context.spec.match_fields
    return {
        "x": "x",
        "y": "y",
        "team": fields.team,
        "state": fields.courier_state,
        "flying": fields.flying,
    }


class Couriers(Extractor):
    """Takes a snapshot of every courier at a fixed interval."""

    provides = ("courier_snapshots",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        courier, step = context.spec.match_classes.courier, context.spec.match_rules
        fields = list(_fields(context).values())
        return {"all": Sample(courier, fields, every=step.courier_snapshot_ticks, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        rows = renamed(frames["all"], **_fields(context))
        rows = rows.with_columns(player_id=slot_of(context, "player_id"))
        context.match.courier_snapshots = Rows(
            CourierSnapshot, rows["tick", "player_id", *_fields(context)]
        )
