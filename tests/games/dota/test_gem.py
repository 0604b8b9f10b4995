"""`decode.parse()` against `gem.parse()`, field by field, on the scripted match.

docs/from-gem.md is the list of differences: a field that differs must have a row in its table, and
a row must name fields that do differ. Those fields are held to the script's truth by other tests.
"""

import json
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from copy import deepcopy
from functools import cache, partial

import pytest

from tests.support.peers import run_peer
from tests.support.scripted import once, parsed, scripted
from tests.support.shared import ROOT

NAMES = ["captains", "real_schema"]
_RUN_GEM = "import gem, json, sys; json.dump(gem.to_dict(gem.parse(sys.argv[1])), sys.stdout)"
_WORLD_OFFSET, _A_SECONDS_WALK = 16384, 400
_RISING = ("total_earned_gold_t", "total_earned_xp_t", "lh_t", "dn_t", "xp_t", "max_hp_t")
_DENSE = (
    *_RISING,
    "times",
    "position_log",
    "gold_t",
    "net_worth_t",
    "hp_t",
    "mana_t",
    "max_mana_t",
)
_DAMAGE_TYPES = {0: "others", 1: "physical", 2: "magical", 4: "pure"}
_LACKING = object()


@cache
def by_gem(name):
    return json.loads(once(f"{name}-gem", lambda: run_peer("gem", _RUN_GEM, scripted(name).path)))


def _log_order(get):
    """Within a tick, each parser has its own place for the entries that it adds."""
    is_added = get("timestamp_s") is None
    return get("tick"), is_added, is_added and (get("value") or 0)


def _is_apart(get, pause):
    return get("end_tick") <= pause.start_tick or get("first_death_tick") > pause.end_tick + 900


class Comparison:
    """Walks gem's result. The general rules at the top of docs/from-gem.md are applied here."""

    def __init__(self):
        self.fields = Counter()
        self.differences = defaultdict(list)

    def compare(self, path, theirs, ours):
        if isinstance(theirs, dict) and hasattr(ours, "__dataclass_fields__"):
            self._compare_records("combat_log" if "log_type" in theirs else path, theirs, ours)
        elif isinstance(theirs, list) and ours is not _LACKING and len(theirs) == len(ours):
            for pair in zip(theirs, ours, strict=True):
                self.compare(path, *pair)
        else:
            self.fields[path] += 1
            if not self._agree(path, theirs, ours):
                self.differences[path].append((theirs, ours))

    def _compare_records(self, path, theirs, ours):
        for key, value in theirs.items():
            own = getattr(ours, key, _LACKING)
            if key.startswith("_") or (path == "players" and key in _DENSE):
                continue
            if key == "combat_log":
                value = sorted(value, key=lambda row: _log_order(row.get))
                own = sorted(own, key=lambda row: _log_order(partial(getattr, row)))
            elif key == "fights":
                (pause,) = ours.game_clock.pauses
                value = [fight for fight in value if _is_apart(fight.get, pause)]
                own = [fight for fight in own if _is_apart(partial(getattr, fight), pause)]
            self.compare(f"{path}.{key}".lstrip("."), value, own)

    def _agree(self, path, theirs, ours):
        if ours is None:
            return theirs in (None, 0, "", -1)
        if re.search(r"[._][xy]$", path) and theirs is not None:
            theirs -= _WORLD_OFFSET
            if path.startswith(("fights", "smoke_events")):
                return abs(theirs - ours) < _A_SECONDS_WALK
        if isinstance(theirs, float) and isinstance(ours, int | float):
            return math.isclose(theirs, ours, abs_tol=1e-4)
        return theirs == (json.loads(json.dumps(ours)) if isinstance(ours, dict) else ours)


@cache
def compared(name):
    comparison = Comparison()
    comparison.compare("", by_gem(name), parsed(name))
    return comparison


def documented():
    """The fields of each row."""
    lines = (ROOT / "docs" / "from-gem.md").read_text("utf-8").splitlines()
    cells = (line.split("|")[1] for line in lines if line.startswith("| `"))
    return [set(re.findall(r"`(.+?)`", cell)) for cell in cells]


@pytest.mark.parametrize("name", NAMES)
def test_gem_reads_the_whole_match(name):
    theirs, truth = by_gem(name), scripted(name).truth
    assert (theirs["parse_error"], theirs["duration"]) == (None, truth.duration)
    assert [player["hero_name"] for player in theirs["players"]] == [p.hero for p in truth.players]


@pytest.mark.parametrize("name", NAMES)
def test_every_difference_is_documented(name):
    comparison, known = compared(name), set().union(*documented())
    assert len(comparison.fields) > 400
    differences = comparison.differences.items()
    assert {path: str(pairs[0])[:200] for path, pairs in differences if path not in known} == {}


def test_every_documented_difference_is_real():
    found = {path for name in NAMES for path in compared(name).differences}
    assert [fields for fields in documented() if fields.isdisjoint(found)] == []


def _without_illusions(theirs, ours):
    merged = Counter()
    for name, count in ours.items():
        merged[name.removeprefix("illusion_")] += count
    return theirs == merged


