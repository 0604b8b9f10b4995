"""The map's lanes, river, halves and camps, worked out from what the replay shows."""

import math
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._support.public import public

LANES = ("top", "mid", "bot")
MAP_REGIONS = ("river", "radiant_half", "dire_half", "top_lotus", "bottom_lotus")
HALVES = {RADIANT: "radiant_half", DIRE: "dire_half"}
Point = tuple[float, float]
CampArea = Literal["jungle", "triangle", "outer", "river"]


@public("runtime.analysis")
@dataclass(slots=True)
class Camp:
    """A neutral camp, and where on the map it lies."""

    camp_id: int
    """The camp, among `match.neutral_camps`."""
    camp_type: str | None
    """Its size: `small`, `medium`, `large` or `ancient`."""
    owner_team: int
    """The team in whose half it lies."""
    lane: str
    """The lane that is nearest to it: `top`, `mid` or `bot`."""
    area: CampArea
    """`jungle` is between the middle and its team's safe lane, `triangle` between the middle and
    the off lane, and `outer` beyond a side lane."""
    x: float
    """Its east-west position, in world units."""
    y: float
    """Its north-south position, in world units."""
    radius_x: float
    """How far it reaches to the east and the west."""
    radius_y: float
    """How far it reaches to the north and the south."""


@public("runtime.analysis")
@dataclass(slots=True)
class MatchMap:
    """The map that a match was played on. Points are `(x, y)` in world units."""

    source: Literal["replay", "standard"]
    """`standard` if the replay does not show the towers, so that the spec's are used."""
    lanes: dict[str, list[Point]]
    """The line of `top`, `mid` and `bot`, from the Radiant's base to the Dire's."""
    river: list[Point]
    """The river's line from west to east, which also parts the halves."""
    river_half_width: float
    """How far the river reaches to either side of its line."""
    lotus_pools: dict[str, Point]
    """Where `top_lotus` and `bottom_lotus` are."""
    lotus_radius: float
    """How far a pool's region reaches."""
    camps: list[Camp]
    """The neutral camps."""

    def region_of(self, x: float, y: float) -> str:
        """Name the region that holds a point: one of `MAP_REGIONS`."""
        for name, pool in self.lotus_pools.items():
            if math.dist(pool, (x, y)) <= self.lotus_radius:
                return name
        if distance_to(self.river, x, y) <= self.river_half_width:
            return "river"
        return HALVES[self.side_of(x, y)]

    def side_of(self, x: float, y: float) -> int:
        """Give the team, 2 or 3, on whose side of the river's line a point is."""
        stretches = list(pairwise(self.river))
        (x1, y1), (x2, y2) = next((s for s in stretches if x <= s[1][0]), stretches[-1])
        return DIRE if (x2 - x1) * (y - y1) > (y2 - y1) * (x - x1) else RADIANT

    def nearest_lane(self, x: float, y: float) -> str:
        """Name the lane that is nearest to a point."""
        return min(self.lanes, key=lambda lane: float(distance_to(self.lanes[lane], x, y)))


def distance_to(line: list[Point], x: npt.ArrayLike, y: npt.ArrayLike) -> npt.NDArray[Any]:
    """Measure how far a point, or each of many, is from a line of several stretches."""
    corners = np.array(line, float) @ [1, 1j]
    starts, steps = corners[:-1], np.diff(corners)
    offsets = (np.asarray(x) + 1j * np.asarray(y))[..., None] - starts
    along = (offsets * steps.conj()).real / np.maximum(abs(steps) ** 2, 1)
    return abs(offsets - along.clip(0, 1) * steps).min(axis=-1)


def survey(match: MatchData, rules: SimpleNamespace) -> MatchMap:
    """Work out the map from the match's towers, runes and spawners."""
    settings = rules.analysis_map
    shown = {lane: _towers(match, settings.lane_towers, lane) for lane in LANES}
    is_shown = all(len(towers) == 2 * len(settings.lane_towers) for towers in shown.values())
    standard = {name: [(x, y) for x, y in at] for name, at in vars(rules.standard_lanes).items()}
    lanes, fords = {}, []
    for lane, towers in (shown if is_shown else standard).items():
        half = len(towers) // 2
        (x1, y1), (x2, y2) = towers[half - 1 : half + 1]
        corner = {"top": [(x1, y2)], "mid": [], "bot": [(x2, y1)]}[lane]
        lanes[lane] = [*towers[:half], *corner, *towers[half:]]
        # The Radiant's off lane is the top one.
        share = {"top": settings.side_ford_share, "mid": 0.5, "bot": 1 - settings.side_ford_share}
        fords.append((x1 + (x2 - x1) * share[lane], y1 + (y2 - y1) * share[lane]))
    ground = MatchMap(
        source="replay" if is_shown else "standard",
        lanes=lanes,
        river=_river(match, fords, settings.river_runes),
        river_half_width=settings.river_half_width,
        lotus_pools={name: tuple(getattr(settings, name)) for name in MAP_REGIONS[3:]},
        lotus_radius=settings.lotus_radius,
        camps=[],
    )
    for camp in match.neutral_camps:
        if (x := camp.x) is not None and (y := camp.y) is not None:
            radii = getattr(rules.camp_radii, camp.camp_type or "", rules.camp_radii.unknown)
            where = ground.side_of(x, y), ground.nearest_lane(x, y), _area(ground, x, y)
            ground.camps.append(Camp(camp.camp_id, camp.camp_type, *where, x, y, *radii))
    return ground


def _towers(match: MatchData, patterns: list[str], lane: str) -> list[Point]:
    """List a lane's towers, from the Radiant's base to the Dire's."""
    order = [(RADIANT, name) for name in patterns] + [(DIRE, name) for name in patterns[::-1]]
    places = []
    for team, pattern in order:
        own = (b for b in match.buildings if b.team == team)
        if tower := next((b for b in own if fnmatchcase(b.name or "", pattern.format(lane))), None):
            places.append((tower.x, tower.y))
    return places


def _river(match: MatchData, fords: list[Point], rune_types: list[int]) -> list[Point]:
    """Join the three fords, by way of the commonest rune spot between each two."""
    runes = (rune for rune in match.runes if rune.rune_type in rune_types)
    spots = Counter((r.x, r.y) for r in runes if r.x is not None and r.y is not None)
    line = fords[:1]
    for west, east in pairwise(fords):
        line += [spot for spot, _ in spots.most_common() if west[0] < spot[0] < east[0]][:1]
        line.append(east)
    return line


def _area(ground: MatchMap, x: float, y: float) -> CampArea:
    if ground.region_of(x, y) == "river":
        return "river"
    if not _encloses([*ground.lanes["top"], *ground.lanes["bot"][::-1]], x, y):
        return "outer"
    (x1, y1), *_, (x2, y2) = ground.lanes["mid"]
    is_above_mid = (x2 - x1) * (y - y1) > (y2 - y1) * (x - x1)
    return "triangle" if is_above_mid == (ground.side_of(x, y) == RADIANT) else "jungle"


def _encloses(polygon: list[Point], x: float, y: float) -> bool:
    """Tell whether a ray from the point crosses the polygon's edge an odd number of times."""
    edges = (
        edge for edge in pairwise([*polygon, polygon[0]]) if (edge[0][1] > y) != (edge[1][1] > y)
    )
    return sum(x < x1 + (y - y1) * (x2 - x1) / (y2 - y1) for (x1, y1), (x2, y2) in edges) % 2 == 1
