"""The ten players, and how a scene borrows some of them."""

import math
from collections.abc import Mapping, Sequence

from runtime._games.dota.example.combat import cast
from runtime._games.dota.example.economy import buy
from runtime._games.dota.example.game import (
    DIRE,
    FIRST_STEAM_ID,
    GAME,
    RADIANT,
    SPECTATORS,
    enemy_of,
    towards,
)
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.teams import Team
from runtime._games.dota.example.truth import PlayerTruth

_LANES = {
    RADIANT: {"safe": "bot", "mid": "mid", "off": "top"},
    DIRE: {"safe": "top", "mid": "mid", "off": "bot"},
}
_TOO_FAR_TO_WALK = 6500


class Cast:
    """The ten players: `winners` and `losers` by position, carry first, and `players` by slot."""

    def __init__(self, stage: Stage, spectator_first: bool, named: Mapping[int, Team]) -> None:
        self.stage, truth = stage, stage.truth
        resource, blank = stage.resource, stage.classes.blank
        resource["m_vecPlayerData"] = [blank("PlayerResourcePlayerData_t")] * 11
        resource["m_vecPlayerTeamData"] = [blank("PlayerResourcePlayerTeamData_t")] * 11
        self.players: list[Player] = []
        self.teams = {}
        for team in (RADIANT, DIRE):
            stage.sides[team]["m_vecDataTeam"] = [blank("DataTeamPlayer_t")] * 5
            fields = ("m_unTournamentTeamID", "m_szTeamname", "m_szTag")
            values = dict(zip(fields, truth.teams[team], strict=True))
            self.teams[team] = stage.create("CDOTATeam", {"m_iTeamNum": team, **values})
            for position in stage.random.sample(range(1, 6), 5):
                self._seat(team, position, int(spectator_first), named.get(team))
        self._seat_spectator(0 if spectator_first else 10)
        self.winners, self.losers = self.side(truth.winner), self.side(enemy_of(truth.winner))

    def side(self, team: int) -> list[Player]:
        members = (player for player in self.players if player.team == team)
        return sorted(members, key=lambda player: player.truth.position)

    def playing(self, hero: str) -> Player:
        return next(player for player in self.players if player.hero["name"] == hero)

    def _seat(self, team: int, position: int, first_id: int, named: Team | None) -> None:
        stage, slot = self.stage, len(self.players)
        hero = GAME["heroes"][position - 1 + (0 if team == stage.truth.winner else 5)]
        # These accounts are beyond those that exist.
        by_seat = f"Player {slot + 1}", FIRST_STEAM_ID + 4_200_000_001 + slot
        name, steam_id = named.player(position) if named else by_seat
        truth = PlayerTruth(
            slot=slot,
            player_id=first_id + slot,
            team=team,
            team_slot=slot % 5,
            name=name,
            steam_id=steam_id,
            hero=f"npc_dota_hero_{hero['name']}",
            hero_id=hero["id"],
            position=position,
            lane=_LANES[team][GAME["roles"][str(position)]["lane"]],
            facet=stage.random.randint(1, 2) if stage.classes.has("m_iHeroFacetKey") else None,
            predicted_victory=stage.random.random() < 0.3,
            cosmetic=stage.random.randrange(4000, 4100) * 10 + slot,
        )
        stage.truth.players.append(truth)
        stage.resource[f"m_vecPlayerData.{truth.player_id:04d}"] = {
            "m_bIsValid": True,
            "m_iszPlayerName": truth.name,
            "m_iPlayerTeam": team,
            "m_iPlayerSteamID": truth.steam_id,
        }
        stage.resource[f"m_vecPlayerTeamData.{truth.player_id:04d}"] = {
            "m_iTeamSlot": truth.team_slot,
            "m_bHasPredictedVictory": truth.predicted_victory,
        }
        self.players.append(player := Player(stage, truth, hero))
        player["selected_hero"] = -1
        player.connect()

    def _seat_spectator(self, row: int) -> None:
        self.stage.resource[f"m_vecPlayerData.{row:04d}"] = {
            "m_bIsValid": True,
            "m_iszPlayerName": "Spectator",
            "m_iPlayerTeam": SPECTATORS,
            "m_bIsBroadcaster": True,
        }
        values = {"m_iTeamNum": SPECTATORS, "m_nPlayerID": -1}
        self.stage.create("CDOTAPlayerController", values, index=row + 1)


def booked(players: Sequence[Player], scene: Scene) -> Scene:
    """Play a scene once these players are alive and have finished what was asked of them before."""
    for player in players:
        player.bookings.append(scene)
    while not all(player.bookings[0] is scene and player.is_alive for player in players):
        yield 1
    yield from scene
    for player in players:
        player.bookings.popleft()
        player.route.clear()


def gather(players: Sequence[Player], place: Sequence[int], reach: int = 350) -> Scene:
    """Bring players to a place. Those who are far away teleport most of the way."""
    for player in players:
        stage = player.stage
        if math.dist(player.place, place) > _TOO_FAR_TO_WALK and stage.time > 0:
            cast(player, "item_tpscroll")
            buy(player, "tpscroll")
            player.move_to(towards(place, player.place, 2500))
        player.route.clear()
        player.route.append(stage.near(place, reach))
    while any(player.route for player in players):
        yield 1
