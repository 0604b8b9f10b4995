"""What `runtime.gem` does where gem cannot be asked: errors, edits, downloads and the command."""

import bz2
import copy
import json
import pickle
import subprocess
import sys
from enum import EnumType
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

import runtime.gem as gem
from runtime import decode
from runtime.gem._records import _CLASSES, _stored, from_ours
from runtime.gem.cli import main
from runtime.gem.extractors import CourierExtractor, PlayerExtractor, WardsExtractor
from runtime.gem.parser import ReplayParser
from tests.query.scripts import timed_match
from tests.support.scripted import parsed, parsed_recording, scripted
from tests.support.server import Reply, as_opendota, offer, serving
from tests.support.shared import ROOT, recording

pytestmark = pytest.mark.filterwarnings("ignore::runtime.decode.ReplayWarning")


@pytest.fixture
def match():
    return from_ours(parsed())


@pytest.fixture
def short(tmp_path):
    (path := tmp_path / "short.dem").write_bytes(scripted().path.read_bytes()[:40_000])
    return path


@pytest.fixture
def server(monkeypatch):
    with serving() as server:
        as_opendota(server, monkeypatch)
        yield server


def test_each_module_is_an_attribute_under_its_own_name():
    names = "analysis catalog combat constants errors extractors parser replays results state"
    for name in names.split():
        assert getattr(gem, name).__name__ == f"runtime.gem.{name}"


def test_each_enum_has_all_the_values_that_our_records_can_hold():
    checked = 0
    for ours, cls in _CLASSES.items():
        for name, hint in get_type_hints(ours).items():
            if name in cls._fields and isinstance(enum := cls._fields[name].hint, EnumType):
                choices = [one for one in (hint, *get_args(hint)) if get_origin(one) is Literal]
                values = {value for one in choices for value in get_args(one)}
                assert values <= {member.value for member in enum}, (cls, name)
                checked += bool(values)
    assert checked > 20


def test_a_long_list_is_converted_only_when_it_is_read(match):
    gem.analyze(match)
    assert match.players[0].kills == 1
    assert (list(_stored(match)), list(_stored(match.players[0]))) == (["players"], ["kills"])
    assert match.combat_log is match.combat_log


def test_the_log_is_the_same_by_column_and_by_entry(match):
    some = parsed().combat_log[2000:2400]
    assert match.combat_log[2000:2400] == from_ours(some)


def test_an_analysis_sees_edits_and_our_match_does_not(match):
    del match.smoke_events[0]
    match.players[0].position_log.clear()
    results = gem.analyze(pickle.loads(pickle.dumps(match)))
    assert (len(results.smoke), results.farming_routes[0].points) == (1, [])
    assert len(parsed().smoke_events) == 2 and parsed().players[0].position_log


def test_a_copy_has_its_own_fields(match):
    other = copy.copy(match)
    other.fights, other.match_id = [], 1
    assert (len(gem.build_fight_positioning(match)), match.match_id) == (12, 30000000001)
    assert gem.build_fight_positioning(other) == []


def test_our_json_keeps_what_the_analyses_read(match):
    again = gem.from_dict(json.loads(gem.to_json(match)))
    for build in (gem.build_rosh_conversions, gem.build_smoke_analysis, gem.find_fights):
        assert build(again) == build(match)
    visits = [[route.segments for route in gem.build_farming_routes(m)] for m in (again, match)]
    assert visits[0] == visits[1] and all(visits[0][:3])


def test_json_that_decode_stored_loads_in_gems_coordinates(short, tmp_path):
    decode.parse(short).to_json(path := tmp_path / "match.json")
    assert gem.load_json(path) == gem.parse(short)
    assert gem.load_json(path).players[0].position_log[-1][1] > 9000


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"match_id": 1', "is not JSON"),
        ("[]", "not a list"),
        ('{"schema_version": 5}', "schema_version 5"),
        ('{"wards": [{"tick": 1}]}', "not a match as gem stores one.*player_id"),
        ('{"players": 3}', "not a match as gem stores one"),
    ],
)
def test_bad_json_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "match.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        gem.load_json(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_loads_as_a_shell_may_have_saved_it(tmp_path, encoding):
    (path := tmp_path / "match.json").write_text('{"dire_team_name": "Ünï"}\r\n', encoding)
    assert gem.load_json(path).dire_team_name == "Ünï"


@pytest.mark.parametrize("read", [gem.parse, ReplayParser])
def test_errors_are_those_that_gems_users_catch(read, tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "missing.dem")
    (path := tmp_path / "text.dem").write_text("no replay at all")
    with pytest.raises(gem.ReplayDataError, match=r"text\.dem") as caught:
        read(path)
    assert isinstance(caught.value, ValueError) and isinstance(caught.value, decode.ReplayError)


def test_a_cut_replay_is_marked(short):
    with pytest.warns(decode.ReplayWarning):
        (parser := ReplayParser(short)).parse()
    assert isinstance(parser.parse_error, gem.TruncatedReplayError)
    assert gem.parse(short).truncated_at_tick == parser.truncated_at_tick > 3000


def test_a_match_of_decode_is_refused_by_name():
    with pytest.raises(TypeError, match=r"decode\.analysis"):
        gem.analyze(parsed())


