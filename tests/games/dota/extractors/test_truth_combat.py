"""Each player's totals from the log, and the fights, against the script's truth."""

import math
from collections import Counter
from operator import attrgetter

import pytest

from tests.support.scripted import against_truth
from tests.support.truths import (
    cell_counts,
    hero_deaths,
    nested,
    rows,
    same,
    second_ticks,
    total,
)

source, target, name = attrgetter("source"), attrgetter("target"), attrgetter("name")


def target_key(fact):
    return "illusion_" * fact.on_illusion + fact.target


def inflictor(fact):
    return fact.inflictor or "null"


def damage_type(blow):
    return {0: "other", 1: "physical", 2: "magical", 4: "pure"}[blow.damage_type]


def on_heroes(facts):
    return [fact for fact in facts if fact.victim is not None]


def amount(facts):
    return sum(fact.amount for fact in facts)


@against_truth
def test_the_log_has_every_entry(match, truth):
    added = truth.all("purchase", is_starting=True) + truth.all("rune_use")
    assert len(match.combat_log) == truth.log_entries + len(added)
    blows = [entry for entry in match.combat_log if entry.log_type == "DAMAGE"]
    same(
        rows(blows, "tick", "game_time_s", "attacker_name", "target_name", "value"),
        [
            (
                b.tick,
                truth.second(b.tick),
                b.attacker.replace("dota_unknown", ""),
                b.target,
                b.amount,
            )
            for b in truth.all("damage")
        ],
    )


@against_truth
def test_damage_goes_to_the_owners_of_illusions_and_summons(match, truth):
    for player in match.players:
        dealt = truth.all("damage", by=player.player_id)
        same(player.damage, total(dealt, target_key, "amount"))
        same(player.damage_by_type, total(dealt, damage_type, "amount"))
        same(player.damage_targets, nested(on_heroes(dealt), inflictor, target, "amount"))
        same(player.damage_inflictor, total(on_heroes(dealt), inflictor, "amount"))
        same(player.hero_hits, total(on_heroes(dealt), inflictor))
        best, found = max(on_heroes(dealt), key=attrgetter("amount")), player.max_hero_hit
        assert (found["value"], found["key"]) == (best.amount, best.target)
        assert (found["time"], found.get("inflictor")) == (truth.second(best.tick), best.inflictor)


@against_truth
def test_damage_taken_leaves_out_what_illusions_took(match, truth):
    for player in match.players:
        taken = truth.all("damage", victim=player.player_id)
        same(player.damage_taken, total(taken, source, "amount"))
        same(player.damage_taken_by_type, total(taken, damage_type, "amount"))
        from_heroes = [blow for blow in taken if blow.by is not None]
        same(player.damage_inflictor_received, total(from_heroes, inflictor, "amount"))


@against_truth
def test_healing_casts_gold_and_xp(match, truth):
    def reason(fact):
        return str(fact.reason)

    for player in match.players:
        slot = player.player_id
        assert player.healing == total(truth.all("heal", by=slot), target_key, "amount")
        spells = truth.all("cast", by=slot, is_item=False)
        same(player.ability_uses, total(spells, name))
        same(player.ability_targets, nested(on_heroes(spells), name, target))
        uses = total(truth.all("cast", by=slot, is_item=True), name)
        assert player.item_uses == uses
        assert player.observer_uses == uses.get("item_ward_observer", 0)
        assert player.sentry_uses == uses.get("item_ward_sentry", 0)
        same(player.gold_reasons, total(truth.all("gold", player=slot), reason, "amount"))
        same(player.xp_reasons, total(truth.all("xp", player=slot), reason, "amount"))


@against_truth
def test_kills_leave_out_the_reincarnation_and_expired_wards(match, truth):
    words = {
        "hero_kills": "npc_dota_hero",
        "neutral_kills": "npc_dota_neutral",
        "ancient_kills": "npc_dota_neutral_black_dra",
        "lane_kills": "npc_dota_creep",
        "courier_kills": "npc_dota_courier",
        "observer_kills": "npc_dota_observer",
        "sentry_kills": "npc_dota_sentry",
        "roshan_kills": "npc_dota_roshan",
    }
    for player in match.players:
        kills = truth.all("death", by=player.player_id, reincarnates=False)
        kills = [kill for kill in kills if kill.attacker != target_key(kill) or kill.by_illusion]
        same(player.killed, total(kills, target_key))
        same(rows(player.kills_log, "tick", "target_name"), rows(kills, "tick", "target"))
        assert player.killed_by == total(hero_deaths(truth, victim=player.player_id), source)
        for field, start in words.items():
            count = sum(target_key(kill).startswith(start) for kill in kills)
            assert getattr(player, field) == count, field


