"""Loads what the report knows of the game, from `specs/report/`."""

import tomllib

from runtime._support.bundled import SPECS

GAME = tomllib.loads((SPECS / "report" / "dota2.toml").read_text("utf-8"))
