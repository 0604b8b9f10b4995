"""Plain sums over a scripted match's truth, by the conventions that results are given in."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict

import numpy as np


def same(found, expected):
    """Equal, and not for want of anything to compare."""
    assert found == expected
    assert len(expected) > 0


def rows(records, *names):
    return [tuple(getattr(record, name) for name in names) for record in records]


def total(facts, key, amount=None):
    sums = Counter()
    for fact in facts:
        sums[key(fact)] += getattr(fact, amount) if amount else 1
    return dict(sums)


def nested(facts, outer, inner, amount=None):
    groups = defaultdict(list)
    for fact in facts:
        groups[outer(fact)].append(fact)
    return {key: total(group, inner, amount) for key, group in groups.items()}


def second_ticks(truth):
    """For each second of play, the first tick at which the rounded clock showed it."""
    ticks = {}
    for tick in truth.clock:
        ticks.setdefault(truth.second(tick), tick)
    return {s: tick for s, tick in ticks.items() if truth.spawn_tick <= tick < truth.end_tick}


def minute_ticks(truth):
    return [tick for second, tick in second_ticks(truth).items() if second >= 0 == second % 60]


def second_before(truth, tick):
    """How OpenDota times what is not in the log."""
    ticks = list(truth.clock)
    return truth.second(ticks[bisect_left(ticks, tick) - 1])


def hero_deaths(truth, **wanted):
    """Of real heroes, without the one that the Aegis undid."""
    deaths = truth.all("death", reincarnates=False, **wanted)
    return [death for death in deaths if death.victim is not None]


def in_cells(coordinate):
    """OpenDota's unit, to one decimal."""
    return math.floor(float(np.float32(coordinate + 16384) / 128) * 10 + 0.5) / 10


def cell_counts(places, rounded_twice=True):
    def cell(coordinate):
        cells = in_cells(coordinate) if rounded_twice else (coordinate + 16384) / 128
        return str(math.floor(cells + 0.5))

    return nested(places, lambda place: cell(place[0]), lambda place: cell(place[1]))
