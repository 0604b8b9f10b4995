"""When the scoreboard's counters of kills, deaths, assists and first blood rose."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import Names, elements, globs, written_integer
from runtime._games.dota.extractors.flat_arrays import in_any_layout
from runtime._model.bounds import require_within
from runtime._query.queries import Changes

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
    """`_counters` has a `Counter` under each of its names in the spec's scoreboard fields."""

    provides = ("_counters",)
    needs = ("players", "timeline")

    def listens(self, context: Context) -> Queries:
        fields = globs(*_fields(context).values())
        return {"writes": Changes(context.spec.roster.players, fields, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        writes = frames["writes"].select("tick", pl.col("name").cast(pl.String), written_integer())
        rows = [row for row in writes.drop_nulls().rows() if row[0] <= context["timeline"].end_tick]
        return {"_counters": {name: _counter(context, name, rows) for name in _NAMES}}


def _fields(context: Context) -> dict[str, Names]:
    scoreboard = vars(context.spec.scoreboard_fields)
    return in_any_layout(context, {name: scoreboard[name] for name in _NAMES})


def _counter(context: Context, name: str, writes: list[tuple[int, str, int]]) -> Counter:
    found = elements([*{row[1] for row in writes}], _fields(context)[name])
    slots = {fields[0]: context.slot(element) for element, fields in found.items()}
    counter, highest = Counter(), dict[int, int]()
    for tick, written, value in writes:
        if (slot := slots.get(written)) is None:
            continue
        if not 0 <= value <= context.spec.match_rules.largest_score:
            return Counter()
        if slot not in highest:
            # What the scoreboard shows when the recording starts happened before it.
            counter.start[slot] = highest[slot] = value if tick == writes[0][0] else 0
        counter.rises += [Rise(tick, slot)] * (value - highest[slot])
        highest[slot] = max(value, highest[slot])
    require_within(context, "match_records", len(counter.rises), f"{name} on its scoreboard")
    return counter
