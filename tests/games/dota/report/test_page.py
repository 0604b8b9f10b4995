import json
import re
from dataclasses import replace

import pytest

from runtime import decode
from runtime._games.dota.report.ground import ground
from runtime._query.clock import clock_text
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
        assert advantage[name]["x"][:-1] == list(range(len(curve)))
        assert advantage[name]["customdata"][-1] == clock_text(match.duration)
    earned = [(1 if p.is_radiant else -1) * p.total_earned_gold_t[-1] for p in match.players]
    assert advantage["Gold"]["y"][-1] == sum(earned)
    for name, kills in (
        ("Tower", match.towers),
        ("Barracks", match.barracks),
        ("Roshan", match.roshans),
    ):
        minutes = [match.game_clock.game_time_at(kill.tick) / 60 for kill in kills]
        assert advantage[name]["x"] == pytest.approx(minutes, abs=0.001)
    worths = [trace["y"] for trace in traces(page, "net-worth").values()]
    assert worths == [[*player.net_worth_t_min, player.net_worth] for player in match.players]


def test_the_draft_and_the_teamfights(page):
    match = parsed()
    assert "Radiant bans 1 Bane 4 Faceless Void" in text_of(page, "draft")
    fights = [fight for fight in match.fights if fight.deaths >= 3]
    assert page.count("<details>") == len(fights) == 3
    first = fights[0]
    gold = sum(p.gold_delta for p in first.players[5:]) - sum(
        p.gold_delta for p in first.players[:5]
    )
    time = match.game_clock.format_tick(first.first_death_tick)
    assert f"{time} Dire won 3-1 Dire +{gold:,} " in text_of(page, "teamfights")


def test_the_slider_passes_over_pauses_and_an_hour_stays_small(page):
    match, playback = parsed(), embedded(page, "playback")
    (pause,) = match.game_clock.pauses
    assert sum(pause.start_tick < tick < pause.end_tick for tick in playback["ticks"]) <= 1
    assert len(set(playback["clocks"])) > match.duration
    own = len(re.sub(r"<script>.*?</script>", "", page, flags=re.S))
    assert own / len(playback["ticks"]) * 3600 < 1_000_000


def test_lanes_run_through_the_towers_and_do_without_those_never_seen():
    buildings = parsed().buildings
    top, middle, bottom = ground(buildings).lanes
    assert top[3:6] == [(-6336, 1856), (-6336, 6016), (-4672, 6016)]
    assert middle[3:5] == [(-1544, -1408), (524, 652)] and len(bottom) == 9
    assert len(ground([one for one in buildings if "tower1" not in one.name]).lanes[1]) == 6
    assert ground([one for one in buildings if one.team == 2]) == ([], [], {})


def test_a_notebook_shows_the_scoreboard_alone():
    match = parsed()
    players = [replace(match.players[0], player_name="<i>me</i>"), *match.players[1:]]
    shown = replace(match, players=players)._repr_html_()
    assert "&lt;i&gt;me" in shown and "<i>" not in shown and "<script" not in shown
    assert "Blink Dagger" in shown and "Radiant victory" in shown and len(shown) < 20_000
    assert all(f"<td>{p.kills}/{p.deaths}/{p.assists}</td>" in shown for p in players)
    rules = [line for line in shown.partition("</style>")[0].splitlines() if "{" in line]
    assert rules and all(rule.startswith(".demogram") for rule in rules)


def test_control_characters_are_without_steering_and_joined_emoji_are_kept():
    match, spelt = parsed(), r"\x1b\u202e" + "👩\u200d🚀"
    players = [replace(p, player_name="\x1b\u202e👩\u200d🚀") for p in match.players]
    page = replace(match, players=players).to_html()
    assert spelt in text_of(page, "scoreboard") and spelt in text_of(page, "chat")
    assert f"Axe ({spelt})" in traces(page, "net-worth")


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


def test_wrong_usage_is_refused_and_nothing_is_lost(tmp_path):
    (kept := tmp_path / "kept.html").write_text("kept")
    assert demogram("report", scripted().path, "--out", tmp_path).status == 2
    assert demogram("report", kept, "--out", kept).status == 2
    assert demogram("report", tmp_path / "absent.dem", "--out", kept).status == 1
    assert kept.read_text() == "kept"
