"""Heroes against heroes: kills and what follows from them, ganks, smokes and teamfights."""

from collections.abc import Callable, Mapping, Sequence

from runtime._games.dota.example import combat, economy
from runtime._games.dota.example.cast import Cast, gather
from runtime._games.dota.example.game import ALIVE, DEAD, DYING, Gold, Xp, enemy_of, on_side
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.routine import is_at_home, lane_spot
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.units import Unit, fall

_MULTI_KILL_SECONDS, _SMOKE_SECONDS, _REINCARNATION_SECONDS = 18, 45, 5
_SOURCELESS_DAMAGE = 7


def kill(
    cast: Cast, attacker: Unit, victim: Player, helpers: Sequence[Player] = (), spell: str = ""
) -> None:
    stage, killer = cast.stage, attacker.source
    reincarnates = economy.slot_of(victim, "aegis") is not None
    helpers = [helper for helper in helpers if helper is not killer and not reincarnates]
    if victim.followers:
        combat.strike_from_nowhere(stage, victim, _SOURCELESS_DAMAGE)
    combat.slay(stage, attacker, victim, spell or None, assists=helpers, reincarnates=reincarnates)
    victim["life_state"] = DYING
    victim.route.clear()
    for modifier in victim.revealed_by:
        modifier.remove()
    victim.revealed_by.clear()
    for follower in victim.followers:
        # The log has each of Meepo's clones die by his hand, and not as an illusion.
        stage.log("DEATH", **combat.parties(victim, follower), health=0)
        follower.entity.update(m_lifeState=DEAD, m_iHealth=0)
    if reincarnates:
        economy.discard(victim, "aegis")
        stage.record("aegis_end", player=victim.slot, fate="consumed")
        stage.start(_lie_dead(victim, _REINCARNATION_SECONDS, is_in_place=True))
        return
    victim["deaths"] += 1
    victim["streak"] = 0
    economy.lose_gold(victim)
    stage.start(_lie_dead(victim, 8 + 2 * victim["level"], is_in_place=False))
    if killer.team == enemy_of(victim.team):
        stage.truth.score[killer.team] += 1
        cast.teams[killer.team]["m_iHeroKills"] = stage.truth.score[killer.team]
    if isinstance(killer, Player) and killer.team != victim.team:
        _credit(cast, killer, victim, helpers)


