"""Where the buildings stood, and until when."""

from typing import get_args

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import globs, is_any, renamed
from runtime._games.dota.model.objectives import Building, BuildingKind
from runtime._query.queries import Sample


def _classes(context: Context) -> dict[BuildingKind, str]:
    return {kind: getattr(context.spec.match_classes, kind) for kind in get_args(BuildingKind)}


class BuildingSites(Extractor):
    """Lists the buildings by their entities."""

    provides = ("buildings",)

    def listens(self, context: Context) -> Queries:
        fields, classes = context.spec.match_fields, globs(*_classes(context).values())
        wanted = ["x", "y", fields.team, fields.life_state]
        return {"all": Sample(classes, wanted, on_change=fields.life_state, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        fields, classes = context.spec.match_fields, _classes(context)
        rows = renamed(frames["all"], x="x", y="y", team=fields.team, life=fields.life_state)
        # No packet may show a building dead before it is deleted, as after a gap.
        horn, is_last = context.clock.start_tick, pl.struct("index", "serial").is_last_distinct()
        in_play = pl.lit(False) if horn is None else (pl.col("tick") > horn) & is_last
        is_gone = (pl.col("op") == "delete") & (
            in_play | pl.col("tick").is_in(context._resume_ticks)
        )
        sites = (
            rows.filter(is_gone | pl.all_horizontal(pl.col("x", "y").is_not_null()))
            .group_by("index", "serial", maintain_order=True)
            .agg(
                pl.col("class", "entity_name", "team", "x", "y").first(),
                fell=pl.col("tick").filter(is_gone | (pl.col("life") != 0)).first(),
            )
            .drop_nulls(["x", "y"])
        )
        context.match.buildings = [
            Building(name, kind, team, x, y, fell)
            for _, _, class_name, name, team, x, y, fell in sites.iter_rows()
            for kind, pattern in classes.items()
            if is_any(class_name, pattern)
        ]