@pytest.mark.parametrize(
    "use",
    [
        lambda: gem.constants.LEAGUES["1"],
        lambda: dict(gem.constants.PERMANENT_BUFFS),
        lambda: gem.constants.league_name(1),
        lambda: gem.constants.permanent_buff_name(1),
        lambda: gem.constants.hero_meta("npc_dota_hero_axe").get("roles"),
        lambda: gem.catalog.load_data_json("heroes.json"),
        gem.catalog.load_camp_zones,
        gem.catalog.load_map_constants,
    ],
)
def test_what_rests_on_gems_data_says_what_to_use(use):
    with pytest.raises(NotImplementedError, match=r"data files.*(OpenDota|build_map)"):
        use()


def test_extractors_take_other_intervals_and_end_with_the_parser(short):
    parser = ReplayParser(short)
    players, couriers, wards = PlayerExtractor(60, False), CourierExtractor(90), WardsExtractor()
    for extractor in (players, couriers, wards):
        extractor.attach(parser)
    assert players.snapshots == wards.ward_events == []
    parser.stop_after_tick(3800)
    parser.parse()
    assert players.time_series(0).ticks == [3540, 3600, 3660, 3720, 3780]
    assert sorted({one.tick for one in couriers.snapshots})[-2:] == [3690, 3780]
    assert players.minute_time_series(0).ticks == wards.ward_events == []


def test_the_parsers_clock_knows_only_what_has_come():
    parser, clocks = ReplayParser(timed_match("new")), {}
    parser.on_entity(lambda *_: clocks.setdefault(parser.tick, parser.game_clock))
    parser.parse()
    assert clocks[10] == gem.GameClock()
    assert clocks[100] == gem.GameClock(None, [gem.GamePause(60, None)])
    assert (clocks[400].pauses, clocks[400].format_tick(390)) == ([gem.GamePause(60, 150)], "00:03")


@pytest.mark.parametrize("name", ["dota_2024_pregame", "dota_2022_hero_selection"])
def test_a_real_recording_goes_through_every_way_out(name):
    match = from_ours(parsed_recording(name))
    again = gem.from_dict(json.loads(gem.to_json(match, analysis=gem.analyze(match))))
    assert again == match
    frames = gem.results.build_dataframes(again, include=["analysis", "opendota", "gold_ledger"])
    assert len(frames["player_summary"]) == len(match.players) > 0


def test_a_real_tick_starts_before_its_entities_are_updated():
    parser, starts, pairs = ReplayParser(recording("dota_2024_pregame")), [], set()
    parser.on_tick_start(lambda net_tick: starts.append((parser.tick, net_tick)))
    parser.on_entity(lambda *_: pairs.add((starts[-1], (parser.tick, parser.net_tick))))
    parser.stop_after_tick(40)
    parser.parse()
    assert starts[:3] + starts[-1:] == [(0, 255), (0, 3857), (2, 3859), (40, 3897)]
    assert len(pairs) > 15 and all(started == now for started, now in pairs)


def test_a_batch_refuses_to_overwrite_and_keeps_its_deadline(short, tmp_path):
    with pytest.raises(ValueError, match="several replays are named short"):
        gem.parse_many_to_parquet([short, tmp_path / "other" / "short.dem"], tmp_path / "out")
    with pytest.raises(TimeoutError):
        gem.parse_many([short], timeout=0.001, progress=False)
    results = gem.parse_many([short] * 3, workers=3, progress=False)
    assert results[0].match == results[1].match == results[2].match is not None


def test_a_download_is_unpacked(server, tmp_path):
    replay = timed_match("new")
    offer(server, 7, Reply(body=bz2.compress(replay)))
    assert gem.fetch_replay_url(7) == f"{server.url}/570/7_1.dem.bz2"
    path = gem.fetch_replay(7, tmp_path / "new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (replay, [tmp_path / "new/7.dem"])


def test_a_failed_download_leaves_nothing(server, tmp_path):
    offer(server, 7, Reply(body=b"<html>"))
    with pytest.raises(decode.FetchError, match="no usable replay"):
        gem.fetch_replay(7, tmp_path)
    with pytest.raises(decode.FetchError, match="does not know match 8"):
        gem.fetch_opendota_match(8)
    with pytest.raises(ValueError, match="no web address"):
        gem.download_and_decompress(7, "match.dem", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_match_takes_opendotas_rates(server, match):
    figures = {"duration": 120, "players": [{"player_slot": 1, "xp_per_min": 500}]}
    server.replies["/api/matches/7"] = [Reply(body=figures)]
    assert gem.enrich_with_api_rates(match, 7) is match
    assert (match.players[1].xp_per_min, match.players[1].total_xp) == (500, 1000)
    assert parsed().players[1].xp_per_min != 500


def test_the_command_prints_a_summary_and_reports_a_failure(short, tmp_path, monkeypatch):
    command = [sys.executable, "-m", "runtime.gem", short, "--no-banner"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    assert "Venomancer" in done.stdout and "warning: " in done.stderr

    out = tmp_path / "out"
    monkeypatch.setattr(sys, "argv", ["gem", "batch", str(short), "no.dem", "--output", str(out)])
    with pytest.raises(SystemExit, match="1"):
        main()
    assert (out / "short" / "match.parquet").exists()
