"""What is particular to one game. A game that has only a spec file needs nothing here."""

from collections.abc import Mapping

from runtime._games.dota.game import Dota
from runtime._query.game import Game

GAMES: Mapping[str, Game] = {"dota": Dota()}
"""By the name that a replay and a spec file give their game."""
