"""How far a Dota match has come, as a pass goes through it."""

import math
from typing import Any

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.records.reader import ReplayReader
from runtime._core.state.entity import Entity
from runtime._games.dota.live.identity import DETAILS, METADATA
from runtime._query.clock.clock_reader import PARTS, raw_reading, ticks_per_second
from runtime._query.clock.game_clock import round_half_up
from runtime._query.events.messages import MessageReader

GAME_STATE = "GAME_STATE"


def seconds_since(horn: float | None, raw: float | None) -> int | None:
    """Count the whole seconds from the horn to a time of the raw clock."""
    return None if raw is None or horn is None else round_half_up(raw) - round_half_up(horn)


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
        self.horn: float | None = None
        """The raw time of the horn: by the game rules, or else by the log."""
        self.latest_entry: float | None = None
        """The timestamp of the log's latest entry."""
        self._end_time: float | None = None
        self._logged_states: dict[object, float] = {}

    def read_results(self, row: tuple[int, ...], payloads: bytes, engine: Engine) -> None:
        """Take in one of a batch's messages, if it is one of those that follow the game."""
        for sent in self.results.sent_in([row], payloads, engine):
            if (message := self.results.parse(sent, engine)) is not None:
                self.post_game[message.DESCRIPTOR.name] = message

    def read_rules(self, batch: Batch, engine: Engine) -> None:
        """Take in a batch that has events of the game rules."""
        for index in batch.events["index"][batch.events_for(0)].tolist():
            self.rules = engine.entity(index) or self.rules
        if self.rules is None:
            return
        if self.start_tick is None and 0 < self.rules.get(self._names["start_time"], 0) < math.inf:
            self.start_tick, self.horn = engine.tick, self.rules[self._names["start_time"]]
        if (
            self.end_tick is None
            and self.rules.get(self._names["state"]) == self._names["post_game_state"]
        ):
            self.end_tick, self._end_time = engine.tick, self._raw_time(engine)

    def read_entry(self, log_type: str, timestamp: float, value: int | None) -> None:
        """Take in an entry of the combat log."""
        if not math.isfinite(timestamp):
            return
        self.latest_entry = timestamp
        if log_type == GAME_STATE:
            self._logged_states.setdefault(value, timestamp)
            if self.horn is None:
                self.horn = self._logged_states.get(self._names.get("in_progress_state"))

    def game_time_s(self, engine: Engine) -> int | None:
        return seconds_since(self.horn, self._raw_time(engine))

    @property
    def combat_log_time_s(self) -> int | None:
        return seconds_since(self.horn, self.latest_entry)

    @property
    def duration_s(self) -> int | None:
        end = self._logged_states.get(self._names.get("post_game_state"), self._end_time)
        return seconds_since(self.horn, end)

    def _raw_time(self, engine: Engine) -> float | None:
        if self.rules is None:
            return None
        values = {part: self.rules.get(self._names[part], math.nan) for part in PARTS}
        raw = float(raw_reading(values, engine.net_tick, self._rate)) / self._rate
        return raw if math.isfinite(raw) else None
