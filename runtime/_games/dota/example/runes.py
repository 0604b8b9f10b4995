"""Runes, and each thing that can become of one."""

import itertools
import math
from collections.abc import Sequence

from runtime._games.dota.example import economy
from runtime._games.dota.example.cast import Cast, booked, gather
from runtime._games.dota.example.game import DIRE, MAP, RADIANT, Gold, Xp, on_side
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage

_BOUNTY, _WATER, _WISDOM = 5, 7, 8
_POWER_TYPES = (0, 1, 3, 4, 6, 9)
_EVENTS = {"picked_up": "RUNE_PICKUP", "bottled": "RUNE_BOTTLE", "denied": "RUNE_DENY"}


class _Rune:
    """A rune on the map."""

    def __init__(self, stage: Stage, kind: int, place: Sequence[int]) -> None:
        self.stage = stage
        self.entity = stage.create("CDOTA_Item_Rune", {"m_iRuneType": kind}, place=place)
        self.fact = stage.record(
            "rune",
            type=kind,
            place=tuple(place),
            fate="still_there",
            **dict.fromkeys(("end_tick", "player", "used_tick")),
        )

    def end(self, fate: str, player: Player | None = None) -> None:
        if self.fact.fate != "still_there":
            return
        self.entity.delete()
        self.fact.fate, self.fact.end_tick = fate, self.stage.tick
        if player:
            self.fact.player = player.slot
            self.stage.announce(_EVENTS[fate], player.id, value=self.fact.type)

    def fetch(self, cast: Cast, player: Player, fate: str) -> Scene:
        yield from booked([player], gather([player], self.fact.place, 60))
        if self.fact.fate != "still_there":
            return
        self.end(fate, player)
        if fate == "bottled":
            yield 25
            self.fact.used_tick = self.stage.tick
            self.stage.announce("RUNE_PICKUP", player.id, value=self.fact.type)
        if fate != "denied":
            _use(cast, player, self.fact.type)


def _use(cast: Cast, player: Player, kind: int) -> None:
    player["rune_pickups"] += 1
    player.stage.record("rune_use", player=player.slot, type=kind)
    if kind == _BOUNTY:
        for ally in cast.side(player.team):
            economy.earn(ally, 40 + int(player.stage.time // 40), Gold.BOUNTY_RUNE)


def power_runes(stage: Stage, cast: Cast) -> Scene:
    fates = itertools.cycle(
        ("picked_up", "denied", "bottled", "not_taken", "picked_up", "not_taken")
    )
    for number, fate in enumerate(fates, 1):
        yield stage.until(120 * number)
        kind = _WATER if number < 3 else stage.random.choice(_POWER_TYPES)
        rune = _Rune(stage, kind, stage.random.choice(MAP["power_runes"]))
        if fate != "not_taken":
            stage.start(rune.fetch(cast, stage.random.choice((cast.winners, cast.losers))[1], fate))
        yield 119
        rune.end("not_taken")


def bounty_runes(stage: Stage, cast: Cast, team: int) -> Scene:
    place = on_side("bounty_rune", team)
    for number in itertools.count():
        yield stage.until(240 * number)
        rune = _Rune(stage, _BOUNTY, place)
        nearest = min(cast.side(team)[2:], key=lambda player: math.dist(player.place, place))
        yield from rune.fetch(cast, nearest, "picked_up")


def wisdom(stage: Stage, cast: Cast) -> Scene:
    """Take wisdom runes. They have no entity, only an announcement and in newer builds a
    counter."""

    def take(player: Player) -> Scene:
        yield from gather([player], on_side("wisdom_rune", player.team), 60)
        stage.announce("RUNE_PICKUP", player.id, value=_WISDOM)
        _use(cast, player, _WISDOM)
        player["wisdom_shrines"] += 1
        economy.learn(player, 280 * int(stage.time // 420), Xp.WISDOM)

    for number in itertools.count(1):
        yield stage.until(420 * number)
        for team in (RADIANT, DIRE):
            player = cast.side(team)[3]
            stage.start(booked([player], take(player)))
