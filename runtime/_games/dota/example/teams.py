"""Named teams, whose ids and players are the same in every match and on either side."""

from typing import NamedTuple
from zlib import crc32

from runtime._games.dota.example.game import FIRST_STEAM_ID

_FIRST_ID, _IDS = 90_000_000, 9_000_000
_FIRST_ACCOUNT = 4_200_000_100
"""Beyond the accounts that exist, with room below 2**32 for five players of each id."""
_POSITIONS = ("carry", "mid", "offlaner", "roamer", "support")


class Team(NamedTuple):
    """An organized team. Its players follow from its id, so they outlast a change of name."""

    id: int
    name: str
    tag: str

    def player(self, position: int) -> tuple[str, int]:
        """Give the name and the Steam id of the player in a position, from 1 to 5."""
        account = _FIRST_ACCOUNT + 5 * (self.id % _IDS) + position
        return f"{self.tag} {_POSITIONS[position - 1]}", FIRST_STEAM_ID + account


TEAM_ONE, TEAM_TWO = Team(9_900_001, "Team One", "ONE"), Team(9_900_002, "Team Two", "TWO")


def team_named(name: str) -> Team:
    """Make up a team's id and tag from its name."""
    for team in (TEAM_ONE, TEAM_TWO):
        if team.name == name:
            return team
    return Team(_FIRST_ID + crc32(name.encode()) % _IDS, name, name.split()[-1][:4].upper())
