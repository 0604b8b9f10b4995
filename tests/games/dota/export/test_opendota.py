"""`to_opendota()` against what OpenDota really gave, and Valve's real metadata file."""

import json
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from functools import cache

import pytest
from google.protobuf.json_format import MessageToDict

from runtime import decode, encode
from runtime._core.spec.protobuf import built_in_protos
from runtime._games.dota.export.opendota_api import add_derived
from runtime._games.dota.model.economy import StartingItem
from runtime._support.bundled import SPECS
from tests.support.scripted import parsed, scripted
from tests.support.shared import ROOT, recording, shared

# Objects whose keys are data.
MAPS = re.compile(
    r"""(cosmetics|\w+_word_counts|deaths_pos|lane_pos|obs|sen|actions|pings|purchase|\w+_reasons
    |killed|killed_by|\w+_uses|\w+_targets|hero_hits|damage|damage_taken|damage_inflictor\w*|runes
    |kill_streaks|multi_kills|life_state|healing|\w*purchase_time|item_win|item_usage)(\.\*)*$""",
    re.VERBOSE,
)


def real(name):
    return json.loads(shared(f"reference/opendota/{name}.json").read_text("utf-8"))


def shape(value, path="", found=None):
    """The types at each path. A null is as good as no key."""
    found = defaultdict(set) if found is None else found
    if value is not None:
        found[path].add(type(value).__name__)
    for one in value if isinstance(value, list) else ():
        shape(one, f"{path}[]", found)
    for key, one in value.items() if isinstance(value, dict) else ():
        is_map = MAPS.fullmatch(re.sub(r"^.*\.(?=\w)", "", path))
        shape(one, f"{path}.{'*' if is_map else key}".lstrip("."), found)
    return found


@cache
def ours():
    """Of the scripted matches, and of one with the facts that the script leaves out."""
    match = parsed()
    rare = {"repicked": False, "performance_others": {"greevils_greed_gold": 3}}
    rare |= {"purchase": {"gem": 1}, **with_charges(("tango", 6))}
    old = replace(
        match,
        players=[replace(player, **rare) for player in match.players],
        chat=[replace(line, speaker_name="Player 1") for line in match.chat],
        radiant_win=not match.radiant_win,
        **dict.fromkeys(("cluster", "series_id", "series_type", "match_seq_num"), 1),
    )
    found = defaultdict(set)
    for one in (match, parsed("all_pick"), old):
        shape(json.loads(json.dumps(one.to_opendota(), allow_nan=False)), "", found)
    return found


def misfits(name):
    """Paths that we lack, without what is under them, and paths of another type."""
    theirs = shape(real(name))
    missing = [path for path in theirs if path not in ours()]
    tops = {p for p in missing if not any(p.startswith((f"{m}.", f"{m}[")) for m in missing)}
    # JavaScript writes a whole float as an integer.
    fitting = {p: types | ({"int"} if "float" in types else set()) for p, types in ours().items()}
    return tops, {path for path in theirs if path in fitting and theirs[path] - fitting[path]}


def documented_as_absent():
    text = (ROOT / "docs/exports.md").read_text("utf-8").partition("### Keys that are left out")[2]
    return set(re.findall(r"`([\w.\[\]]+)`", text.partition("\n## ")[0]))


def test_every_key_nesting_and_type_of_the_parsers_output():
    assert misfits("1781962623_parsed") == (set(), set())
    assert len(shape(real("1781962623_parsed"))) > 180


def test_and_of_the_version_before_it_but_for_two_keys_that_became_text():
    assert misfits("7490235544_parsed") == (
        set(),
        {"objectives[].key", "players[].runes_log[].key"},
    )


def test_the_docs_list_just_the_keys_of_the_api_that_we_lack():
    always_null = {"metadata", "skill", "players[].additional_units"}
    missing, other_type = always_null - ours().keys(), set()
    for name in ("1781962623_output", "4080856812_output", "7490235544_api"):
        lacking, differing = misfits(name)
        missing |= lacking
        other_type |= differing
    assert missing == documented_as_absent()
    assert other_type == {"objectives[].key", "players[].runes_log[].key", "players[].pings"}


def test_each_player_has_the_keys_that_every_real_one_has():
    for name in ("1781962623_parsed", "7490235544_parsed"):
        usual = set.intersection(*map(set, real(name)["players"])) - {"repicked"}
        for player in parsed("real_schema").to_opendota()["players"]:
            assert usual <= player.keys()


def test_the_specs_measure_of_a_full_lane_is_the_apis():
    lanes = tomllib.loads((SPECS / "dota2_match.toml").read_text())["lanes"]
    for player in real("1781962623_output")["players"]:
        gold = player["gold_t"][player["times"].index(lanes["seconds"])]
        assert player["lane_efficiency"] == gold / lanes["full_gold"]["value"]


