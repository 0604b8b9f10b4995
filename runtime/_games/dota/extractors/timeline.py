"""The log as it was sent, the bounds of play, and the ticks at which players are sampled."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import plain, renamed
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.live.queries import CombatLog
from runtime._model.bounds import require_within
from runtime._query.clock import round_half_up
from runtime._query.queries import Sample


@dataclass(frozen=True)
class Moments:
    """The bounds of play, and the ticks at which players are sampled."""

    first_tick: int
    """The first tick that has entities. What is there already did not happen then."""
    end_tick: int
    """When play ended, or else when the replay did."""
    began_late: bool
    """The recording starts after the horn."""
    duration: int | None
    """The game time at which play ended."""
    snapshots: list[int]
    """The ticks of the snapshots."""
    intervals: pl.DataFrame
    """The `tick`, `time` and whether it `is_minute`, of OpenDota's sample for each second."""

    @property
    def minutes(self) -> list[int]:
        return self.intervals.filter("is_minute")["tick"].to_list()


class Timeline(Extractor):
    """Reads the clock and the combat log. `timeline` is a `Moments`."""

    provides = (
        *("timeline", "raw_log", "game_clock", "pauses"),
        *("game_start_tick", "post_game_tick", "game_end_tick"),
    )
    _long_answers = ("log",)

    def listens(self, context: Context) -> Queries:
        clock = context.spec.clock
        states = Sample(clock.rules, [clock.state], on_change=[clock.state], missing_ok=True)
        return {"log": CombatLog(), "states": states}

    def extract(self, context: Context, frames: Frames) -> Results:
        match, clock, log, states = context.match, context.clock, frames["log"], frames["states"]
        match.game_clock, match.game_start_tick = clock, clock.start_tick
        match.game_end_tick = last_tick = max(clock.last_tick, 0)
        match.post_game_tick, duration = _end_of_play(context, log, states)
        match.pauses = _finished_pauses(context)
        first_tick = states["tick"][0] if states.height else 0
        end_tick = last_tick if match.post_game_tick is None else match.post_game_tick
        if context._session.error() is not None:
            # The last tick may have had more packets, so it has no final state.
            end_tick = max(min(end_tick, last_tick - 1), 0)
        snapshots = _snapshot_ticks(context, end_tick)
        intervals = _intervals(context, first_tick, end_tick)
        sampled = len({*snapshots, *intervals["tick"]})
        require_within(context, "match_samples", sampled, "ticks at which to sample its players")
        moments = Moments(
            first_tick=first_tick,
            end_tick=end_tick,
            began_late=(clock.game_seconds_at(first_tick) or 0) > 0,
            duration=duration,
            snapshots=snapshots,
            intervals=intervals,
        )
        return {"timeline": moments, "raw_log": _without_unused_columns(log)}


def _without_unused_columns(log: pl.DataFrame) -> pl.DataFrame:
    """Drop the columns of the many fields that are never sent."""
    kept = {*CombatLogEntry.__dataclass_fields__, "game_time", "assist_players"}
    return log.select(c for c in log if c.name in kept or c.null_count() < log.height)


def _end_of_play(
    context: Context, log: pl.DataFrame, states: pl.DataFrame
) -> tuple[int | None, int | None]:
    """The tick and the game time at which play ended."""
    spec = context.spec.clock
    logged = log.filter(log_type="GAME_STATE", value=spec.post_game_state)
    if logged.height:
        return logged["tick"][0], logged["game_time_s"][0]
    for tick in renamed(states, state=spec.state).filter(state=spec.post_game_state)["tick"]:
        return tick, context.clock.game_seconds_at(tick)
    return None, None


def _finished_pauses(context: Context) -> list[dict[str, int]]:
    clock, rate = context.clock, context.clock.ticks_per_second
    return [
        {"time": time, "duration": round_half_up((pause.end_tick - pause.start_tick) / rate)}
        for pause in clock.pauses
        if pause.end_tick is not None
        and (time := clock.game_seconds_at(pause.start_tick)) is not None
    ]


def _snapshot_ticks(context: Context, end_tick: int) -> list[int]:
    """The ticks of the snapshots. They start afresh at the horn, and the end of play has one."""
    step, match = context.spec.match_rules.snapshot_ticks, context.match
    horn = end_tick + 1 if match.game_start_tick is None else match.game_start_tick
    packets = context._packet_ticks
    origins = np.where(packets < horn, 0, horn)
    # The next beat after each packet: where no packet came, nothing has changed.
    beats = origins - (origins - packets) // step * step
    ticks = set(beats[(beats <= end_tick) & ((beats < horn) | (origins == horn))].tolist())
    return sorted(ticks if match.post_game_tick is None else {*ticks, end_tick})


def _intervals(context: Context, first_tick: int, end_tick: int) -> pl.DataFrame:
    """The first packet at which the rounded clock reaches each second, until play ends."""
    clock = context.clock
    ticks = context._packet_ticks
    is_over = context.match.post_game_tick is not None
    ticks = ticks[(ticks >= first_tick) & (ticks < end_tick + (not is_over))]
    seconds = pl.Series(np.floor(clock.raw_times(ticks) + 0.5), nan_to_null=True)
    start = None if clock.start_time is None else round_half_up(clock.start_time)
    time = pl.col("second") - pl.lit(start, pl.Int64)
    return (
        plain(pl.DataFrame({"tick": ticks, "second": seconds.cast(pl.Int64, strict=False)}))
        .drop_nulls()
        .filter(pl.col("second").cum_max().is_first_distinct())
        .select("tick", time=time)
        .with_columns(in_play=(pl.col("time") >= 0).fill_null(False))
        # A horn that was only planned starts nothing.
        .filter(~(pl.col("in_play") & clock.is_scheduled))
        .with_columns(is_minute=pl.col("in_play") & (pl.col("time") % 60 == 0))
    )
