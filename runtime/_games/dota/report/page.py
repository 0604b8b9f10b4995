"""Fills the templates. They escape all that they are given."""

import base64
import hashlib
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from runtime import __version__
from runtime._games.dota.model.fights import Fight
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.report import colours, overview, story
from runtime._games.dota.report.ground import Point, ground
from runtime._games.dota.report.playback import marks, playback
from runtime._games.dota.report.settings import GAME
from runtime._support.escapes import without_steering

_TEMPLATES = Path(__file__).with_name("templates")


def page_html(match: MatchData) -> str:
    # Plotly is slow to import, and a notebook's scoreboard does without it.
    from plotly.offline import get_plotlyjs

    from runtime._games.dota.report.charts import charts

    figures = charts(match)
    scripts = [get_plotlyjs()] if figures else []
    scripts += [(_TEMPLATES / name).read_text("utf-8") for name in ("map.js", "charts.js")]
    return (
        _environment()
        .get_template("page.html")
        .render(
            match=match,
            charts=figures,
            playback=playback(match),
            ground=ground(match.buildings),
            marks=marks(match),
            scripts=scripts,
        )
    )


def scoreboard_html(match: MatchData) -> str:
    return _environment().get_template("scoreboard.html").render(match=match)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(
        GAME=GAME,
        colours=colours,
        overview=overview,
        story=story,
        swing=_swing,
        version=__version__,
    )
    environment.filters.update(digest=_digest, initials=_initials, points=_points)
    return environment


def _without_controls(value: object) -> object:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return without_steering(str(value)) if is_text else value


def _digest(script: str) -> str:
    """The page's policy lets only scripts with these digests run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _initials(title: str) -> str:
    words = [word for word in title.replace("-", " ").split() if word[0].isupper()]
    return words[0][0] + words[1][0] if len(words) > 1 else title[:2]


def _points(points: Iterable[Point]) -> str:
    """For SVG, whose y runs downwards."""
    return " ".join(f"{x:.0f},{-y:.0f}" for x, y in points if math.isfinite(x + y))


def _swing(match: MatchData, fight: Fight, figure: str) -> int | None:
    """What the Radiant gained in a fight, less what the Dire did."""
    radiant, dire = (
        overview.total(getattr(fight.players[player.player_id], figure) for player in side.players)
        for side in overview.sides(match)
    )
    return None if radiant is None or dire is None else radiant - dire
