"""Neutral camps, their stacking and clearing, and the items found there."""

import itertools
from collections.abc import Sequence

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.cast import Cast, booked, gather
from runtime._games.dota.example.game import DIRE, ITEMS, MAP, NEUTRALS, RADIANT, Gold, Xp, on_side
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.routine import LANING_SECONDS
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.truth import Fact
from runtime._games.dota.example.units import Unit, embody, fall

_FINDS = ("arcane_ring", "broom_handle", "trusty_shovel")
_ENHANCEMENT = "enhancement_alert"
_FIRST_FIND_SECONDS = 420


class _Camp:
    """A neutral camp and its creeps."""

    def __init__(self, stage: Stage, team: int, x: int, y: int, size: int) -> None:
        self.stage, self.place, self.size = stage, (x, y), size
        self.spawner = stage.create("CDOTA_NeutralSpawner", {"m_Type": size}, place=self.place)
        self.creeps: list[tuple[Unit, Fact]] = []
        self.stacker: Player | None = None
        self._record("camp", team=team, place=self.place)

    def _record(self, kind: str, **details: object) -> Fact:
        return self.stage.record(kind, camp=self.spawner.index, camp_type=self.size, **details)

    def refill(self) -> Scene:
        """Spawn the camp's creeps. The game makes them a moment before it lets them spawn."""
        if self.creeps and not self.stacker:
            return
        stage, creeps = self.stage, []
        waiting = {"m_hNeutralSpawner": self.spawner.handle, "m_bIsWaitingToSpawn": True}
        for name in MAP["neutrals"][str(self.size)]:
            creep = Unit(f"npc_dota_neutral_{name}", NEUTRALS, 300 + 250 * self.size)
            place = stage.near(self.place, 120)
            creeps.append(embody(stage, creep, "CDOTA_BaseNPC_Creep_Neutral", place, waiting))
        yield 1
        if self.stacker and self.creeps:
            self.stacker["camps_stacked"] += 1
            self.stacker["creeps_stacked"] += len(self.creeps)
            self._record(
                "stack", player=self.stacker.slot, place=self.place, creeps=len(self.creeps)
            )
        for creep in creeps:
            creep.entity["m_bIsWaitingToSpawn"] = False
            identity = {"index": creep.entity.index, "serial": creep.entity.serial}
            fact = self._record(
                "neutral", name=creep.name, place=creep.place, **identity, death_tick=None, by=None
            )
            self.creeps.append((creep, fact))

    def clear(self, player: Player) -> Scene:
        stage = self.stage
        yield from gather([player], self.place, 200)
        visit = self._record("farm", player=player.slot, kills=0, end_tick=stage.tick)
        while self.creeps and not self.stacker:
            creep, fact = self.creeps.pop(0)
            combat.strike(stage, creep, player, 20 + 15 * self.size)
            combat.nuke(player, creep)
            yield 1.5
            while not stage.claim_tick():
                yield 0.1
            fact.death_tick, fact.by = stage.tick, player.slot
            visit.kills, visit.end_tick = visit.kills + 1, stage.tick
            combat.slay(stage, player, creep)
            fall(stage, creep)
            player["last_hits"] += 1
            economy.earn(player, 24 + 17 * self.size + stage.random.randint(0, 6), Gold.NEUTRAL)
            economy.learn(player, 35 + 30 * self.size, Xp.CREEP)
        if stage.time > _FIRST_FIND_SECONDS and economy.NEUTRAL_SLOT not in player.items:
            yield from _find_item(player)


def _find_item(player: Player) -> Scene:
    stage, dropped = player.stage, {"m_nNeutralDropTeam": player.team}
    owned = {"m_iPlayerOwnerID": player.id, "m_iTeamNum": player.team}
    token = economy.new_item(stage, "tier1_token", **owned)
    stage.record("token", player=player.slot)
    yield 2
    token.delete()
    name, is_newer = stage.random.choice(_FINDS), stage.classes.is_newer
    active = {"m_bIsNeutralActiveDrop": True} if is_newer else {}
    item = economy.new_item(stage, name, **owned, **dropped, **active)
    economy.carry(player, name, economy.NEUTRAL_SLOT, item)
    enhancement = {}
    if is_newer:
        item = economy.new_item(
            stage, _ENHANCEMENT, **owned, **dropped, m_bIsNeutralPassiveDrop=True
        )
        economy.carry(player, _ENHANCEMENT, economy.ENHANCEMENT_SLOT, item)
        enhancement = {"enhancement_ability_id": ITEMS[_ENHANCEMENT]["id"], "enhancement_level": 1}
    stage.builder.message(
        "DOTA_UM_FoundNeutralItem",
        player_id=player.id,
        item_ability_id=ITEMS[name]["id"],
        item_tier=1,
        tier_item_count=len(stage.truth.facts["neutral_item"]) + 1,
        **enhancement,
    )
    stage.record(
        "neutral_item",
        player=player.slot,
        item=name,
        item_id=ITEMS[name]["id"],
        tier=1,
        enhancement=_ENHANCEMENT if is_newer else None,
        enhancement_id=enhancement.get("enhancement_ability_id"),
    )


def _stack(stage: Stage, pairs: Sequence[tuple[Player, _Camp]]) -> Scene:
    """Stack camps all on one tick, so that only their places tell who stacked which."""
    for player, camp in pairs:
        yield from gather([player], camp.place, 300)
    minute = (stage.time + 12) // 60 + 1
    yield stage.until(60 * minute - 5)
    for player, camp in pairs:
        camp.stacker = player
    yield 6
    for _, camp in pairs:
        camp.stacker = None


def jungle(stage: Stage, cast: Cast) -> Scene:
    camps = {
        team: [_Camp(stage, team, *camp) for camp in on_side("camps", team)]
        for team in (RADIANT, DIRE)
    }
    for minute in itertools.count(1):
        yield stage.until(60 * minute - 1)
        stage.start(*(camp.refill() for side in camps.values() for camp in side))
        yield 10
        if minute % 10 == 2:
            pairs = [(cast.side(team)[4], side[0]) for team, side in camps.items()]
            pairs = pairs if minute == 2 else pairs[:1]
            stage.start(booked([player for player, _ in pairs], _stack(stage, pairs)))
        for team, side in camps.items():
            is_laning = stage.time < LANING_SECONDS
            if is_laning and minute not in (4, 7):
                continue
            position, size = (0, 0) if is_laning else (minute % 3, minute % 4)
            if not (player := cast.side(team)[position]).bookings:
                stage.start(booked([player], side[size].clear(player)))
