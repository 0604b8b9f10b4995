"""The log as it was sent, the bounds of play, and the ticks at which players are sampled."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import renamed
from runtime._games.dota.live.log_columns import expanded, ids_of, names_of
from runtime._games.dota.live.queries import CombatLogIds
from runtime._model.bounds import require_within
from runtime._model.extractor import Later
from runtime._query.clock.game_clock import round_half_up
from runtime._query.frames.arrays import Vocabulary, masked
from runtime._query.queries import BareSample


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
        return self.intervals["tick"].filter(self.intervals["is_minute"]).to_list()


class Timeline(Extractor):
    """Reads the clock and the combat log. `timeline` is a `Moments`, and `_sent_log` is
    `raw_log` in its compact form."""

    provides = (
        *("timeline", "raw_log", "_sent_log", "game_clock", "pauses"),
        *("game_start_tick", "post_game_tick", "game_end_tick"),
    )
    _long_answers = ("log",)

    def listens(self, context: Context) -> Queries:
        clock = context.spec.clock
        states = BareSample(clock.rules, [clock.state], on_change=[clock.state], missing_ok=True)
        return {"log": CombatLogIds(), "states": states}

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
        return {"timeline": moments, "raw_log": Later(partial(expanded, log)), "_sent_log": log}


def _end_of_play(
    context: Context, log: pl.DataFrame, states: pl.DataFrame
) -> tuple[int | None, int | None]:
    """The tick and the game time at which play ended."""
    spec = context.spec.clock
    is_state = ids_of(log["log_type"]).to_numpy() == Vocabulary(names_of(log)).id_of("GAME_STATE")
    for row in np.flatnonzero(is_state).tolist():
        if log["value"][row] == spec.post_game_state:
            return log["tick"][row], log["game_time_s"][row]
    for tick, state in renamed(states, state=spec.state)["tick", "state"].iter_rows():
        if state == spec.post_game_state:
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
    seconds = clock._raw_seconds(ticks)
    is_told = np.abs(seconds) < 2.0**63
    ticks, seconds = ticks[is_told], seconds[is_told].astype(np.int64)
    _, firsts = np.unique(np.maximum.accumulate(seconds), return_index=True)
    is_timed = np.full(len(firsts), clock.start_time is not None)
    times = seconds[firsts] - round_half_up(clock.start_time or 0)
    in_play = is_timed & (times >= 0)
    # A horn that was only planned starts nothing.
    kept = ~(in_play & clock.is_scheduled)
    return pl.DataFrame(
        [
            pl.Series("tick", ticks[firsts][kept]),
            masked("time", times[kept], is_timed[kept]),
            pl.Series("in_play", in_play[kept]),
            pl.Series("is_minute", (in_play & (times % 60 == 0))[kept]),
        ]
    )
