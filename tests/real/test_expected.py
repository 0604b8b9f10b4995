"""The real recordings, against what independent parsers read from them."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict

import pytest

import runtime.decode as decode
from tests.support.shared import RECORDINGS, expected_rows, expected_summary, recording
from tests.support.views import assert_same, everything, values

pytestmark = pytest.mark.parametrize("name", RECORDINGS)

# The other parsers ignore these entities' alternate baselines. test_recordings.py checks ours.
WRONG_IN_OTHER_PARSERS = {"cs2_14011": {141, 153, 171, 177}}

# The other two were hosted at home, and state none.
BUILDS = {
    "cs2_14011": 14011,
    "cs2_14132": 14132,
    "cs2_14160": 14160,
    "deadlock_2024_midgame": 5186,
    "dota_2022_hero_selection": 5361,
}


def close(got, want):
    if isinstance(want, list):
        return len(got) == len(want) and all(map(close, got, want))
    if isinstance(got, float):
        return got == want or abs(got - want) <= 1e-5 * max(abs(want), 1)
    return got == want and isinstance(got, bool) == isinstance(want, bool)


def check_field(got_name, got, name, value, sure):
    # Where names repeat, ours have the send node before their last part.
    parts = iter(got_name.split("."))
    assert all(part in parts for part in name.split(".")), (got_name, name)
    assert sure == "0" or close(got, json.loads(value)), (name, got, value)


def test_state(name):
    with decode.open(recording(name)) as replay:
        entities = replay.state().entities
    skipped = WRONG_IN_OTHER_PARSERS.get(name, ())
    got = {
        (str(index), str(entity.serial), entity.class_name, "/".join(map(str, path))): rest
        for index, entity in entities.items()
        for path, *rest in entity.fields()
        if index not in skipped
    }
    rows = [row for row in expected_rows(name, "state") if int(row[0]) not in skipped]
    assert got.keys() == {tuple(row[:4]) for row in rows}
    for row in rows:
        check_field(*got[tuple(row[:4])], *row[4:])
    dormant = [index for index, entity in entities.items() if not entity.active]
    assert dormant == expected_summary(name)["dormant_entities"]


def test_changes(name):
    with decode.open(recording(name)) as replay:
        frame = replay.changes(initial=False)
    got = frame.select("tick", "index", "class", "path", "name").rows()
    for row, value, want in zip(got, values(frame), expected_rows(name, "changes"), strict=True):
        assert [*map(str, row[:4])] == want[:4]
        check_field(row[4], value, *want[4:])


def test_lifecycle(name):
    with decode.open(recording(name)) as replay:
        rows = replay.lifecycle().select("tick", "op", "index", "serial", "class").rows()
    assert [[*map(str, row)] for row in rows] == expected_rows(name, "lifecycle")


def test_string_tables(name):
    with decode.open(recording(name)) as replay:
        tables = replay.state().string_tables.tables.values()
    got = [
        [table.name, index, key, len(value), hashlib.sha256(value).hexdigest()[:16]]
        for table in tables
        for index, (key, value) in table.items.items()
    ]
    rows = expected_rows(name, "tables")
    assert got == [[t, int(i), json.loads(key), int(size), sha] for t, i, key, size, sha in rows]
    assert {t.name: len(t.items) for t in tables} == expected_summary(name)["string_tables"]


def test_header(name):
    summary = expected_summary(name)
    with decode.open(recording(name)) as replay:
        header = replay.header
    assert header.game == summary["header"]["game_directory"].split("/")[-1]
    assert header.build == BUILDS.get(name)
    assert header.build_num == summary["header"].get("build_num")
    assert header.map == summary["server_info"]["map_name"]
    assert header.tick_interval == summary["server_info"]["tick_interval"]
    assert header.ticks == summary["file_info"]["playback_ticks"]


def test_engines_agree_and_count_what_the_others_count(name):
    fast, summary = everything(recording(name), "fast"), expected_summary(name)
    assert (fast["error"], fast["warnings"]) == (None, [])
    counts = [summary[key] for key in ("creates", "recreates", "updates", "leaves", "deletes")]
    assert list(asdict(fast["counts"]).values())[:5] == counts
    assert Counter(str(message[3]) for message in fast["messages"]) == summary["inner_messages"]
    assert_same(fast, everything(recording(name), "reference"))
