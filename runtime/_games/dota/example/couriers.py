"""Each player's courier: its deliveries and its death."""

from enum import IntEnum

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.game import ALIVE, DEAD, Gold, Place, on_side, towards
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene
from runtime._games.dota.example.units import Unit, embody

_HEALTH, _BOUNTY, _FLYING_LEVEL = 6, 85, 4
_STRIDE, _STRIDE_SECONDS = 1700, 4


class _State(IntEnum):
    """The game's numbers for what a courier is doing."""

    AT_BASE = 1
    DELIVERING = 3
    RETURNING = 4
    DEAD = 5


def spawn_courier(player: Player) -> None:
    player.courier = courier = Unit("npc_dota_courier", player.team, _HEALTH)
    owned = {"m_nPlayerOwnerID": player.id, "m_hOwnerEntity": player.controller.handle}
    embody(player.stage, courier, "CDOTA_Unit_Courier", _home(player), owned)
    _set(player, _State.AT_BASE, courier.place)


def _home(player: Player) -> Place:
    x, y = on_side("fountain", player.team)
    return x + 60 * player.truth.team_slot, y


def _set(player: Player, state: _State, place: Place) -> None:
    courier, is_flying = player.courier, player["level"] >= _FLYING_LEVEL
    player.stage.move(courier.entity, place, courier.place)
    courier.place = place
    courier.entity.update(m_nCourierState=int(state), m_bFlyingCourier=is_flying)
    for name, value in (("place", place), ("state", int(state)), ("flying", is_flying)):
        player.truth.courier.changes[name].append((player.stage.tick, value))


def _is_at_base(player: Player) -> bool:
    return bool(player.courier.entity["m_nCourierState"] == _State.AT_BASE)


def _travel(player: Player, state: _State, goal: Place) -> Scene:
    while player.courier.place != goal:
        _set(player, state, towards(player.courier.place, goal, _STRIDE))
        yield _STRIDE_SECONDS


def deliver(player: Player) -> None:
    def trip() -> Scene:
        yield from _travel(player, _State.DELIVERING, player.place)
        yield from _travel(player, _State.RETURNING, _home(player))
        _set(player, _State.AT_BASE, _home(player))

    if _is_at_base(player):
        _set(player, _State.DELIVERING, player.courier.place)
        player.stage.start(trip())


def snipe(killer: Player, owner: Player) -> Scene:
    """Kill a courier, which strays to where the killer is."""
    stage, courier = killer.stage, owner.courier
    while not _is_at_base(owner):
        yield 1
    _set(owner, _State.DELIVERING, courier.place)
    yield from _travel(owner, _State.DELIVERING, killer.place)
    while not killer.is_alive:
        yield 1
    combat.slay(stage, killer, courier)
    courier.entity["m_lifeState"] = DEAD
    _set(owner, _State.DEAD, courier.place)
    economy.earn(killer, _BOUNTY, Gold.COURIER)
    stage.announce("COURIER_LOST", killer.id, owner.team, _BOUNTY)
    details = {"source": killer.name, "owner": owner.slot, "team": owner.team, "bounty": _BOUNTY}
    stage.record("courier_death", by=killer.slot, **details)
    yield 60
    courier.entity["m_lifeState"] = ALIVE
    courier.set_health(_HEALTH)
    _set(owner, _State.AT_BASE, _home(owner))
