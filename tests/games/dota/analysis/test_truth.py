"""The analyses against what the script wrote down as it played."""

import math
from collections import Counter
from functools import cache
from statistics import fmean

import pytest
from pytest import approx

from runtime import analysis, decode
from runtime._games.dota.example import fights
from runtime._games.dota.example.cast import booked, gather
from runtime._games.dota.example.draft import draft
from runtime._games.dota.example.match import play
from runtime._games.dota.example.routine import heartbeat
from runtime._games.dota.example.story import Story
from tests.support.scripted import MATCHES, parsed, scripted
from tests.support.truths import hero_deaths, minute_ticks, rows, same

SIZES = ["small", "medium", "large", "ancient"]


@cache
def analysed(name):
    return parsed(name).analyze()


@pytest.fixture(params=MATCHES)
def name(request):
    return request.param


@pytest.fixture
def found(name):
    return analysed(name)


@pytest.fixture
def truth(name):
    return scripted(name).truth


def lead(truth, team, figure, tick):
    return sum(p.history.at(figure, tick) * (1 if p.team == team else -1) for p in truth.players)


def test_a_whole_match_raises_no_doubt(found):
    assert (found.caveats, found.map.source) == ([], "replay")
    assert {one.analysis_status for one in found.roshan_conversions} == {"complete"}
    assert {route.status for route in found.farming_routes} == {"complete"}
    results = [*found.smoke, *found.lane_results, *found.wards]
    assert [one.evidence_gaps for one in results if one.evidence_gaps] == []


def test_the_fate_of_each_aegis(found, truth):
    expected = []
    for aegis in truth.all("aegis"):
        ends = [end for end in truth.all("aegis_end", player=aegis.player) if end.tick > aegis.tick]
        if aegis.how == "denied":
            expected.append((None, None, "denied", aegis.tick))
        else:
            end = (ends[0].fate, ends[0].tick) if ends else ("game_end", truth.end_tick)
            expected.append((aegis.player, aegis.tick, *end))
    fields = "holder_player_id", "aegis_pickup_tick", "aegis_fate", "aegis_end_tick"
    same(rows(found.roshan_conversions, *fields), expected)
    assert not any(one.aegis_fate_inferred for one in found.roshan_conversions)


def test_what_came_of_each_roshan(name, found, truth):
    roshans, clock = truth.all("roshan"), parsed(name).game_clock
    limits = [*(one.tick - 1 for one in roshans[1:]), truth.end_tick]
    for one, fact, limit in zip(found.roshan_conversions, roshans, limits, strict=True):
        profile, gains, losses = one.differential_profile, fact.gains, fact.losses
        assert (one.rosh_tick, one.roshan_team) == (fact.tick, fact.team)
        assert (one.conversion_team, one.drops) == (fact.converter, fact.drops)
        end_time = min(fact.end_time, clock.game_time_at(limit))
        assert clock.game_time_at(one.aegis_eval_end_tick) == approx(end_time, abs=0.01)
        assert (one.towers_taken, profile.opponent_towers) == (gains["tower"], losses["tower"])
        assert (one.barracks_taken, one.banner_planted) == (gains["barracks"], gains["banner"] > 0)
        assert profile.tormentor_delta == gains["tormentor"] - losses["tormentor"]
        assert one.enemy_buybacks_forced == losses["buyback"]
        kinds = Counter(event.kind for event in one.timeline_events)
        assert (kinds["own_buyback"], kinds["tower_lost"]) == (gains["buyback"], losses["tower"])
        for figure in ("net_worth", "xp"):
            starts, ends = (
                {lead(truth, fact.converter, figure, t) for t in range(tick - 15, tick + 16)}
                for tick in (profile.window_start_tick, profile.window_end_tick)
            )
            assert getattr(profile, f"{figure}_advantage_start") in starts
            assert getattr(profile, f"{figure}_advantage_end") in ends
            assert getattr(profile, f"{figure}_swing") in {b - a for a in starts for b in ends}


