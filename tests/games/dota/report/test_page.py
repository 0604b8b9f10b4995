import copy
import json
import re
from dataclasses import replace

import pytest

from runtime import analysis, decode
from runtime._games.dota.model import catalog
from runtime._games.dota.report.ground import ground
from runtime._games.dota.report.leads import turns
from runtime._query.clock.game_clock import clock_text
from tests.support.command import demogram
from tests.support.scripted import parsed, scripted


def embedded(page, name):
    return json.loads(re.search(f'json" id="{name}">(.*?)</script>', page)[1])


def traces(page, chart):
    return {trace["name"]: trace for trace in embedded(page, "charts")[chart]["data"]}


def text_of(page, section):
    inside = re.search(f'<section id="{section}">(.*?)</section>', page, re.S)[1]
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", inside, flags=re.S).split())


@pytest.fixture(scope="module")
def page():
    return parsed().to_html()


def test_the_charts_hold_the_matchs_figures(page):
    match, advantage = parsed(), traces(page, "advantage")
    for name, curve in (("Gold", match.radiant_gold_adv), ("XP", match.radiant_xp_adv)):
        assert advantage[name]["y"][:-1] == curve
        assert advantage[name]["x"] == [*range(0, 60 * len(curve), 60), match.duration]
    earned = [(1 if p.is_radiant else -1) * p.total_earned_gold_t[-1] for p in match.players]
    assert advantage["Gold"]["y"][-1] == sum(earned)
    for name, kills in (
        ("Tower", match.towers),
        ("Barracks", match.barracks),
        ("Roshan", match.roshans),
    ):
        assert advantage[name]["x"] == [match.game_clock.game_seconds_at(k.tick) for k in kills]
    worths = [trace["y"] for trace in traces(page, "net-worth").values()]
    assert worths == [[*player.net_worth_t_min, player.net_worth] for player in match.players]


def test_the_draft_and_the_teamfights(page):
    match = parsed()
    assert "Radiant bans 1 Bane 4 Faceless Void" in text_of(page, "draft")
    fights = [fight for fight in match.fights if fight.deaths >= 3]
    assert page.count('<summary class="fight">') == len(fights) == 3
    first = fights[0]
    gold = sum(p.gold_delta for p in first.players[5:]) - sum(
        p.gold_delta for p in first.players[:5]
    )
    time = match.game_clock.format_tick(first.first_death_tick)
    assert f"{time} Dire won 3-1 Gold Dire +{gold:,} " in text_of(page, "teamfights")


def test_the_slider_has_each_second_once_and_an_hour_stays_small(page):
    match, playback = parsed(), embedded(page, "playback")
    assert match.game_clock.pauses
    assert playback["seconds"] == list(range(playback["seconds"][0], match.duration + 1))
    assert all(None not in hero["x"][5:] for hero in playback["heroes"].values())
    assert f"{clock_text(match.duration)} Radiant Radiant victory" in text_of(page, "timeline")
    own = len(re.sub(r"<(script|style)>.*?</\1>", "", page, flags=re.S))
    assert own / len(playback["seconds"]) * 3600 < 1_200_000


def test_lanes_run_from_ancient_to_ancient_and_the_river_from_edge_to_edge():
    match = parsed()
    drawn = ground(analysis.build_map(match), match.buildings)
    ancients = [(one.x, one.y) for one in match.buildings if one.kind == "ancient"]
    assert all(sorted([lane[0], lane[-1]]) == sorted(ancients) for lane in drawn.lanes)
    assert drawn.lanes[0][3:6] == [(-6336, 1856), (-6336, 6016), (-4672, 6016)]
    assert (drawn.river[0][0], drawn.river[-1][0]) == (-9000, 9000)
    assert "those of the standard map" in text_of(replace(match, buildings=[]).to_html(), "map")


