"""Extends a map's lanes and river to the edges of the picture. Points are in world units."""

from collections.abc import Iterable
from typing import NamedTuple

from runtime._games.dota.analysis.geography import Camp, MatchMap, Point
from runtime._games.dota.model.objectives import Building
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report.settings import GAME


class Ground(NamedTuple):
    """What `ground.html` draws."""

    lanes: list[list[Point]]
    river: list[Point]
    halves: dict[int, list[Point]]
    """Each side's land, as a polygon."""
    camps: list[Camp]


def ground(game_map: MatchMap, buildings: Iterable[Building] = ()) -> Ground:
    """Run the river on to the edges, and the lanes on to the Ancients among `buildings`."""
    ancients = {one.team: [(one.x, one.y)] for one in buildings if one.kind == "ancient"}
    lanes = [
        [*ancients.get(RADIANT, []), *lane, *ancients.get(DIRE, [])]
        for lane in game_map.lanes.values()
    ]
    edge, west, east = GAME["map"]["half_size"], game_map.river[0], game_map.river[-1]
    river = [(-edge, sum(west) + edge), *game_map.river, (edge, sum(east) - edge)]
    halves = {
        RADIANT: [*river, (edge, -edge), (-edge, -edge)],
        DIRE: [*river, (edge, edge), (-edge, edge)],
    }
    return Ground(lanes, river, halves, game_map.camps)
