"""The map's ground, worked out from where the buildings stood. Points are in world units."""

import math
from fnmatch import fnmatchcase
from typing import NamedTuple

from runtime._games.dota.model.objectives import Building
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report.settings import GAME

Point = tuple[float, float]


class Ground(NamedTuple):
    lanes: list[list[Point]]
    river: list[Point]
    """Halfway between the sides' outermost towers, and on to the corners."""
    halves: dict[int, list[Point]]
    """Each side's land, as a polygon."""


def ground(buildings: list[Building]) -> Ground:
    lanes, fords = [], []
    for lane in GAME["lanes"]:
        ours, theirs = (_outwards(buildings, team, lane) for team in (RADIANT, DIRE))
        if len(ours) > 1 and len(theirs) > 1:
            (x1, y1), (x2, y2) = ours[-1], theirs[-1]
            corner = max((x1, y2), (x2, y1), key=lambda point: math.hypot(*point))
            bend = [] if lane == GAME["map"]["straight_lane"] else [corner]
            lanes.append([*ours, *bend, *reversed(theirs)])
            fords.append(((x1 + x2) / 2, (y1 + y2) / 2))
    if not fords:
        return Ground([], [], {})
    edge = GAME["map"]["half_size"]
    fords.sort()
    river = [
        (-edge, fords[0][1] + edge + fords[0][0]),
        *fords,
        (edge, fords[-1][1] - edge + fords[-1][0]),
    ]
    halves = {
        RADIANT: [*river, (edge, -edge), (-edge, -edge)],
        DIRE: [*river, (edge, edge), (-edge, edge)],
    }
    return Ground(lanes, river, halves)


def _outwards(buildings: list[Building], team: int, lane: str) -> list[Point]:
    """A side's Ancient, then those of the lane's towers that the replay shows."""
    own = [building for building in buildings if building.team == team]
    passed = [building for building in own if building.kind == "ancient"]
    for pattern in GAME["map"]["lane_towers"]:
        passed += [tower for tower in own if fnmatchcase(tower.name or "", pattern.format(lane))]
    return [(building.x, building.y) for building in passed]
