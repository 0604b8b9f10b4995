import csv
import io
import json
import math

import polars as pl
import pytest

from tests.support.command import demogram
from tests.support.recipes import Recipe, create, field, skirmish


def test_decode(match, engine):
    done = demogram("decode", match, "--json", "--engine", engine)
    facts = json.loads(done.out)
    assert facts.pop("seconds") > 0
    assert (done.status, done.err) == (0, "")
    assert facts == {
        "game": "dota",
        "build": None,
        "last_tick": 6,
        "complete": True,
        "error": None,
        "created": 2,
        "recreated": 0,
        "updated": 6,
        "left": 0,
        "deleted": 0,
        "alive": 2,
        "fields_written": 11,
        "last_good_tick": None,
        "gaps": [],
        "guesses": {},
        "unknown_records": [],
        "unknown_messages": [],
        "warnings": [],
    }


def test_info(match):
    assert json.loads(demogram("info", match, "--json").out)["ticks"] == 6
    assert "map            tiny\n" in demogram("info", match).out
    assert (
        next(csv.DictReader(io.StringIO(demogram("info", match, "--format", "csv").out)))["map"]
        == "tiny"
    )


def test_state(match):
    lines = demogram("state", match, "--tick", 2, "--class", "Unit", "--format", "jsonl").lines
    assert lines[0] == {
        "index": 1,
        "serial": 1,
        "class": "Unit",
        "path": "0",
        "name": "health",
        "value": 98,
    }
    assert [line["value"] for line in lines[1:]] == ["first", [1, 2, 3], "76561197960265729"]


def test_changes(match, tmp_path):
    lines = demogram("changes", match, "-f", "health", "--no-initial", "--format", "jsonl").lines
    assert [line["value_int"] for line in lines] == [99, 98, 97, 96, 95, 94]
    demogram("changes", match, "--format", "parquet", "--out", out := tmp_path / "out.parquet")
    assert pl.read_parquet(out)["value_uint"].max() == 76561197960265729
    assert pl.read_parquet_metadata(out)["demogram.format"] == "1"


def test_tables(match):
    assert demogram("tables", match).out.split() == [
        "id",
        "table",
        "rows",
        "0",
        "instancebaseline",
        "2",
    ]
    rows = demogram("tables", match, "instancebaseline", "--format", "jsonl").lines
    assert rows[1] == {"table": "instancebaseline", "index": 1, "key": "1", "value": ""}
    typo = demogram("tables", match, "instancebasline")
    assert (typo.status, "'instancebaseline'" in typo.err) == (2, True)


def test_awkward_values_in_each_format(tmp_path):
    written = {
        "float32": (-math.inf, "-Infinity"),
        "Vector2D": ((math.inf, math.nan), ["Infinity", "NaN"]),
        "CUtlBinaryBlock": (b"\x00\xff", "00ff"),
        "int64": (-(2**53) - 1, "-9007199254740993"),
        "uint64": (2**53, 2**53),
        "CUtlString": ('"}\n\x1b[2J', '"}\n\x1b[2J'),
        "bool": (False, False),
    }
    recipe = Recipe({"A": [field(name, name) for name in written]})
    block = {(i,): value for i, (value, _) in enumerate(written.values())}
    (path := tmp_path / "a.dem").write_bytes(
        recipe.packet(0, recipe.entities(create(0, "A", block))).finish()
    )
    as_json = [line["value"] for line in demogram("state", path, "--format", "jsonl").lines]
    assert as_json == [shown for _, shown in written.values()]
    rows = csv.DictReader(io.StringIO(demogram("state", path, "--format", "csv").out))
    assert [row["value"] for row in rows][:4] == ["-Infinity", '["Infinity","NaN"]', *as_json[2:4]]
    assert r'"}\n\x1b[2J' in demogram("state", path).out


@pytest.mark.parametrize("command", ["decode", "info", "state", "changes", "tables"])
def test_exit_status(command, match, spec_file):
    assert demogram(command, match, "--no-such-option").status == 2
    bad_spec = demogram(command, match, "--spec", spec_file("nonsense = 1"))
    assert (bad_spec.status, "overlay.toml" in bad_spec.err) == (1, True)

    match.write_bytes(skirmish().unfinished()[:-2])
    cut = demogram(command, match)
    assert (cut.status, cut.err.count("\n"), bool(cut.out)) == (3, 1, True)
    assert "cut short (byte" in cut.err

    match.write_bytes(b"<html>")
    wrong = demogram(command, match)
    assert (wrong.status, wrong.out, wrong.err.count("\n")) == (1, "", 1)


def test_a_failed_run_leaves_no_output_file(match, tmp_path):
    done = demogram("changes", match, "--format", "csv", "--out", tmp_path / "no" / "out.csv")
    assert (done.status, "out.csv" in done.err, list(tmp_path.iterdir())) == (1, True, [match])
