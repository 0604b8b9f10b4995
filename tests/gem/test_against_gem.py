"""`runtime.gem` against the installed gem: its names, its results, and what scripts print."""

import json
import re
import warnings
from collections import defaultdict
from fnmatch import fnmatch
from functools import cache
from importlib import import_module
from pathlib import Path

import pyarrow
import pytest

import runtime.gem as gem
from runtime.gem._json import _loader
from runtime.gem._records import from_ours
from tests.gem import driver
from tests.query.scripts import CREEP, dota
from tests.support.peers import run_peer
from tests.support.scripted import once, parsed, run_folder, scripted
from tests.support.shared import ROOT

_RUN = "import runpy, sys; runpy.run_path(sys.argv[1])['main'](*sys.argv[2:])"
_SHORT_BYTES = 30_000

DECODER = ("gem.binary*", "gem.schema*")
"""gem's own decoder, for which there is `runtime.decode`."""
PARTS_OF_PARSE = (
    *("gem.combat.aggregator", "gem.catalog.units", "gem.results.assembly", "gem.results.derived"),
    *("gem.results.permanent_buffs", "gem.extractors.gold_ledger", "gem.extractors.intervals"),
    *("gem.extractors.lane", "gem.extractors.smoke_vision", "gem.extractors.visibility"),
)
"""Modules with the steps by which gem builds a match."""
EXCEPTIONS = {
    # More of those steps.
    *("CombatLogProcessor", "opendota_translate", "build_parsed_match", "detect_fights"),
    *("StackCredit", "credit_stacks", "resolve_killers", "NeutralCampExtractor.credits"),
    *("PlayerExtractor.interval_samples", "PlayerExtractor.lane_samples"),
    *("EntityTracker", "GameClockTracker", "game_clock_for", "game_build_from_game_dir"),
    *("GameEventManager", "GameEventSchema", "ReplayParser.game_event_manager"),
    "ReplayParser.combat_log",
    # What feeds these with messages. Here the parser makes them.
    *("GameEvent.", "EntityManager.", "EntityManager.on_baseline_updated"),
    *("EntityManager.on_class_info", "EntityManager.on_packet_entities"),
    *("EntityManager.on_server_info", "StringTables.clear"),
    # These are `decode`'s, which take gem's arguments and more, or have more defaults.
    *("StringTables.", "StringTableItem.", "handle_create.", "handle_update."),
    "parse_string_table.",
}


def _events():
    builder = dota()
    creep = builder.create(CREEP, {"m_iHealth": 3})
    builder.at(2)
    builder.event("hit", damage=3, name="x", who=1)
    builder.event("miss", damage=1.5, by=2**40)
    builder.at(4)
    builder.combat_log(type=0, value=3, location_x=100.0, location_y=-50.0, damage_type=8)
    builder.combat_log(type=8, value=2**32 - 5, damage_type=2)
    for tick, act in enumerate((creep.leave, lambda: creep.update({"m_iHealth": 2}), creep.delete)):
        builder.at(6 + tick)
        act()
    return builder.to_bytes()


@cache
def folder():
    """The files that the scripts read."""
    path, whole = run_folder() / "gem-scripts", scripted().path.read_bytes()

    def make():
        (path / "replays" / "more").mkdir(parents=True, exist_ok=True)
        (path / "match.dem").write_bytes(whole)
        (path / "events.dem").write_bytes(_events())
        for name in ("a.dem", "more/b.dem"):
            (path / "replays" / name).write_bytes(whole[:_SHORT_BYTES])
        (path / "ours.json").write_text(gem.to_json(abridged()))

    once("gem-scripts", make)
    return path


def ours():
    return from_ours(parsed())


def abridged():
    """Our match with the start of each long list, which saves gem seconds."""
    match = ours()
    match.players = match.players[:1]
    for name in ("combat_log", "courier_snapshots"):
        del getattr(match, name)[300:]
    return match


@cache
def by_gem():
    arguments = driver.__file__, folder(), Path(pyarrow.__file__).parents[1]
    return json.loads(once("gem-driver", lambda: run_peer("gem", _RUN, *arguments)))


@cache
def stored_by_gem():
    return json.loads(by_gem()["json"])


@cache
def corrections():
    """What the docs put in backticks where they list gem's mistakes."""
    page = (ROOT / "docs" / "from-gem.md").read_text("utf-8")
    return set(re.findall(r"`(.+?)`", page.split("\n## Where gem is wrong\n")[1].split("\n## ")[0]))


def test_every_name_is_here_with_the_same_arguments():
    differing, compared = set(), 0
    for module_name, names in by_gem()["surface"].items():
        if any(fnmatch(module_name, pattern) for pattern in (*DECODER, *PARTS_OF_PARSE)):
            continue
        module = import_module(f"runtime.{module_name}")
        for name, members in names.items():
            if not hasattr(module, name):
                differing.add(name)
                continue
            own = json.loads(json.dumps(driver.describe(getattr(module, name))))
            differing |= {f"{name}.{key}" for key in members if own.get(key) != members[key]}
            compared += len(members)
    differing |= set(by_gem()["attributes"]) - set(driver.attributes(gem, folder() / "match.dem"))
    assert sorted(differing) == sorted(EXCEPTIONS)
    assert compared > 2000


