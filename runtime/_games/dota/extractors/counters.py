"""When the scoreboard's counters of kills, deaths, assists and first blood rose."""

from dataclasses import dataclass, field
from typing import NamedTuple

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._model.bounds import require_within

_NAMES = ("kills", "deaths", "assists", "firstblood_claimed")


class Rise(NamedTuple):
    """A counter of one player went up by one."""

    tick: int
    slot: int


@dataclass
class Counter:
    """The history of one column of the scoreboard, until play ended."""

    start: dict[int, int] = field(default_factory=dict)
    """The first value, by slot. A player who is not here has no such counter."""
    rises: list[Rise] = field(default_factory=list)


class Counters(Extractor):
    """Follows the scoreboard's counters, such as kills and deaths.

    `_counters` has a `Counter` under each of its names in the spec's scoreboard fields.
    """

    provides = ("_counters",)
    needs = ("_numbers", "timeline")

    def extract(self, context: Context, frames: Frames) -> Results:
        end_tick = context["timeline"].end_tick
        writes = {
            name: [write for write in context["_numbers"].history(name) if write[0] <= end_tick]
            for name in _NAMES
        }
        first_tick = min((own[0][0] for own in writes.values() if own), default=0)
        return {"_counters": {n: _counter(context, n, writes[n], first_tick) for n in _NAMES}}


def _counter(
    context: Context, name: str, writes: list[tuple[int, int, int]], first_tick: int
) -> Counter:
    counter, highest = Counter(), dict[int, int]()
    for tick, slot, value in writes:
        if not 0 <= value <= context.spec.match_rules.largest_score:
            return Counter()
        if slot not in highest:
            # What the scoreboard shows when the recording starts happened before it.
            counter.start[slot] = highest[slot] = value if tick == first_tick else 0
        counter.rises += [Rise(tick, slot)] * (value - highest[slot])
        highest[slot] = max(value, highest[slot])
    require_within(context, "match_records", len(counter.rises), f"{name} on its scoreboard")
    return counter
