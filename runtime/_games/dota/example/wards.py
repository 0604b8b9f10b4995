"""Wards, and each way in which one can end."""

import math
from collections.abc import Sequence

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.cast import Cast, booked, gather
from runtime._games.dota.example.game import (
    ALIVE,
    DEAD,
    DYING,
    TICKS_A_SECOND,
    Gold,
    enemy_of,
    on_side,
)
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.routine import LANING_SECONDS, lane_creep, lane_spot
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.units import Unit, embody, fall

_KINDS = {
    "observer": ("CDOTA_NPC_Observer_Ward", 360, "observers_placed"),
    "sentry": ("CDOTA_NPC_Observer_Ward_TrueSight", 420, "sentries_placed"),
}


class Ward(Unit):
    """An observer or sentry ward."""

    def __init__(
        self, player: Player, kind: str, *, index: int | None = None, body_of: "Ward | None" = None
    ) -> None:
        """Place it by the player's feet. It may take a freed `index`, or a dead ward's entity."""
        super().__init__(f"npc_dota_{kind}_wards", player.team, 200, player)
        self.stage = stage = player.stage
        class_name, self.lifetime, counter = _KINDS[kind]
        economy.buy(player, f"ward_{kind}")
        uses_dispenser = player[counter] % 3 == 1
        combat.cast(player, "item_ward_dispenser" if uses_dispenser else f"item_ward_{kind}")
        player[counter] += 1
        owner = player.controller if stage.time < 0 else player.entity
        values = {"m_hOwnerEntity": owner.handle, "m_iTeamNum": self.team, "m_lifeState": ALIVE}
        if body_of:
            self.body, self.place = body_of.body, stage.near(player.place, 200)
            self.entity.update(values, m_iHealth=self.health)
            stage.move(self.entity, self.place)
        else:
            embody(stage, self, class_name, stage.near(player.place, 200), values, index=index)
        stage.show(self.entity, (self.team,))
        self.lookouts = stage.lookouts[self.team] if kind == "observer" else []
        self.lookouts.append(self.place)
        self.fact = stage.record(
            "ward",
            player=player.slot,
            team=self.team,
            kind=kind,
            place=self.place,
            handle=self.entity.handle,
            **dict.fromkeys(("fate", "end_tick", "killer", "killer_source", "is_logged")),
        )

    def end(self, killer: Unit | None, *, is_logged: bool = True) -> None:
        """End it. With no killer it expires, which the log gives as a death at its own hands."""
        stage, fact = self.stage, self.fact
        if is_logged:
            combat.slay(stage, killer or self, self)
        fact.fate, fact.is_logged = "killed" if killer else "expired", is_logged
        fact.end_tick = stage.tick
        if killer:
            fact.killer, fact.killer_source = killer.name, killer.source.name
        if isinstance(killer, Player):
            economy.earn(killer, 100, Gold.WARD)
        self.lookouts.remove(self.place)
        self.entity["m_lifeState"] = DYING

    def live(self, seconds: float | None, killer: Unit | None, *, is_logged: bool = True) -> Scene:
        yield seconds or self.lifetime
        self.end(killer, is_logged=is_logged)
        fall(self.stage, self)


def _spot(player: Player) -> Sequence[int]:
    stage = player.stage
    spots = on_side("ward_spots", player.team)
    if stage.time > LANING_SECONDS and player.team == stage.truth.winner:
        spots = spots + on_side("ward_spots", enemy_of(player.team))
    here = lane_spot(player) if stage.time < LANING_SECONDS else player.place
    return stage.random.choice(sorted(spots, key=lambda spot: math.dist(spot, here))[:3])


def keep_warding(stage: Stage, cast: Cast, player: Player) -> Scene:
    """Do a support's rounds. The first ward goes down before the horn, and expires."""

    def place(number: int) -> Scene:
        yield from gather([player], _spot(player), 100)
        ward = Ward(player, "sentry" if number % 3 == 1 else "observer")
        if number % 4 < 2:
            stage.start(ward.live(None, None, is_logged=(number, player.truth.position) != (0, 4)))
        else:
            enemy = enemy_of(player.team)
            killer = cast.side(enemy)[4] if number % 4 == 2 else lane_creep(stage, enemy)
            stage.start(ward.live(stage.random.randint(40, 200), killer))

    for number in range(10_000):
        yield from booked([player], place(number))
        yield stage.random.randint(110, 190)


def awkward_wards(stage: Stage, owner: Player, enemy: Player) -> Scene:
    """Kill a ward as it expires, and let the next two take over its index and its entity."""
    yield from booked([owner], gather([owner], _spot(owner), 100))
    first = Ward(owner, "observer")
    yield first.lifetime
    first.end(enemy)
    yield 2
    stage.remove(first.entity)
    second = Ward(enemy, "observer", index=first.entity.index)
    yield 20 + 7 / TICKS_A_SECOND
    second.end(owner)
    yield 2
    second.entity["m_lifeState"] = DEAD
    yield 5
    stage.start(Ward(owner, "observer", body_of=second).live(None, None))


def twin_wards(stage: Stage, owners: Sequence[Player], enemies: Sequence[Player]) -> Scene:
    """Kill two wards on one tick, and log them in the opposite order to their entities."""
    twins = sorted((Ward(owner, "sentry") for owner in owners), key=lambda w: -w.entity.index)
    yield 30
    for ward, enemy in zip(twins, enemies, strict=True):
        ward.end(enemy)
        fall(stage, ward)
