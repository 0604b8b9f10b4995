"""Every analysis runs on real, stored, cut and damaged matches, and says what it could not know."""

import dataclasses
import pickle

import pytest

from runtime import analysis, decode
from runtime._games.dota.export.collected_tables import COLLECTED
from runtime._games.dota.export.requested_tables import ON_REQUEST
from tests.release.files import stored
from tests.support.scripted import parsed, parsed_recording, scripted
from tests.support.truths import rows

pytestmark = pytest.mark.filterwarnings("ignore::runtime.decode.ReplayWarning")


def everything(match):
    """Run all that takes a match, and give `analyze()`. The tables' types must never vary."""
    end = match.game_end_tick or 0
    analysis.build_fight_timeline(match, max(end - 900, 0), end)
    analysis.assess_point_vision(match, 2, end, 0, 0)
    analysis.find_fights(match)
    schemas = [
        {
            name: frame.schema
            for name, frame in one.to_dataframes(ON_REQUEST.keys() - COLLECTED).items()
        }
        for one in (match, decode.ParsedMatch())
    ]
    assert schemas[0] == schemas[1]
    return match.analyze()


def says(found, *phrases):
    assert len(found.caveats) == len(phrases), found.caveats
    return all(phrase in caveat for phrase, caveat in zip(phrases, found.caveats, strict=True))


def test_the_real_pre_game():
    found = everything(parsed_recording("dota_2024_pregame"))
    assert says(found, "stops before the horn") and found.map.source == "replay"
    assert {route.status for route in found.farming_routes} == {"unavailable"}
    assert {timing.source for timing in found.item_timings} == {"starting"}
    # Patch 7.35 gives each side two camps in its triangle, one of them ancient, and six outside.
    for team in (2, 3):
        own = [camp for camp in found.map.camps if camp.owner_team == team]
        areas = [camp.area for camp in own]
        assert [areas.count(area) for area in ("jungle", "triangle", "outer")] == [6, 2, 6]
        assert sorted(camp.area for camp in own if camp.camp_type == "ancient") == [
            "outer",
            "triangle",
        ]


def test_the_real_hero_selection():
    found = everything(parsed_recording("dota_2022_hero_selection"))
    assert says(found, "before the horn", "no combat log", "no positions", "no neutral", "towers")


def test_a_stored_match_gives_the_same():
    match = parsed()
    assert decode.load_json(match.to_json()).analyze() == match.analyze()
    assert pickle.loads(pickle.dumps(found := match.analyze())) == found


def test_the_releases_json_and_pickle():
    found = everything(pickle.loads(stored("0.1.0", "match.pickle")))
    assert found == decode.load_json(stored("0.1.0", "match.json")).analyze()
    assert says(found, "lacks -3:23 to -2:26") and len(found.lane_results) == 6
    # These files keep few log entries and snapshots, so nothing tells why the Aegis went.
    fates = rows(found.roshan_conversions, "aegis_fate", "aegis_end_tick")
    assert fates == [("unknown", 30977), ("game_end", 40031)]


def test_without_a_combat_log():
    found = everything(dataclasses.replace(parsed(), combat_log=[], smoke_events=[]))
    whole = parsed().analyze()
    assert says(found, "no combat log")
    fates = "aegis_fate", "aegis_end_tick"
    assert rows(found.roshan_conversions, *fates) == rows(whole.roshan_conversions, *fates)
    assert {one.analysis_status for one in found.roshan_conversions} == {"partial"}
    assert {v.neutral_kills for route in found.farming_routes for v in route.segments} == {None}


def test_what_only_left_out_is_not_taken_for_nothing():
    match = decode.parse(scripted().path, only=["smoke_events", *ON_REQUEST["item_timings"].needs])
    assert {"wards", "fights"} <= set(match.left_out) and parsed().left_out == []
    assert match.smoke_events and not {"smoke_events", "players"} & set(match.left_out)
    found = match.analyze()
    assert (found.smoke, found.item_timings) == ([], parsed().analyze().item_timings)
    assert found.caveats[0].startswith("The smokes' outcomes are unknown, since `only` left out")
    for ask in (analysis.build_ward_lives, lambda one: one.to_dataframes("ward_lives")):
        with pytest.warns(decode.ReplayWarning, match="left out .*wards"):
            ask(match)
    assert analysis.assess_point_vision(match, 2, 20_000, 9e4, 9e4).status == "incomplete"
    assert "left_out" in analysis.build_fight_timeline(match, 0, 9).evidence_gaps
    page = match.to_html()
    assert "The replay has no" not in page and "the replay has no" not in page
    assert "Some fields only" in page and "may have left out the kills of Roshan" in page


def test_a_cut_match():
    data = scripted().path.read_bytes()
    match = decode.parse(data[:-20_000])
    found, whole = everything(match), parsed().analyze()
    assert says(found, "before play ends") and match.game_end_tick < parsed().post_game_tick
    first, last = found.roshan_conversions
    assert (first, found.lane_results) == (whole.roshan_conversions[0], whole.lane_results)
    assert (last.aegis_fate, last.aegis_fate_source) == ("unknown", "replay_end")
    assert "replay_ends" in last.analysis_status_reasons
    assert all(ward.evidence_gaps == ["replay_ends"] for ward in found.wards if not ward.end_tick)


def test_a_gap_over_the_sixth_minute():
    data, whole = bytearray(scripted().path.read_bytes()), parsed().analyze()
    start = len(data) // 5
    data[start : start + len(data) // 8] = bytes(len(data) // 8)
    match = decode.parse(bytes(data), resume=True)
    (gap,), found = match.gaps, everything(match)
    lost = range(gap.last_good_tick + 1, gap.resume_tick)
    assert match.game_clock.tick_at(360) in lost and says(found, "The replay lacks")
    assert {tuple(result.evidence_gaps) for result in found.lane_results} == {("gap",)}
    assert rows(found.lane_results, "winner") == [("unknown",)] * 3 + rows(
        whole.lane_results[3:], "winner"
    )
    assert not any(point.tick in lost for route in found.farming_routes for point in route.points)
    assert {route.status for route in found.farming_routes} == {"partial"}
    timings = {(t.player_id, t.item): t for t in found.item_timings}
    bought = [timings[t.player_id, t.item] for t in whole.item_timings if t.tick in lost]
    assert {(t.tick, t.source) for t in bought} == {(gap.resume_tick, "earlier")}
    vanished = [ward for ward in found.wards if ward.end_tick == gap.resume_tick]
    assert {(ward.ending, *ward.evidence_gaps) for ward in vanished} == {("unknown", "gap")}
    assert found.smoke[-1].outcome == whole.smoke[-1].outcome == "won"
