"""The game's side of the report, from `specs/report/`."""

import tomllib

from runtime._support.bundled import SPECS

GAME = tomllib.loads((SPECS / "report" / "dota2.toml").read_text("utf-8"))
