"""How far a Dota match has come, as a pass goes through it."""

import math
from typing import Any

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.records.reader import ReplayReader
from runtime._core.state.entity import Entity
from runtime._games.dota.live.identity import DETAILS, METADATA
from runtime._query.clock import round_half_up
from runtime._query.clock_reader import PARTS, raw_reading, ticks_per_second
from runtime._query.events.messages import MessageReader

_GAME_STATE = "GAME_STATE"


class Progress:
    """Follows the game rules and the log, to tell callbacks the time and how the match ended."""

    def __init__(self, replay_reader: ReplayReader) -> None:
        game_spec = replay_reader.game_spec
        self._names = names = game_spec.settings("clock")
        self._rate = ticks_per_second(replay_reader)
        self.watches = []
        if names:
            milestones = names["start_time"], names["state"]
            self.watches = [Watch((names["rules"],), milestones, True, lifecycle=True, pauses=True)]
        self.results = MessageReader(
            game_spec, [*game_spec.ids_of(METADATA), *game_spec.ids_of(DETAILS)]
        )
        self.post_game: dict[str, Any] = {}
        self.rules: Entity | None = None
        self.start_tick: int | None = None
        self.end_tick: int | None = None
        self._start_time: float | None = None
        self._end_time: float | None = None
        self._logged: dict[object, float] = {}
        """The timestamp of the latest entry, and of each game state's."""

    def read(self, batch: Batch, engine: Engine) -> None:
        for _, message in self.results.parsed(batch, engine):
            self.post_game[message.DESCRIPTOR.name] = message
        if not self.watches or not len(batch.events):
            return
        for index in batch.events["index"][batch.events_for(0)].tolist():
            self.rules = engine.entity(index) or self.rules
        if self.rules is None:
            return
        if self.start_tick is None and 0 < self.rules.get(self._names["start_time"], 0) < math.inf:
            self.start_tick, self._start_time = engine.tick, self.rules[self._names["start_time"]]
        if (
            self.end_tick is None
            and self.rules.get(self._names["state"]) == self._names["post_game_state"]
        ):
            self.end_tick, self._end_time = engine.tick, self._raw_time(engine)

    def read_entry(self, row: dict[str, Any]) -> None:
        """Take in a row of the combat log, and give it its `game_time_s`."""
        if math.isfinite(timestamp := row.get("timestamp_s", math.nan)):
            self._logged["latest"] = timestamp
            if row["log_type"] == _GAME_STATE:
                self._logged.setdefault(row.get("value"), timestamp)
            row["game_time_s"] = self._since_the_horn(timestamp)

    def game_time_s(self, engine: Engine) -> int | None:
        return self._since_the_horn(self._raw_time(engine))

    @property
    def combat_log_time_s(self) -> int | None:
        return self._since_the_horn(self._logged.get("latest"))

    @property
    def duration_s(self) -> int | None:
        return self._since_the_horn(
            self._logged.get(self._names.get("post_game_state"), self._end_time)
        )

    def _since_the_horn(self, raw: float | None) -> int | None:
        horn = self._start_time or self._logged.get(self._names.get("in_progress_state"))
        return None if raw is None or horn is None else round_half_up(raw) - round_half_up(horn)

    def _raw_time(self, engine: Engine) -> float | None:
        if self.rules is None:
            return None
        values = {part: self.rules.get(self._names[part], math.nan) for part in PARTS}
        raw = float(raw_reading(values, engine.net_tick, self._rate)) / self._rate
        return raw if math.isfinite(raw) else None
