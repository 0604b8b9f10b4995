"""Sets up Jinja for offline pages. Templates escape all that they are given.

A page extends `base.html`, and passes its `scripts` as texts. `ground.html` draws the map.
"""

import base64
import hashlib
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from runtime import __version__
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.report import colours, overview, story
from runtime._games.dota.report.settings import GAME
from runtime._support.escapes import without_steering

TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment(*folders: Path) -> Environment:
    """Give an environment that looks for templates in these folders, and then in the report's."""
    made = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    made.globals.update(
        GAME=GAME, colours=colours, overview=overview, story=story, version=__version__
    )
    made.filters.update(digest=_digest, figure=_figure, initials=_initials, points=_points)
    made.filters.update(item_title=story.item_title)
    return made


def scoreboard_html(match: MatchData) -> str:
    """Render the scoreboard alone, which needs neither the analyses nor Plotly."""
    return environment().get_template("scoreboard.html").render(match=match)


def _without_controls(value: object) -> object:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return without_steering(str(value)) if is_text else value


def _digest(script: str) -> str:
    """Hash a script for the page's policy, which lets no other script run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _figure(value: int | None, sign: str = "") -> str:
    """Write a number with commas, or a dash if it is unknown. A `sign` of "+" marks gains."""
    if value is None:
        return "-"
    return f"{value:{sign},}" if value else "0"


def _initials(title: str) -> str:
    words = [word for word in title.replace("-", " ").split() if word[0].isupper()]
    return words[0][0] + words[1][0] if len(words) > 1 else title[:2]


def _points(points: Iterable[tuple[float, float]]) -> str:
    """Write world positions for SVG, whose y runs downwards."""
    return " ".join(f"{x:.0f},{-y:.0f}" for x, y in points if math.isfinite(x + y))
