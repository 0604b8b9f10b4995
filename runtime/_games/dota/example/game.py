"""The game's numbers, and the heroes, items and map of specs/example/game.toml."""

import math
import tomllib
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from runtime._support.bundled import SPECS

Place = tuple[int, int]

TICKS_A_SECOND = 30
NO_HANDLE = 0xFFFFFF
FIRST_STEAM_ID = 76561197960265728
SPECTATORS, RADIANT, DIRE, NEUTRALS = 1, 2, 3, 4
SIDES = {RADIANT: "goodguys", DIRE: "badguys"}
ALIVE, DYING, DEAD = 0, 1, 2
ABSORBED, PHYSICAL, MAGICAL, PURE = 0, 1, 2, 4
CAPTAINS_MODE, ALL_DRAFT = 2, 22


class State(IntEnum):
    """The game's numbers for the phases of a match."""

    HERO_SELECTION = 2
    STRATEGY = 3
    PRE_GAME = 4
    IN_PROGRESS = 5
    POST_GAME = 6


class Gold(IntEnum):
    """The game's numbers for why gold was gained or lost."""

    DEATH = 1
    SALE = 6
    PASSIVE = 10
    BUILDING = 11
    HERO = 12
    CREEP = 13
    NEUTRAL = 14
    ROSHAN = 15
    COURIER = 16
    BOUNTY_RUNE = 17
    WARD = 20


class Xp(IntEnum):
    """The game's numbers for why experience was gained."""

    HERO = 1
    CREEP = 2
    ROSHAN = 3
    WISDOM = 4


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((SPECS / "example" / f"{name}.toml").read_text("utf-8"))


GAME = load("game")
ITEMS, MAP = GAME["items"], GAME["map"]


def enemy_of(team: int) -> int:
    return RADIANT + DIRE - team


def on_side(kind: str, team: int) -> Any:
    return MAP[kind][str(team)]


def towards(start: Sequence[int], goal: Sequence[int], distance: float) -> Place:
    share = min(1.0, distance / (math.dist(start, goal) or 1))
    return (
        round(start[0] + (goal[0] - start[0]) * share),
        round(start[1] + (goal[1] - start[1]) * share),
    )
