"""Identity, snapshots, items, abilities, intervals and lanes, against the script's truth."""

from collections import Counter
from itertools import accumulate, pairwise

import pytest

from runtime._games.dota.example.game import ITEMS
from tests.support.scripted import against_truth
from tests.support.truths import (
    cell_counts,
    hero_deaths,
    minute_ticks,
    rows,
    same,
    second_ticks,
    total,
)

_LEDGER = {
    "hero_kill_gold": "hero_gold",
    "creep_kill_gold": "creep_gold",
    "neutral_kill_gold": "neutral_gold",
    "income_gold": "passive_gold",
    "building_gold": "building_gold",
    "roshan_gold": "roshan_gold",
    "bounty_gold": "bounty_rune_gold",
    "ward_kill_gold": "ward_gold",
    "courier_gold": "courier_gold",
    "spent_on_items": "spent_on_items",
    "spent_on_consumables": "spent_on_consumables",
    "spent_on_support": "spent_on_support",
    "spent_on_buybacks": "spent_on_buybacks",
    "lost_to_death": "lost_to_death",
}


def players(match, truth):
    return zip(match.players, truth.players, strict=True)


def series(player, name, ticks):
    if name == "gold":
        pools = (series(player, pool, ticks) for pool in ("reliable_gold", "unreliable_gold"))
        return [sum(pair) for pair in zip(*pools, strict=True)]
    return [player.history.at(name, tick) for tick in ticks]


@against_truth
def test_identity(match, truth):
    for ours, true in players(match, truth):
        assert (ours.player_id, ours.replay_player_id) == (true.slot, true.player_id)
        assert (ours.team, ours.team_slot) == (true.team, true.team_slot)
        assert (ours.player_slot, ours.is_radiant) == (true.player_slot, true.team == 2)
        assert (ours.player_name, ours.steam_id) == (true.name, true.steam_id)
        assert ours.account_id == true.steam_id - 76561197960265728
        assert (ours.hero_name, ours.hero_id) == (true.hero, true.hero_id)
        assert ours.hero_variant == true.facet
        assert (ours.randomed, ours.pred_vict) == (true.has_randomed, true.predicted_victory)
        assert (ours.win, ours.is_bot, ours.repicked) == (true.team == truth.winner, False, None)
    assert match.cosmetics == {str(true.cosmetic): true.player_slot for true in truth.players}


@against_truth
def test_snapshots_follow_the_real_hero_and_no_illusion_or_clone(match, truth):
    names = {
        "gold_t": "gold",
        "total_earned_gold_t": "earned_gold",
        "total_earned_xp_t": "xp",
        "net_worth_t": "net_worth",
        "lh_t": "last_hits",
        "dn_t": "denies",
        "xp_t": "hero_xp",
        "level_t": "level",
        "hp_t": "health",
        "max_hp_t": "max_health",
    }
    for ours, true in players(match, truth):
        ticks = ours.times
        assert truth.spawn_tick <= ticks[0] <= truth.spawn_tick + 30
        assert ticks[-1] == truth.end_tick
        clock = [match.game_clock.game_time_at(tick) for tick in ticks]
        assert all(0 <= later - earlier < 1.5 for earlier, later in pairwise(clock))
        places = zip(ticks, series(true, "place", ticks), strict=True)
        assert ours.position_log == [(tick, *place) for tick, place in places]
        for field, name in names.items():
            assert getattr(ours, field) == series(true, name, ticks), field
        assert ours.mana_t == pytest.approx(series(true, "mana", ticks), abs=0.07)
        assert ours.max_mana_t == pytest.approx(series(true, "max_mana", ticks), abs=0.07)