def fights_of(truth):
    """Group the script's deaths: each joins a fight whose last was 15 s and 3,000 units away."""
    groups = []
    for death in hero_deaths(truth):
        for fight in groups:
            centre = [*map(fmean, zip(*(one.place for one in fight), strict=True))]
            if death.time - fight[-1].time < 15 and math.dist(centre, death.place) <= 3000:
                fight.append(death)
                break
        else:
            groups.append([death])
    return groups


def test_the_fights_that_followed_each_roshan(found, truth):
    left, roshans, all_results = fights_of(truth), truth.all("roshan"), Counter()
    limits = [*(one.time for one in roshans[1:]), math.inf]
    for one, fact, aegis, limit in zip(
        found.roshan_conversions, roshans, truth.all("aegis"), limits, strict=True
    ):
        start, end = (fact if aegis.how == "denied" else aegis).time, min(fact.end_time, limit)
        own = [fight for fight in left if fight[0].time <= end and fight[-1].time + 15 >= start]
        left, results = [fight for fight in left if fight not in own], Counter()
        for fight in own:
            lost = sum(truth.players[death.victim].team == fact.converter for death in fight)
            kills = len(fight) - lost
            results["won" if kills > lost else "lost" if kills < lost else "drawn"] += 1
        assert Counter(won=one.fights_won, lost=one.fights_lost, drawn=one.fights_drawn) == results
        assert rows(one.fight_evidence, "first_death_tick") == [(fight[0].tick,) for fight in own]
        all_results += results
    assert all_results["won"] and all_results["lost"]


def test_the_stolen_aegis_is_followed_by_the_lost_fight(found, truth):
    theft = found.roshan_conversions[0]
    staged = next(fight for fight in truth.all("fight") if fight.tick > theft.rosh_tick)
    (fight,) = (
        f for f in theft.fight_evidence if staged.tick <= f.first_death_tick <= staged.end_tick
    )
    assert fight.deaths == staged.deaths
    assert theft.conversion_team != truth.winner == {"radiant": 2, "dire": 3}[fight.winner]
    assert theft.fights_lost >= 1


def test_what_came_of_each_smoke(found, truth):
    for one, fact in zip(found.smoke, truth.all("smoke"), strict=True):
        assert (one.activation_tick, one.team) == (fact.tick, fact.team)
        assert (one.kills, one.losses) == (len(fact.kills), len(fact.losses))
        assert one.first_kill_seconds == approx(min(fact.kills, default=None))
        fates = {"removed": "early", "expired": "expired"}
        members = [(m.player, m.end_tick, fates[m.fate]) for m in fact.members]
        assert rows(one.members, "player_id", "removed_tick", "lifecycle_status") == members
        histories = [truth.players[member.player].history for member in fact.members]
        for tick, *place in one.route:
            moments = (
                [own.at("place", t) for own in histories] for t in range(tick - 15, tick + 16)
            )
            assert place in [approx([*map(fmean, zip(*places, strict=True))]) for places in moments]
    wasted, gank = found.smoke
    assert (wasted.status, wasted.outcome, wasted.route) == ("no_members_observed", "nothing", [])
    assert (gank.status, gank.outcome) == ("early_removal", "won") and len(gank.route) > 2


class SmokedFights(Story):
    """A short match of two smoked fights: one is lost, and one is a trade."""

    def _laning(self):
        winners, losers = self.winners, self.losers
        yield from self._ambush(winners[:2], losers[:2], [(losers[0], winners[0])])
        yield 60
        trade = [(losers[2], winners[2]), (winners[3], losers[3])]
        yield from self._ambush(losers[2:4], winners[2:4], trade)
        yield 60

    def _ambush(self, smoked, others, kills):
        def scene():
            yield from gather(everyone, (0, 0))
            fights.smoke(smoked[0], smoked)
            yield from fights.teamfight(
                self.stage, fights.Brawl(self.cast, everyone, (0, 0)), kills
            )

        return booked(everyone := [*smoked, *others], scene())

    def play(self):
        self.stage.start(heartbeat(self.stage))
        yield from draft(self.stage, self.cast)
        yield from self._pre_game()
        yield from self._laning()
        yield from self._post_game()


