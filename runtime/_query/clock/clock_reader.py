"""Following the game rules through a pass, to make its `GameClock`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime._core.engine.batch import Batch
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.nodes import Leaf
from runtime._core.spec.game_spec import GameSpec
from runtime._query.clock.game_clock import LARGEST_NUMBER, GameClock, Pause

Columns = dict[str, NDArray[np.float64]]
PARTS = (
    *("time", "paused", "pause_start_tick", "total_paused_ticks"),
    *("start_time", "transition_time", "state"),
)


def has_clock(game_spec: GameSpec) -> bool:
    """Whether the game's spec says which fields make a clock. Any game's may."""
    return bool(game_spec.spec["clock"])


def ticks_per_second(replay_reader: ReplayReader) -> float:
    """Give the tick rate, rounded: the error of a 32-bit interval would add up over a match."""
    interval = replay_reader.server_info.tick_interval if replay_reader.server_info else 0
    return round(1 / interval, 3) if 1e-4 < interval < 1 else GameClock.ticks_per_second


def raw_reading(rules: Any, net_tick: Any, rate: float) -> Any:
    """Compute the raw clock in ticks, from numbers or columns by spec name. NaN is absent."""
    is_held = (rules["paused"] == 1) & (rules["pause_start_tick"] > 0)
    counted = np.where(is_held, rules["pause_start_tick"], net_tick)
    counted = counted - np.nan_to_num(rules["total_paused_ticks"])
    return np.where(np.isnan(rules["time"]), counted, rules["time"] * rate)


class ClockReader:
    """Follows the fields that the spec's `[clock]` names, batch by batch."""

    def __init__(self, replay_reader: ReplayReader) -> None:
        self._settings = settings = replay_reader.game_spec.settings("clock")
        self.fields = {part: settings[part] for part in PARTS} if settings else {}
        self.watches = (
            [Watch((settings["rules"],), (*self.fields.values(),), True)] if settings else []
        )
        self.rate = ticks_per_second(replay_reader)
        self._latest = dict.fromkeys(PARTS, np.nan)
        self._knots: list[list[Any]] = [[], [], []]
        """Their ticks, readings and whether the clock runs."""
        self._pauses: list[Pause] = []
        self._paused_before = 0.0
        self._start: tuple[float, int] | None = None
        self._went_in_progress: tuple[float, int] | None = None
        self._due: float | None = None
        self._last_tick = -1
        self._packet_ticks = [np.zeros(0, np.int64)]

    @property
    def knows_start(self) -> bool:
        return self._start is not None

    def clock(self) -> GameClock:
        """Make the clock, as far as the pass has come."""
        start_time, start_tick = self._start or self._went_in_progress or (self._due, None)
        is_scheduled = start_tick is None and start_time is not None
        facts = self.rate, start_time, start_tick, is_scheduled, self._last_tick
        ticks, readings, running = self._knots
        return GameClock(*facts, [*self._pauses], [*ticks], [*readings], [*running])

    def packet_ticks(self) -> NDArray[np.int64]:
        """List the ticks that had a packet. A server may send only every other one."""
        ticks = np.sort(np.concatenate(self._packet_ticks), kind="stable")
        return ticks[np.diff(ticks, prepend=-1) > 0]

    def read(self, batch: Batch, watchlist: Watchlist, position: int) -> None:
        packets = batch.packets[batch.packets["tick"] >= 0]
        self._last_tick = int(packets["tick"].max(initial=self._last_tick))
        self._packet_ticks.append(packets["tick"].copy())
        if not self.watches or not len(packets):
            return
        rules = self._after_each(packets["offset"], batch, watchlist, position)
        known = ~np.isnan(np.stack([*rules.values()])).all(axis=0)
        rules, packets = {part: column[known] for part, column in rules.items()}, packets[known]
        if len(packets):
            readings = raw_reading(rules, packets["net_tick"], self.rate)
            self._add_knots(packets["tick"], readings, rules["paused"] != 1)
            self._add_pauses(packets, rules)
            self._find_start(packets["tick"], readings, rules)

    def _after_each(
        self, offsets: NDArray[np.int64], batch: Batch, watchlist: Watchlist, position: int
    ) -> Columns:
        """Give each field's value after each of these packets."""
        writes = batch.writes.take(batch.writes_for(position))
        columns = {part: np.full(len(offsets), value) for part, value in self._latest.items()}
        parts = {name: part for part, name in self.fields.items()}
        for number in np.unique(writes["label"]).tolist():
            label, own = watchlist.labels[number], writes[writes["label"] == number]
            part = parts.get(watchlist.spelling(position, label.name))
            if part and isinstance(label.node, Leaf) and label.node.codec.is_number:
                values = np.array(
                    [self._latest[part], *batch.values.take(own["value"], label.node.codec)],
                    np.float64,
                )
                values[~(np.abs(values) <= LARGEST_NUMBER)] = np.nan
                written_at = batch.events["offset"][own["event"]]
                columns[part] = values[np.searchsorted(written_at, offsets, side="right")]
                self._latest[part] = values[-1]
        return columns

    def _add_knots(
        self, ticks: NDArray[Any], readings: NDArray[Any], running: NDArray[Any]
    ) -> None:
        """Add a knot wherever the packet before does not predict the reading."""
        columns = ticks, readings, running
        before = [
            np.concatenate([known[-1:] or [np.nan], column[:-1]])
            for known, column in zip(self._knots, columns, strict=True)
        ]
        foretold = before[1] + (ticks - before[0]) * before[2]
        is_new = ((foretold != readings) | (before[2] != running)) & np.isfinite(readings)
        for known, column in zip(self._knots, columns, strict=True):
            known.extend(column[is_new].tolist())

    def _add_pauses(self, packets: NDArray[Any], rules: Columns) -> None:
        """Newer builds say when a pause began and how long it was. Older ones only flip a flag."""
        was_paused = bool(self._pauses) and self._pauses[-1].end_tick is None
        is_paused = rules["paused"] == 1
        for at in np.flatnonzero(np.diff(is_paused, prepend=was_paused)).tolist():
            _, tick, net_tick = packets[at].tolist()
            began, total = rules["pause_start_tick"][at], rules["total_paused_ticks"][at]
            if is_paused[at]:
                self._pauses.append(
                    Pause(int(began) - (net_tick - tick) if began > 0 else tick, None)
                )
                self._paused_before = total
            else:
                start, length = self._pauses[-1].start_tick, total - self._paused_before
                self._pauses[-1] = Pause(start, start + int(length) if length > 0 else tick)

    def _find_start(self, ticks: NDArray[Any], readings: NDArray[Any], rules: Columns) -> None:
        def first(condition: NDArray[Any], seconds: NDArray[Any]) -> tuple[float, int] | None:
            found = np.flatnonzero(condition & np.isfinite(seconds))
            return (float(seconds[found[0]]), int(ticks[found[0]])) if len(found) else None

        state, due = rules["state"], rules["transition_time"]
        self._start = self._start or first(rules["start_time"] > 0, rules["start_time"])
        in_progress = first(state == self._settings["in_progress_state"], readings / self.rate)
        self._went_in_progress = self._went_in_progress or in_progress
        if len(
            planned := due[
                (state == self._settings["pre_game_state"]) & (due > 0) & np.isfinite(due)
            ]
        ):
            self._due = float(planned[-1])
