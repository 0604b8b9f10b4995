"""The analyses against gem's, field by field, on the scripted match.

A field that differs must be in the table under "Analysis" in docs/from-gem.md, and each field there
must differ. test_truth.py holds those fields to the script.
"""

import json
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pytest

from runtime import analysis
from tests.support.peers import run_peer
from tests.support.scripted import once, parsed, scripted
from tests.support.shared import ROOT

OFFSET, A_SECONDS_WALK = 16384, 400
LACKING = object()
# What is read from a snapshot, which each parser takes at its own moment of a second, with how far
# that can move it. A teleport or a camp's edge moves it further now and then.
SAMPLED = {
    r"(sample|position|visit\.start|visit\.end)_(age_)?ticks?$": 30,
    r"[._][xy]$|distance|spread": 2 * A_SECONDS_WALK,
    r"sample_count$|duration_seconds$": 2,
    r"visit\.window_": 100,
    r"max_sample_gap_ticks$": 30,
    r"visit\.(evidence_reasons|evidence_strength|start_reason|end_reason|position_coverage)$": 0,
}


@cache
def by_gem():
    script = Path(__file__).with_name("run_gem.py").read_text()
    return json.loads(
        once("captains-gem-analysis", lambda: run_peer("gem", script, scripted().path))
    )


def touches_the_pause(first, last):
    (pause,) = parsed().game_clock.pauses
    return first < pause.end_tick + 900 and pause.start_tick < last


def pairs():
    """Yield a name, gem's result and ours, for all but what the pause bears on."""
    match, theirs = parsed(), by_gem()
    ours, whole = match.analyze(), theirs["analysis"]
    yield "smoke", whole["smoke"], ours.smoke
    for one, own in zip(whole["roshan_conversions"], ours.roshan_conversions, strict=True):
        if touches_the_pause(own.rosh_tick, own.aegis_eval_end_tick):
            one = {k: v for k, v in one.items() if re.match("rosh|holder|aegis_(?!eval)", k)}
        yield "roshan", one, own
    fights = {fight.first_death_tick: fight for fight in ours.fight_positioning}
    for one in whole["fight_positioning"]:
        if not touches_the_pause(one["start_tick"], one["end_tick"]):
            yield "positioning", one, fights[one["first_death_tick"]]
    for route, own in zip(whole["farming_routes"], ours.farming_routes, strict=True):
        yield "route", {k: v for k, v in route.items() if k not in ("points", "segments")}, own
        for one in route["segments"]:
            for visit in own.segments:
                ends = visit.start_tick - one["start_tick"], visit.end_tick - one["end_tick"]
                if max(map(abs, ends)) < 30:
                    yield "visit", {k: v for k, v in one.items() if k != "points"}, visit
    for one in theirs["timelines"]:
        if not touches_the_pause(*(ticks := (one["start_tick"], one["end_tick"]))):
            yield "timeline", one, analysis.build_fight_timeline(match, *ticks)
    for one in theirs["point_vision"]:
        where = one["team"], one["tick"], one["x"] - OFFSET, one["y"] - OFFSET
        own = analysis.assess_point_vision(match, *where, target_player_id=one["target_player_id"])
        one["sources"].sort(key=lambda source: (source["kind"], source["player_id"]))
        own.sources.sort(key=lambda source: (source.kind, source.player_id))
        yield "vision", one, own
    impacts = [analysis.ward_vision_impact(ward, match) for ward in match.wards]
    yield "ward_vision_impact", theirs["ward_impact"], impacts
    yield "ability_hits", theirs["ability_hits"], analysis.group_ability_hits(match.combat_log)
    for x, y, region in theirs["regions"]:
        yield "region_of", region, ours.map.region_of(x, y)


def leaves(path, theirs, ours):
    if isinstance(theirs, dict) and hasattr(ours, "__dataclass_fields__"):
        # A log entry or a fight is the parser's, so it is enough that it is the same one.
        keys = {"tick", "log_type"} if "log_type" in theirs else theirs
        for key in {"first_death_tick"} if path.endswith("first_fight") else keys:
            yield from leaves(f"{path}.{key}", theirs[key], getattr(ours, key, LACKING))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours) > 0:
        for pair in zip(theirs, ours, strict=True):
            yield from leaves(path, *pair)
    elif re.search(r"[._][xy]$", path) and theirs is not None:
        yield path, theirs - OFFSET, ours
    else:
        yield path, theirs, ours