def test_all_lists_what_gems_does_and_none_of_that_is_an_exception():
    assert sorted(gem.__all__) == sorted(by_gem()["surface"]["gem"])
    assert {name.partition(".")[0] for name in EXCEPTIONS}.isdisjoint(gem.__all__)


def printed(script):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(holds only what came up to|missing.dem is left out)")
        own = driver.run_script(script, gem, ours(), folder())
    return own.splitlines(), by_gem()["printed"][script.stem].splitlines()


@pytest.mark.parametrize("script", driver.SCRIPTS, ids=lambda path: path.stem)
def test_a_script_prints_the_same_with_either_import(script):
    own, theirs = printed(script)
    assert len(theirs) > 3
    if script.stem == "corrections":
        assert set(own).isdisjoint(theirs)
        assert {line.split()[0] for line in own} <= corrections()
    else:
        assert own == theirs


def _differences(path, theirs, own, found):
    if isinstance(theirs, list) and len(theirs) == len(own):
        for pair in zip(theirs, own, strict=True):
            _differences(path, *pair, found)
    elif isinstance(theirs, dict) and theirs.keys() == own.keys() and not path.endswith("killed"):
        path = "combat_log" if "log_type" in theirs else path
        for key in theirs:
            _differences(f"{path}.{key}".lstrip("."), theirs[key], own[key], found)
    elif theirs != own or type(theirs) is not type(own):
        found[path].append((theirs, own))


def test_the_match_differs_only_by_the_corrections():
    own = gem.to_dict(ours())
    theirs = {name: stored_by_gem()[name] for name in own}
    for one in (theirs, own):
        added = [entry for entry in one["combat_log"] if entry["timestamp_s"] is None]
        added.sort(key=lambda entry: (entry["log_type"], entry["target_name"]))
        one["combat_log"] = [e for e in one["combat_log"] if e["timestamp_s"] is not None] + added
    found = defaultdict(list)
    _differences("", theirs, own, found)
    # One more fight, and other snapshots.
    by_rule = r"fights|players\.(\w+_t|times|position_log|_ability_snapshots)"
    unlisted = {
        path: str(pairs[0])[:200]
        for path, pairs in found.items()
        if not re.fullmatch(by_rule, path)
        and corrections().isdisjoint([path, path.rpartition(".")[0]])
    }
    assert unlisted == {}
    assert len(found) > 20


@cache
def loaded():
    return gem.from_dict(stored_by_gem())


def test_json_that_gem_stored_loads_whole():
    again = gem.to_dict(loaded())
    assert again == {name: stored_by_gem()[name] for name in again}
    assert stored_by_gem().keys() - again.keys() == {"schema_version", "gem_version", "analysis"}
    assert loaded().combat_log[0].log_type is gem.combat.CombatLogType.UNKNOWN
    assert loaded().players[0].position_log[0] == (3525, 9621.0, 10067.0)
    assert 15 in loaded().players[0].final_items


def test_a_match_that_gem_stored_can_be_analysed():
    results, theirs = gem.analyze(loaded()), stored_by_gem()["analysis"]
    assert gem.to_dict(results.smoke) == theirs["smoke"]
    fates = [(one["aegis_fate"], one["holder_name"]) for one in theirs["roshan_conversions"]]
    assert [(one.aegis_fate, one.holder_name) for one in results.roshan_conversions] == fates
    own, moment = (
        results.fight_positioning[0].snapshots[0],
        theirs["fight_positioning"][0]["snapshots"][0],
    )
    assert gem.to_dict(own.radiant) == pytest.approx(moment["radiant"])
    assert [f.deaths for f in gem.find_fights(loaded())] == [f.deaths for f in parsed().fights]
    assert gem.ability_level_at_tick(loaded().players[0], "venomancer_plague_ward", 12675) == 1
    route = results.farming_routes[0]
    assert (route.segments, route.status, route.status_reasons) == ([], "unavailable", ["no_camps"])


def test_the_same_records_give_the_same_tables(monkeypatch):
    results = _loader(gem.MatchAnalysis)(stored_by_gem()["analysis"])
    for function, made in {
        "build_rosh_conversions": results.roshan_conversions,
        "build_farming_routes": results.farming_routes,
        "build_fight_positioning": results.fight_positioning,
    }.items():
        monkeypatch.setattr(gem.analysis, function, lambda _, made=made: made)
    own, theirs = driver.tables(gem, loaded()), by_gem()["tables"]
    assert list(own) == list(theirs)
    assert [name for name in own if own[name] != theirs[name]] == []


def test_gem_reads_our_json_and_makes_the_same_tables_of_it():
    own, theirs = driver.tables(gem, abridged(), driver.GROUPS[1:]), by_gem()["tables_of_ours"]
    assert [name for name in theirs if own[name] != theirs[name]] == []
    assert len(theirs) == 30