def test_lanes_roshans_and_smokes(page):
    match, truth = parsed(), scripted().truth
    time = match.game_clock.format_tick
    radiant, dire = (p for p in match.players if p.lane == 2)
    figures = " ".join(
        f"{side} {p.net_worth_t_min[10]:,} {p.xp_t_min[10]:,} {p.lh_t_min[10]}/{p.dn_t_min[10]} "
        f"{p.total_deaths_t_min[10]}"
        for side, p in (("Radiant", radiant), ("Dire", dire))
    )
    assert figures in text_of(page, "lanes") and "Top: Dire won" in text_of(page, "lanes")

    (used,) = truth.all("aegis_end", fate="consumed")
    thief = catalog.hero_title(match.players[used.player].hero_name)
    roshans = text_of(page, "roshans")
    assert f"Roshan 1 at {time(match.roshans[0].tick)} , killed by Radiant" in roshans
    assert f"{thief} stole the Aegis. It was used at {time(used.tick)}" in roshans
    # The Dire held that Aegis, and the Radiant won the fight.
    assert "Radiant Dire Fights won 1 0" in roshans.partition("Roshan 2")[0]
    assert "still held when the game ended" in roshans

    empty, full = match.smoke_events
    assert f"{time(empty.tick)} Dire No kills Hid nobody" in text_of(page, "smokes")
    assert f"{time(full.tick)} Radiant Won 1-0" in text_of(page, "smokes")


def test_a_lane_with_uneven_sides_says_so(page):
    players = [replace(parsed().players[0], position_log=[]), *parsed().players[1:]]
    lanes = text_of(replace(parsed(), players=players).to_html(), "lanes")
    assert "Bottom: Dire won at 10:00 , with 1 against 2" in lanes
    assert "against" not in text_of(page, "lanes")


def test_a_buyback_that_the_log_charges_for_is_counted_once(page):
    match = parsed()
    fights = copy.deepcopy(match.fights)
    fight, part = next((f, p) for f in fights if f.deaths > 2 for p in f.players if p.buybacks)
    player = match.players[part.player_id]
    cost = player.buybacks[0].cost
    gold = next(entry for entry in match.combat_log if entry.log_type == "GOLD")
    charge = {"target_name": player.hero_name, "gold_reason": 2, "value": -cost}
    log = [*match.combat_log, replace(gold, tick=fight.first_death_tick, **charge)]
    part.gold_delta -= cost
    charged = replace(match, combat_log=log, fights=fights).to_html()
    assert text_of(charged, "teamfights") == text_of(page, "teamfights")


def test_without_a_log_the_page_says_what_is_unknown_and_still_finds_the_aegis():
    match = parsed()
    parts = [[replace(p, gold_delta=None) for p in fight.players] for fight in match.fights]
    fights = [replace(f, players=own) for f, own in zip(match.fights, parts, strict=True)]
    lacking = {"combat_log": [], "smoke_events": [], "has_combat_log": False, "fights": fights}
    page = replace(match, **lacking).to_html()
    assert "Unknown: only the combat log tells of smokes" in text_of(page, "smokes")
    assert "Gold unknown" in text_of(page, "teamfights")
    assert "Incomplete: the replay has no combat log." in text_of(page, "teamfights")
    assert "Queen of Pain dies and comes back with the Aegis" in text_of(page, "timeline")


def test_a_reincarnation_without_an_aegis_is_told_as_one():
    timeline = text_of(replace(parsed(), roshans=[]).to_html(), "timeline")
    assert "Queen of Pain is killed by Meepo and reincarnates" in timeline


@pytest.mark.parametrize(
    "curve, expected",
    [
        ([0, 499, -499], ["1:00 Dire's best minute: a swing of 998 by 2:00"]),
        (
            [0, 600, 100, 900, -2000, -1900],
            [
                "1:00 Radiant take the lead, by 600",
                "2:00 Radiant's best minute: a swing of 800 by 3:00",
                "3:00 Radiant's largest lead: 900",
                "3:00 Dire's best minute: a swing of 2,900 by 4:00",
                "4:00 Dire take the lead, by 2,000",
                "4:00 Dire's largest lead: 2,000",
            ],
        ),
    ],
)
def test_the_turns_of_the_gold_lead(curve, expected):
    times = list(range(0, 60 * len(curve), 60))
    match = decode.ParsedMatch(game_times_min=times, radiant_gold_adv=curve)
    assert [f"{clock_text(turn.second)} {turn.text}" for turn in turns(match)] == expected