def _has_more(theirs, ours):
    ours = json.loads(json.dumps(ours))
    return all(value == pytest.approx(ours[key], abs=0.051) for key, value in theirs.items())


def _but_for_the_key(their_key, our_key):
    return lambda theirs, ours: (
        {our_key if k == their_key else k: theirs[k] for k in theirs} == ours
    )


def _is_just_after(theirs, ours):
    return 0 < theirs - ours < 30


_ONLY_SO = {
    "combat_log.damage_type": lambda theirs, ours: theirs in ("", _DAMAGE_TYPES[ours]),
    "combat_log.game_time_s": lambda theirs, ours: theirs is None and ours < 0,
    "combat_log.gold_reason": lambda theirs, ours: ours is None,
    "combat_log.log_type": lambda theirs, ours: theirs == "UNKNOWN",
    "combat_log.tick": _is_just_after,
    "players.times_min": _is_just_after,
    "players.gold_ledger.per_minute.tick": _is_just_after,
    "fights.deaths": lambda theirs, ours: theirs == ours + 1,
    "players.damage_by_type": _but_for_the_key("others", "other"),
    "players.damage_taken_by_type": _but_for_the_key("others", "other"),
    "players.damage_taken": _but_for_the_key("", "dota_unknown"),
    "players.killed": _without_illusions,
    "players.final_items": _has_more,
    "players.max_hero_hit": _has_more,
    "players.obs_left_log": _has_more,
    "players.sen_left_log": lambda theirs, ours: _has_more(
        {key: value for key, value in theirs.items() if key != "attackername"}, ours
    ),
    "players.total_deaths_t_min": lambda theirs, ours: theirs > ours or ours - theirs == 1,
    "camp_stacks.player_id": lambda theirs, ours: theirs is None,
    "roshans.drops": lambda theirs, ours: theirs == [],
}


@pytest.mark.parametrize("name", NAMES)
def test_fields_differ_only_as_the_docs_say(name):
    differences = compared(name).differences
    for path, is_explained in _ONLY_SO.items():
        assert [pair for pair in differences.get(path, ()) if not is_explained(*pair)] == [], path


@pytest.mark.parametrize("name", NAMES)
def test_fields_that_depend_on_the_very_second_seldom_differ(name):
    comparison = deepcopy(compared(name))
    # Like OpenDota, gem counts what was absorbed.
    del comparison.differences[path := "players.total_hero_damage_t_min"], comparison.fields[path]
    for theirs, ours in zip(
        by_gem(name)["players"], parsed(name).to_opendota()["players"], strict=True
    ):
        comparison.compare(path, theirs["total_hero_damage_t_min"], ours["hero_damage_t"])
    for path, pairs in comparison.differences.items():
        if path.startswith(("fights.players.", "players.total_")):
            assert len(pairs) < 0.15 * comparison.fields[path], path


@pytest.mark.parametrize("name", NAMES)
def test_gem_counts_one_more_death_in_each_fight_in_which_meepo_dies(name):
    meepo = parsed(name).find_player("Meepo")
    assert len(compared(name).differences["fights.deaths"]) == meepo.deaths


@pytest.mark.parametrize("name", NAMES)
def test_gem_swaps_the_killers_of_two_wards_and_no_others(name):
    first, second = compared(name).differences["wards.killer"]
    assert first == second[::-1]


@pytest.mark.parametrize("name", NAMES)
def test_gem_splits_the_paused_fight_in_two(name):
    (pause,) = parsed(name).game_clock.pauses
    ours = parsed(name).fight_at_tick(pause.start_tick + 30)
    span = range(ours.first_death_tick, ours.last_death_tick + 1)
    halves = [fight for fight in by_gem(name)["fights"] if fight["first_death_tick"] in span]
    assert (len(halves), sum(fight["deaths"] for fight in halves)) == (2, ours.deaths)


@pytest.mark.parametrize("name", NAMES)
def test_snapshots_agree_though_they_are_taken_at_other_ticks(name):
    for theirs, ours in zip(by_gem(name)["players"], parsed(name).players, strict=True):
        theirs = {
            **theirs,
            "position_log": [
                (x - _WORLD_OFFSET, y - _WORLD_OFFSET) for _, x, y in theirs["position_log"]
            ],
        }
        afters = [min(bisect_left(ours.times, t), len(ours.times) - 1) for t in theirs["times"]]
        assert len(afters) > scripted(name).truth.duration / 2
        for field in set(_DENSE) - {"times"}:
            own = getattr(ours, field)
            own = [row[1:] for row in own] if field == "position_log" else own
            around = [own[max(after - 1, 0) : after + 1] for after in afters]
            pairs = list(zip(theirs[field], around, strict=True))
            if field in _RISING:
                assert all(near[0] <= value <= near[-1] for value, near in pairs), field
            else:
                # A value can come and go between two of our snapshots.
                hits = sum(any(close(value, one) for one in near) for value, near in pairs)
                assert hits > 0.9 * len(pairs), field


def close(one, other):
    return one == other or (isinstance(one, float) and math.isclose(one, other, abs_tol=1e-3))
