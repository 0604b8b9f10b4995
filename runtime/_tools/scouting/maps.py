"""Draws heat and routes on the map's ground, as SVG."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from polars import col

from runtime._games.dota.analysis.geography import survey
from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.objectives import Building, NeutralCamp, Rune
from runtime._games.dota.report.ground import Ground, ground
from runtime._games.dota.report.settings import GAME
from runtime._query.clock.game_clock import clock_text
from runtime._support.atomic_files import whole_file
from runtime._support.public import public
from runtime._tools.scouting.figures import CELL
from runtime._tools.scouting.tables import files_of, having, read_file

_Point = tuple[float, float]
_BLOB_REACH, _PEAK_REACH, _PEAKS = 520, 700, 8


@public("runtime.decode")
@dataclass(frozen=True, repr=False)
class MapFigure:
    """A picture of the map, which a notebook shows."""

    caption: str
    """What it shows, and how many matches it rests on."""
    svg: str
    """The picture, as a whole SVG file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as an SVG file."""
        with whole_file(Path(path)) as file:
            file.write(self.svg.encode())

    def __repr__(self) -> str:
        return f"<MapFigure: {self.caption}>"

    def _repr_svg_(self) -> str:
        return self.svg


class Terrain(NamedTuple):
    """What lies under every layer."""

    ground: Ground
    buildings: list[Building]


class Spot(NamedTuple):
    """A place on a heat map."""

    x: float
    y: float
    value: float


class Heat(NamedTuple):
    """A heat map."""

    blobs: Sequence[Spot] = ()
    """Each with its opacity."""
    peaks: Sequence[Spot] = ()
    """The hottest places, each with the weight that lies around it."""


class Route(NamedTuple):
    """The way that one smoke went."""

    outcome: str
    text: str
    points: list[_Point]
    walks: list[list[_Point]]
    """The points, split at each teleport."""


def terrain(matches: pl.DataFrame) -> Terrain:
    """Survey the map of the latest whole match. Without its tables, the spec's map is used."""
    latest = having(matches, "buildings").sort("is_partial", "match").head(1)

    def records(kind: Any, table: str) -> list[Any]:
        names = [field.name for field in fields(kind)]
        files = files_of(having(latest, table), table)
        rows = (row for file in files for row in read_file(file).iter_rows(named=True))
        return [kind(**{name: row[name] for name in names if name in row}) for row in rows]

    match = MatchData(
        buildings=records(Building, "buildings"),
        runes=records(Rune, "runes"),
        neutral_camps=records(NeutralCamp, "neutral_camps"),
    )
    return Terrain(ground(survey(match, load_rules(None)), match.buildings), match.buildings)


def heat(points: pl.DataFrame, weight: str | None) -> Heat:
    """Merge the points in each square of the map into one blob, and find the hottest places."""
    heavy = (col(weight) if weight else pl.lit(1)).cast(pl.Float64)
    weighed = points.select(col("x", "y").cast(pl.Float64), weight=heavy)
    weighed = weighed.filter((col("x") + col("y") + col("weight")).is_finite(), col("weight") > 0)
    merged = weighed.group_by(across=col("x") // CELL, up=col("y") // CELL).agg(
        (col("x", "y") * col("weight")).sum() / col("weight").sum(), col("weight").sum()
    )
    x, y, weights = merged.sort("across", "up").select("x", "y", "weight").to_numpy().T
    places = x + 1j * y
    heats = [weights @ np.exp(-((abs(places - place) / _BLOB_REACH) ** 2)) for place in places]
    # Layers of these opacities add up to nearly 1 at the hottest place, however many there are.
    opacities = 1 - np.exp(-3 * weights / max(heats, default=1))
    peaks: list[Spot] = []
    is_free = np.ones(len(places), bool)
    for at in np.argsort(heats, kind="stable")[::-1]:
        if is_free[at] and len(peaks) < _PEAKS:
            distances = abs(places - places[at])
            near = distances <= _PEAK_REACH
            centre = np.average(places[near], weights=weights[near])
            peaks.append(Spot(centre.real, centre.imag, weights[near].sum()))
            is_free &= distances > 2 * _PEAK_REACH  # so that nothing is counted twice
    return Heat([*map(Spot, x, y, opacities)], peaks)


def routes(points: pl.DataFrame) -> list[Route]:
    """Join the rows of `Scouting.smoke_routes` into lines."""
    found = []
    for _, own in points.group_by("match", "smoke_event_index", maintain_order=True):
        first, places = own.row(0, named=True), own.select("x", "y").rows()
        walks = [places[:1]]
        for place in places[1:]:
            if math.dist(walks[-1][-1], place) > GAME["map"]["longest_step"]:
                walks.append([])
            if place not in walks[-1][-1:]:
                walks[-1].append(place)
        when = "" if first["game_time"] is None else f" at {clock_text(first['game_time'] + 0.01)}"
        text = f"Smoke{when} in match {first['match_id'] or 'without an id'}: {first['outcome']}"
        found.append(Route(first["outcome"], text, [p for walk in walks for p in walk], walks))
    return found