@against_truth
def test_hero_kills_assists_and_deaths(match, truth):
    def is_smoked(kill):
        members = [member for smoke in truth.all("smoke") for member in smoke.members]
        return any(m.player == kill.by and m.time <= kill.time <= m.end_time + 30 for m in members)

    def tracker(kill):
        tracks = truth.all("reveal", modifier="modifier_bounty_hunter_track", victim=kill.victim)
        casters = [track.by for track in tracks if track.tick <= kill.tick <= track.end_tick]
        return truth.players[casters[0]].hero if casters else None

    deaths = hero_deaths(truth)
    assert any(map(is_smoked, deaths)) and any(map(tracker, deaths))
    for player in match.players:
        slot = player.player_id
        assert rows(player.hero_kills_log, "tick", "time", "victim", "smoke", "tracked_by") == [
            (kill.tick, truth.second(kill.tick), kill.target, is_smoked(kill), tracker(kill))
            for kill in deaths
            if kill.by == slot
        ]
        helped = [death for death in deaths if slot in death.assists]
        assert rows(player.assists_log, "tick", "victim") == rows(helped, "tick", "target")
        for row, death in zip(player.deaths_log, hero_deaths(truth, victim=slot), strict=True):
            assert (row.tick, row.killer) == (death.tick, death.source)
            assert row.gold_lost == -amount(truth.all("gold", tick=row.tick, player=slot, reason=1))
            assert row.gold_fed == amount(truth.all("gold", tick=row.tick, reason=12))
            states = truth.players[slot].history.changes["life_state"]
            back = next((t for t, state in states if t > row.tick and not state), truth.end_tick)
            assert row.time_dead == pytest.approx(
                truth.second(back) - truth.second(row.tick), abs=1
            )


@against_truth
def test_multi_kills_streaks_runes_and_the_buyback(match, truth):
    def size(fact):
        return str(fact.count)

    for player in match.players:
        slot = player.player_id
        assert player.multi_kills == total(truth.all("multi_kill", player=slot), size)
        assert player.kill_streaks == total(truth.all("streak", player=slot), size)
        runes = truth.all("rune_use", player=slot)
        assert player.runes == total(runes, lambda rune: str(rune.type))
        assert rows(player.runes_log, "tick", "rune_type") == rows(runes, "tick", "type")
        buybacks = truth.all("buyback", player=slot)
        assert player.buyback_count == len(buybacks)
        assert rows(player.buyback_log, "tick") == rows(buybacks, "tick")
        found = rows(
            player.buybacks, "tick", "player_slot", "cost", "reliable_gold", "unreliable_gold"
        )
        assert found == rows(buybacks, "tick", "player", "cost", "reliable", "unreliable")
        for ours, true in zip(player.buybacks, buybacks, strict=True):
            assert ours.net_worth == pytest.approx(true.net_worth, abs=10)  # a second's income
        assert all(buyback.cost_exact for buyback in player.buybacks)


def deaths_of(fight, truth):
    """The story never has two fights at one place and time."""
    return [
        death
        for death in hero_deaths(truth)
        if fight.first_death_tick <= death.tick <= fight.last_death_tick
        and math.dist(death.place, (fight.centroid_x, fight.centroid_y)) < 3000
    ]


@against_truth
def test_each_death_is_in_one_fight(match, truth):
    assert sum(fight.deaths for fight in match.fights) == len(hero_deaths(truth))
    for fight in match.fights:
        deaths = deaths_of(fight, truth)
        assert fight.deaths == fight.centroid_n == len(deaths)
        assert (fight.first_death_tick, fight.last_death_tick) == (deaths[0].tick, deaths[-1].tick)
        lost = Counter(truth.players[death.victim].team for death in deaths)
        assert (fight.radiant_kills, fight.dire_kills) == (lost[3], lost[2])
        winner = "draw" if lost[2] == lost[3] else "radiant" if lost[3] > lost[2] else "dire"
        assert fight.winner == winner
        centre = [sum(death.place[axis] for death in deaths) / len(deaths) for axis in (0, 1)]
        assert math.dist(centre, (fight.centroid_x, fight.centroid_y)) < 400  # a second's walk