def test_a_lost_smoke_and_an_even_one(monkeypatch):
    monkeypatch.setattr("runtime._games.dota.example.match.Story", SmokedFights)
    data, truth = play(all_pick=True)
    smokes = analysis.build_smoke_analysis(decode.parse(data))
    assert rows(smokes, "outcome", "kills", "losses") == [("lost", 0, 1), ("even", 1, 1)]
    for one, fact in zip(smokes, truth.all("smoke"), strict=True):
        assert (one.kills, one.losses) == (len(fact.kills), len(fact.losses))
        assert one.first_loss_seconds == approx(min(fact.losses))
        assert one.first_kill_seconds == approx(min(fact.kills, default=None))


def test_camps(found, truth):
    camps = [(c.camp, SIZES[c.camp_type], c.team, *c.place) for c in truth.all("camp")]
    same(
        sorted(rows(found.map.camps, "camp_id", "camp_type", "owner_team", "x", "y")), sorted(camps)
    )


def test_each_camp_that_was_cleared_is_a_strong_visit_and_no_other_is(found, truth):
    visits = [visit for route in found.farming_routes for visit in route.segments]
    strong = [visit for visit in visits if visit.evidence_strength == "strong_farm_evidence"]
    kills, expected = Counter(), Counter()
    for visit in strong:
        kills[visit.player_id, visit.camp_id] += visit.neutral_kills
    for farm in truth.all("farm"):
        expected[farm.player, farm.camp] += farm.kills
        own = [v for v in strong if (v.player_id, v.camp_id) == (farm.player, farm.camp)]
        assert not farm.kills or any(v.start_tick - 30 <= farm.tick <= v.end_tick for v in own)
    assert kills == +expected and kills.total() > 10


def test_lanes(found, truth):
    figures = "net_worth", "xp", "last_hits", "denies", "deaths", "earned_gold"
    figures += "creep_gold", "hero_gold", "neutral_gold"
    lanes = [(lane, minute) for minute in (6, 10) for lane in ("top", "mid", "bot")]
    assert rows(found.lane_results, "lane", "minute") == lanes
    for result in found.lane_results:
        tick, worth = minute_ticks(truth)[result.minute], {}
        for team, name in ((2, "radiant"), (3, "dire")):
            players = [p for p in truth.players if (p.team, p.lane) == (team, result.lane)]
            sums = {f: sum(p.history.at(f, tick) for p in players) for f in figures}
            assert getattr(result, name) == analysis.LaneSide([p.slot for p in players], **sums)
            worth[name] = sums["net_worth"] + sums["xp"]
        loser, winner = sorted(worth, key=worth.get)
        assert result.winner == (winner if worth[winner] > 1.1 * worth[loser] else "draw")


def test_item_timings(found, truth):
    firsts = {}
    for fact in truth.all("purchase", is_starting=False):
        firsts.setdefault((fact.player, f"item_{fact.item}"), fact.tick)
    bought = {(t.player_id, t.item): t.tick for t in found.item_timings if t.source == "purchase"}
    assert bought.items() <= firsts.items() and len(bought) > 15
    left_out = {
        item.removeprefix("item_").split("_")[0] for _, item in firsts.keys() - bought.keys()
    }
    assert left_out <= {"recipe", "ward", "tpscroll", "smoke"}
    assert {t.source for t in found.item_timings} == {"purchase", "starting"}
    is_major = {timing.title: timing.is_major for timing in found.item_timings}
    assert (is_major["Power Treads"], is_major["Iron Branch"]) == (True, False)


