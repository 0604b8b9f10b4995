"""What heroes do each second when no scene has them: walk, farm, harass, shop and be seen."""

import math

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.couriers import deliver
from runtime._games.dota.example.game import (
    MAP,
    RADIANT,
    SIDES,
    TICKS_A_SECOND,
    Gold,
    Place,
    Xp,
    enemy_of,
    on_side,
    towards,
)
from runtime._games.dota.example.orders import give_order
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.units import Unit
from runtime._games.dota.example.verdicts import Verdicts

LANING_SECONDS = 600
_SPEED, _SIGHT, _REACH = 390, 1600, 1100
_CLONE_LEVEL = 4


def heartbeat(stage: Stage) -> Scene:
    """Send a packet at each tick where the rounded clock turns, as a real replay has."""
    yield (TICKS_A_SECOND // 2 - stage.now) % TICKS_A_SECOND / TICKS_A_SECOND
    while True:
        yield 1


def routine(stage: Stage, cast: Cast, verdicts: Verdicts) -> Scene:
    yield (TICKS_A_SECOND // 2 - stage.now) % TICKS_A_SECOND / TICKS_A_SECOND
    while True:
        beat = stage.now // TICKS_A_SECOND
        for player in cast.players:
            _walk(player)
            if player.cooldowns:
                player.set_cooldowns({name: left - 1 for name, left in player.cooldowns.items()})
            if (beat + player.slot) % 4 == 0:
                _recover(player)
        for player in cast.players:
            _be_seen(player, cast)
        verdicts.watch_wards()
        yield 0.4
        for player in cast.players:
            if stage.time > 15 and player.is_alive and not player.bookings:
                _work(player, cast)
        yield 0.6


def lane_spot(player: Player) -> Place:
    """Give the place where the creeps meet, a little to the player's own side."""
    points = MAP["lanes"][player.truth.lane]
    return towards(points[2], points[1 if player.team == RADIANT else 3], 300)


def is_at_home(player: Player) -> bool:
    return math.dist(player.place, on_side("fountain", player.team)) < 4000


def _walk(player: Player) -> None:
    if not player.is_alive:
        return
    if not player.route and not player.bookings and player.stage.random.random() < 0.35:
        player.route.extend(_wander(player))
    if player.route:
        player.move_to(towards(player.place, player.route[0], _SPEED))
        if player.place == player.route[0]:
            player.route.popleft()
        for follower in player.followers:
            place = player.place[0] + 160, player.place[1] - 120
            player.stage.move(follower.entity, place, follower.place)
            follower.place = place


def _wander(player: Player) -> list[Place]:
    stage, lane = player.stage, MAP["lanes"][player.truth.lane]
    way_out = lane[:2] if player.team == RADIANT else lane[:2:-1]
    if math.dist(player.place, on_side("fountain", player.team)) < 900:
        return [stage.near(point, 150) for point in (*way_out, lane_spot(player))]
    if stage.time < LANING_SECONDS or stage.random.random() < 0.7:
        is_laning = stage.time < LANING_SECONDS
        return [stage.near(lane_spot(player) if is_laning else player.place, 380)]
    haunts = [*on_side("camps", player.team), *(points[2] for points in MAP["lanes"].values())]
    haunts.sort(key=lambda haunt: math.dist(haunt[:2], player.place))
    return [stage.near(stage.random.choice(haunts[:4]), 300)]


def _recover(player: Player) -> None:
    if player.stage.time > 0:
        economy.earn(player, 6 + int(player.stage.time // 600), Gold.PASSIVE)
    if player.is_alive:
        gain = player["max_health"] // (40 if player.bookings else 12)
        player.set_health(min(player["max_health"], player.health + gain))
        player["mana"] = min(player["max_mana"], player["mana"] + 20)
        if player.hero["name"] == "meepo" and player["level"] >= _CLONE_LEVEL:
            player.followers = player.followers or [player.copy_of(player, is_illusion=False)]
            player.followers[0].set_health(player.health)


def _be_seen(player: Player, cast: Cast) -> None:
    stage, enemy = player.stage, enemy_of(player.team)
    eyes = [other.place for other in cast.players if other.team == enemy and other.is_alive]
    eyes += stage.lookouts[enemy]
    is_seen = player.is_alive and (
        any(math.dist(eye, player.place) < _SIGHT for eye in eyes)
        or any(modifier.fact.fate is None for modifier in player.revealed_by)
    )
    stage.show(player.entity, (player.team, enemy) if is_seen else (player.team,), player.slot)


def lane_creep(stage: Stage, team: int) -> Unit:
    kind = stage.random.choice(("melee", "melee", "melee", "ranged"))
    return Unit(f"npc_dota_creep_{SIDES[team]}_{kind}", team, stage.random.randint(200, 550))


def _work(player: Player, cast: Cast) -> None:
    stage, chance = player.stage, player.stage.random.random
    if is_at_home(player):
        return
    # The side that wins has the worse of the lanes, and farms faster afterwards.
    is_ahead = player.team == stage.truth.winner and stage.time > LANING_SECONDS
    rate = player.role["last_hits_a_minute"] / 60 * (1.1 + 0.35 * is_ahead + stage.time / 1800)
    if chance() < rate:
        _last_hit(player, cast)
    elif stage.time < LANING_SECONDS and chance() < rate / 4:
        combat.slay(stage, player, lane_creep(stage, player.team))
        player["denies"] += 1
    # The log grows denser as a match goes on.
    for _ in range(int(chance() + 0.1 + min(stage.time / 1080, 2.5) ** 2)):
        creep = lane_creep(stage, enemy_of(player.team))
        combat.attack(player, creep)
        if chance() < 0.3:
            combat.strike(stage, creep, player, stage.random.randint(9, 19))
    if chance() < 0.06:
        _harass(player, cast)
    if chance() < 0.1:
        _look_after_self(player)
    if chance() < 0.15:
        give_order(player, cast)


def _last_hit(player: Player, cast: Cast) -> None:
    stage = player.stage
    combat.slay(stage, player, lane_creep(stage, enemy_of(player.team)))
    player["last_hits"] += 1
    economy.earn(player, stage.random.randint(36, 52), Gold.CREEP)
    near = [ally for ally in cast.side(player.team) if _is_within(ally, player, 1500)]
    for ally in near:
        economy.learn(ally, 95 if len(near) == 1 else 62, Xp.CREEP)


def _is_within(one: Player, other: Player, distance: int) -> bool:
    return one.is_alive and math.dist(one.place, other.place) < distance


def _harass(player: Player, cast: Cast) -> None:
    enemies = [p for p in cast.side(enemy_of(player.team)) if _is_within(p, player, _REACH)]
    if enemies := [enemy for enemy in enemies if enemy.health > enemy["max_health"] // 2]:
        target = player.stage.random.choice(enemies)
        is_spell = player["mana"] > 200 and player.stage.random.random() < 0.4
        (combat.nuke if is_spell else combat.attack)(player, target)


def _look_after_self(player: Player) -> None:
    if economy.shop(player):
        deliver(player)
    elif player.health < player["max_health"] * 0.7:
        for name in ("tango", "flask", "faerie_fire"):
            if (slot := economy.slot_of(player, name)) is not None:
                combat.cast(player, f"item_{name}")
                combat.heal(player.stage, player, player, 110, f"item_{name}")
                item = player.items[slot][1]
                item["m_iCurrentCharges"] -= 1
                if not item["m_iCurrentCharges"]:
                    economy.discard(player, name)
                return
