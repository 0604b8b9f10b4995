"""Buildings, bosses and couriers, with each of their witnesses left out in turn."""

import json

import pytest

from runtime.decode import ReplayWarning
from tests.support.scene import Scene, at_second
from tests.support.shared import shared
from tests.support.siege import BARRACKS, TOWERS, Siege
from tests.support.truths import rows

TOWER_KILL, TOWER_DENY, ROSHAN_KILL, COURIER_LOST, TORMENTOR_KILL = 3, 4, 9, 10, 117
MASKS = [f"{kind}_status_{side}" for kind in ("tower", "barracks") for side in ("radiant", "dire")]
no_log = pytest.mark.filterwarnings("ignore:the replay has no combat log")


def masks(result):
    return [getattr(result, name) for name in MASKS]


@no_log
def test_without_a_log_the_entities_tell_what_fell_and_the_counter_to_whom():
    siege = Siege(has_log=False).run_to(40)
    siege.raze("bad_tower1_mid")
    siege.count(0, "m_iTowerKills")
    siege.run_to(50).raze("good_rax_range_top")
    siege.raze("good_tower1_bot")
    match = siege.run_to(60).end().parse()
    assert masks(match) == [2047 - 64, 2039, 61, 63]
    assert rows(match.towers, "tick", "tower_name", "killer", "killer_player_id", "denied") == [
        (at_second(40), "npc_dota_badguys_tower1_mid", None, 0, False),
        (at_second(50), "npc_dota_goodguys_tower1_bot", None, None, None),
    ]
    assert rows(match.barracks, "barracks_name", "team", "killer_team") == [
        ("npc_dota_goodguys_range_rax_top", 2, None)
    ]
    assert match.check(estimates=True) == []
    assert "Dire's middle tier 1 tower" in match.to_html().replace("&#39;", "'")


@no_log
@pytest.mark.parametrize("has_log", [True, False])
def test_a_tower_that_is_deleted_without_being_seen_dead_has_fallen(has_log):
    siege = Siege(has_log=has_log).run_to(5)
    siege.raze("bad_tower1_mid", is_seen=False)
    siege.buildings["bad_tower1_mid"].delete()
    match = siege.run_to(10).end().parse("tower_status_dire", "cross_checks")
    assert (match.tower_status_dire, match.check()) == (2039, [])


@no_log
def test_without_a_log_the_announcements_tell_who_killed_or_denied_a_tower():
    siege = Siege(has_log=False).run_to(5)
    siege.raze("bad_tower1_top")
    siege.announce(TOWER_DENY, 1)
    siege.run_to(10).raze("bad_tower1_bot")
    siege.announce(TOWER_KILL, -1)
    towers = siege.run_to(15).parse("towers").towers
    assert rows(towers, "killer_player_id", "killer_team", "denied") == [
        (1, 3, True),
        (None, 2, False),
    ]


@no_log
def test_what_no_witness_tells_is_none_with_a_warning_unless_valve_tells_it():
    siege = Siege(has_log=False, has_buildings=False).run_to(5).end(tower_status=[2047, 2039])
    with pytest.warns(ReplayWarning, match="which buildings fell"):
        match = siege.parse("tower_status_dire")
    assert (masks(match.derived), masks(match)) == ([None] * 4, [2047, 2039, None, None])


def test_an_announced_tower_that_the_log_lacks_leaves_the_masks_unknown():
    siege = Siege(has_buildings=False).run_to(5)
    siege.announce(TOWER_KILL, 0)
    with pytest.warns(ReplayWarning, match="tower_status_radiant, tower_status_dire can"):
        assert masks(siege.run_to(9).parse("derived").derived) == [None, None, 63, 63]


@pytest.mark.parametrize(("site", "mask"), [("top", 2047 - 512), ("bot", 2047 - 1024)])
def test_each_tower_of_tier_4_has_its_own_bit(site, mask):
    siege = Siege().run_to(5)
    siege.raze(f"good_tower4_{site}")
    match = siege.run_to(9).end(tower_status=[mask, 2047]).parse("tower_status_radiant")
    assert (match.derived.tower_status_radiant, match.check()) == (mask, [])