@against_truth
def test_a_pause_does_not_split_a_fight(match, truth):
    (pause,), (buyback,) = truth.all("pause"), truth.all("buyback")
    staged = next(fight for fight in truth.all("fight") if fight.tick < pause.tick < fight.end_tick)
    fight = match.fight_at_tick(pause.tick + 30)
    assert fight.first_death_tick < pause.tick < pause.end_tick < fight.last_death_tick
    assert fight.deaths == staged.deaths
    assert [row.player_id for row in fight.players if row.buybacks] == [buyback.player]


@against_truth
def test_what_each_player_did_in_a_fight(match, truth):
    checked = 0
    for fight in match.fights:
        centre = fight.centroid_x, fight.centroid_y
        during = {
            kind: [f for f in truth.all(kind) if fight.start_tick <= f.tick <= fight.end_tick]
            for kind in ("damage", "heal", "gold", "cast")
        }
        blows = [b for b in on_heroes(during["damage"]) if b.attacker.startswith("npc_dota_hero")]
        blows = [blow for blow in blows if blow.damage_type]  # without what was absorbed
        for row, true in zip(fight.players, truth.players, strict=True):
            assert row.deaths == sum(death.victim == true.slot for death in deaths_of(fight, truth))
            ticks = range(fight.start_tick - 30, fight.end_tick + 60, 30)
            distances = [math.dist(true.history.at("place", tick), centre) for tick in ticks]
            if min(distances) > 3000:
                assert (row.damage_dealt, row.damage_taken, row.gold_delta) == (0, 0, 0)
            elif max(distances) < 3000:
                checked += 1
                assert row.damage_dealt == amount(b for b in blows if b.by == true.slot)
                assert row.damage_taken == amount(b for b in blows if b.victim == true.slot)
                assert row.gold_delta == amount(g for g in during["gold"] if g.player == true.slot)
                heals = [heal for heal in during["heal"] if heal.attacker == true.hero]
                assert row.healing == amount(heal for heal in heals if heal.victim != true.slot)
                casts = [cast for cast in during["cast"] if cast.by == true.slot]
                assert {**row.ability_uses, **row.item_uses} == total(casts, name)
    assert checked >= 10


@against_truth
def test_opendotas_teamfights(match, truth):
    seconds, groups = second_ticks(truth), []
    for death in hero_deaths(truth):
        if groups and truth.second(death.tick) < truth.second(groups[-1][-1].tick) + 15:
            groups[-1].append(death)
        else:
            groups.append([death])
    groups = [deaths for deaths in groups if len(deaths) >= 3]
    assert len(groups) >= len(truth.all("fight"))
    for fight, deaths in zip(match.opendota_teamfights, groups, strict=True):
        first, last = truth.second(deaths[0].tick), truth.second(deaths[-1].tick)
        assert (fight.start, fight.last_death, fight.end) == (first - 15, last, last + 15)
        assert fight.deaths == len(deaths)

        def during(kind, fight=fight, **wanted):
            facts = truth.all(kind, **wanted)
            return [fact for fact in facts if fight.start <= truth.second(fact.tick) <= fight.end]

        for row, true in zip(fight.players, truth.players, strict=True):
            slot, at = true.slot, true.history.at
            own = during("death", victim=slot, reincarnates=False)
            own = [seconds[truth.second(death.tick)] for death in own]
            assert row.deaths == len(own)
            assert row.deaths_pos == cell_counts([at("place", tick) for tick in own])
            kills = on_heroes(during("death", by=slot, reincarnates=False))
            assert row.killed == total(kills, target)
            assert row.damage == amount(on_heroes(during("damage", by=slot)))
            assert row.healing == amount(during("heal", by=slot))
            assert row.gold_delta == amount(during("gold", player=slot))
            assert row.xp_delta == amount(during("xp", player=slot))
            assert row.buybacks == len(during("buyback", player=slot))
            assert row.ability_uses == total(during("cast", by=slot, is_item=False), name)
            items = during("cast", by=slot, is_item=True)
            assert row.item_uses == total(items, lambda use: use.name.removeprefix("item_"))
            assert row.xp_start == at("xp", seconds[fight.start])
            assert row.xp_end == at("xp", seconds[fight.end])
