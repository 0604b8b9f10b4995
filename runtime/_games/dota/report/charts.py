"""Draws the advantage and net worth charts with Plotly. Their x is seconds of game time."""

import html
import textwrap
from typing import Any

import plotly.graph_objects as go

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report import colours
from runtime._games.dota.report.leads import (
    Curve,
    curve_of,
    gap_seconds,
    gold_lead,
    last_second,
    xp_lead,
)
from runtime._games.dota.report.story import SIDES, Moment, hero_title, second_at, time_text
from runtime._query.clock.game_clock import clock_text
from runtime._support.escapes import without_steering

_SYMBOLS = {
    "Teamfight": "x",
    "Tower": "triangle-up",
    "Barracks": "square",
    "Roshan": "diamond",
    "Tormentor": "hexagon",
}
_LINE_WIDTH_IN_A_LABEL = 48
Event = tuple[Moment, dict[str, Any] | None]
"""A moment, and the view of the map that a click on it shows."""


def charts(match: MatchData, events: list[Event]) -> dict[str, Any]:
    """Give the figures by name. There are none before the first minute's sample."""
    if match.game_clock is None or not match.game_times_min:
        return {}
    figures = {
        "advantage": _advantage(match, events),
        "net-worth": _net_worth(match),
    }
    return {name: figure.to_plotly_json() for name, figure in figures.items()}


def _label(*lines: str) -> str:
    """Escape and wrap text, in which Plotly reads tags.

    Never put the result in a `hovertemplate`, where `%{x}` is live.
    """
    wrapped = (
        part
        for line in lines
        for part in textwrap.wrap(without_steering(line), _LINE_WIDTH_IN_A_LABEL)
    )
    return "<br>".join(html.escape(part, quote=False) for part in wrapped)


def _line(curve: Curve) -> dict[str, Any]:
    return {"x": list(curve), "y": list(curve.values())}


def _figure(match: MatchData, height: int) -> go.Figure:
    last = last_second(match) or 0
    end = max(last, 60)
    # Few enough for a phone.
    step = 60 * next((minutes for minutes in (1, 2, 5, 10, 15) if end <= 400 * minutes), 30)
    named = {*match.game_times_min, *range(0, end + 1, step), last}
    figure = go.Figure(
        layout={
            "template": {},
            "height": height,
            "margin": {"l": 76, "r": 12, "t": 8, "b": 28},
            "font": {"family": "system-ui, sans-serif", "color": colours.INK},
            # A drag would keep a finger from scrolling the page.
            "dragmode": False,
            "plot_bgcolor": "white",
            "hoverlabel": {
                "bgcolor": "white",
                "font": {"color": colours.INK},
                "namelength": -1,
                "align": "left",
            },
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
            "xaxis": {
                "range": [-end / 100, end * 1.01],
                "gridcolor": colours.GRID,
                "zeroline": False,
                "fixedrange": True,
                "dtick": step,
                "tickformat": "d",
                "hoverformat": "d",
                "labelalias": {str(second): clock_text(second) for second in sorted(named)},
            },
            "yaxis": {"gridcolor": colours.GRID, "tickformat": "~s", "fixedrange": True},
        }
    )
    for start, stop in gap_seconds(match):
        shade = {"fillcolor": colours.NEUTRAL, "opacity": 0.2, "line_width": 0}
        figure.add_vrect(start, stop, exclude_empty_subplots=False, label_text="gap", **shade)
    return figure


def _advantage(match: MatchData, events: list[Event]) -> go.Figure:
    figure, leads = _figure(match, height=440), [-500, 500]
    for name, colour, curve in (
        ("Gold", colours.GOLD, gold_lead(match)),
        ("XP", colours.XP, xp_lead(match)),
    ):
        leads += filter(None, curve.values())
        figure.add_scatter(
            **_line(curve),
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 2.5},
            marker_size=5,
            hovertemplate=f"%{{x}}  {name} %{{y:+,}}<extra></extra>",
        )
    kinds = _add_objectives(figure, match, events)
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


def _add_objectives(figure: go.Figure, match: MatchData, events: list[Event]) -> list[str]:
    """Add a row of marks under the curves for each kind that happened, and list those kinds."""
    kinds = [kind for kind in _SYMBOLS if any(moment.kind == kind for moment, _ in events)]
    for row, kind in enumerate(kinds):
        marked = [moment for moment, _ in events if moment.kind == kind]
        figure.add_scatter(
            x=[second_at(match, moment.tick) for moment in marked],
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
            customdata=[view for moment, view in events if moment.kind == kind],
        )
    return kinds


def _net_worth(match: MatchData) -> go.Figure:
    figure = _figure(match, height=420)
    for p in match.players:
        figure.add_scatter(
            **_line(curve_of(match, p.game_times_min, p.net_worth_t_min, p.net_worth)),
            name=_label(hero_title(p.hero_name)),
            mode="lines",
            line={"color": colours.of_player(p), "width": 2},
            hovertemplate="%{y:,}",
        )
    return figure.update_layout(hovermode="x unified", yaxis_rangemode="tozero")
