"""The advantage and net worth charts, as Plotly figures. Their x is minutes of game time."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report import colours
from runtime._games.dota.report.overview import sides, total
from runtime._games.dota.report.story import SIDES, hero_title, moments, time_text
from runtime._query.clock import GameClock, clock_text
from runtime._support.escapes import without_steering

_SYMBOLS = {
    "Teamfight": "x",
    "Tower": "triangle-up",
    "Barracks": "square",
    "Roshan": "diamond",
    "Tormentor": "hexagon",
}
_LINE_WIDTH_IN_A_LABEL = 48
_Values = Sequence[int | None]


def charts(match: MatchData) -> dict[str, Any]:
    """By name. There are none before the first minute's sample."""
    if match.game_clock is None or not match.game_times_min:
        return {}
    figures = {
        "advantage": _advantage(match, match.game_clock),
        "net-worth": _net_worth(match, match.game_clock),
    }
    return {name: figure.to_plotly_json() for name, figure in figures.items()}


def _label(*lines: str) -> str:
    """Plotly reads tags in any text. Never put this in a `hovertemplate`, where `%{x}` is live."""
    wrapped = (
        part
        for line in lines
        for part in textwrap.wrap(without_steering(line), _LINE_WIDTH_IN_A_LABEL)
    )
    return "<br>".join(html.escape(part, quote=False) for part in wrapped)


def _minute(clock: GameClock, tick: int) -> float:
    return round((clock.game_time_at(tick) or 0) / 60, 3)


def _gaps(match: MatchData, clock: GameClock) -> list[tuple[float, float]]:
    return [(_minute(clock, g.last_good_tick), _minute(clock, g.resume_tick)) for g in match.gaps]


def _curve(
    match: MatchData, clock: GameClock, seconds: list[int], values: _Values, last: int | None
) -> dict[str, Any]:
    """The minutes' samples, then the value when play or the replay ended. A gap breaks it."""
    points = dict(zip((second / 60 for second in seconds), values, strict=False))
    if last is not None and match.duration_minutes is not None:
        points.setdefault(round(match.duration_minutes, 3), last)
    for start, end in _gaps(match, clock):
        points = {x: y for x, y in points.items() if not start < x < end}
        points[(start + end) / 2] = None
    x = sorted(points)
    return {
        "x": x,
        "y": [points[at] for at in x],
        "customdata": [clock_text(round(at * 60)) for at in x],
    }


def _last_lead(match: MatchData, series: str) -> int | None:
    radiant, dire = (
        total((getattr(player, series) or [None])[-1] for player in side.players)
        for side in sides(match)
    )
    return None if radiant is None or dire is None else radiant - dire


def _figure(match: MatchData, clock: GameClock, height: int) -> go.Figure:
    end = max(match.duration_minutes or 0, 1)
    figure = go.Figure(
        layout={
            "template": {},
            "height": height,
            "margin": {"l": 76, "r": 12, "t": 8, "b": 40},
            "font": {"family": "system-ui, sans-serif", "color": colours.INK},
            "plot_bgcolor": "white",
            "hoverlabel": {"bgcolor": "white", "namelength": -1, "align": "left"},
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
            "xaxis": {
                "title": {"text": "Minute", "standoff": 4},
                "range": [-end / 100, end * 1.01],
                "gridcolor": colours.GRID,
                "zeroline": False,
                "hoverformat": ".3~f",
            },
            "yaxis": {"gridcolor": colours.GRID, "tickformat": "~s", "fixedrange": True},
        }
    )
    for start, stop in _gaps(match, clock):
        shade = {"fillcolor": colours.NEUTRAL, "opacity": 0.2, "line_width": 0}
        figure.add_vrect(start, stop, exclude_empty_subplots=False, label_text="gap", **shade)
    return figure


def _advantage(match: MatchData, clock: GameClock) -> go.Figure:
    figure, leads = _figure(match, clock, height=440), [-500, 500]
    for name, colour, values, series in (
        ("Gold", colours.GOLD, match.radiant_gold_adv, "total_earned_gold_t"),
        ("XP", colours.XP, match.radiant_xp_adv, "total_earned_xp_t"),
    ):
        curve = _curve(match, clock, match.game_times_min, values, _last_lead(match, series))
        leads += filter(None, curve["y"])
        figure.add_scatter(
            **curve,
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 2.5},
            marker_size=5,
            hovertemplate=f"%{{customdata}}  {name} %{{y:+,}}<extra></extra>",
        )
    kinds = _add_objectives(figure, match, clock)
    strip, room = 0.055 * len(kinds), (max(leads) - min(leads)) / 7
    edges = {DIRE: min(leads) - room, RADIANT: max(leads) + room}
    figure.update_layout(
        xaxis={"anchor": "free", "position": 0, "showspikes": True, "spikemode": "across"},
        xaxis_spikethickness=1,
        yaxis={"domain": [strip + 0.03, 1], "range": [edges[DIRE], edges[RADIANT]]},
        yaxis_zerolinecolor=colours.NEUTRAL,
        yaxis2={"domain": [0, max(strip, 0.01)], "range": [len(kinds) - 0.5, -0.5]},
    )
    figure.layout.yaxis2.update(
        tickvals=list(range(len(kinds))),
        ticktext=kinds,
        gridcolor=colours.GRID,
        zeroline=False,
        fixedrange=True,
    )
    for team, edge in edges.items():
        figure.add_shape(
            xref="paper",
            x0=0,
            x1=1,
            yref="y",
            y0=0,
            y1=edge,
            fillcolor=colours.wash(team),
            line_width=0,
            layer="below",
            label={
                "text": f"{SIDES[team]} ahead",
                "textposition": "top left" if edge > 0 else "bottom left",
                "font": {"color": colours.of_side(team)},
                "padding": 8,
            },
        )
    return figure


def _add_objectives(figure: go.Figure, match: MatchData, clock: GameClock) -> list[str]:
    """A row of marks under the curves for each kind that happened. Gives those kinds."""
    every = moments(match)
    kinds = [kind for kind in _SYMBOLS if any(moment.kind == kind for moment in every)]
    for row, kind in enumerate(kinds):
        marked = [moment for moment in every if moment.kind == kind]
        figure.add_scatter(
            x=[_minute(clock, moment.tick) for moment in marked],
            y=[row] * len(marked),
            yaxis="y2",
            name=kind,
            mode="markers",
            showlegend=False,
            cliponaxis=False,
            marker={
                "symbol": _SYMBOLS[kind],
                "size": 13,
                "color": [colours.of_side(moment.team) for moment in marked],
                "line": {"color": "white", "width": 1},
            },
            hoverinfo="text",
            hovertext=[
                _label(f"{time_text(match, one.tick)} {SIDES.get(one.team, '')}", one.text)
                for one in marked
            ],
            meta=[moment.tick for moment in marked],
        )
    return kinds


def _net_worth(match: MatchData, clock: GameClock) -> go.Figure:
    figure = _figure(match, clock, height=420)
    for p in match.players:
        who = hero_title(p.hero_name) + (f" ({p.player_name})" if p.player_name else "")
        figure.add_scatter(
            **_curve(match, clock, p.game_times_min, p.net_worth_t_min, p.net_worth),
            name=_label(who),
            mode="lines",
            line={"color": colours.of_player(p), "width": 2},
            hovertemplate="%{y:,}",
        )
    return figure.update_layout(hovermode="x unified", yaxis_rangemode="tozero")