def test_a_notebook_shows_the_scoreboard_alone():
    match = parsed()
    players = [replace(match.players[0], player_name="<i>me</i>"), *match.players[1:]]
    shown = replace(match, players=players)._repr_html_()
    assert "&lt;i&gt;me" in shown and "<i>" not in shown and "<script" not in shown
    assert "Blink Dagger" in shown and "Radiant victory" in shown and len(shown) < 20_000
    assert all(f"<td>{p.kills}/{p.deaths}/{p.assists}</td>" in shown for p in players)
    rules = [line for line in shown.partition("</style>")[0].splitlines() if "{" in line]
    assert rules and all(rule.startswith((".demogram", "@media")) for rule in rules)


def test_control_characters_are_spelt_out_and_joined_emoji_are_kept():
    match, spelt = parsed(), r"\x1b\u202e" + "👩\u200d🚀"
    players = [replace(p, player_name="\x1b\u202e👩\u200d🚀") for p in match.players]
    page = replace(match, players=players).to_html()
    assert spelt in text_of(page, "scoreboard") and spelt in text_of(page, "chat")
    assert f"Axe ({spelt})" in text_of(page, "map")


def test_an_empty_match_has_a_page():
    assert "No hero appears" in text_of(decode.ParsedMatch().to_html(), "map")


def test_a_recording_that_starts_late_says_so():
    clock = decode.GameClock(30, 100, 0, knot_ticks=[0], knot_readings=[6000], knot_running=[True])
    assert "The recording starts at 1:40" in decode.ParsedMatch(game_clock=clock)._repr_html_()


def test_guessed_types_are_named():
    shown = decode.ParsedMatch(guesses={"CNew< int >": ["CDOTA_Unit.m_new"]})._repr_html_()
    assert "No spec knows CNew&lt; int &gt;, so" in shown


def test_a_cut_replay_says_so_at_the_top(tmp_path):
    data = scripted().path.read_bytes()
    (cut := tmp_path / "cut.dem").write_bytes(data[: len(data) // 3])
    done = demogram("report", cut)
    assert done.status == 3 and "cut short" in done.err
    top, last = text_of(done.out, "scoreboard"), embedded(done.out, "playback")["clocks"][-1]
    assert top.startswith("Partial match.") and "No result" in top
    assert f"Nothing is known after {last}: the replay is cut short" in top


def test_a_gap_that_hides_a_roshan_is_owned_up_to():
    match = parsed()
    hidden, kept = match.roshans
    gap = decode.Gap(match.smoke_events[1].tick + 30, hidden.tick + 30, 1, 2, "noise")
    cut = {"truncated_at_tick": match.post_game_tick, "game_end_tick": match.post_game_tick}
    cut |= {"duration": None, "post_game_tick": None, "parse_error": f"{gap}; it is cut short"}
    page = replace(match, roshans=[replace(kept, kill_number=1)], gaps=[gap], **cut).to_html()
    last = embedded(page, "playback")["seconds"][-1]
    assert traces(page, "advantage")["Gold"]["x"][-1] == last
    assert f"after {clock_text(last)}: it is cut short" in text_of(page, "scoreboard")
    roshans = text_of(page, "roshans")
    assert "Roshan at" in roshans and "Roshan 1" not in roshans
    assert "lacks a part of the match, and any kills of Roshan in it" in roshans
    assert "Outcome unknown" in text_of(page, "smokes")


def test_wrong_usage_is_refused_and_nothing_is_lost(tmp_path):
    (kept := tmp_path / "kept.html").write_text("kept")
    assert demogram("report", scripted().path, "--out", tmp_path).status == 2
    assert demogram("report", kept, "--out", kept).status == 2
    assert demogram("report", tmp_path / "absent.dem", "--out", kept).status == 1
    assert kept.read_text() == "kept"
