"""Facts on which the log, the counters, the entities and the announcements differ or are silent."""

import json
import lzma
import warnings

import pytest

import runtime.decode as decode
from runtime import encode
from tests.release.values import differences
from tests.support.shared import shared
from tests.support.witnessed import HERO, HORN, NEUTRAL, TOWERS, Play

DEATHS = ("players.deaths_log", "players.total_deaths_t_min", "fights")
NO_LOG = "the replay has no combat log"
BANNED = 97


def times(rows):
    return [row.time for row in rows]


def quietly(parse, *only, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", decode.ReplayWarning)
        return parse(*only, **options)


# Who died.


@pytest.mark.parametrize("without", [(), ("counters", "announcements", "entities", "teams")])
def test_meepos_clones_are_not_deaths(without):
    play = Play(["lion", "axe", "meepo", "lina"], without=without)
    play.at(20).kill(1, by=2)
    play.at(22).kill(2, by=0, clones=3)
    play.kill(0, by=2)
    match = play.end(65).parse(*DEATHS)
    meepo, (fight,) = match.players[2], match.fights
    assert [(death.time, death.killer) for death in meepo.deaths_log] == [(22, HERO + "lion")]
    assert meepo.total_deaths_t_min == [0, 1]
    assert (fight.winner, fight.dire_kills, fight.radiant_kills) == ("dire", 2, 1)


@pytest.mark.parametrize(
    ("hero", "without"), [("arc_warden", ()), ("vengefulspirit", ()), ("monkey_king", ["counters"])]
)
def test_a_double_is_no_death_but_to_opendota(hero, without):
    play = Play(["axe", hero], without=without)
    play.at(5).log("DEATH", 0, 1)
    match = play.end(10).parse("players.killed", "players.opendota", *DEATHS)
    axe, other = match.players
    assert (other.deaths_log, other.killed_by, axe.hero_kills_log, match.fights) == ([], {}, [], [])
    assert (axe.killed, axe.hero_kills) == ({f"illusion_{HERO}{hero}": 1}, 0)
    shape = match.to_opendota()["players"][0]
    assert (shape["killed"], shape["hero_kills"]) == ({HERO + hero: 1}, 1)


def test_clones_that_are_logged_while_meepo_lies_dead_raise_no_alarm():
    play = Play(["lion", "meepo"])
    play.at(20).kill(1, by=0)
    play.at(21).log("DEATH", 1, 1)
    match = play.end(35).parse("cross_checks", *DEATHS)
    assert (times(match.players[1].deaths_log), match.check()) == ([20], [])


def test_a_double_that_dies_with_its_hero_does_not_lend_him_its_killer():
    play = Play(["axe", "arc_warden"])
    play.at(20).log("DEATH", 0, 1)
    play.kill(1, by=NEUTRAL)
    match = play.end(25).parse("radiant_score", "players.killed", *DEATHS)
    axe, warden = match.players
    assert (warden.deaths_log[0].killer, axe.hero_kills, match.radiant_score) == (NEUTRAL, 0, 0)


def test_a_spirit_bear_is_no_hero():
    play = Play(["axe", "lone_druid"], without={"counters"})
    bear = {"target_name": "npc_dota_lone_druid_bear1", "is_target_hero": True}
    play.at(5).log("DAMAGE", 0, value=300, **bear)
    play.log("DEATH", 0, **bear)
    axe, druid = play.end(10).parse("players.hero_damage", *DEATHS).players
    assert (axe.hero_damage, axe.hero_kills_log, druid.deaths_log) == (0, [], [])


def test_a_mirrored_kill_is_no_suicide():
    play = Play(["nevermore", "nevermore"], without={"announcements"})
    play.at(30).hit(0, 1, 600)
    play.kill(1, by=0)
    match = play.end(65).parse()
    winner, loser = match.players
    assert (times(winner.hero_kills_log), times(loser.deaths_log)) == ([30], [30])
    assert (winner.hero_kills, winner.hero_damage, match.first_blood_time) == (1, 600, 30)
    assert (winner.total_hero_damage_t_min, loser.total_hero_damage_t_min) == ([0, 600], [0, 0])
    assert "Shadow Fiend is killed by Shadow Fiend" in match.to_html()


def test_without_teams_the_entities_tell_mirrored_heroes_apart():
    play = Play(["nevermore", "nevermore"], without={"announcements", "teams"})
    play.at(10).buy(1, "item_tpscroll")
    play.log("PURCHASE", target=1, value="item_ward_sentry")
    play.at(30).hit(0, 1, 600)
    play.kill(1, by=0)
    with pytest.warns(decode.ReplayWarning, match="4 of the log's entries do not say which"):
        match = play.end(65).parse()
    winner, loser = match.players
    assert (times(winner.hero_kills_log), times(loser.deaths_log)) == ([30], [30])
    assert (winner.hero_kills, winner.hero_damage, loser.hero_damage) == (1, 600, 0)
    assert (winner.purchase_tpscroll, loser.purchase_tpscroll) == (0, 1)
    assert (loser.purchase_ward_sentry, winner.total_hero_damage_t_min) == (None, [None, None])
    assert match.fights[0].players[0].damage_dealt is None


def test_a_name_follows_its_hero_from_player_to_player():
    play = Play(["axe", "lina", "lion", "zuus"], without={"counters"})
    play.at(5).hit(0, 2, 10)
    play.at(6).change_hero(0, "viper")
    play.at(8).change_hero(1, "axe")
    play.at(10).hit(0, 2, 200)
    play.hit(1, 2, 3000)
    first, second, *_ = play.end(15).parse("players.hero_damage").players
    assert (first.hero_name, first.hero_damage, second.hero_damage) == (HERO + "viper", 210, 3000)


# Who is credited.


@pytest.mark.parametrize("without", [(), ("announcements",), ("counters",)])
def test_a_towers_last_hit_goes_to_the_credited_player_but_not_in_opendotas_shape(without):
    play = Play(["storm_spirit", "riki"], without=without)
    play.at(30).kill(1, by=TOWERS[2], credit=0)
    match = play.end(65).parse("players.opendota", *DEATHS)
    storm, riki = match.players
    assert [(kill.time, kill.victim) for kill in storm.hero_kills_log] == [(30, HERO + "riki")]
    assert [(death.killer, death.killer_player_id) for death in riki.deaths_log] == [(TOWERS[2], 0)]
    assert (storm.assists_log, match.to_opendota()["players"][0]["kills_log"]) == ([], [])


def test_a_deny_is_no_kill_and_no_first_blood_but_opendota_lists_it():
    play = Play(["axe", "lina", "lion", "zuus"], without={"announcements", "counters"})
    play.at(5).kill(1, by=0)
    play.at(9).kill(2, by=0)
    match = play.end(25).parse("players.opendota", "first_blood_time", *DEATHS)
    assert (times(match.players[0].hero_kills_log), match.first_blood_time) == ([9], 9)
    assert [row["time"] for row in match.to_opendota()["players"][0]["kills_log"]] == [5, 9]


def test_first_blood_before_the_horn_is_not_later_than_its_kill():
    play = Play(["axe", "lion"])
    play.at(-3).kill(1, by=0)
    assert play.end(10).parse("first_blood_time").first_blood_time == -3


def test_two_kills_in_a_tick_that_nothing_pairs_have_no_victim():
    play = Play(["axe", "lina", "lion", "zuus"], without={"announcements"})
    play.at(5).kill(2, by=TOWERS[2], credit=0)
    play.kill(3, by=TOWERS[2], credit=1)
    with pytest.warns(decode.ReplayWarning, match="who the victim was of 2 of the kills"):
        axe, _, lion, _ = play.end(10).parse(*DEATHS).players
    assert [(kill.time, kill.victim) for kill in axe.hero_kills_log] == [(5, None)]
    assert (axe.assists_log, lion.deaths_log[0].killer_player_id) == ([], None)


# Reincarnation.


@pytest.mark.parametrize("without", [(), ("counters",), ("counters", "entities")])
def test_an_aegis_that_expired_in_turbo_undoes_no_death(without):
    play = Play(["axe", "lion"], without=without, mode=23)
    play.at(10).take_aegis(0)
    play.without.add("announcements")
    play.at(280).kill(0, by=1)
    match = play.end(295).parse(*DEATHS)
    axe, lion = match.players
    assert (times(axe.deaths_log), times(lion.hero_kills_log)) == ([280], [280])
    assert len(match.fights) == 1


@pytest.mark.parametrize("without", ["announcements", "counters", "log"])
def test_any_heros_unflagged_reincarnation_is_no_death(without):
    play = Play(["axe", "undying"], without={"flags", without})
    play.at(5).reincarnate(1, by=0, dead_for=3)
    play.at(9).kill(1, by=0)
    axe, undying = quietly(play.end(25).parse, *DEATHS).players
    assert (times(undying.deaths_log), times(axe.hero_kills_log)) == ([9], [9])


def test_an_uncounted_death_with_an_aegis_or_of_wraith_king_raises_no_alarm():
    play = Play(["axe", "skeleton_king"], without={"flags"})
    play.at(2).take_aegis(0)
    play.at(5).reincarnate(0, by=1, dead_for=7)
    play.at(15).log("DEATH", 0, 1)
    match = play.end(20).parse("cross_checks", *DEATHS)
    assert ([player.deaths_log for player in match.players], match.check()) == ([[], []], [])


def test_a_quick_buyback_is_no_reincarnation():
    play = Play(["axe", "skeleton_king"], without={"counters", "announcements", "flags"})
    play.at(5).kill(1, by=0)
    play.at(7).buy_back(1)
    assert times(play.end(25).parse(*DEATHS).players[1].deaths_log) == [5]


# What is missing.


def test_without_a_log_the_entities_tell_what_they_can_and_the_rest_is_none():
    play = Play(["axe", "lion", "lina", "zuus"], without={"log", "announcements"})
    play.at(20).hit(0, 2, 900)
    play.kill(2, by=0, assists=(1,))
    play.at(24).kill(3, by=0)
    play.at(25).kill(1, by=TOWERS[3])
    play.at(40).count(0, "m_iTowerDamage", 1800)
    with pytest.warns(decode.ReplayWarning) as caught:
        match = play.end(65).parse()
    assert str(caught[0].message).startswith(NO_LOG) and not match.has_combat_log
    axe, lion, lina, _ = match.players
    assert (axe.hero_damage, axe.tower_damage, match.first_blood_time) == (900, 1800, 20)
    assert [kill.victim_player_id for kill in axe.hero_kills_log] == [2, 3]
    assert (times(lion.assists_log), lina.total_deaths_t_min) == ([20], [0, 1])
    (death,) = lina.deaths_log
    assert (death.killer_player_id, death.time_dead, death.is_logged) == (0, 10, False)
    unknown = [
        *(axe.hero_healing, axe.stuns_dealt, axe.lane_kills, axe.observer_uses),
        *(axe.purchase_tpscroll, axe.hero_kills_log[0].smoke, *axe.total_hero_damage_t_min),
        *(death.killer, death.gold_lost, death.gold_fed, match.fights[0].players[0].damage_dealt),
    ]
    assert unknown == [None] * 12

    tables, shape = match.to_dataframes(), match.to_opendota()
    summary = tables["player_summary"].row(0, named=True)
    assert (summary["damage_physical"], summary["hero_healing"]) == (None, None)
    assert tables["fight_players"]["gold_delta"].to_list() == [None] * 4
    assert "teamfights" not in shape and shape["players"][0]["hero_damage"] == 900
    assert shape["players"][0].keys().isdisjoint({"damage", "killed", "purchase", "tower_kills"})
    assert decode.load_json(match.to_json()) == match
    assert NO_LOG[1:] in match.to_html()


def test_an_empty_log_before_the_horn_is_no_fault():
    match = Play(["axe", "lion"]).at(-2).parse()
    assert (match.has_combat_log, match.caveats, match.players[0].hero_damage) == (True, [], 0)


def test_what_happened_in_a_gap_is_counted_and_has_no_time():
    play = Play(["axe", "lion"])
    play.at(30).hit(0, 1, 500)
    play.kill(1, by=0)
    play.at(32).buy_back(1)
    play.at(70).kill(0, by=1)
    match = quietly(play.end(125).parse, lost=range(25, 45), resume=True)
    (gap,), (axe, lion) = match.gaps, match.players
    assert [(d.tick, d.time, d.killer_player_id) for d in lion.deaths_log] == [
        (gap.resume_tick, None, 0)
    ]
    assert (times(axe.hero_kills_log), times(axe.deaths_log)) == ([None], [70])
    assert (axe.hero_damage, lion.buyback_count, match.first_blood_time) == (500, 1, None)
    assert (lion.total_deaths_t_min, len(match.fights)) == ([0, 1, 1], 1)
    assert match.to_html()


def test_the_minutes_in_a_gap_and_before_a_late_start_are_left_out(tmp_path):
    play = Play(["axe", "lion"])
    play.at(30).kill(1, by=0)
    play.at(150).kill(1, by=0)
    play.end(185)
    gapped = quietly(play.parse, "players.times_min", lost=range(58, 70), resume=True)
    assert gapped.players[0].game_times_min == [0, 120, 180]
    encode.rewrite(
        play.builder.to_bytes(), clip := tmp_path / "clip.dem", from_tick=HORN + 30 * 100
    )
    match = decode.parse(clip, only=["first_blood_time", *DEATHS])
    lion = match.players[1]
    assert (lion.game_times_min, lion.total_deaths_t_min) == ([120, 180], [1, 2])
    assert (times(lion.deaths_log), lion.deaths, match.first_blood_time) == ([150], 2, None)


def test_a_death_whose_counter_comes_after_the_cut_is_left_out_without_alarm():
    play = Play(["axe", "lion"], late={"counters": 2})
    play.at(30).kill(1, by=0)
    lion = play.at(30, 1).parse().players[1]
    assert (lion.deaths, lion.deaths_log) == (0, [])


def test_a_death_until_the_end_has_no_time_dead_in_opendotas_shape():
    play = Play(["axe", "lion"])
    play.at(20).kill(1, by=0)
    play.at(55).kill(1, by=0, dead_for=30)
    match = play.end(65).parse(*DEATHS)
    assert [(d.time_dead, d.respawned) for d in match.players[1].deaths_log] == [
        (10, True),
        (10, False),
    ]
    rows = match.to_opendota()["players"][1]["deaths_log"]
    assert [row.get("time_dead") for row in rows] == [10, None]


@pytest.mark.parametrize("only", ["log", "announcements", "counters"])
def test_any_one_witness_is_enough_for_a_buyback(only):
    play = Play(["axe", "lion"], late={"announcements": 1, "counters": 2})
    play.at(5).buy_back(1, cost=300)
    play.without = {"log", "announcements", "counters"} - {only}
    play.at(15).buy_back(1, cost=700)
    play.without = set()
    match = play.end(20).parse("players.buybacks")
    lion = match.players[1]
    assert ([entry.game_time_s for entry in lion.buyback_log], lion.buyback_count) == ([5, 15], 2)
    assert [one.cost if one.cost_exact else None for one in lion.buybacks] == [
        300,
        700 if only == "counters" else None,
    ]
    assert len(match.to_opendota()["players"][1]["buyback_log"]) == (2 if only == "log" else 1)


# Damage.


@pytest.mark.parametrize("without", [(), ("counters",)])
def test_absorbed_damage_counts_only_for_opendota(without):
    play = Play(["axe", "lion"], without=without)
    play.at(20).hit(0, 1, 667, absorbed=1368)
    match = play.end(65).parse("players.opendota", "players.hero_damage", *DEATHS)
    axe = match.players[0]
    assert (axe.hero_damage, axe.total_hero_damage_t_min) == (667, [0, 667])
    assert match.to_opendota()["players"][0]["hero_damage_t"] == [0, 2035]


def test_damage_that_a_tower_absorbed_is_no_tower_damage():
    play = Play(["axe", "lion"], without={"counters"})
    play.at(5).log("DAMAGE", 0, TOWERS[3], value=100, damage_type=1)
    play.log("DAMAGE", 0, TOWERS[3], value=50, damage_type=0)
    assert play.end(6).parse("players.tower_damage").players[0].tower_damage == 100


def test_the_damage_counter_wins_unless_it_was_not_kept():
    play = Play(["axe", "lion"])
    play.at(5).log("DAMAGE", 0, 1, value=400)
    assert play.at(6).parse("players.hero_damage").players[0].hero_damage == 400
    play.at(7).count(0, "m_iHeroDamage", 350)
    assert play.at(8).parse("players.hero_damage").players[0].hero_damage == 350


def test_damage_without_a_source_goes_under_dota_unknown():
    play = Play(["axe", "meepo"])
    for second in (5, 9):
        play.at(second).log("DAMAGE", target=1, value=7)
    assert play.parse("players.damage").players[1].damage_taken == {"dota_unknown": 14}


# Purchases. Heroes appear at tick 60 here, and are first sampled at tick 75.


@pytest.mark.parametrize(
    ("held", "tick", "lag"), [(0, 66, 0), (0, 74, 2), (1, 66, 0), (1, 75, 2), (1, 76, 0)]
)
def test_an_item_bought_around_the_first_sample_counts_once(held, tick, lag):
    play = Play(["axe", "lion"], late={"log": lag}, spawn_tick=60)
    if held:
        play.give(0, "item_tango", place=1)
    for step in sorted({tick, 75}):
        play.at(0, step - HORN)
        if step == tick:
            play.buy(0, "item_tango")
    axe = play.end(2).parse("players.purchase").players[0]
    assert axe.purchase == {"tango": 1 + held} and len(axe.purchase_log) == 1 + held


def test_one_more_of_a_starting_item_just_after_the_first_sample_counts_too():
    play = Play(["axe", "lion"], spawn_tick=60)
    play.give(0, "item_branches", place=1)
    play.at(0, 62 - HORN).buy(0, "item_branches")
    axe = play.end(2).parse("players.purchase").players[0]
    assert ([item.tick for item in axe.starting_items], axe.purchase) == ([60], {"branches": 2})


# The draft.


def steps(match):
    return [(step.is_pick, step.hero_id, step.team) for step in match.draft]


@pytest.mark.parametrize("witness", ["rules", "announcements", "valve", "half of each"])
def test_bans_that_only_one_witness_has(witness):
    play = Play(["axe", "lion"]).at(-4)
    if witness in ("rules", "half of each"):
        play.rules["m_pGameRules.m_vecNewBannedHeroes"] = [5, 7 if witness == "rules" else 0, 0, 0]
    if witness in ("announcements", "half of each"):
        for hero in (5, 7):
            play.announce(BANNED, value=hero)
    if witness == "valve":
        bans = [{"is_pick": False, "hero_id": hero} for hero in (5, 7)]
        play.builder.message("DOTA_UM_MatchDetails", picks_bans=bans)
    found = steps(play.end(2).parse("draft"))
    assert sorted(found) == [(False, 5, None), (False, 7, None), (True, 2, 2), (True, 26, 3)]


def test_the_roster_has_the_picks_that_the_rules_and_valve_lack():
    play = Play(["axe", "lion"], mode=2)
    assert steps(play.at(1).parse("draft")) == [(True, 2, 2), (True, 26, 3)]
    listed = [{"is_pick": True, "hero_id": 26, "team": 1}]
    play.at(2).builder.message("DOTA_UM_MatchDetails", picks_bans=listed)
    assert sorted(steps(play.parse("draft"))) == [(True, 2, 2), (True, 26, 3)]


def test_a_hero_that_replaces_another_in_play_is_no_pick():
    play = Play(["axe", "axe"])
    play.at(5).change_hero(0, "lina")
    assert steps(play.end(8).parse("draft")) == [(True, 2, 2), (True, 2, 3)]


# Outside evidence.


def test_opendotas_shape_equals_what_its_parser_made_of_a_scripted_match():
    theirs = json.loads(
        lzma.decompress(shared("expected/opendota/scripted.blob.json.xz").read_bytes())
    )
    ours = quietly(decode.parse, shared("expected/opendota/scripted.dem")).to_opendota()
    differing = {
        key for key in theirs if key != "players" and any(differences(theirs[key], ours[key]))
    }
    for one, other in zip(ours["players"], theirs["players"], strict=True):
        differing |= {key for key in other if any(differences(other[key], one[key]))}
    # Its parser leaves the first two blank, and swaps the killers of two wards that die together.
    assert differing == {"match_id", "draft_timings", "sen_left_log"}
