"""Tools for comparing the witnesses of a fact, and for saying that none of them tells it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from runtime._games.dota.extractors.base import Context

_TICK = attrgetter("tick")


class Dated(Protocol):
    @property
    def tick(self) -> int: ...


Event = TypeVar("Event", bound=Dated)


class ByTick(Generic[Event]):
    """Events in the order of their ticks, for finding those that are close to a tick."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events = sorted(events, key=_TICK)

    def add(self, event: Event) -> Event:
        insort(self.events, event, key=_TICK)
        return event

    def near(self, tick: int, reach: int) -> list[Event]:
        """The events that are at most `reach` ticks away, the nearest first."""
        first = bisect_left(self.events, tick - reach, key=_TICK)
        last = bisect_right(self.events, tick + reach, key=_TICK)
        return sorted(self.events[first:last], key=lambda event: abs(event.tick - tick))


def warn_unknown(context: Context, text: str) -> None:
    """Warn that no witness tells a fact, and keep the sentence in the match's `caveats`."""
    context.match.caveats.append(text)
    context._session.warn(text)


def time_seen(context: Context, tick: int) -> int | None:
    """The game time of a change to an entity. None just after a gap, in which it may have come."""
    return None if tick in context._resume_ticks else context.clock.game_seconds_at(tick)


def is_whole(context: Context) -> bool:
    """Whether nothing is missing between the horn and the last tick that was read."""
    return not context["timeline"].began_late and not context._resume_ticks
