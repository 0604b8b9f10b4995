"""The fields of a match that each analysis reads, as `only` names them."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from runtime._games.dota.analysis.view import MatchView

MAP = ("buildings", "runes", "neutral_camps")
_HEROES = tuple(f"players.{name}" for name in ("position_log", "times", "hp_t"))
_SIGHT = (*_HEROES, "hero_visibility_events", "smoke_events")
ROSHAN = (
    *(*MAP, *_HEROES, "roshans", "aegis_events", "fights", "towers", "barracks", "tormentors"),
    *("banner_plants", "wards", "combat_log", "radiant_win", "game_mode"),
    *("players.inventory_log", "players.buybacks"),
)
SMOKES = (*_SIGHT, "fights", "combat_log", "players.deaths_log")
FARMING = (*MAP, *_HEROES, "combat_log")
LANES = (
    *MAP,
    *_HEROES,
    "players.net_worth_t_min",
    "players.total_deaths_t_min",
    "players.gold_ledger",
)
ITEMS = ("players.purchase_log", "players.starting_items", "players.inventory_log")
POSITIONING = (*_SIGHT, "fights", "vision_modifiers")
WARDS = (*MAP, *_SIGHT, "wards")
TIMELINE = ("combat_log", "players.deaths_log", "players.buybacks")
POINT_VISION = (*_HEROES, "wards", "hero_visibility_events", "vision_modifiers")

_Options = ParamSpec("_Options")
_Result = TypeVar("_Result")
_Analysis = Callable[Concatenate[MatchView, _Options], list[_Result]]


def reading(
    fields: tuple[str, ...], results: str
) -> Callable[[_Analysis[_Options, _Result]], _Analysis[_Options, _Result]]:
    """Make an analysis give no results, and say why, if `only` left out a field that it reads.

    It would otherwise take an empty list for a fact: a smoke without deaths, say, for a failed one.
    """

    def decorate(analysis: _Analysis[_Options, _Result]) -> _Analysis[_Options, _Result]:
        @wraps(analysis)
        def run(
            view: MatchView, /, *args: _Options.args, **kwargs: _Options.kwargs
        ) -> list[_Result]:
            if not (lacking := view.left_out(fields)):
                return analysis(view, *args, **kwargs)
            view.skip(f"The {results} are unknown, since `only` left out {', '.join(lacking)}.")
            return []

        return run

    return decorate