@against_truth
def test_the_scoreboard(match, truth):
    names = ["level", "kills", "deaths", "assists", "last_hits", "denies", "net_worth", "gold"]
    names += ["hero_damage", "tower_damage", "hero_healing"]
    others = ["camps_stacked", "creeps_stacked", "rune_pickups", "tower_kills", "stuns"]
    renamed = {
        "obs_placed": "observers_placed",
        "sen_placed": "sentries_placed",
        "roshans_killed": "roshan_kills",
        "firstblood_claimed": "first_blood",
        "stuns_dealt": "stuns",
    }
    for (ours, true), derived in zip(players(match, truth), match.derived.players, strict=True):

        def end(name, true=true):
            return series(true, name, [truth.end_tick])[0]

        assert rows([ours, derived], *names) == [tuple(map(end, names))] * 2
        assert rows([ours], *others, *renamed) == [tuple(map(end, [*others, *renamed.values()]))]
        spent = end("spent_on_items") + end("spent_on_consumables")
        assert ours.gold_spent == derived.gold_spent == spent
        assert ours.teamfight_participation == pytest.approx(end("participation"))
        assert ours.gold_per_min == end("earned_gold") * 60 // truth.duration
        assert ours.xp_per_min == end("xp") * 60 // truth.duration
        assert ours.total_gold == ours.gold_per_min * truth.duration // 60
        kda = (end("kills") + end("assists")) / (end("deaths") + 1)
        assert ours.kda == pytest.approx(kda, abs=0.0051)
        buffs = ours.moonshard, ours.aghanims_scepter, ours.aghanims_shard
        assert buffs == tuple(int(buff in true.buffs) for buff in (1, 2, 12))


@against_truth
def test_inventories(match, truth):
    for ours, true in players(match, truth):
        held = {
            tick: {slot: f"item_{name}" for slot, name in items.items()}
            for tick, items in true.history.changes["items"]
        }
        same({tick: ours.items_at_tick(tick) for tick in held}, held)
        assert {change.tick for change in ours.inventory_log} <= set(held)
        assert ours.final_items == held[max(held)]
        started = truth.all("purchase", player=true.slot, is_starting=True)
        assert rows(ours.starting_items, "slot", "item", "charges") == [
            (slot, f"item_{bought.item}", bought.charges) for slot, bought in enumerate(started)
        ]


@against_truth
def test_purchases(match, truth):
    for ours, true in players(match, truth):
        bought = truth.all("purchase", player=true.slot)
        same(ours.purchase, total(bought, lambda purchase: purchase.item))
        listed = [purchase for purchase in bought if purchase.item in ITEMS]
        assert [row.value_name for row in ours.purchase_log] == [f"item_{p.item}" for p in listed]
        later = [purchase for purchase in listed if not purchase.is_starting]
        assert rows(ours.purchase_log[-len(later) :], "tick", "game_time_s") == [
            (purchase.tick, truth.second(purchase.tick)) for purchase in later
        ]
        for item in {purchase.item for purchase in later}:
            times = [truth.second(purchase.tick) for purchase in later if purchase.item == item]
            assert ours.first_purchase_time[item] == times[0]
            assert ours.purchase_time[item] == sum(times)
        counts = Counter(purchase.item for purchase in bought)
        for item in ("tpscroll", "ward_observer", "ward_sentry"):
            assert getattr(ours, f"purchase_{item}") == counts[item]


@against_truth
def test_abilities(match, truth):
    for (ours, true), derived in zip(players(match, truth), match.derived.players, strict=True):
        skills = truth.all("skill", player=true.slot)
        ids = [skill.ability_id for skill in skills]
        same(ours.ability_upgrades_arr, ids)
        assert sorted(derived.ability_upgrades_arr) == sorted(ids)
        assert ours.ability_upgrades == [skill.ability for skill in skills]
        levels = {(skill.tick, skill.ability): skill.level for skill in skills}
        assert {(row.tick, row.ability): row.level for row in ours.ability_log} == levels


@against_truth
def test_minute_samples(match, truth):
    ticks = minute_ticks(truth)
    names = {
        "gold_t_min": "earned_gold",
        "total_earned_gold_t_min": "earned_gold",
        "total_earned_xp_t_min": "xp",
        "xp_t_min": "xp",
        "net_worth_t_min": "net_worth",
        "lh_t_min": "last_hits",
        "dn_t_min": "denies",
        "camps_stacked_t_min": "camps_stacked",
    }
    for ours, true in players(match, truth):
        same(ours.times_min, ticks)
        assert ours.game_times_min == match.game_times_min == list(range(0, 60 * len(ticks), 60))
        for field, name in names.items():
            assert getattr(ours, field) == series(true, name, ticks), field