def agree(theirs, ours, tolerance):
    if ours is None:
        return theirs in (None, 0, "", -1)
    if isinstance(theirs, int | float) and isinstance(ours, int | float):
        return abs(theirs - ours) <= tolerance + 1e-4
    return theirs == ours


@cache
def compared():
    """Count the values of each field, and list those that differ."""
    counts, differences = Counter(), defaultdict(list)
    for path, theirs, ours in (leaf for pair in pairs() for leaf in leaves(*pair)):
        counts[path] += 1
        tolerance = next((by for field, by in SAMPLED.items() if re.search(field, path)), 0)
        if not agree(theirs, ours, tolerance):
            differences[path].append((theirs, ours))
    for path in list(differences):
        is_sampled = any(re.search(field, path) for field in SAMPLED)
        if is_sampled and len(differences[path]) <= 0.1 * counts[path]:
            del differences[path]
    return counts, differences


def documented():
    page = (ROOT / "docs" / "from-gem.md").read_text("utf-8")
    section = page.partition("\n### Analysis\n")[2].partition("\n## ")[0]
    cells = (line.split("|")[2] for line in section.splitlines() if line.startswith("| "))
    return {field for cell in cells for field in re.findall(r"`(.+?)`", cell)}


def test_the_fields_that_differ_are_those_that_the_docs_list():
    counts, differences = compared()
    assert len(counts) > 280 and counts["visit.neutral_kills"] > 15
    assert {
        path: str(values[:2])[:200]
        for path, values in differences.items()
        if path not in documented()
    } == {}
    assert documented() - differences.keys() == set()


@pytest.mark.parametrize("path", ["region_of", "ward_vision_impact", "vision.sources"])
def test_what_should_seldom_differ_does(path):
    counts, differences = compared()
    total = max(counts[path], counts[f"{path}.kind"])
    assert len(differences[path]) < 0.07 * total


def test_the_pause_eats_gems_window_and_not_ours():
    (pause,) = parsed().game_clock.pauses
    theirs = by_gem()["analysis"]["roshan_conversions"][0]
    ours = analysis.build_rosh_conversions(parsed())[0]
    assert theirs["aegis_eval_end_tick"] == ours.aegis_end_tick + 120 * 30
    whole = theirs["aegis_eval_end_tick"] + pause.end_tick - pause.start_tick
    assert ours.aegis_eval_end_tick == min(whole, ours.extended_end_tick)


def test_gems_fixed_camps_miss_kills_that_the_replays_own_do_not():
    routes = by_gem()["analysis"]["farming_routes"]
    theirs = sum(visit["neutral_kills"] for route in routes for visit in route["segments"])
    routes = analysis.build_farming_routes(parsed())
    ours = sum(visit.neutral_kills for route in routes for visit in route.segments)
    assert theirs < ours == sum(farm.kills for farm in scripted().truth.all("farm"))


def test_timelines_differ_only_by_absorbed_damage_and_meepos_clones(spec_file):
    as_gem = spec_file("[match_ids]\nabsorbed_damage = 99\n")
    for theirs in by_gem()["timelines"]:
        if not touches_the_pause(*(ticks := (theirs["start_tick"], theirs["end_tick"]))):
            ours = analysis.build_fight_timeline(parsed(), *ticks, specs=as_gem)
            deaths = [death for death in theirs["deaths"] if death["killer"] != death["victim"]]
            found = leaves("", {**theirs, "deaths": deaths}, ours)
            differing = {
                path for path, *pair in found if pair != ["others", ""] and not agree(*pair, 0)
            }
            assert differing <= {".rewards.victims"}


def test_the_sources_of_sight_that_only_gem_has_are_dead():
    players, extra = scripted().truth.players, []
    for theirs in by_gem()["point_vision"]:
        where = theirs["team"], theirs["tick"], theirs["x"] - OFFSET, theirs["y"] - OFFSET
        ours = {source.name for source in analysis.assess_point_vision(parsed(), *where).sources}
        for source in theirs["sources"]:
            is_well_within = source["distance"] < source["vision_radius"] - A_SECONDS_WALK
            if is_well_within and source["name"] not in ours:
                extra.append(players[source["player_id"]].history.at("health", theirs["tick"]))
    assert set(extra) == {0}
