"""The plot, from the draft to the Ancient's fall. The seed decides sides, seats and luck."""

from collections.abc import Callable, Sequence
from functools import partial

from runtime._games.dota.example import combat, economy, fights, objectives, runes, talk, wards
from runtime._games.dota.example.cast import Cast, booked, gather
from runtime._games.dota.example.couriers import snipe, spawn_courier
from runtime._games.dota.example.draft import draft
from runtime._games.dota.example.fights import Brawl, gank, teamfight
from runtime._games.dota.example.game import MAP, SIDES, TICKS_A_SECOND, State, on_side
from runtime._games.dota.example.jungle import jungle
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.results import publish
from runtime._games.dota.example.routine import LANING_SECONDS, heartbeat, lane_creep, routine
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.units import Unit
from runtime._games.dota.example.verdicts import Verdicts

_PRE_GAME_SECONDS, _POST_GAME_SECONDS = 90, 10
_LAST_PUSH_SECONDS = 110
_ACT_SECONDS = 45
"""About what one act of the middle game takes."""
Act = tuple[Sequence[Player], Callable[[], Scene]]


class Story:
    """The scenes of a match, in their order."""

    def __init__(self, stage: Stage, cast: Cast, seconds: int, aegis_is_denied: bool) -> None:
        self.stage, self.cast, self.seconds = stage, cast, seconds
        self.aegis_is_denied = aegis_is_denied
        self.winners, self.losers = cast.winners, cast.losers

    def play(self) -> Scene:
        stage = self.stage
        stage.start(heartbeat(stage))
        yield from draft(stage, self.cast)
        yield from self._pre_game()
        yield from self._laning()
        yield from self._middle_game()
        yield stage.until(self.seconds - _LAST_PUSH_SECONDS)
        yield from booked(self.cast.players, self._last_push())
        yield from self._post_game()

    def _pre_game(self) -> Scene:
        stage, cast, truth = self.stage, self.cast, self.stage.truth
        yield stage.random.randrange(TICKS_A_SECOND) / TICKS_A_SECOND
        stage.horn = stage.now + _PRE_GAME_SECONDS * TICKS_A_SECOND
        truth.horn_clock, truth.pre_game_duration = stage.horn / TICKS_A_SECOND, _PRE_GAME_SECONDS
        truth.spawn_tick = stage.tick
        for fact in truth.facts["draft"]:
            fact.time -= truth.horn_clock
        stage.enter(
            State.PRE_GAME,
            m_flPreGameStartTime=stage.clock,
            m_flStateTransitionTime=truth.horn_clock,
        )
        self.buildings, self.roshan = (
            objectives.Buildings(stage, cast),
            objectives.Roshan(stage, cast),
        )
        for player in cast.players:
            player.spawn()
            economy.level_up(player)
            player.set_health(player["max_health"])
            player["mana"] = player["max_mana"]
            economy.equip(player)
            spawn_courier(player)
            stage.show(player.entity, (player.team,), player.slot)
        stage.start(
            routine(stage, cast, Verdicts(stage, cast)),
            jungle(stage, cast),
            talk.chatter(stage, cast),
        )
        yield 3
        for player in cast.players:
            economy.spend_skill_point(player)
        for support in (*self.winners[3:], *self.losers[3:]):
            stage.start(wards.keep_warding(stage, cast, support))
        yield stage.until(0)
        truth.horn_tick = stage.tick
        stage.enter(State.IN_PROGRESS, m_flGameStartTime=stage.clock)
        stage.start(runes.power_runes(stage, cast), runes.wisdom(stage, cast))
        stage.start(*(runes.bounty_runes(stage, cast, team) for team in SIDES))

    def _gank(self, hunters: Sequence[Player], victim: Player, is_smoked: bool = False) -> Scene:
        return booked([*hunters, victim], gank(self.cast, hunters, victim, is_smoked=is_smoked))

    def _laning(self) -> Scene:
        stage, winners, losers = self.stage, self.winners, self.losers
        scenes = (
            (40, wards.awkward_wards(stage, winners[4], losers[3])),
            (95, self._gank([losers[2], losers[3]], winners[4])),
            (165, booked([losers[2]], talk.reconnect(losers[2]))),
            (200, snipe(winners[3], losers[0])),
            (250, self._gank([losers[0], losers[4]], winners[2])),
            (300, self._gank([winners[0], winners[4]], losers[3])),
            (335, self._gank([losers[1]], winners[1])),
            (385, booked([winners[2]], self._tower_dive(winners[2]))),
            (410, wards.twin_wards(stage, winners[3:], losers[3:])),
            (440, self._gank([winners[2], winners[3]], losers[4])),
            (500, self._gank([losers[2], losers[3]], winners[0])),
            (545, booked([losers[4]], self._wasted_smoke(losers[4]))),
        )
        for time, scene in scenes:
            yield stage.until(time + stage.random.uniform(0, 15))
            stage.start(scene)
        losers[0].savings = 1100
        yield stage.until(LANING_SECONDS - 20)

    def _tower_dive(self, diver: Player) -> Scene:
        tower = self.buildings.standing[self.losers[0].team][f"tower1_{diver.truth.lane}"]
        yield from gather([diver], tower.place)
        for _ in range(3):
            combat.strike(self.stage, tower, diver, 130)
            yield 1
        fights.kill(self.cast, tower, diver)

    def _wasted_smoke(self, user: Player) -> Scene:
        fights.smoke(user, [])
        yield 1

    def _middle_game(self) -> Scene:
        stage, winners, losers, raze = self.stage, self.winners, self.losers, self.buildings.raze
        everyone, creep = self.cast.players, lane_creep(stage, winners[0].team)
        acts: list[Act] = [
            (losers[:3], partial(raze, losers[:3], "tower1_mid")),
            (everyone, self._river_fight),
            (winners[:3], partial(raze, winners[:3], "tower1_mid")),
            (everyone, self._theft_and_revenge),
            (winners[:4], partial(raze, winners[1:4], "tower2_mid", creep)),
            (everyone, self._second_roshan),
        ]
        sideshows = [
            booked([*winners[3:], losers[2]], self._denied_tower()),
            self._gank([winners[0], winners[2], winners[3]], losers[4], is_smoked=True),
            booked(losers[2:], objectives.tormentor(stage, losers[2:])),
            booked(losers[2:4], raze(losers[2:4], f"tower1_{losers[2].truth.lane}")),
        ]
        start, span = stage.time, self.seconds - _LAST_PUSH_SECONDS - stage.time
        for number, (players, act) in enumerate(acts):
            yield from self._skirmish_until(start + span * number / len(acts))
            if number in (0, 2, 4, 5):
                stage.start(sideshows.pop(0))
            yield from booked(players, act())
        yield from self._skirmish_until(start + span)

    def _skirmish_until(self, time: float) -> Scene:
        """Fill the time with ganks, so that a long match has more kills and fewer towers."""
        stage, random = self.stage, self.stage.random
        while stage.until(time) > _ACT_SECONDS:
            sides = self.winners, self.losers
            hunters, hunted = sides if random.random() < 0.62 else sides[::-1]
            party = random.sample(hunters, 3)
            yield from self._gank(party, random.choice(hunted))
            standing = self.buildings.standing[hunted[0].team]
            outer = [
                key for key in standing if key[:6] in ("tower1", "tower2") and "mid" not in key
            ]
            if self.stage.time > self.seconds / 2 and random.random() < 0.4 and outer:
                key = min(outer)
                if key.startswith("tower2") or key != f"tower1_{hunters[2].truth.lane}":
                    yield from booked(party, self.buildings.raze(party, key))
            yield random.uniform(5, 25)
        yield stage.until(time)

    def _denied_tower(self) -> Scene:
        key, denier = f"tower1_{self.winners[2].truth.lane}", self.losers[2]
        yield from gather([denier], on_side("buildings", denier.team)[key])
        yield from self.buildings.raze(self.winners[3:], key, denier)

    def _meet(self, place: Sequence[int]) -> Scene:
        yield from gather(self.cast.players, place, 600)
        self.brawl = Brawl(self.cast, self.cast.players, place)

    def _river_fight(self) -> Scene:
        """Fight with illusions of both kinds. One of them gets a kill, and so does a summon."""
        winners, losers, playing = self.winners, self.losers, self.cast.playing
        yield from self._meet(self.stage.random.choice(MAP["power_runes"]))
        knight, brawl = playing("chaos_knight"), self.brawl
        phantasm = brawl.conjure(knight, "chaos_knight_phantasm", knight)
        brawl.conjure(playing("shadow_demon"), "shadow_demon_disruption", winners[0])
        plague_ward = brawl.summon(playing("venomancer"), "venomancer_plague_ward")
        self._reveal(losers[3], "item_dust", winners[3], "item_dustofappearance", 12)
        self._reveal(winners[2], "slardar_amplify_damage", losers[2], "", 18)
        kills = [(phantasm, winners[3]), (plague_ward, losers[4]), (knight, winners[1])]
        yield from teamfight(self.stage, brawl, [*kills, (losers[1], winners[4])])

    def _reveal(self, caster: Player, name: str, target: Player, effect: str, seconds: int) -> None:
        combat.cast(caster, name, None if effect else target)
        combat.reveal(caster, target, f"modifier_{effect or name}", seconds)

    def _theft_and_revenge(self) -> Scene:
        """The Aegis is stolen and used, the game is paused, and the carry buys back."""
        stage, winners, losers = self.stage, self.winners, self.losers
        yield from self.roshan.slay(winners[:3], losers[1], "stolen")
        yield from self._meet(stage.near(on_side("bounty_rune", losers[0].team), 500))
        self._reveal(winners[3], "bounty_hunter_track", losers[0], "", 30)
        self._reveal(winners[2], "slardar_amplify_damage", losers[2], "", 18)

        def pause() -> None:
            talk.say(losers[4], "lag, one moment")
            stage.pause(stage.random.randint(35, 50), losers[4].id)

        def buy_back() -> None:
            fights.buy_back(losers[0])
            losers[0].savings = 150

        kills = [
            (winners[1], losers[1]),
            (winners[0], losers[3]),
            (winners[0], losers[0]),
            (losers[2], winners[4]),
            (winners[0], losers[1]),
        ]
        yield from teamfight(stage, self.brawl, kills, {2: pause, 3: buy_back})

    def _second_roshan(self) -> Scene:
        winners = self.winners
        self.roshan.spawn("aegis", "cheese", "roshans_banner")
        economy.buy(winners[2], "gem")
        combat.reveal(winners[2], winners[2], "modifier_item_gem_of_true_sight", None)
        winners[2].revealed_by.clear()  # carrying it shows the carrier to no one
        fate = (self.losers[1], "denied") if self.aegis_is_denied else (winners[0], "pickup")
        yield from self.roshan.slay(winners, *fate)

    def _last_push(self) -> Scene:
        stage, winners, losers, raze = self.stage, self.winners, self.losers, self.buildings.raze
        yield from self._meet(on_side("buildings", losers[0].team)["tower3_mid"])
        objectives.plant_banner(winners[2])
        wards.Ward(winners[4], "observer")
        combat.reveal(winners[2], losers[3], "modifier_gem_active_truesight", None)
        self._reveal(winners[3], "bounty_hunter_track", losers[2], "", 30)
        kills = [(winners[1], losers[4]), (losers[0], winners[3])]
        kills += [(winners[0], losers[number]) for number in (3, 1, 0)]
        yield from teamfight(stage, self.brawl, [*kills, (winners[2], losers[2])])
        pushers = [player for player in winners if player.is_alive]
        plague_ward = self.brawl.summon(winners[4], "venomancer_plague_ward")
        yield from raze(pushers, "tower3_mid", plague_ward)
        objectives.shrine(stage, losers[0].team)
        for key in ("melee_rax_mid", "range_rax_mid", "tower4_top", "tower4_bot"):
            yield from raze(stage.random.sample(pushers, len(pushers)), key)
        talk.say(losers[0], "gg wp")
        filler = Unit(f"npc_dota_{SIDES[losers[0].team]}_fillers", losers[0].team)
        combat.slay(stage, pushers[0], filler)
        stage.log("TEAM_BUILDING_KILL", target_name=filler.name, value=0)
        # Play ends late in a second, where cutting the duration and rounding it differ.
        yield stage.until(self.seconds - 8) + 0.9
        yield from raze(pushers, "fort")

    def _post_game(self) -> Scene:
        stage, truth = self.stage, self.stage.truth
        stage.stop_scenes()
        truth.end_tick, truth.duration = stage.tick, truth.whole_seconds(stage.tick)
        stage.enter(State.POST_GAME, m_nGameWinner=truth.winner, m_flGameEndTime=stage.clock)
        for _ in range(_POST_GAME_SECONDS):
            yield 1
        publish(stage, self.cast, self.buildings)
        yield 1
        truth.last_tick = stage.tick
