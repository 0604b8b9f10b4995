"""When the heroes' entities were dead."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import own_handle, written_integer
from runtime._query.queries import Changes


@dataclass(slots=True)
class Fall:
    """An entity of a hero's class stopped being alive."""

    tick: int
    slot: int | None
    """The player whose hero it was. None for a copy, such as an illusion or a clone."""
    back_tick: int | None = None


class Lives(Extractor):
    """Finds when each hero was alive and when it was dead.

    `lives` has, by slot and by whether the hero was dead, the seconds at which that was so.
    `_falls` has the exact ticks, also of copies."""

    provides = ("lives", "_falls")
    needs = ("intervals", "heroes")
    _long_answers = ("states",)

    def listens(self, context: Context) -> Queries:
        hero, field = context.spec.match_classes.hero, context.spec.hero_fields.life_state
        return {"states": Changes(hero, field, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        states = context["intervals"].select("player_id", "time", dead=pl.col("life_state") != 0)
        seconds = states.drop_nulls().group_by("player_id", "dead").all()
        return {
            "lives": {(slot, dead): times for slot, dead, times in seconds.iter_rows()},
            "_falls": _falls(context, frames["states"]),
        }


def _falls(context: Context, writes: pl.DataFrame) -> list[Fall]:
    owners: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for tick, slot, handle in context["heroes"]["tick", "player_id", "handle"].iter_rows():
        owners[handle].append((tick, slot))
    falls: list[Fall] = []
    alive: set[int] = set()
    lying: dict[int, Fall] = {}
    states = writes.select("tick", own_handle(context), written_integer()).drop_nulls()
    for tick, handle, state in states.iter_rows():
        if state == 0:
            alive.add(handle)
            if fall := lying.pop(handle, None):
                fall.back_tick = tick
        elif handle in alive:
            alive.remove(handle)
            slots = (slot for since, slot in reversed(owners.get(handle, [])) if since <= tick)
            lying[handle] = Fall(tick, next(slots, None))
            falls.append(lying[handle])
    return falls


def dead_span(context: Context, slot: int, since: int) -> tuple[int | None, int | None]:
    """The first second from `since` at which the hero was dead, and the next at which it lived."""

    def first(is_dead: bool, time: int) -> int | None:
        seconds = context["lives"].get((slot, is_dead), [])
        return seconds[at] if (at := bisect_left(seconds, time)) < len(seconds) else None

    start = first(True, since)
    return start, None if start is None else first(False, start)