@against_truth
def test_running_totals_by_minute(match, truth):
    def running(facts, amount=None):
        by_minute = total(facts, lambda fact: max(0, -(-truth.second(fact.tick) // 60)), amount)
        return list(accumulate(by_minute.get(m, 0) for m in range(len(minute_ticks(truth)))))

    for ours, true in players(match, truth):
        damage, heals = truth.all("damage", by=true.slot), truth.all("heal", by=true.slot)
        on_heroes = [blow for blow in damage if blow.victim is not None and blow.damage_type]
        on_buildings = [b for b in damage if any(w in b.target for w in ("tower", "rax", "fort"))]
        own_side = "goodguys" if true.team == 2 else "badguys"
        on_buildings = [blow for blow in on_buildings if own_side not in blow.target]
        on_others = [heal for heal in heals if heal.victim != true.slot]
        assert ours.total_hero_damage_t_min == running(on_heroes, "amount")
        assert ours.total_tower_damage_t_min == running(on_buildings, "amount")
        assert ours.total_hero_healing_t_min == running(on_others, "amount")
        assert ours.total_deaths_t_min == running(hero_deaths(truth, victim=true.slot))
        assert ours.total_stuns_t_min == running(truth.all("stun", by=true.slot), "seconds")


@against_truth
def test_advantage_curves(match, truth):
    def lead(name, tick):
        return sum(p.history.at(name, tick) * (1 if p.team == 2 else -1) for p in truth.players)

    same(match.radiant_gold_adv, [lead("earned_gold", tick) for tick in minute_ticks(truth)])
    same(match.radiant_xp_adv, [lead("xp", tick) for tick in minute_ticks(truth)])


@against_truth
def test_the_gold_ledger(match, truth):
    for ours, true in players(match, truth):
        snapshots = [*ours.gold_ledger.per_minute, ours.gold_ledger.final]
        ticks = [*minute_ticks(truth), truth.end_tick]
        assert rows(snapshots, "tick", "game_time_s") == [(t, truth.second(t)) for t in ticks]
        for field, name in _LEDGER.items():
            assert [getattr(row, field) for row in snapshots] == series(true, name, ticks), field


@against_truth
def test_seconds_spent_dead(match, truth):
    ticks = [tick for second, tick in second_ticks(truth).items() if second >= 0]
    for ours, true in players(match, truth):
        states = Counter(map(str, series(true, "life_state", ticks)))
        assert ours.life_state == states
        assert ours.life_state_dead == states["1"] + states["2"]


@against_truth
def test_lanes(match, truth):
    seconds = second_ticks(truth)
    roles = {1: 1, 2: 2, 3: 3, 4: 3, 5: 1}
    for ours, true in players(match, truth):
        assert ours.lane == {"bot": 1, "mid": 2, "top": 3}[true.lane]
        assert ours.lane_role == roles[true.position]
        counted = Counter()
        for twice, span in ((False, range(-200, 0)), (True, range(601))):
            places = series(true, "place", [seconds[s] for s in span if s in seconds])
            for x, column in cell_counts(places, twice).items():
                counted.update({(x, y): count for y, count in column.items()})
        cells = {(x, y): n for x, column in ours.lane_pos.items() for y, n in column.items()}
        same(cells, dict(counted))
        at_ten = [true.history.at(n, seconds[600]) for n in ("last_hits", "denies", "earned_gold")]
        assert [ours.lane_last_hits, ours.lane_denies, ours.lane_total_gold] == at_ten
        assert ours.lane_total_xp == true.history.at("xp", seconds[600])
        assert ours.lane_efficiency_pct == 100 * at_ten[2] // 4948
        assert ours.lane_efficiency == at_ten[2] / 4948
        assert ours.position_est == true.position
    radiant, dire = (match.players[true.slot] for true in truth.players if true.position == 2)
    assert radiant.lane_gold_adv == radiant.lane_total_gold - dire.lane_total_gold
    assert dire.lane_xp_adv == dire.lane_total_xp - radiant.lane_total_xp


@against_truth
def test_orders_pings_and_the_reconnect(match, truth):
    for ours, true in players(match, truth):
        orders = truth.all("order", player=true.slot)
        same(ours.actions, total(orders, lambda order: str(order.order_type)))
        assert ours.pings == len(truth.all("ping", player=true.slot))
        assert rows(ours.connection_log, "tick", "event") == [
            (change.tick, "reconnect" if change.is_connected else "disconnect")
            for change in truth.all("connection", player=true.slot)
        ]
