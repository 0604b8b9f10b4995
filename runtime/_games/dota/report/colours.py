"""The palette of the pages, charts and maps is cool for the Radiant and warm for the Dire.

Text in a side's colour, in `NEUTRAL` or in `LINK` has a contrast of 4.5:1 or more on the pages.
"""

from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT

NEUTRAL, GOLD, XP, GRID, INK = "#5d6778", "#b87d00", "#5b5bd6", "#e8ebf0", "#1f2733"
LINK = "#2457c5"
_SIDES: dict[int | None, str] = {RADIANT: "#0b7561", DIRE: "#bf3420"}
_PLAYERS: dict[int | None, list[str]] = {
    RADIANT: ["#2563eb", "#0f766e", "#6aae14", "#1e3a6e", "#1ea5e0"],
    DIRE: ["#dc2626", "#ee7d11", "#c0267f", "#7c3a12", "#c4a000"],
}
_LIGHT = {"#6aae14", "#1ea5e0", "#ee7d11", "#c4a000"}


def of_side(team: int | None) -> str:
    return _SIDES.get(team, NEUTRAL)


def wash(team: int) -> str:
    """Give a faint tint of a side's colour, for a background."""
    red, green, blue = bytes.fromhex(of_side(team)[1:])
    return f"rgba({red}, {green}, {blue}, 0.06)"


def of_player(player: ParsedPlayer) -> str:
    shades = _PLAYERS.get(player.team, [NEUTRAL])
    return shades[(player.team_slot or 0) % len(shades)]


def style_of(player: ParsedPlayer) -> str:
    """Give CSS variables for a player's colour, and for text that can be read on it."""
    colour = of_player(player)
    return f"--player:{colour};--on-player:{INK if colour in _LIGHT else 'white'}"
