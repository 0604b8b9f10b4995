"""The scripted match itself: that it holds what the other tests count on, and is lifelike."""

import math
import re

import pytest

from runtime import decode
from runtime._games.dota.example.schema import SCHEMA
from tests.support.command import demogram
from tests.support.scripted import FOXES, LEAGUE, MATCHES, OWLS, parsed, scripted
from tests.support.truths import hero_deaths


@pytest.fixture(params=MATCHES)
def truth(request):
    return scripted(request.param).truth


def test_the_command_writes_the_same_match_each_time(tmp_path):
    assert demogram("example", tmp_path / "example.dem").status == 0
    assert (tmp_path / "example.dem").read_bytes() == scripted("captains").path.read_bytes()


def test_the_command_refuses_a_match_too_short_for_its_story(tmp_path):
    assert demogram("example", tmp_path / "example.dem", "--minutes", "3").status == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("names", [("Owls", "Owls"), (" ", "Owls"), ("Owls", "x" * 33)])
def test_the_command_refuses_teams_that_cannot_be(tmp_path, names):
    sides = "--radiant", names[0], "--dire", names[1]
    assert demogram("example", tmp_path / "example.dem", *sides).status == 2
    assert not list(tmp_path.iterdir())


def test_named_teams_keep_their_ids_and_players_on_either_side():
    def roster(truth, side):
        return {p.position: (p.name, p.steam_id) for p in truth.players if p.team == side}

    first, second = (scripted(name).truth for name in LEAGUE)
    assert (first.teams[2], second.teams[3], second.teams[2][0]) == (OWLS, OWLS, FOXES.id)
    assert roster(first, 2) == roster(second, 3) != roster(first, 3) == roster(second, 2)
    assert len({player.steam_id for player in first.players}) == 10
    assert len({first.match_id, second.match_id, scripted().truth.match_id}) == 3
    assert first.all("death") == scripted().truth.all("death")


def test_orders_with_targets_are_in_the_replay_as_in_the_truth():
    path, truth = scripted("owls_radiant")
    with decode.open(path) as replay:
        sent = replay.messages("DOTA_UM_SpectatorPlayerUnitOrders").rows(named=True)
    orders = truth.all("order")
    for message, order in zip(sent, orders, strict=True):
        place = message["position"] and (message["position"]["x"], message["position"]["y"])
        assert (message["tick"], message["order_type"]) == (order.tick, order.order_type)
        assert (message["units"], place) == (order.units, order.place)
        assert (message["target_index"] or None) == order.target_index
        assert (message["ability_id"] not in (None, -1)) == (order.ability is not None)
    assert {len(order.units) for order in orders} == {1, 2}
    assert {order.ability[:5] == "item_" for order in orders if order.ability} == {True, False}


def test_illusions_and_clones_take_part(truth):
    team = {player.slot: player.team for player in truth.players}
    assert {team[made.by] == team[made.of] for made in truth.all("illusion")} == {True, False}
    assert hero_deaths(truth, by_illusion=True)
    assert truth.all("death", on_illusion=True)
    assert hero_deaths(truth, attacker="npc_dota_venomancer_plague_ward_1")
    assert hero_deaths(truth, target="npc_dota_hero_meepo")
    assert hero_deaths(truth, by=None)


def test_wards_end_in_each_way(truth):
    wards = truth.all("ward")
    ends = {(ward.fate, ward.is_logged) for ward in wards}
    assert ends == {("killed", True), ("expired", True), ("expired", False), (None, None)}
    ages = [truth.clock[w.end_tick] - truth.clock[w.tick] for w in truth.all("ward", fate="killed")]
    assert pytest.approx(360) in ages
    handles = {ward.handle for ward in wards}
    assert len({handle & 0x3FFF for handle in handles}) < len(handles) < len(wards)


def test_the_other_awkward_cases_happen(truth):
    assert [change.is_connected for change in truth.all("connection")] == [False, True]
    assert truth.all("building", is_deny=True)
    assert truth.all("aegis", how="stolen")
    assert truth.all("death", reincarnates=True)
    (pause,), (buyback,) = truth.all("pause"), truth.all("buyback")
    assert any(f.tick < pause.tick < buyback.tick < f.end_tick for f in truth.all("fight"))
    fates = {rune.fate for rune in truth.all("rune")}
    assert fates >= {"picked_up", "bottled", "denied", "not_taken"}
    assert {len(smoke.members) for smoke in truth.all("smoke")} == {0, 3}


def test_the_log_has_the_habits_of_a_real_one():
    log = parsed().combat_log.frame
    meepo = log.filter(target_name="npc_dota_hero_meepo")
    assert meepo.filter(log_type="DEATH", attacker_name="npc_dota_hero_meepo").height
    assert meepo.filter(log_type="DAMAGE", attacker_name="", damage_source_name="").height
    assert log.filter(log_type="DAMAGE", damage_type=0, target_is_hero=True).height
    assert log.filter(log_type="MODIFIER_STACK_EVENT").height


def test_valves_rules_give_other_results_than_opendotas():
    truth = scripted().truth
    assert truth.duration == truth.second(truth.end_tick) - 1
    assert (
        truth.score.total() == sum(p.history.at("kills", truth.end_tick) for p in truth.players) + 1
    )


def test_the_books_balance(truth):
    def end(player, *names):
        return sum(player.history.at(name, truth.end_tick) for name in names)

    for player in truth.players:
        gains = [gain.amount for gain in truth.all("gold", player=player.slot) if gain.reason > 10]
        assert end(player, "earned_gold") == sum(gains) + end(player, "passive_gold")
        assert end(player, "deaths") == len(hero_deaths(truth, victim=player.slot))
        assert 100 < end(player, "earned_gold") * 60 / truth.duration < 900
        places = [place for _, place in player.history.changes["place"]]
        assert max(abs(coordinate) for place in places for coordinate in place) < 8800
        assert max(math.dist(place, places[0]) for place in places) > 9000


def test_our_schema_has_the_real_types_and_says_what_is_newer():
    def types(name):
        with decode.open(scripted(name).path) as replay:
            fields = replay.fields([kind for kind in SCHEMA["classes"] if kind not in newer])
        rows = fields.select("class", "name", "type").rows()
        # The game also says which class a handle points to.
        return {(kind, field): re.sub(r"^CHandle<.*>", "CHandle", t) for kind, field, t in rows}

    newer = {*SCHEMA["newer"], *SCHEMA["renamed"]}
    ours, real = types("captains"), types("real_schema")
    older = {key: kind for key, kind in ours.items() if newer.isdisjoint(key[1].split("."))}
    assert len(older) > 400
    assert {key: real.get(key) for key in older} == older
    assert real.keys().isdisjoint(ours.keys() - older.keys())
