"""Lays a scouting's frames out as one page, and as single maps."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl
from jinja2 import Environment
from polars import col

from runtime._games.dota.report.rendering import environment
from runtime._query.clock.game_clock import clock_text
from runtime._tools.scouting import figures, maps
from runtime._tools.scouting.maps import Heat, MapFigure, Route, Terrain
from runtime._tools.scouting.subject import SIDES, counted

if TYPE_CHECKING:
    from runtime._tools.scouting.scouting import Scouting

_Row = dict[str, Any]


class Layer(NamedTuple):
    """What is drawn on one map."""

    caption: str
    heat: Heat
    routes: list[Route]


def ward_layer(scouting: "Scouting", **chosen: str) -> Layer:
    """Pick the wards of a `ward_type`, and of a `side` and a `stretch` if those are given."""
    counts = scouting.wards.filter(**chosen)
    rests_on = counts if "stretch" in chosen else _coverage(scouting, "wards", chosen.get("side"))
    kind = chosen["ward_type"]
    what = counted(int(counts["wards"].sum()), kind, "sentries" if kind == "sentry" else f"{kind}s")
    heat = maps.heat(scouting.ward_spots.filter(**chosen), "wards")
    return Layer(f"{what}{_when(**chosen)}, from {_basis(rests_on)}", heat, [])


def smoke_layer(scouting: "Scouting", side: str | None = None) -> Layer:
    points = scouting.smoke_routes.filter(side=side) if side else scouting.smoke_routes
    routes, every = maps.routes(points), _coverage(scouting, "smokes", side)
    drawn = _coverage(scouting, "smoke_map", side)
    source = _basis(drawn)
    if drawn["matches"].sum() < every["matches"].sum():
        source = f"the latest {source}"
    what = counted(len(routes), "smoke", "smokes")
    return Layer(f"{what}{_when(side=side)}, from {source}", Heat(), routes)


def map_figure(terrain: Terrain, layer: Layer) -> MapFigure:
    template = _environment().get_template("figure.svg")
    return MapFigure(layer.caption, template.render(terrain=terrain, layer=layer))


def page_html(scouting: "Scouting", terrain: Terrain) -> str:
    return (
        _environment()
        .get_template("scouting.html")
        .render(
            scouting=scouting,
            terrain=terrain,
            scripts=[],
            players=_players(scouting),
            rests_on=lambda figure: _basis(_coverage(scouting, figure)),
            has=lambda figure: _coverage(scouting, figure).height > 0,
        )
    )


@cache
def _environment() -> Environment:
    made = environment(Path(__file__).with_name("templates"))
    made.globals.update(SIDES=SIDES, figures=figures, counted=counted)
    made.globals.update(ward_layer=ward_layer, smoke_layer=smoke_layer)
    made.filters.update(basis=_basis, clock=clock_text, date=_date, file_name=_file_name)
    made.filters.update(rows=_rows, totals=_totals, whole=_whole)
    return made


def _coverage(scouting: "Scouting", figure: str, side: str | None = None) -> pl.DataFrame:
    own = scouting.coverage.filter(figure=figure)
    return own.filter(side=side) if side else own


def _basis(counts: pl.DataFrame | _Row) -> str:
    """Say how many matches a row, or some rows together, rest on."""
    row = counts if isinstance(counts, dict) else _totals(counts)
    partial = f" ({row['partial_matches']} partial)" if row["partial_matches"] else ""
    return counted(row["matches"]) + partial


def _when(side: str | None = None, stretch: str | None = None, **_: str) -> str:
    words = f" as the {side.title()}" if side else ""
    if stretch == figures.STRETCHES[0]:
        return f"{words}, before the horn"
    return f"{words}, minutes {stretch}" if stretch else words


def _rows(frame: pl.DataFrame, **values: Any) -> list[_Row]:
    return frame.filter(True, *(col(k).eq_missing(v) for k, v in values.items())).rows(named=True)


def _totals(frame: pl.DataFrame, **values: Any) -> _Row:
    return frame.filter(True, **values).select(pl.selectors.numeric().sum()).row(0, named=True)


def _players(scouting: "Scouting") -> list[_Row]:
    """Group the heroes by player, the richest first, and give each hero its items."""
    who = ["account_id", "player_name"]
    players = scouting.heroes.group_by(who, maintain_order=True).agg(
        col("matches", "partial_matches").sum(), col("gold_per_min").mean()
    )
    rows = _rows(
        players.sort("gold_per_min", descending=True, nulls_last=True, maintain_order=True)
    )
    for player in rows:
        own = {name: player[name] for name in who}
        player["heroes"] = [
            hero | {"build": _rows(scouting.items, **own, hero_name=hero["hero_name"])}
            for hero in _rows(scouting.heroes, **own)
        ]
    return rows


def _whole(value: float | None) -> int | None:
    return None if value is None else round(value)


def _date(unix_time: int | None) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d}" if unix_time else "-"


def _file_name(path: str) -> str:
    """Give a file's name alone: a page is passed on, and its folders are nobody's business."""
    return Path(path).name
