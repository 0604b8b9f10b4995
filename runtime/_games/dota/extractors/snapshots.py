"""Each player's state, second by second."""

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import (
    Names,
    as_of,
    element_of_name,
    globs,
    is_any,
    looked_up,
    of_players,
    own_handle,
    renamed,
    written_integer,
)
from runtime._games.dota.extractors.flat_arrays import (
    data_classes,
    in_any_layout,
    only_flat,
    seated_by_id,
)
from runtime._games.dota.extractors.roster import seated
from runtime._query.frames import nulls
from runtime._query.queries import Changes, Sample

_SERIES = (
    *("gold", "total_earned_gold", "total_earned_xp", "net_worth", "lh", "dn", "xp", "level"),
    *("hp", "max_hp", "mana", "max_mana"),
)


class States(Extractor):
    """Samples each player's hero and economy.

    `snapshots` is at gem's ticks, `intervals` at OpenDota's, and `final_states` at the end. Each
    has a row for each `tick` and `player_id`, with `x`, `y`, `gold` and the spec's hero and economy
    fields. `_economy_writes` has every write to the latter: `tick`, `player_id`, `field`, `value`.
    """

    provides = ("snapshots", "intervals", "final_states", "_economy_writes")
    needs = ("players", "heroes")
    listens_after = ("timeline",)
    _long_answers = ("heroes", "economy")

    def listens(self, context: Context) -> Queries:
        spec, ticks = context.spec, _ticks(context)
        economy = globs(*in_any_layout(context, _economy_fields(context)).values())
        fields = globs("x", "y", *vars(spec.hero_fields).values())
        return {
            "heroes": Sample(spec.match_classes.hero, fields, ticks=ticks, missing_ok=True),
            "economy": Changes(data_classes(context), economy, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, timeline = context.spec, context["timeline"]
        ticks = pl.Series("tick", _ticks(context), pl.Int64).to_frame()
        slots = pl.Series("player_id", range(len(context.match.players)), pl.Int64).to_frame()
        heroes = renamed(frames["heroes"], x="x", y="y", **vars(spec.hero_fields)).select(
            "tick", own_handle(context), "x", "y", *vars(spec.hero_fields), has_hero=True
        )
        writes = _economy_writes(context, frames["economy"])
        handles = context["heroes"].select("tick", "player_id", "handle")
        grid = ticks.join(slots, how="cross", maintain_order="left_right")
        states = (
            as_of(grid, handles, "player_id")
            .hstack(_economy(context, writes, ticks["tick"]))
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
            "_economy_writes": writes,
        }


def _economy_fields(context: Context) -> dict[str, Names]:
    spec = context.spec
    return vars(spec.economy_fields) | {"spent_on_buybacks": spec.ledger_fields.spent_on_buybacks}


def _economy_writes(context: Context, writes: pl.DataFrame) -> pl.DataFrame:
    fields = _economy_fields(context)
    names = writes["name"].unique().to_list()
    flat = only_flat(context, fields, names)
    fields = fields | flat
    numbers = {n: at for at, own in enumerate(fields.values()) for n in names if is_any(n, own)}
    writes = writes.select(
        "tick",
        "class",
        element=element_of_name(writes),
        field=looked_up(pl.col("name"), numbers),
        value=written_integer(),
    )
    writes = writes.drop_nulls(["field", "value"])
    if flat:
        is_flat = pl.col("field").is_in([at for at, name in enumerate(fields) if name in flat])
        parts = (
            seated(context, writes.filter(~is_flat)),
            seated_by_id(context, writes.filter(is_flat)),
        )
        writes = pl.concat(parts, how="diagonal")
    else:
        writes = seated(context, writes)
    field = pl.Series("field", [*fields], pl.Enum([*fields])).gather(writes["field"])
    return writes["tick", "player_id", "value"].hstack([field])


def _economy(context: Context, writes: pl.DataFrame, ticks: pl.Series) -> list[pl.Series]:
    """Each counter of each player at each tick. They change less often than they are sampled."""
    fields, count = _economy_fields(context), len(context.match.players)
    field, slot = writes["field"].to_physical().to_numpy(), writes["player_id"].to_numpy()
    moment = np.searchsorted(ticks.to_numpy(), writes["tick"].to_numpy())
    # The number of the last write up to each moment, where 0 is for none yet.
    last = np.zeros((len(fields), len(ticks) + 1, count), np.uint32)
    np.maximum.at(last, (field, moment, slot), np.arange(1, writes.height + 1, dtype=np.uint32))
    last = np.maximum.accumulate(last[:, :-1], axis=1)
    values = nulls(pl.Int64, 1).append(writes["value"]).rechunk()
    return [values.gather(at.ravel()).alias(name) for name, at in zip(fields, last, strict=True)]


def _ticks(context: Context) -> list[int]:
    timeline = context["timeline"]
    return sorted({*timeline.snapshots, *timeline.intervals["tick"], timeline.end_tick})


class Snapshots(Extractor):
    """Turns the snapshots into each player's series by the second."""

    provides = of_players("times position_log", *(f"{name}_t" for name in _SERIES))
    needs = ("snapshots",)

    def extract(self, context: Context, frames: Frames) -> None:
        for (slot,), rows in context["snapshots"].partition_by("player_id", as_dict=True).items():
            player = context.match.players[slot]
            placed = rows["tick", "x", "y"].drop_nulls()
            player.times = rows["tick"].to_list()
            player.position_log = list(zip(*map(pl.Series.to_list, placed), strict=True))
            for name in _SERIES:
                setattr(player, f"{name}_t", rows[name].to_list())


def with_nearest(context: Context, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Add columns of the nearest snapshot to rows of `tick` and `player_id`, in tick order."""
    snapshots = context["snapshots"].drop_nulls(columns)
    # Each is put off a little, so that the earlier one wins a tie.
    near = snapshots.select(pl.col("tick") + 0.25, "player_id", *columns)
    joined = as_of(frame.cast({"tick": pl.Float64}), near, "player_id", "nearest")
    return joined.cast({"tick": pl.Int64})


def position_of(
    context: Context, slot: int | None, tick: int
) -> tuple[float, float] | tuple[None, None]:
    """Where a player was at the nearest snapshot. Needs `players.position_log`."""
    position = None if slot is None else context.match.players[slot].position_at_tick(tick)
    return position or (None, None)