def test_wards(found, truth):
    facts, slots = truth.all("ward"), {p.hero: p.slot for p in truth.players}
    lives = {(ward.tick, ward.x, ward.y): ward for ward in found.wards}
    assert len(lives) == len(facts) and sum(fact.saw.total() for fact in facts) > 100
    for fact in facts:
        ward = lives[fact.tick, *fact.place]
        assert (ward.ending, ward.end_tick) == (fact.fate or "standing", fact.end_tick)
        assert ward.killer_player_id == slots.get(fact.killer_source)
        age = truth.clock[fact.end_tick or truth.end_tick] - truth.clock[fact.tick]
        assert ward.lifetime_seconds == approx(age)
        if fact.kind == "observer":
            # We and the script look at other moments of a second, which shows at a death.
            sure = {slot for slot, seconds in fact.saw.items() if seconds > 1}
            assert sure <= set(ward.seen_player_ids) and ward.enemies_in_range <= len(fact.saw) + 1
            assert ward.seconds_visible == approx(fact.saw.total(), abs=len(fact.saw) + 1)


def test_fight_positioning(name, found, truth):
    same(
        rows(found.fight_positioning, "first_death_tick"),
        rows(parsed(name).fights, "first_death_tick"),
    )
    for fight in found.fight_positioning:
        before, _, death, _ = fight.snapshots
        assert death.tick in [one.tick for one in hero_deaths(truth)]
        clock = parsed(name).game_clock
        assert clock.game_time_at(death.tick) - clock.game_time_at(before.tick) == approx(10)
        for snapshot in (before, death):
            places = [p.history.at("place", snapshot.heroes[0].sample_tick) for p in truth.players]
            assert rows(snapshot.heroes, "x", "y") == places
            radiant = [place for p, place in zip(truth.players, places, strict=True) if p.team == 2]
            assert snapshot.radiant.centroid_x == approx(sum(x for x, _ in radiant) / 5)
            for player, hero in zip(truth.players, snapshot.heroes, strict=True):
                enemies = [places[p.slot] for p in truth.players if p.team != player.team]
                assert hero.nearest_enemy_distance == min(
                    math.dist(places[player.slot], e) for e in enemies
                )
                seen = [
                    s for s in truth.all("sighting", player=player.slot) if s.tick <= snapshot.tick
                ]
                assert hero.visibility == ("visible" if len(seen[-1].seen_by) == 2 else "hidden")


def test_the_timeline_of_each_staged_fight(name, truth):
    heroes = {player.slot: player.hero for player in truth.players}
    for fight in truth.all("fight"):
        timeline = analysis.build_fight_timeline(parsed(name), fight.tick, fight.end_tick)

        def during(kind, fight=fight, **wanted):
            return [f for f in truth.all(kind, **wanted) if fight.tick <= f.tick <= fight.end_tick]

        deaths = [
            (d.tick, d.target, d.attacker, heroes[d.by], d.reincarnates)
            for d in during("death")
            if d.victim is not None
        ]
        same(
            rows(timeline.deaths, "tick", "victim", "killer", "killer_hero", "reincarnated"), deaths
        )
        same(
            rows(timeline.casts, "tick", "caster", "ability"),
            [(c.tick, heroes[c.by], c.name) for c in during("cast")],
        )
        blows = [
            d
            for d in during("damage", on_illusion=False)
            if d.target in heroes.values() and d.damage_type
        ]
        assert sum(burst.damage for burst in timeline.damage) == sum(blow.amount for blow in blows)
        spells = [blow.amount for blow in blows if blow.inflictor]
        assert sum(cast.damage for cast in timeline.casts) == sum(spells) > 0
        assert sum(sum(r.gold.values()) for r in timeline.rewards) == sum(
            g.amount for g in during("gold", reason=12)
        )
        assert rows(timeline.buybacks, "tick", "cost") == rows(during("buyback"), "tick", "cost")
        stuns = [(w.start_tick, w.stun_s) for w in timeline.disables if w.start_tick]
        assert stuns == rows(during("stun"), "tick", "seconds")


def test_find_fights(name, truth):
    match = parsed(name)
    same(analysis.find_fights(match), match.fights)
    (everything,) = analysis.find_fights(match, window_s=10_000, radius=math.inf)
    assert everything.deaths == len(hero_deaths(truth))
    assert sum(part.buybacks for part in everything.players) == len(truth.all("buyback"))
    assert len(analysis.find_fights(match, window_s=1)) == len(hero_deaths(truth))
