"""The methods and properties of gem's match, player and log entry."""

from typing import Any

from runtime import decode
from runtime._games.dota.analysis.view import checked_team
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime.gem._records import Record

_SIDES = {RADIANT: "Radiant", DIRE: "Dire"}
_WINNERS = {True: "Radiant", False: "Dire", None: "?"}


class MatchMembers(Record):
    @property
    def duration_seconds(self: Any) -> float:
        """The game time from the horn to the end of play, or of a replay that stops before it."""
        reached = decode.ParsedMatch(
            duration=self.duration or None,
            game_clock=self.game_clock,
            game_start_tick=self.game_start_tick,
            game_end_tick=self.game_end_tick,
        )
        return reached.duration_seconds or 0.0

    @property
    def duration_minutes(self) -> float:
        """`duration_seconds` in minutes."""
        return self.duration_seconds / 60

    def __repr__(self: Any) -> str:
        return (
            f"ParsedMatch(match_id={self.match_id}, winner={_WINNERS[self.radiant_win]}, "
            f"duration=~{self.duration_minutes:.0f}min, players={len(self.players)})"
        )


class PlayerMembers(Record):
    def __repr__(self: Any) -> str:
        hero = self.hero_name.removeprefix("npc_dota_hero_") or "unknown"
        return (
            f"ParsedPlayer(slot={self.player_id}, hero={hero}, "
            f"team={_SIDES.get(self.team, self.team)}, "
            f"kda={self.kills}/{self.deaths}/{self.assists}, net_worth={self.net_worth})"
        )


class EntryMembers(Record):
    def visible_to(self: Any, team: int) -> bool | None:
        """Tell whether a team, 2 or 3, could see it. None if the entry does not say."""
        return self.visible_radiant if checked_team(team) == RADIANT else self.visible_dire
