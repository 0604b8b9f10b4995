"""`scout()`, and the `Scouting` that it gives."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, overload

import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.report.ground import Ground
from runtime._support.atomic_files import whole_file
from runtime._support.forks import require_polars
from runtime._support.public import public
from runtime._support.warn import warn
from runtime._tools.batch.driver import BatchResult
from runtime._tools.batch.inputs import Paths
from runtime._tools.batch.tasks import Failure
from runtime._tools.scouting import figures, maps, page
from runtime._tools.scouting.maps import MapFigure
from runtime._tools.scouting.sources import REMEDY, opened_sources
from runtime._tools.scouting.subject import SIDES, counted, distinct_matches, find_player, find_team

_MATCH_COLUMNS = (
    *("match", "match_id", "start_time", "side", "opponent", "is_win", "duration"),
    *("is_partial", "partial_reason", "path"),
)


@public("runtime.decode")
@dataclass(repr=False, eq=False)
class Scouting:
    """A team's or a player's habits over many matches, as frames, maps and one page.

    In each frame, `matches` counts those that the row rests on, and `partial_matches` those of them
    that are partial. `side` is `radiant` or `dire`. `stretch` is `pre-game`, `0-10`, `10-20`,
    `20-30` or `30+`, in minutes. `by` is `team` for the side that is scouted, or `opponent`.
    """

    kind: Literal["team", "player"]
    """What is scouted. For a player, the smokes, Roshans and draft are their team's."""
    id: int | None
    """The team's id, or the player's account id."""
    names: list[str]
    """The names that they played under, the latest first."""
    matches: pl.DataFrame
    """A row for each match, the latest first: `match` (its number here), `match_id`, `start_time`,
    `side`, `opponent`, `is_win`, `duration`, `is_partial`, `partial_reason` and `path`."""
    coverage: pl.DataFrame
    """How many matches each `figure` rests on, by `side`."""
    wards: pl.DataFrame
    """By `side`, `stretch` and `ward_type`: the `wards` placed, and those `destroyed`."""
    ward_spots: pl.DataFrame
    """The same for each square of 400 units, with its wards' mean `x` and `y`."""
    smokes: pl.DataFrame
    """By `side` and `stretch`: the `smokes`, how many ended `won`, `even`, `lost`, `nothing` or
    `unknown`, and their `kills` and `losses`."""
    smoke_routes: pl.DataFrame
    """The `game_time`, `x` and `y` along each smoke, with its `outcome`, in the latest 10 matches
    on each side."""
    lanes: pl.DataFrame
    """By `minute` and `lane` (`safe`, `mid` or `off`): how many were `won`, `drawn`, `lost` and
    `uneven` in numbers, and the mean `net_worth_lead` and `xp_lead`."""
    roshans: pl.DataFrame
    """By `roshan` (1 for his first death) and `by`: the `kills`, and their `median_seconds`,
    `earliest_seconds` and `latest_seconds`."""
    conversions: pl.DataFrame
    """By `roshan` and `by`, which is the Aegis's holder: the `conversions`, how many had the
    `aegis_consumed` or `aegis_expired`, or came `with_building`, the sums of `fights_won`,
    `fights_lost`, `towers_taken` and `barracks_taken`, and the mean `net_worth_swing`. `incomplete`
    counts those of which the replay lacks a part."""
    heroes: pl.DataFrame
    """By player and hero: `wins` and `losses`, and the whole matches' mean `kills`, `deaths`,
    `assists` and `gold_per_min`."""
    items: pl.DataFrame
    """By player, hero and major `item`: the `times` that it came, and its `median_seconds`,
    `earliest_seconds` and `latest_seconds`."""
    draft: pl.DataFrame
    """By `phase`, `by`, `action` (`pick` or `ban`) and hero: the `times`, and the scouted side's
    `wins` and `losses` then. `phase` is null in a draft without phases, such as all pick's."""
    failures: list[Failure]
    """The inputs that could not be read, each with the reason."""
    caveats: list[str]
    """A sentence for each thing that the figures lack. Empty if they lack nothing."""
    repeats: int
    """How many replays were left out as copies of a match."""
    _terrain: maps.Terrain = field(kw_only=True)

    @property
    def name(self) -> str:
        """The latest name, or else the id."""
        return self.names[0] if self.names else f"{self.kind.title()} {self.id}"

    def ward_map(
        self, side: str | None = None, stretch: str | None = None, ward_type: str = "observer"
    ) -> MapFigure:
        """Draw a heat map of the wards: on one side or both, in one stretch or all."""
        chosen = _chosen(side=side, stretch=stretch, ward_type=ward_type)
        layer = page.ward_layer(self, **chosen)
        return page.map_figure(self._terrain, layer)

    def smoke_map(self, side: str | None = None) -> MapFigure:
        """Draw the smokes' routes, in the colours of their outcomes."""
        return page.map_figure(self._terrain, page.smoke_layer(self, **_chosen(side=side)))

    def heat_map(
        self, points: pl.DataFrame, weight: str | None = None, caption: str = ""
    ) -> MapFigure:
        """Draw a heat map of any frame with `x` and `y`. `weight` names a column of counts."""
        layer = page.Layer(caption, maps.heat(points, weight), routes=[])
        return page.map_figure(self._terrain, layer)

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: str | os.PathLike[str]) -> None: ...
    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the scouting page, which needs no network. Without a path, give its text."""
        text = page.page_html(self, self._terrain)
        if path is None:
            return text
        with whole_file(Path(path)) as file:
            file.write(text.encode())
        return None

    def __getstate__(self) -> dict[str, Any]:
        """Give the terrain as plain tuples, so that a pickle names no private module."""
        return vars(self) | {"_terrain": (tuple(self._terrain.ground), self._terrain.buildings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ground, buildings = state["_terrain"]
        vars(self).update(state, _terrain=maps.Terrain(Ground(*ground), buildings))

    def __repr__(self) -> str:
        return f"<Scouting of {self.name!r}: {counted(self.matches.height)}>"


def scout(
    paths: Paths,
    *,
    team: int | str | None = None,
    player: int | str | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    specs: SpecPaths = (),
    engine: str = "fast",
    resume: bool = False,
    limits: Mapping[str, int] | None = None,
    on_progress: Callable[[BatchResult], object] | None = None,
) -> Scouting:
    """Sum up a team's or a player's habits, from replays, folders, globs and datasets.

    `team` is an id, a name or a tag, and `player` an account id, a Steam id or a name. Give one of
    them. If it is not there, `UnknownNameError` lists those that are. A replay that cannot be read
    costs only itself. That, and all else that the figures lack, gives a warning and is kept in
    `caveats`. The other arguments are as for `parse_many`, and bear only on replays.
    """
    if (team is None) == (player is None):
        raise ValueError("give either a team or a player")
    require_polars()
    reading = {"specs": specs, "engine": engine, "resume": resume, "limits": limits}
    with opened_sources(
        paths, workers=workers, timeout=timeout, on_progress=on_progress, **reading
    ) as sources:
        every = distinct_matches(sources.replays)
        subject = find_player(every, str(player)) if team is None else find_team(every, str(team))
        matches = subject.matches
        found = Scouting(
            kind="team" if team is not None else "player",
            id=subject.id,
            names=subject.names,
            matches=matches.select(_MATCH_COLUMNS),
            coverage=figures.coverage(matches),
            wards=figures.wards(matches),
            ward_spots=figures.ward_spots(matches),
            smokes=figures.smokes(matches),
            smoke_routes=figures.smoke_routes(matches),
            lanes=figures.lanes(matches),
            roshans=figures.roshans(matches),
            conversions=figures.conversions(matches),
            heroes=figures.heroes(matches),
            items=figures.items(matches),
            draft=figures.draft(matches),
            failures=sources.failures,
            caveats=[*sources.notes, *_caveats(matches, sources.failures)],
            repeats=sources.replays.height - every.height,
            _terrain=maps.terrain(matches),
        )
    for caveat in found.caveats:
        warn(caveat)
    return found


def _caveats(matches: pl.DataFrame, failures: list[Failure]) -> list[str]:
    caveats = []
    if failures:
        names = ", ".join(Path(one.path).name for one in failures[:3])
        more = f" and {len(failures) - 3} more" if len(failures) > 3 else ""
        caveats.append(f"Could not be read, and left out: {names}{more}.")
    of_all = f"of {counted(matches.height)}"
    if partial := matches["is_partial"].sum():
        caveats.append(f"Partial: {partial} {of_all}, so counts may be too low.")
    if unlogged := matches["has_combat_log"].eq(False).sum():
        caveats.append(f"No combat log, and so no smokes: {unlogged} {of_all}.")
    lacking = pl.DataFrame({name: ~figures.has_tables(matches, name) for name in figures.SOURCES})
    if names := ", ".join(column.name.replace("_", " ") for column in lacking if column.any()):
        count = lacking.filter(pl.any_horizontal(pl.all())).height
        caveats.append(f"For {count} {of_all}, the dataset has no tables for: {names}. {REMEDY}")
    return caveats


def _chosen(**given: str | None) -> dict[str, str]:
    """Check a map's options, and drop those that are None."""
    known = {"side": SIDES.values(), "stretch": figures.STRETCHES, "ward_type": figures.WARD_TYPES}
    for name, value in given.items():
        if value is not None and value not in known[name]:
            raise ValueError(f"{name} must be one of {', '.join(known[name])}, not {value!r}")
    return {name: value for name, value in given.items() if value is not None}
