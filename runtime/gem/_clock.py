"""gem's game clock, which asks ours."""

from dataclasses import astuple, dataclass, field, replace

from runtime import decode

_NO_END = 2**40


@dataclass(frozen=True)
class GamePause:
    """A stretch of ticks in which the game was paused."""

    __module__ = "runtime.gem"

    start_tick: int
    end_tick: int | None

    @property
    def duration_ticks(self) -> int | None:
        """How long it lasted. None if the replay ends in it."""
        return None if self.end_tick is None else self.end_tick - self.start_tick


@dataclass
class GameClock:
    """Turns ticks into game time and back. Game time is 0 at the horn, and stands in pauses."""

    __module__ = "runtime.gem"

    game_start_tick: int | None = None
    pauses: list[GamePause] = field(default_factory=list)
    game_start_time_s: float | None = None
    net_tick_offset: int = 0

    def format_tick(self, tick: int) -> str:
        """Write the game time at a tick, as in `-01:30` or `42:07`."""
        text = our_clock(self).format_tick(tick)
        return text.zfill(6 if text.startswith("-") and text != "--:--" else 5)

    def game_seconds_at(self, tick: int) -> int | None:
        """Give the game time at a tick in whole seconds."""
        return our_clock(self).game_seconds_at(tick)

    def game_time_at(self, tick: int) -> float | None:
        """Give the game time at a tick in seconds."""
        return our_clock(self).game_time_at(tick)

    def paused_ticks_before(self, tick: int) -> int:
        """Count the ticks before this one that were spent in pauses."""
        return our_clock(self).paused_ticks_before(tick)

    def tick_at(self, game_time_s: float) -> int | None:
        """Find the first tick that has reached a game time, even after the replay's end."""
        return replace(our_clock(self), last_tick=_NO_END).tick_at(game_time_s)


def clock_from(ours: decode.GameClock) -> GameClock:
    """Make gem's clock. It keeps ours, which also knows how the server's ticks drift."""
    pauses = [GamePause(*astuple(pause)) for pause in ours.pauses]
    start_time = None if ours.is_scheduled else ours.start_time
    offset = 0
    if ours.knot_ticks and ours.start_tick is not None:
        tick = max(ours.start_tick, ours.knot_ticks[0])
        reading = round(float(ours.raw_times(tick)) * ours.ticks_per_second)
        offset = reading - tick + ours.paused_ticks_before(tick)
    clock = GameClock(ours.start_tick, pauses, start_time, offset)
    vars(clock)["_ours"] = _fields_of(clock), ours
    return clock


def our_clock(clock: GameClock) -> decode.GameClock:
    """Give the clock that this one was made from, or if it has changed, one made from it."""
    known, ours = vars(clock).get("_ours", (None, None))
    if known != (now := _fields_of(clock)):
        vars(clock)["_ours"] = now, (ours := _rebuilt(clock))
    return ours


def _fields_of(clock: GameClock) -> tuple[object, ...]:
    return clock.game_start_tick, [*clock.pauses], clock.game_start_time_s, clock.net_tick_offset


def _rebuilt(clock: GameClock) -> decode.GameClock:
    plain = decode.GameClock(
        start_tick=clock.game_start_tick,
        last_tick=_NO_END,
        pauses=[decode.Pause(*astuple(pause)) for pause in clock.pauses],
    )
    start_time, offset = clock.game_start_time_s, float(clock.net_tick_offset)
    if start_time is None and (horn := clock.game_start_tick) is not None:
        # With the horn at half a second, rounding to whole seconds rounds down, as gem does here.
        start_time = 0.5
        offset = start_time * plain.ticks_per_second - horn + plain.paused_ticks_before(horn)
    runs_from = {0: True}
    for pause in clock.pauses:
        runs_from[pause.start_tick] = False
        if pause.end_tick is not None:
            runs_from[pause.end_tick] = True
    return replace(
        plain,
        start_time=start_time,
        knot_ticks=list(runs_from),
        knot_readings=[offset + tick - plain.paused_ticks_before(tick) for tick in runs_from],
        knot_running=list(runs_from.values()),
    )
