"""gem's parser with callbacks, over `decode.ReplayParser`."""

from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from math import inf, isnan
from pathlib import Path
from typing import Any

from runtime import decode, records
from runtime._query.clock.game_clock import round_half_up
from runtime.gem._clock import GameClock, GamePause, clock_from
from runtime.gem._match_records import ChatEntry, CombatLogEntry, NeutralItemFoundEvent
from runtime.gem._records import converter, from_ours
from runtime.gem.catalog import item_key_by_id
from runtime.gem.combat import CombatLogHandler
from runtime.gem.errors import _translated, _translating
from runtime.gem.state import EntityHandler, EntityManager, GameEvent, GameEventHandler

__all__ = ["ReplayParser"]

_RUNE_PICKUP = "CHAT_MESSAGE_RUNE_PICKUP"


def _ours_or(name: str, default: Any = None) -> Any:
    """Make a property for an attribute of our parser, with gem's value in place of None."""

    def read(self: "ReplayParser") -> Any:
        return default if (value := getattr(self._ours, name)) is None else value

    return property(read, doc=getattr(getattr(decode.ReplayParser, name, None), "__doc__", None))


class ReplayParser:
    """A parser that calls your code as it reads. Subscribe with the `on_` methods, then `parse()`.

    `on_tick_start`, `game_clock` and the raw times each rest on a quick pass of their own over the
    replay, which is made when they are first used.
    """

    match_id, game_mode = _ours_or("match_id", 0), _ours_or("game_mode", 0)
    leagueid, game_build = _ours_or("leagueid", 0), _ours_or("game_build", 0)
    radiant_win, duration_s = _ours_or("radiant_win"), _ours_or("duration_s")
    match_details, match_metadata = _ours_or("match_details"), _ours_or("match_metadata")
    game_start_tick, combat_log_time_s = _ours_or("game_start_tick"), _ours_or("combat_log_time_s")
    string_tables, truncated_at_tick = _ours_or("string_tables"), _ours_or("truncated_at_tick")

    def __init__(self, source: str | Path | bytes) -> None:
        with _translating():
            self._ours = decode.ReplayParser(source)
        self._source = source
        self.entity_manager = EntityManager(self._ours)
        self.post_game_tick: int | None = None
        self._ours.on_game_end(lambda tick: setattr(self, "post_game_tick", tick))
        self._log_handlers: list[CombatLogHandler] = []
        self._tick_handlers: list[Callable[[int], object]] = []
        self._coming: deque[tuple[int, int]] = deque()
        """The tick and the server's tick of each packet that has not started yet."""
        self._starting: tuple[int, int] | None = None
        self._started, self._last_tick = -1, inf
        self._parsed: dict[Any, Any] = {}
        """The matches that attached extractors read, by the rules they were parsed with."""

    def parse(self) -> None:
        """Read the replay and make the calls. A cut or damage warns, and sets `parse_error`."""
        if self._tick_handlers:
            with decode.open(self._source, partial=True) as replay:
                ticks = replay.messages("CNETMsg_Tick")
            self._coming = deque(ticks["tick", "tick_"].iter_rows())
            self._start_next_tick()
        self._ours.parse()

    def stop_after_tick(self, tick: int) -> None:
        """End the parse once this tick has been applied."""
        self._ours.stop_after_tick(tick)
        self._last_tick = tick

    # ---- Subscriptions ----

    def on_entity(self, callback: EntityHandler) -> None:
        """Call `callback(entity, op)` whenever an entity comes, goes or is updated."""
        self.entity_manager.on_entity(callback)

    def on_game_event(self, name: str, handler: GameEventHandler) -> None:
        """Call `handler(event)` for the game events of this name."""
        self._ours.on_game_event(name, lambda event: handler(GameEvent(event)), missing_ok=True)

    def on_combat_log_entry(self, handler: CombatLogHandler) -> None:
        """Call `handler(entry)` for each entry of the combat log, and each rune that is taken."""
        handlers, convert = self._log_handlers, converter(CombatLogEntry)

        def call(ours: decode.CombatLogEntry) -> None:
            entry = convert(ours)
            for one in handlers:
                one(entry)

        def call_for_rune(event: Any, tick: int) -> None:
            if _type_name(event) == _RUNE_PICKUP:
                row = {"value": event.playerid_1, "rune_type": event.value, "source": "chat_event"}
                call(decode.CombatLogEntry(tick, "PICKUP_RUNE", **row))

        if not handlers:
            self._ours.on_combat_log_entry(call)
            self._ours.on_chat_event(call_for_rune)
        handlers.append(handler)

    def on_chat_message(self, handler: Callable[[ChatEntry], object]) -> None:
        """Call `handler(entry)` for each line that a player types."""

        def call(line: decode.ChatMessage) -> None:
            slot = -1 if line.player_id is None else line.player_id
            handler(ChatEntry(line.tick, slot, line.channel or "all", line.text))

        self._ours.on_chat_message(call)

    def on_chat_event(self, handler: Callable[[Any, int], object]) -> None:
        """Call `handler(event, tick)` for each announcement, with its CDOTAUserMsg_ChatEvent."""
        self._ours.on_chat_event(handler)

    def on_neutral_item_found(self, handler: Callable[[NeutralItemFoundEvent], object]) -> None:
        """Call `handler(event)` for each neutral item that a player finds."""

        def call(found: decode.NeutralItemFound) -> None:
            keys: dict[str, Any] = {
                "item_key": item_key_by_id(found.item_ability_id or 0),
                "enhancement_key": item_key_by_id(found.enhancement_ability_id or 0),
            }
            handler(from_ours(records.NeutralItemFoundEvent(**asdict(found), **keys)))

        self._ours.on_neutral_item_found(call)

    def on_game_start(self, callback: Callable[[int], object]) -> None:
        """Call `callback(tick)` once, at the horn."""
        self._ours.on_game_start(callback)

    def on_game_end(self, callback: Callable[[int], object]) -> None:
        """Call `callback(tick)` once, when the post-game begins."""
        self._ours.on_game_end(callback)

    def on_tick_start(self, callback: Callable[[int], object]) -> None:
        """Call `callback(net_tick)` before the entities of each tick are updated."""
        if not self._tick_handlers:
            self._ours.on_tick(self._start_next_tick)
        self._tick_handlers.append(callback)

    def _start_next_tick(self, ended: int = -1) -> None:
        """Start each packet up to those of the first tick after the one that has ended."""
        coming = self._coming
        while coming and (self._started <= ended or self._started == coming[0][0]):
            self._started, net_tick = coming.popleft()
            if self._started <= self._last_tick:
                self._starting = max(self._started, 0), net_tick
                for handler in self._tick_handlers:
                    handler(net_tick)
        self._starting = None

    # ---- The state ----

    @property
    def tick(self) -> int:
        """The replay's tick."""
        return self._starting[0] if self._starting else max(self._ours.tick, 0)

    @property
    def net_tick(self) -> int:
        """The server's tick."""
        return self._starting[1] if self._starting else self._ours.net_tick

    @property
    def parse_error(self) -> Exception | None:
        """Why the calls do not cover the replay, if they do not."""
        return self._ours.parse_error and _translated(self._ours.parse_error)

    @property
    def game_time_s(self) -> int | None:
        """Whole seconds since the horn, without pauses. None before it."""
        if self._starting and self.game_start_tick is not None:
            return self._whole_clock.game_seconds_at(self.tick)
        return self._ours.game_time_s

    @property
    def raw_game_time_s(self) -> int | None:
        """Whole seconds of the server's clock, without pauses."""
        return self._raw_seconds(self.tick)

    @property
    def opendota_tick_start_raw_s(self) -> int | None:
        """The same as it stood before this tick."""
        return self._raw_seconds(max(self.tick - 1, 0))

    @property
    def opendota_start_s(self) -> int | None:
        """The same at the horn. None before it."""
        return None if self.game_start_tick is None else self._raw_seconds(self.game_start_tick)

    @property
    def game_clock(self) -> GameClock:
        """The clock, with the horn and the pauses as far as they have come."""
        if self._ours.tick < 0:
            return GameClock()
        clock, tick = clock_from(self._whole_clock), self.tick
        if self.game_start_tick is None:
            clock = GameClock(pauses=clock.pauses)
        clock.pauses = [
            pause if (pause.end_tick or 0) <= tick else GamePause(pause.start_tick, None)
            for pause in clock.pauses
            if pause.start_tick <= tick
        ]
        return clock

    def _raw_seconds(self, tick: int) -> int | None:
        if self._ours.tick < 0:
            return None
        raw = float(self._whole_clock.raw_times(tick))
        return None if isnan(raw) else round_half_up(raw)

    @cached_property
    def _whole_clock(self) -> decode.GameClock:
        with decode.open(self._source, partial=True) as replay:
            return replay.clock


def _type_name(event: Any) -> str:
    return event.DESCRIPTOR.fields_by_name["type"].enum_type.values_by_number[event.type].name
