import csv
import io
import json
import re
from copy import deepcopy
from dataclasses import replace

import polars as pl
import pytest
from rich.cells import cell_len

from runtime import decode
from runtime._cli.summary import summary_text
from runtime._games.dota.model import catalog
from runtime._games.dota.report.story import Moment
from tests.support.command import demogram
from tests.support.scripted import parsed, parsed_recording, scripted
from tests.support.shared import recording


@pytest.fixture
def parse(monkeypatch):
    """The command on the scripted match, without decoding it again each time."""

    def run(*arguments, match=None):
        monkeypatch.setattr("runtime._games.dota.parse.parse_replay", lambda *_: match or parsed())
        return demogram("parse", scripted().path, *arguments)

    return run


def test_the_summary_has_the_scoreboard_and_the_timeline():
    done, match = demogram("parse", scripted().path, "--check"), parsed()
    assert done.status == 0
    assert re.search(r"check: (\d{3}) of \1 facts agree", done.err)
    assert f"Match {match.match_id}, Captains Mode" in done.out
    assert f"{match.radiant_score} - {match.dire_score}" in done.out
    for p in match.players:
        figures = f"{p.kills}/{p.deaths}/{p.assists} +{p.last_hits}/{p.denies} +{p.net_worth:,}"
        title = catalog.hero_title(p.hero_name)
        assert re.search(f"{title} +{p.player_name} .* {figures} ", done.out)
    timeline = done.out.partition("Timeline")[2]
    assert len(re.findall(r"tier \d tower (destroyed|denied)", timeline)) == len(match.towers)
    assert timeline.count("barracks destroyed") == len(match.barracks)
    assert re.search(f"{match.game_clock.format_tick(match.roshans[0].tick)} .*Roshan is", timeline)
    for words in ("First blood", "Teamfight won", "steals the Aegis", "buys back", "Paused for"):
        assert words in timeline
    assert timeline.endswith(f"{'Radiant' if match.radiant_win else 'Dire'} victory\n")
    assert "\x1b" not in done.out


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_the_summary_fits_the_terminal_and_no_text_steers_it(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    match, text = parsed(), "[red]\x1b]0;x\x07\u202e\n\x9b:smile:"
    players = [replace(p, player_name=text) for p in match.players]
    players[0].hero_name, players[1].final_items = text, {0: text}
    players[2].player_name = "玩家" * 40
    match = replace(match, players=players, radiant_team_name=text, parse_error=text)
    lines = re.sub(r"\x1b\[[\d;]*m", "", summary_text(match, for_terminal=True)).split("\n")
    assert all(line.isprintable() and cell_len(line) <= columns for line in lines)
    assert r"[red]\x1b]0;x\x07\u202e\n\x9b:smile:" in "".join(lines)


def test_the_timelines_columns_line_up_and_long_events_wrap(monkeypatch):
    events = [Moment(1, 2, "Axe [b]wins[/b] a long teamfight"), Moment(20, None, "玩家" * 9)]
    monkeypatch.setattr("runtime._cli.summary.moments", lambda _: events)
    monkeypatch.setenv("COLUMNS", "45")
    text = summary_text(decode.ParsedMatch(), for_terminal=True)
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).partition("Timeline\n")[2].splitlines()
    assert [line.rstrip() for line in lines] == [
        "   Time  Gold lead  Side     Event",
        " tick 1             Radiant  Axe [b]wins[/b]",
        "                             a long teamfight",
        "tick 20                      玩家玩家玩家玩 …",
    ]


def test_a_terminal_with_no_room_for_the_events_loses_none(monkeypatch):
    monkeypatch.setattr("runtime._cli.summary.moments", lambda _: [Moment(1, 2, "Axe wins")])
    monkeypatch.setenv("COLUMNS", "20")
    text = summary_text(decode.ParsedMatch(), for_terminal=True)
    assert re.sub(r"\x1b\[[\d;]*m", "", text).endswith("Radiant  Axe wins\n")


def test_each_format_goes_where_it_is_sent(parse, tmp_path):
    match = parsed()
    assert parse("--format", "json", "--out", tmp_path / "m.json")[:2] == (0, "")
    assert (tmp_path / "m.json").read_text() == match.to_json()
    assert json.loads(parse("--format", "opendota").out) == match.to_opendota()
    assert parse("--out", tmp_path / "m.txt").out == ""
    assert (tmp_path / "m.txt").read_text() == parse().out

    assert parse("--format", "parquet", "--out", tmp_path / "all").status == 0
    assert len(pl.read_parquet(tmp_path / "all/wards.parquet")) == len(match.wards)
    parse("--format", "csv", "--out", tmp_path / "two", "--table", "chat", "--table", "wards")
    assert sorted(path.name for path in (tmp_path / "two").iterdir()) == ["chat.csv", "wards.csv"]
    assert (
        parse("--format", "csv", "--table", "chat").out == (tmp_path / "two/chat.csv").read_text()
    )
    rows = csv.DictReader(io.StringIO(parse("--format", "csv").out))
    assert [row["hero_name"] for row in rows] == [player.hero_name for player in match.players]


