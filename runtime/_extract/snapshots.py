"""Each player's state, second by second."""

import polars as pl

from runtime._extract.columns import (
    as_of,
    element_of_name,
    globs,
    names_matching,
    of_players,
    own_handle,
    renamed,
    written_integer,
)
from runtime._extract.interface import Context, Extractor, Frames, Queries, Results
from runtime._extract.roster import seated
from runtime._query.queries import Changes, Sample

_SERIES = (
    *("gold", "total_earned_gold", "total_earned_xp", "net_worth", "lh", "dn", "xp", "level"),
    *("hp", "max_hp", "mana", "max_mana"),
)


class States(Extractor):
    """A row for each `tick` and `player_id`, with `x`, `y`, `gold` and the spec's hero and economy
    fields: `snapshots` at gem's ticks, `intervals` at OpenDota's, and `final_states` at the end."""

    provides = ("snapshots", "intervals", "final_states")
    needs = ("players", "heroes")
    listens_after = ("timeline",)

    def listens(self, context: Context) -> Queries:
        spec, ticks = context.spec, _ticks(context)
        sides = [spec.match_classes.radiant_data, spec.match_classes.dire_data]
        fields = globs("x", "y", *vars(spec.hero_fields).values())
        return {
            "heroes": Sample(spec.match_classes.hero, fields, ticks=ticks, missing_ok=True),
            "economy": Changes(sides, globs(*vars(spec.economy_fields).values()), missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, timeline = context.spec, context["timeline"]
        ticks = pl.Series("tick", _ticks(context), pl.Int64).to_frame()
        slots = pl.Series("player_id", range(len(context.match.players)), pl.Int64).to_frame()
        heroes = renamed(frames["heroes"], x="x", y="y", **vars(spec.hero_fields)).select(
            "tick",
            own_handle(context),
            pl.col("x", "y").cast(pl.Float64),
            *vars(spec.hero_fields),
            has_hero=True,
        )
        economy = _economy(context, frames["economy"])
        handles = context["heroes"].select("tick", "player_id", "handle")
        grid = ticks.join(slots, how="cross", maintain_order="left_right")
        states = (
            as_of(as_of(grid, handles, "player_id"), economy, "player_id")
            .join(heroes, on=["tick", "handle"], how="left", maintain_order="left")
            .with_columns(
                pl.col("has_hero").fill_null(False),
                gold=pl.col("reliable_gold") + pl.col("unreliable_gold"),
            )
        )
        return {
            "snapshots": states.filter("has_hero", pl.col("tick").is_in(timeline.snapshots)),
            "intervals": states.join(timeline.intervals, on="tick", maintain_order="left"),
            "final_states": states.filter(tick=timeline.end_tick),
        }


def _economy(context: Context, writes: pl.DataFrame) -> pl.DataFrame:
    """Each player's counters after each write. They change less often than they are sampled."""
    fields = vars(context.spec.economy_fields)
    writes = writes.select(
        "tick", "class", "name", element=element_of_name(), value=written_integer()
    )
    counters = {
        alias: pl.when(names_matching(writes["name"], patterns)).then("value")
        for alias, patterns in fields.items()
    }
    return seated(context, writes.with_columns(**counters)).select(
        "tick", "player_id", pl.col(*fields).forward_fill().over("player_id")
    )


def _ticks(context: Context) -> list[int]:
    timeline = context["timeline"]
    return sorted({*timeline.snapshots, *timeline.intervals["tick"], timeline.end_tick})


class Snapshots(Extractor):
    provides = of_players("times position_log", *(f"{name}_t" for name in _SERIES))
    needs = ("snapshots",)

    def extract(self, context: Context, frames: Frames) -> None:
        for (slot,), rows in context["snapshots"].partition_by("player_id", as_dict=True).items():
            player = context.match.players[slot]
            player.times = rows["tick"].to_list()
            player.position_log = rows.select("tick", "x", "y").drop_nulls().rows()
            for name in _SERIES:
                setattr(player, f"{name}_t", rows[name].to_list())


def with_nearest(context: Context, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """To rows of `tick` and `player_id`, in tick order, adds columns of the nearest snapshot."""
    snapshots = context["snapshots"].drop_nulls(columns)
    # Each is put off a little, so that the earlier one wins a tie.
    near = snapshots.select(pl.col("tick") + 0.25, "player_id", *columns)
    joined = as_of(frame.cast({"tick": pl.Float64}), near, "player_id", "nearest")
    return joined.cast({"tick": pl.Int64})


def position_of(
    context: Context, slot: int | None, tick: int
) -> tuple[float, float] | tuple[None, None]:
    """Needs `players.position_log`."""
    position = None if slot is None else context.match.players[slot].position_at_tick(tick)
    return position or (None, None)