@pytest.mark.parametrize("name", ["1781962623_output", "4080856812_output"])
def test_the_derived_keys_come_out_as_the_api_had_them(name):
    of_match = {"all_word_counts", "throw", "loss", "comeback", "stomp"}
    of_player = """item_usage item_win tower_kills necronomicon_kills purchase_tpscroll purchase_gem
        purchase_ward_observer purchase_ward_sentry lose abandons actions_per_min"""
    of_player = of_player.split()
    theirs, again = real(name), real(name)
    for key in of_match:
        again.pop(key, None)
    for player in again["players"]:
        for key in of_player:
            player.pop(key, None)
    add_derived(again)
    assert {key: again.get(key) for key in of_match} == {key: theirs.get(key) for key in of_match}
    for one, other in zip(again["players"], theirs["players"], strict=True):
        assert [*map(one.get, of_player)] == [*map(other.get, of_player)]


@pytest.mark.parametrize("name", ["captains", "all_pick"])
def test_the_values_are_the_scripts(name):
    match, truth = parsed(name).to_opendota(), scripted(name).truth
    assert (match["version"], match["match_id"]) == (22, truth.match_id)
    said = [(c["slot"], c["key"]) for c in match["chat"] if c["type"] == "chat" and "slot" in c]
    public = [c for c in truth.facts["chat"] if c.channel == 11 and c.player is not None]
    assert said == [(line.player, line.text) for line in public] != []
    for slot, player in enumerate(match["players"]):
        assert player["player_slot"] == (slot if slot < 5 else 123 + slot)
        assert player["hero_id"] == truth.players[slot].hero_id
        assert player["times"] == list(range(0, truth.duration + 1, 60))[: len(player["gold_t"])]

        def own(kind, slot=slot):
            return [fact for fact in truth.facts[kind] if fact.player == slot]

        assert [r["key"] for r in player["runes_log"]] == [str(r.type) for r in own("rune_use")]
        assert player["pings"].get("0", 0) == len(own("ping"))
        assert len(player["buyback_log"]) == len(own("buyback"))
        wards = [ward for ward in own("ward") if ward.kind == "observer"]
        assert len(player["obs_log"]) == len(wards)
        for row, ward in zip(player["obs_log"], wards, strict=True):
            assert row["ehandle"] == ward.handle and abs(row["time"] - ward.time) <= 1
            cells = [(along + 16384) / 128 for along in ward.place]
            assert [row["x"], row["y"]] == pytest.approx(cells, abs=0.051)
            x, y = json.loads(row["key"])
            assert player["obs"][str(x)][str(y)]
        assert not any(key.startswith("item_") for key in player["item_uses"])


def with_charges(*items):
    """A player's fields, for starting items given as name and charges."""
    return {
        "starting_items": [StartingItem(5, -80, 0, f"item_{name}", n) for name, n in items],
        "purchase_log": [
            decode.CombatLogEntry(5, "PURCHASE", -80, value_name=f"item_{name}")
            for name, _ in items
        ],
    }


def test_a_starting_item_has_charges_only_beyond_those_of_one_purchase():
    items = with_charges(
        ("tango", 3), ("tango", 6), ("clarity", 1), ("clarity", 2), ("boots", None)
    )
    match = decode.ParsedMatch(players=[decode.ParsedPlayer(0, **items)])
    log = match.to_opendota()["players"][0]["purchase_log"]
    assert [row.get("charges") for row in log] == [None, 6, None, 2, None]
    assert log[1] == {"time": -80, "key": "tango", "charges": 6}


def test_the_result_shares_nothing_with_the_match():
    match = parsed()
    result = match.to_opendota()
    result["players"][0]["damage_targets"]["null"].clear()
    result["objectives"][0].clear()
    assert match.players[0].damage_targets["null"] and match.objectives[0]


def test_the_real_metadata_file_decodes_to_the_last_field():
    data = shared("reference/metadata/8010031109.meta").read_bytes()
    expected = json.loads(shared("reference/metadata/8010031109_meta.json").read_text("utf-8"))
    message = built_in_protos().parse("CDOTAMatchMetadataFile", data)
    found = MessageToDict(message, preserving_proto_field_name=True)
    assert found.pop("private_metadata")
    assert found == expected

    builder = encode.ReplayBuilder.from_replay(recording("dota_2024_pregame"))
    builder.at(builder.tick + 2).message("DOTA_UM_MatchMetadata", data)
    match = decode.parse(builder.to_bytes())
    assert match.match_id == 8010031109
    listed = [p for team in expected["metadata"]["teams"] for p in team.get("players", [])]
    assert {
        p["player_slot"]: p["ability_upgrades_arr"] for p in match.to_opendota()["players"]
    } == {p["player_slot"]: p["ability_upgrades"] for p in listed}
