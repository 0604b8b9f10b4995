"""What the lines go by: the parser's clock, and who sits in which slot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import by_element, globs, looked_up, renamed
from runtime._games.dota.opendota_log.lines import Phase, of_type, placed
from runtime._model.bounds import require_within
from runtime._query.queries import Sample


@dataclass(frozen=True)
class Seconds:
    """The raw clock, rounded to whole seconds, as each packet left it."""

    ticks: NDArray[np.int64]
    """The ticks that had a packet and a clock."""
    readings: NDArray[np.int64]

    def before(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the `time` of events within a tick, which is that of the packet before."""
        return self._added(rows, "left")

    def after(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the `time` of what is read once a tick is over."""
        return self._added(rows, "right")

    def _added(self, rows: pl.DataFrame, side: Any) -> pl.DataFrame:
        packets = self.ticks.searchsorted(rows["tick"].to_numpy(), side)
        return rows.with_columns(time=pl.Series(np.append(0, self.readings)[packets]))


class Clock(Extractor):
    """Reads the clock. `seconds` is a `Seconds`, and `stages` has each `tick` and game `stage`."""

    provides = ("seconds", "stages", "pause_lines")

    def listens(self, context: Context) -> Queries:
        clock = context.spec.clock
        return {"rules": Sample(clock.rules, clock.state, on_change=clock.state, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        ticks = context._packet_ticks
        readings = context.clock._raw_seconds(ticks)
        is_known = np.isfinite(readings)
        seconds = Seconds(ticks[is_known], readings[is_known].astype(np.int64))
        stages = renamed(frames["rules"], stage=context.spec.clock.state)["tick", "stage"]
        return {"seconds": seconds, "stages": stages, "pause_lines": _pauses(context, seconds)}


def _pauses(context: Context, seconds: Seconds) -> pl.DataFrame:
    """Make a line where each pause ends, with the time at which it began."""
    spans = [(one.start_tick, one.end_tick) for one in context.clock.pauses]
    rows = pl.DataFrame(spans, {"tick": pl.Int64, "end": pl.Int64}, orient="row").drop_nulls()
    length = (pl.col("end") - pl.col("tick")) / context.clock.ticks_per_second
    rows = seconds.after(rows).with_columns(tick="end", value=(length + 0.5).floor().cast(pl.Int64))
    rows = of_type(rows.filter(pl.col("value") > 0), "game_paused")
    return placed(rows, Phase.PAUSES, pl.lit("pause_duration").alias("key"), "value")


class Seats(Extractor):
    """Seats the players, at the first tick at which all are on their sides.

    `seats` has that `tick`, and each player's `slot`, `player_slot`, `team`, `team_slot`,
    `steam_id` and row of the player resource (`element`). `seated_seconds` has the `tick` and
    `time` of each second from then on, numbered as `moment`.
    """

    provides = ("seats", "seated_seconds", "roster_lines")
    needs = ("seconds",)

    def _fields(self, context: Context) -> dict[str, Any]:
        fields = vars(context.spec.player_fields)
        return {name: fields[name] for name in ("team", "team_slot", "steam_id")}

    def listens(self, context: Context) -> Queries:
        fields, players = globs(*self._fields(context).values()), context.spec.roster.players
        return {"players": Sample(players, fields, on_change=fields, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, seconds = context.spec, context["seconds"]
        ids, most = spec.match_ids, spec.match_rules.players
        states = frames["players"].unique("tick", keep="last", maintain_order=True)
        team, count = pl.col("team"), pl.len().over("tick").clip(upper_bound=most)
        seats = (
            by_element(states, self._fields(context))
            .filter(~(team == spec.opendota_log.undrafted_team).any().over("tick"))
            .filter(team.is_in([ids.radiant, ids.dire]))
            .filter(count == count.max())
            .filter(pl.col("tick") == pl.col("tick").min())
            .head(most)
            .with_columns(
                pl.col("tick").clip(lower_bound=0),
                pl.col("team_slot").fill_null(pl.int_range(pl.len()).over("team")),
                slot=pl.int_range(pl.len()),
            )
            .with_columns(player_slot=pl.col("team_slot") + (team == ids.dire) * ids.dire_slots)
        )
        since = seats["tick"][0] if seats.height else None
        seated = (
            pl.DataFrame({"tick": seconds.ticks, "time": seconds.readings})
            .filter(pl.col("tick") >= pl.lit(since, pl.Int64))
            .filter(pl.col("time").cum_max().is_first_distinct())
            .with_columns(moment=pl.int_range(pl.len()))
        )
        require_within(context, "match_samples", seated.height, "seconds with players")
        rows, key = of_type(seconds.after(seats), "player_slot"), pl.col("element").cast(pl.String)
        lines = placed(rows, Phase.ROSTER, key=key, value="player_slot")
        return {"seats": seats, "seated_seconds": seated, "roster_lines": lines}


def slot_of_id(context: Context, column: str) -> pl.Expr:
    """Give the slot of each player id. A spectator keeps their id, if that is no one's slot."""
    seats, player_id = context["seats"], pl.col(column).cast(pl.Int64, strict=False)
    slots = looked_up(player_id, dict(seats["element", "slot"].iter_rows()))
    return slots.fill_null(pl.when(player_id >= seats.height).then(player_id)).alias("slot")


def of_seated(context: Context, *fields: str | list[str]) -> list[str]:
    """Narrow fields of the player resource to the rows of those who play."""
    rows = context["seats"]["element"]
    return [glob.replace("????", f"{row:04}") for glob in globs(*fields) for row in rows]


def in_cells(context: Context, *axes: str) -> list[pl.Expr]:
    """Turn positions into OpenDota's coordinates, which have 32 bits."""
    grid = context.spec.world
    return [((pl.col(axis) + grid.half_size) / grid.cell_width).cast(pl.Float32) for axis in axes]
