"""--limit, --timeout and --resume, and what `decode` says of a replay that is not quite right."""

import json

import polars as pl
import pytest

from tests.support.command import commands, demogram
from tests.support.recipes import NAME, Recipe, create, field, skirmish, update

READERS = ["decode", "state", "changes", "sample", "tables", "messages"]


def test_every_command_that_decodes_has_them():
    for name, command in commands().items():
        flags = {flag for parameter in command.params for flag in parameter.opts}
        if "--engine" in flags:
            # A copy with a gap in it would pass for whole.
            assert {"--limit", "--timeout"} | (
                {"--resume"} if name != "rewrite" else set()
            ) <= flags


@pytest.mark.parametrize("name", READERS)
def test_a_limit_gives_what_came_before(match, name):
    recipe = skirmish()
    recipe.packet(7, recipe.entities(update(1, {(NAME,): "x" * 5000})))
    match.write_bytes(recipe.finish())
    assert demogram(name, match, "--limit", "record_bytes=6000").status == 0
    done = demogram(name, match, "--limit", "record_bytes=4000")
    assert (done.status, "record_bytes" in done.err, bool(done.out)) == (3, True, True)


@pytest.mark.parametrize(
    "options, words",
    [
        (["--limit", "record_bytes"], "NAME=N"),
        (["--limit", "record_byte=5"], "record_bytes"),
        (["--limit", "record_bytes=-1"], "record_bytes"),
        (["--timeout", "0"], "above 0"),
        (["--timeout", "nan"], "above 0"),
    ],
)
def test_wrong_usage(match, options, words):
    done = demogram("decode", match, *options)
    assert (done.status, words in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    "line", [*READERS, "info", "parse", "state --out out", "report --out out", "rewrite out"]
)
def test_a_timeout_gives_no_result(match, line, monkeypatch):
    monkeypatch.chdir(match.parent)
    name, *options = line.split()
    done = demogram(name, match, *options, "--timeout", 1e-9)
    assert (done.status, done.out, "timeout of 1e-09 s" in done.err) == (1, "", True)
    assert list(match.parent.iterdir()) == [match]


@pytest.fixture
def damaged(match):
    """It has a bad record at tick 3, and a full packet at tick 5."""
    recipe = skirmish(2)
    recipe.tick = 3
    recipe.record("packet", b"\xff" * 9)
    recipe.packet(4, recipe.entities(update(1, {(0,): 4})))
    recipe.packet(5, recipe.entities(create(1, "Unit", {(0,): 5}), delta=False), role="full_packet")
    recipe.packet(6, recipe.entities(update(1, {(0,): 6})))
    match.write_bytes(recipe.finish())
    return match


def test_resume(damaged, engine):
    def healths(*options):
        done = demogram("changes", damaged, "-f", "health", "--format", "jsonl", *options)
        assert done.status == 3
        return [line["value_int"] for line in done.lines], done.err

    assert healths("--engine", engine)[0] == [100, 99, 98]
    values, said = healths("--engine", engine, "--resume")
    assert values == [100, 99, 98, 5, 6]
    assert "gap between ticks 2 and 5" in said


def test_decode_shows_the_gap(damaged):
    stopped, resumed = (demogram("decode", damaged, "--json", *o) for o in ([], ["--resume"]))
    assert (stopped.status, resumed.status) == (3, 3)
    (before,), (after,) = stopped.lines, resumed.lines
    assert (before["complete"], before["gaps"], before["last_good_tick"]) == (False, [], 2)
    assert (after["complete"], after["last_tick"]) == (False, 6)
    assert [(gap["last_good_tick"], gap["resume_tick"]) for gap in after["gaps"]] == [(2, 5)]


def test_partial_parquet_says_so(damaged, tmp_path):
    out = tmp_path / "rows"
    assert demogram("changes", damaged, "--format", "parquet", "--out", out).status == 3
    assert "tick 3" in pl.read_parquet_metadata(out)["demogram.partial"]
    damaged.write_bytes(skirmish().finish())
    assert demogram("changes", damaged, "--format", "parquet", "--out", out).status == 0
    assert "demogram.partial" not in pl.read_parquet_metadata(out)


def test_decode_shows_guesses_and_unknown_ids(match, engine):
    recipe = Recipe({"Unit": [field("mood", "NewMood_t")]})
    recipe.packet(0, recipe.entities(create(0, "Unit", {(0,): 3})), (9999, b"?"))
    recipe.record(41, b"?")
    match.write_bytes(recipe.finish())
    done = demogram("decode", match, "--json", "--engine", engine)
    facts = json.loads(done.out)
    assert (done.status, facts["guesses"]) == (0, {"NewMood_t": ["Unit.mood"]})
    assert (facts["unknown_records"], facts["unknown_messages"]) == ([41], [9999])


@pytest.mark.parametrize("line", [*READERS, "info", "parse", "report", "rewrite out", "diff x"])
def test_a_wrong_file_gets_one_line_and_status_1(match, line, monkeypatch):
    monkeypatch.chdir(match.parent)
    match.write_bytes(b"<!DOCTYPE html>")
    name, *options = line.split()
    done = demogram(name, match, *options)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert "web page" in done.err
