"""One palette for the page, the charts and the map: cool for the Radiant, warm for the Dire."""

from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT

NEUTRAL, GOLD, XP, GRID, INK = "#7b8494", "#c98a00", "#5b5bd6", "#e8ebf0", "#1f2733"
_SIDES: dict[int | None, str] = {RADIANT: "#12876f", DIRE: "#d1432f"}
_PLAYERS: dict[int | None, list[str]] = {
    RADIANT: ["#2563eb", "#0d9488", "#5c9e0c", "#1e3a6e", "#1ea5e0"],
    DIRE: ["#dc2626", "#ee7d11", "#d6409f", "#7c3a12", "#b59300"],
}


def of_side(team: int | None) -> str:
    return _SIDES.get(team, NEUTRAL)


def wash(team: int) -> str:
    red, green, blue = bytes.fromhex(of_side(team)[1:])
    return f"rgba({red}, {green}, {blue}, 0.06)"


def of_player(player: ParsedPlayer) -> str:
    shades = _PLAYERS.get(player.team, [NEUTRAL])
    return shades[(player.team_slot or 0) % len(shades)]