def test_the_log_alone_tells_of_both_towers_of_tier_4_but_not_of_one():
    siege = Siege(has_buildings=False).run_to(5)
    siege.raze("bad_tower4_bot")
    with pytest.warns(ReplayWarning, match="tower_status_dire can"):
        assert siege.run_to(6).parse("derived").derived.tower_status_dire is None
    siege = Siege(has_buildings=False).run_to(5)
    siege.raze("bad_tower4_bot")
    siege.raze("bad_tower4_top")
    assert siege.run_to(6).parse("derived").derived.tower_status_dire == 511


def test_a_late_recording_knows_what_stands_from_the_entities():
    siege = Siege(started=600, ruins=["bad_tower1_top", "bad_rax_melee_mid"])
    siege.raze("good_tower1_top", is_logged=False)  # it is falling as the recording starts
    siege.builder.at(300)
    siege.raze("bad_tower2_top")
    siege.builder.at(600)
    match = siege.end().parse()
    assert masks(match) == [2046, 2044, 63, 59]
    assert (len(match.towers), match.check(estimates=True)) == (1, [])


def test_the_base_that_blows_up_with_the_ancient_still_stands_in_the_result():
    siege = Siege().run_to(5)
    siege.raze("bad_fort", is_logged=False)
    siege.raze("bad_tower1_top", is_logged=False)
    siege.end().raze("bad_tower1_bot", is_logged=False)
    match = siege.run_to(9).parse("radiant_win")
    assert (match.radiant_win, match.tower_status_dire, match.towers) == (True, 2047, [])


@pytest.mark.parametrize(
    ("logged", "valve", "has_log"),
    [
        ("7490235544_parsed", "7490235544_api", True),
        ("4080856812_output", "4080856812_output", False),
    ],
)
@no_log
def test_the_buildings_of_real_matches_give_valves_masks(logged, valve, has_log):
    logged, valve = (
        json.loads(shared(f"reference/opendota/{name}.json").read_text())
        for name in (logged, valve)
    )
    siege, tier_4 = Siege(has_log=has_log), ["tower4_top", "tower4_bot"]
    fallen = [one["key"] for one in logged["objectives"] if one["type"] == "building_kill"]
    for second, name in enumerate(fallen, 1):
        side, _, site = name.removeprefix("npc_dota_").partition("guys_")
        site = site.replace("melee_rax", "rax_melee").replace("range_rax", "rax_range")
        if (site := tier_4.pop() if site == "tower4" else site) in (*TOWERS, *BARRACKS):
            siege.run_to(second).raze(f"{side}_{site}")
    match = siege.run_to(len(fallen) + 1).end().parse("derived")
    assert masks(match.derived) == [valve.get("result", valve)[name] for name in MASKS]


@no_log
def test_without_a_log_bosses_and_couriers_come_from_the_announcements():
    siege = Siege(has_log=False).run_to(5)
    siege.announce(ROSHAN_KILL, 3)
    siege.count(1, "m_iRoshanKills")
    siege.run_to(10).announce(TORMENTOR_KILL, 0, value=2)
    siege.builder.message("DOTA_UM_ChatEvent", type=COURIER_LOST, playerid_1=1, playerid_2=2)
    siege.run_to(20).announce(COURIER_LOST, 3)  # as in 2015
    match = siege.run_to(25).parse("roshans", "tormentors", "courier_deaths")
    killers = "tick", "killer", "killer_player_id", "killer_team"
    assert rows(match.roshans, *killers) == [(at_second(5), None, 1, 3)]
    assert rows(match.tormentors, *killers) == [(at_second(10), None, 0, 2)]
    assert rows(match.courier_deaths, "team", "killer_player_id") == [(2, 1), (3, None)]


@no_log
def test_with_neither_log_nor_announcements_roshans_entity_tells():
    siege = Siege(has_log=False)
    roshan = siege.unit("CDOTA_Unit_Roshan", "npc_dota_roshan")
    for second in (5, 6):
        siege.run_to(second)
        roshan["m_lifeState"] = second - 4
    kills = siege.run_to(9).parse("roshans").roshans
    assert rows(kills, "tick", "killer_team") == [(at_second(5), None)]


def test_an_announcement_that_comes_late_is_no_second_roshan():
    scene = Scene().run_to(1)
    scene.log("DEATH", "axe", "npc_dota_roshan")
    scene.run_to(9).announce(ROSHAN_KILL, 2)
    assert rows(scene.parse("roshans").roshans, "killer_player_id") == [(0,)]
