"""Buildings, Roshan and the Tormentor."""

from collections.abc import Sequence

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.cast import Cast, gather
from runtime._games.dota.example.game import (
    DIRE,
    ITEMS,
    MAP,
    NEUTRALS,
    NO_HANDLE,
    RADIANT,
    SIDES,
    Gold,
    Xp,
    enemy_of,
    on_side,
)
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.routine import lane_creep
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.units import Unit, embody, fall

_AEGIS_SECONDS = 300
_AEGIS_EVENTS = {"pickup": "AEGIS", "stolen": "AEGIS_STOLEN", "denied": "DENIED_AEGIS"}
_BUILDINGS = {  # class, health, and the number that the log gives the kind
    "tower": ("CDOTA_BaseNPC_Tower", 1800, 1),
    "barracks": ("CDOTA_BaseNPC_Barracks", 2200, 0),
    "fort": ("CDOTA_BaseNPC_Fort", 4500, 3),
}


def _kind(key: str) -> str:
    return "barracks" if "rax" in key else "fort" if key == "fort" else "tower"


def _wear_down(stage: Stage, players: Sequence[Player], target: Unit, seconds: int) -> Scene:
    share = target.health // (seconds * len(players) + 1)
    for _ in range(seconds):
        for player in players:
            combat.strike(stage, player, target, share - stage.random.randint(0, 9))
        if "rax" not in target.name and "fort" not in target.name:
            combat.strike(stage, target, stage.random.choice(players), stage.random.randint(60, 90))
        yield 1


class Buildings:
    """Both sides' towers, barracks and Ancients."""

    def __init__(self, stage: Stage, cast: Cast) -> None:
        self.stage, self.cast = stage, cast
        self.standing: dict[int, dict[str, Unit]] = {RADIANT: {}, DIRE: {}}
        for team, side in SIDES.items():
            for key, place in on_side("buildings", team).items():
                class_name, health, _ = _BUILDINGS[_kind(key)]
                logged, name = "tower4" if "tower4" in key else key, f"dota_{side}_{key}"
                if "rax" in key:
                    reach, _, lane = key.split("_")
                    name = f"{side.removesuffix('guys')}_rax_{reach}_{lane}"
                unit = Unit(f"npc_dota_{side}_{logged}", team, health, is_building=True)
                self.standing[team][key] = embody(stage, unit, class_name, place, name=name)
                stage.show(unit.entity, SIDES)

    def raze(self, players: Sequence[Player], key: str, last_hit: Unit | None = None) -> Scene:
        """Destroy a building. The last hit is the first player's, unless `last_hit` is given."""
        stage, team = self.stage, players[0].team
        building, killer, kind = (
            self.standing[enemy_of(team)][key],
            last_hit or players[0],
            _kind(key),
        )
        yield from gather(players, building.place, 450)
        combat.strike(stage, lane_creep(stage, team), building, 140)
        yield from _wear_down(stage, players, building, 5)
        combat.slay(stage, killer, building)
        stage.log("TEAM_BUILDING_KILL", target_name=building.name, value=_BUILDINGS[kind][2])
        del self.standing[building.team][key]
        is_deny = killer.team == building.team
        stage.record(
            "building",
            name=building.name,
            site=key,
            kind=kind,
            owner=building.team,
            by=killer.source.slot,
            attacker=killer.name,
            source=killer.source.name,
            team=killer.team,
            is_deny=is_deny,
        )
        fall(stage, building)
        if kind == "fort":
            return
        player_id = killer.source.id if isinstance(killer.source, Player) else -1
        if kind == "barracks":
            stage.announce("BARRACKS_KILL")
        else:
            stage.announce("TOWER_DENY" if is_deny else "TOWER_KILL", player_id, value=killer.team)
        if kind == "tower" and not is_deny and isinstance(killer.source, Player):
            killer.source["tower_kills"] += 1
        for player in self.cast.side(team):
            bonus = 120 if player is killer.source else 0
            economy.earn(player, 45 if is_deny else 110 + bonus, Gold.BUILDING)


class Roshan:
    """Roshan, and the items that he drops."""

    def __init__(self, stage: Stage, cast: Cast) -> None:
        self.stage, self.cast = stage, cast
        self.spawn("aegis")

    def spawn(self, *drops: str) -> None:
        self.drops = {name: economy.new_item(self.stage, name) for name in drops}
        held = {"m_hItems": [item.handle for item in self.drops.values()]}
        unit = Unit("npc_dota_roshan", NEUTRALS, 6000)
        self.unit = embody(self.stage, unit, "CDOTA_Unit_Roshan", MAP["roshan"], held)

    def slay(self, players: Sequence[Player], taker: Player, how: str) -> Scene:
        """Kill Roshan. `how` is what the taker does with the Aegis: pickup, stolen or denied."""
        stage, killer = self.stage, players[0]
        yield from gather(list(dict.fromkeys([*players, taker])), self.unit.place, 300)
        yield from _wear_down(stage, players, self.unit, 9)
        combat.slay(stage, killer, self.unit)
        self.unit.entity["m_hItems"] = [NO_HANDLE] * len(self.drops)
        fall(stage, self.unit)
        stage.announce("ROSHAN_KILL", killer.team, value=175)
        drops = list(self.drops)
        stage.record("roshan", by=killer.slot, source=killer.name, team=killer.team, drops=drops)
        killer["roshan_kills"] += 1
        for player in players:
            economy.earn(player, 175, Gold.ROSHAN)
            economy.learn(player, 300, Xp.ROSHAN)
        yield 1.2
        stage.announce(_AEGIS_EVENTS[how], taker.id)
        stage.record("aegis", player=taker.slot, how=how)
        aegis = self.drops.pop("aegis")
        if how == "denied":
            aegis.delete()
        else:
            economy.carry(taker, "aegis", item=aegis)
            stage.start(self._reclaim(taker))
        for (name, item), player in zip(self.drops.items(), players[1:], strict=False):
            economy.carry(player, name, item=item)

    def _reclaim(self, holder: Player) -> Scene:
        yield _AEGIS_SECONDS
        if economy.slot_of(holder, "aegis") is not None:
            economy.discard(holder, "aegis")
            self.stage.record("aegis_end", player=holder.slot, fate="expired")


def plant_banner(player: Player) -> None:
    stage, banner = player.stage, Unit("npc_dota_unit_roshans_banner", player.team, owner=player)
    combat.cast(player, "item_roshans_banner")
    economy.discard(player, "roshans_banner")
    owned = {"m_hOwnerEntity": player.entity.handle}
    embody(stage, banner, "CDOTA_Unit_Roshans_Banner", player.place, owned)
    stage.record("banner", player=player.slot, team=player.team, place=player.place)


def tormentor(stage: Stage, players: Sequence[Player]) -> Scene:
    killer, place = players[0], on_side("tormentor", players[0].team)
    unit = embody(stage, Unit("npc_dota_miniboss", NEUTRALS, 2500), "CDOTA_Unit_Miniboss", place)
    yield from gather(players, place, 300)
    yield from _wear_down(stage, players, unit, 6)
    stage.announce("MINIBOSS_KILL", killer.id, value=killer.team)
    yield 0.1
    combat.slay(stage, killer, unit)
    fall(stage, unit)
    killer.truth.buffs.append(ITEMS["aghanims_shard"]["buff"])
    stage.record("tormentor", by=killer.slot, team=killer.team)


def shrine(stage: Stage, owner: int) -> None:
    stage.announce("SHRINE_KILLED", value=owner)
    stage.record("shrine", team=owner)