def _credit(cast: Cast, killer: Player, victim: Player, helpers: Sequence[Player]) -> None:
    stage, side = cast.stage, cast.side(killer.team)
    if not stage.truth.facts["first_blood"]:
        killer["first_blood"] = 1
        stage.announce("FIRSTBLOOD", killer.id, victim.id)
        stage.record("first_blood", by=killer.slot, victim=victim.slot)
    killer["kills"] += 1
    killer["streak"] += 1
    economy.earn(killer, bounty := 135 + 14 * victim["level"], Gold.HERO)
    stage.announce("HERO_KILL", victim.id, killer.id, bounty)
    for helper in helpers:
        helper["assists"] += 1
        economy.earn(helper, 40 + 6 * victim["level"], Gold.HERO)
    for player in (killer, *helpers):
        economy.learn(player, (100 + 60 * victim["level"]) // (1 + len(helpers)), Xp.HERO)
    kills = sum(player["kills"] for player in side)
    for player in side:
        player["participation"] = (player["kills"] + player["assists"]) / kills
    if killer.recent_kills and stage.time - killer.recent_kills[-1] > _MULTI_KILL_SECONDS:
        killer.recent_kills.clear()
    killer.recent_kills.append(stage.time)
    for kind, log_type, count, least in (
        ("multi_kill", "MULTIKILL", len(killer.recent_kills), 2),
        ("streak", "KILLSTREAK", killer["streak"], 3),
    ):
        if count >= least:
            names = {"attacker_name": killer.name, "target_name": killer.name}
            stage.log(log_type, **names, target_source_name=victim.name, value=count)
            stage.record(kind, player=killer.slot, count=count)
    # The game puts a player's totals in the fields of a stun.
    stage.log(
        "PLAYERSTATS", attacker_name=killer.name, target_name=victim.name, stun_duration=262.0
    )


def _lie_dead(player: Player, seconds: int, is_in_place: bool) -> Scene:
    deaths = player["deaths"]
    yield 1
    player["life_state"] = DEAD
    yield seconds - 1
    if not player.is_alive and player["deaths"] == deaths:
        _revive(player, is_in_place)


def _revive(player: Player, is_in_place: bool) -> None:
    if not is_in_place:
        player.move_to(player.stage.near(on_side("fountain", player.team), 250))
    player["life_state"], player["mana"] = ALIVE, player["max_mana"]
    player.set_health(player["max_health"])
    for follower in player.followers:
        follower.entity["m_lifeState"] = ALIVE
        follower.set_health(player.health)


def buy_back(player: Player) -> None:
    stage, net_worth = player.stage, player["net_worth"]
    reliable, unreliable = economy.pay(player, 200 + net_worth // 13, "spent_on_buybacks")
    player["net_worth"] -= (cost := reliable + unreliable)
    stage.log("BUYBACK", value=player.id)
    stage.announce("BUYBACK", player.id)
    split = {"reliable": reliable, "unreliable": unreliable}
    stage.record("buyback", player=player.slot, cost=cost, **split, net_worth=net_worth)
    _revive(player, is_in_place=False)


def smoke(user: Player, members: Sequence[Player]) -> list[combat.Modifier]:
    economy.buy(user, "smoke_of_deceit")
    combat.cast(user, "item_smoke_of_deceit")
    veils = [combat.Modifier(user, p, "modifier_smoke_of_deceit", _SMOKE_SECONDS) for p in members]
    for member, veil in zip(members, veils, strict=True):
        veil.fact.player = member.slot
    facts = [veil.fact for veil in veils]
    user.stage.record("smoke", by=user.slot, team=user.team, place=user.place, members=facts)
    return veils


def gank(
    cast: Cast, hunters: Sequence[Player], victim: Player, *, is_smoked: bool = False
) -> Scene:
    """Hunt a hero. The first hunter gets the kill, and the last one's smoke runs its full time."""
    victim.route.clear()
    if is_at_home(victim):
        yield from gather([victim], lane_spot(victim))
    veils = []
    if is_smoked:
        yield from gather(hunters, hunters[0].place)
        veils = smoke(hunters[-1], hunters)
        yield 2
    yield from gather(hunters, victim.place)
    for veil in veils[:-1]:
        veil.remove()
    yield from Brawl(cast, [*hunters, victim], victim.place).until_dead(victim, hunters[0], 4)


class Brawl:
    """A fight in which everyone trades blows each second, and the story says who falls to whom."""

    def __init__(self, cast: Cast, players: Sequence[Player], place: Sequence[int]) -> None:
        self.cast, self.stage, self.place = cast, cast.stage, place
        self.present = list(players)
        self.extras: list[Unit] = []
        """Illusions and summons."""

    def side(self, team: int) -> list[Player]:
        return [player for player in self.present if player.team == team and player.is_alive]

    def until_dead(self, victim: Player, killer: Unit, seconds: int) -> Scene:
        for _ in range(seconds):
            self._trade_blows(victim)
            yield 1
        while not victim.is_alive:
            yield 1
        helpers = self.side(killer.team)
        helpers = [helper for helper in helpers if self.stage.random.random() < 0.8]
        spell = ""
        if isinstance(killer, Player) and self.stage.random.random() < 0.5:
            combat.cast(killer, spell := killer.hero["nuke"], victim)
        if economy.slot_of(victim, "aegis") is None:
            self.present.remove(victim)
        kill(self.cast, killer, victim, helpers, spell)

    def _trade_blows(self, focus: Player) -> None:
        stage, random = self.stage, self.stage.random
        for player in self.present:
            enemies = self.side(enemy_of(player.team))
            if not player.is_alive or not enemies:
                continue
            player.route.clear()
            player.route.append(stage.near(self.place, 450))
            target = focus if focus in enemies and random.random() < 0.5 else random.choice(enemies)
            decoys = [unit for unit in self._illusions() if unit.team != player.team]
            struck = random.choice([target, target, *target.followers, *decoys[:1]])
            if random.random() < 0.3:
                combat.nuke(player, struck)
                self._flourish(player)
            else:
                combat.attack(player, struck, 0.6)
        for extra in self.extras:
            if enemies := self.side(enemy_of(extra.team)):
                combat.strike(stage, extra, random.choice(enemies), random.randint(12, 30))

    def _illusions(self) -> list[Unit]:
        return [unit for unit in self.extras if unit.is_illusion]

    def _flourish(self, player: Player) -> None:
        stage, name = self.stage, player.hero["name"]
        weakest = min(self.side(player.team), key=lambda ally: ally.health)
        if name == "dazzle":
            combat.cast(player, "dazzle_shadow_wave", weakest)
            for ally in self.side(player.team):
                combat.heal(stage, player, ally, 60 + 5 * player["level"], "dazzle_shadow_wave")
        elif name == "juggernaut":
            combat.cast(player, "juggernaut_healing_ward")
            ward = Unit("npc_dota_juggernaut_healing_ward", player.team, owner=player)
            combat.heal(stage, ward, weakest, 120, "juggernaut_healing_ward")
        for item in ("blink", "black_king_bar", "magic_wand", "force_staff"):
            if economy.slot_of(player, item) is not None and stage.random.random() < 0.4:
                combat.cast(player, f"item_{item}")

    def conjure(self, caster: Player, ability: str, model: Player) -> Unit:
        """Make two illusions of the model, who may be an enemy, and return one."""
        combat.cast(caster, ability, None if model is caster else model)
        for _ in range(2):
            self.extras.append(illusion := caster.copy_of(model, is_illusion=True))
            self.stage.record(
                "illusion", by=caster.slot, of=model.slot, index=illusion.entity.index
            )
        return illusion

    def summon(self, caster: Player, ability: str) -> Unit:
        combat.cast(caster, ability)
        self.extras.append(Unit(f"npc_dota_{ability}_1", caster.team, owner=caster))
        return self.extras[-1]

    def disperse(self) -> None:
        """Remove the illusions. They are killed, if there is anyone left to do it."""
        for illusion in self._illusions():
            if enemies := self.side(enemy_of(illusion.team)):
                combat.slay(self.stage, enemies[0], illusion)
            fall(self.stage, illusion)


def teamfight(
    stage: Stage,
    brawl: Brawl,
    kills: Sequence[tuple[Unit, Player]],
    after: Mapping[int, Callable[[], None]] | None = None,
) -> Scene:
    """Play a fight. `kills` are killers and victims, and `after` acts after so many of them."""
    fact = stage.record("fight", place=tuple(brawl.place))
    before = sum(player["deaths"] for player in brawl.cast.players)
    for number, (killer, victim) in enumerate(kills, 1):
        yield from brawl.until_dead(victim, killer, stage.random.randint(3, 4))
        if after and number in after:
            yield 2
            after[number]()
    yield 1
    brawl.disperse()
    fact.end_tick = stage.tick
    fact.deaths = sum(player["deaths"] for player in brawl.cast.players) - before