def test_check_lists_each_difference_and_says_so_in_its_status(parse):
    match = replace(parsed(), derived=deepcopy(parsed().derived))
    match.derived.players[5].kills += 1
    done, kills = parse("--format", "opendota", "--check", match=match), match.players[5].kills
    assert done.status == 4 and json.loads(done.out)
    assert f"(slot 128): kills is {kills + 1} in the stream, but {kills} by Valve" in done.err
    done = parse("--check", match=replace(match, official=None))
    assert done.status == 0 and "nothing can be compared with Valve's own results" in done.err
    assert re.search(r"check: (\d\d) of \1 facts agree with the replay's other", done.err)


def test_the_check_as_json_names_no_one(parse, tmp_path):
    match = replace(parsed(), derived=deepcopy(parsed().derived))
    assert json.loads(parse("--check", "--json").out)["differences"] == []
    match.derived.players[5].account_id += 1
    match.derived.players[5].items[0] = "item_gem"
    match.cross_checks = [
        decode.Difference("deaths", 1, 2, 0, "npc_dota_hero_axe", False, "counter")
    ]
    done = parse("--check", "--json", "--format", "json", "--out", tmp_path / "m.json", match=match)
    report = json.loads(done.out)
    assert (done.status, report["build"]) == (4, 6995)
    assert [[*one.values()] for one in report["differences"]] == [
        ["account_id", "valve", 128, None, None, False],
        ["items[0]", "valve", 128, 30, match.official.players[5].item_ids[0], False],
        ["deaths", "counter", 0, 1, 2, False],
    ]
    assert not re.search(r"Player|hero|[Aa]xe|Team|\.dem|\d{6}", done.out + done.err)
    assert decode.load_json(tmp_path / "m.json") == match


def test_wrong_usage_is_refused_and_nothing_is_lost(parse, tmp_path):
    (file := tmp_path / "file").write_text("kept")
    for arguments, message in [
        (["--format", "parquet"], "--out FOLDER"),
        (["--format", "csv", "--table", "chat", "--table", "wards"], "--out FOLDER"),
        (["--format", "csv", "--out", file], "need a folder"),
        (["--format", "csv", "--table", "ward"], "wards"),
        (["--format", "json", "--out", tmp_path], "is a folder"),
        (["--table", "wards"], "--format parquet or csv"),
        (["--json"], "--format json"),
        (["--check", "--json", "--format", "json"], "needs --out"),
        (["--format", "json", "--out", scripted().path], "the replay itself"),
    ]:
        done = parse(*arguments)
        assert (done.status, done.out) == (2, "")
        assert message in " ".join(done.err.replace("│", "").split())
    assert file.read_text() == "kept"


def test_a_cut_replay_gives_a_marked_match_a_warning_and_status_3(tmp_path):
    data = scripted().path.read_bytes()
    (cut := tmp_path / "cut.dem").write_bytes(data[: len(data) // 3])
    done = demogram("parse", cut, "--format", "json")
    assert done.status == 3
    assert done.err.startswith("demogram: warning: ") and done.err.count("\n") == 1
    match = decode.load_json(done.out)
    assert 0 < match.truncated_at_tick < parsed().game_end_tick and len(match.players) == 10
    assert match.to_dataframes("match")["match"]["parse_error"][0] == match.parse_error
    assert match.to_opendota()["parse_error"] == match.parse_error
    assert "radiant_win" not in match.to_opendota()
    text = summary_text(match, for_terminal=False)
    assert "PARTIAL" in text and "No result: the replay ends at " in text


def test_a_real_recording_from_before_the_horn_goes_out_in_every_form(parse, tmp_path):
    match = parsed_recording("dota_2024_pregame")
    done = parse(match=match)
    assert done.status == 0
    assert "Match 7518690009" in done.out and "ends before the horn" in done.out
    assert "Viper" in done.out and "Tango" in done.out
    assert decode.load_json(parse("--format", "json", match=match).out) == match
    assert json.loads(parse("--format", "opendota", match=match).out)["players"][0]["hero_id"] == 47
    parse("--format", "parquet", "--out", tmp_path, match=match)
    assert pl.read_parquet(tmp_path / "positions.parquet")["game_time"].max() < 0


def test_other_games_and_bad_specs_are_unreadable_input(tmp_path):
    done = demogram("parse", recording("cs2_14011"))
    assert done.status == 1 and "only Dota 2" in done.err
    (spec := tmp_path / "fix.toml").write_text("[")
    done = demogram("parse", scripted().path, "--spec", spec)
    assert done.status == 1 and "fix.toml" in done.err
