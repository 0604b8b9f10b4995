"""Whatever a replay says stays text: on a terminal, in a spreadsheet and on the disk."""

import csv
import io
import json
import re
import unicodedata
from functools import cache
from pathlib import Path

import polars as pl
import pytest

from runtime._query.frames.text_formats import csv_lines, json_lines
from runtime.encode import ReplayBuilder
from tests.support.command import demogram
from tests.support.patches import patched
from tests.support.recipes import Recipe, create, field, skirmish, update
from tests.support.scene import Scene

# A formula, a way up, markup that Rich would fail on, and escapes in their 7-bit and 8-bit forms.
EVIL = "=../MARK[/b]\x1b[2J\x9b2J\r\x07\u202e"


class _NamedScene(Scene):
    def _declare(self):
        declare = self.builder.declare_struct
        self.builder.declare_struct = lambda name, fields: declare(
            name, fields | ({"m_iszPlayerName": "CUtlString"} if name == "Player" else {})
        )
        super()._declare()
        self.builder.declare_class(EVIL, {EVIL.replace(".", ""): "CUtlString"})
        self.builder.declare_table(EVIL)
        self.builder.declare_event(EVIL, {EVIL: "string"})


@cache
def evil_match():
    scene = _NamedScene(("axe", EVIL))
    builder = scene.builder
    resource = next(e for e in builder.entities.values() if e.class_name == "CDOTA_PlayerResource")
    resource["m_vecPlayerData.0000.m_iszPlayerName"] = EVIL
    builder.create(EVIL, {EVIL.replace(".", ""): EVIL})
    builder.table(EVIL).add(EVIL, EVIL.encode())
    builder.event(EVIL, **{EVIL: EVIL})
    builder.message("DOTA_UM_ChatMessage", source_player_id=0, message_text=EVIL)
    scene.log("DEATH", "axe", EVIL)
    return scene.run_to(2).builder.to_bytes()


def assert_harmless(text):
    assert "MARK[/b]" in text or "mark[/b]" in text.lower(), text
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} <= {"\n"}


def assert_no_formula(text):
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not [cell for cell in cells if re.match(r"\s*[=+@]|\s*-(?![\d.]|Infinity$)", cell)]


ROWS = ["state", "tables", "fields", "changes", "sample", "combat-log", "events"]
LINES = [
    *(f"{name} --format {form}" for name in ROWS for form in ("table", "jsonl", "csv")),
    *(f"messages DOTA_UM_ChatMessage --format {form}" for form in ("table", "jsonl", "csv")),
    *(f"parse --format {form}" for form in ("summary", "json", "opendota", "csv")),
    "report",
    "explain --tick 30",
    "explain --tick 30 --json",
    "diff plain.dem",
    "diff plain.dem --json",
]


@pytest.fixture
def evil(tmp_path, monkeypatch):
    (folder := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(folder)
    Path("evil.dem").write_bytes(evil_match())
    Path("plain.dem").write_bytes(skirmish().finish())
    return "evil.dem"


@pytest.mark.parametrize("line", LINES)
def test_output(evil, line):
    name, *options = line.split()
    done = demogram(name, evil, *options)
    assert done.status == 0, done.err
    assert_harmless(done.out + done.err)
    if "csv" in options:
        assert_no_formula(done.out)


@pytest.mark.parametrize("form", ["table", "jsonl", "csv"])
def test_the_header_and_a_warning_about_it(tmp_path, form):
    ReplayBuilder(EVIL, map=EVIL, header={"server_name": EVIL}).at(1).save(tmp_path / "a.dem")
    assert_harmless(demogram("info", tmp_path / "a.dem", "--format", form).out)
    done = demogram("decode", tmp_path / "a.dem", *["--json"] * (form == "jsonl"))
    assert_harmless(done.out)
    assert_harmless(done.err)


@pytest.mark.parametrize(
    "line", ["decode", "state", "tables =../MARK[/b]2J2J", "state -c =../MARK2J2J"]
)
def test_errors(tmp_path, evil, line):
    name, *options = line.split()
    if not options:
        recipe = Recipe({EVIL: [field(EVIL, "CUtlString")]})
        recipe.packet(0, recipe.entities(create(0, EVIL)))
        role, message = recipe.entities(update(0, {(0,): "it breaks off"}))
        message.entity_data = message.entity_data[:-5]
        recipe.packet(1, (role, message))
        Path(evil).write_bytes(recipe.finish())
    done = demogram(name, evil, *options)
    assert done.status in (2, 3)
    assert_harmless(done.err)
    assert r"\x1b[2J" in done.err


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_doctor_and_its_overlay(tmp_path, options):
    name = EVIL.replace(".", "")
    data = patched('[types]\nNew_t = "float"', {name: "New_t"}, lambda step: {name: 61.5 + step})
    (path := tmp_path / "new.dem").write_bytes(data)
    done = demogram("doctor", path, *options, "--write-spec", overlay := tmp_path / "fix.toml")
    assert done.status == 0, done
    assert_harmless(done.out + done.err)
    assert_harmless(overlay.read_bytes().decode())


def test_exported_tables_and_their_paths(evil, tmp_path):
    assert demogram("parse", evil, "--format", "csv", "--out", "out").status == 0
    paths = {path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".dem"}
    assert {path.parent for path in paths} == {Path("out").resolve()}
    assert all(re.fullmatch(r"[a-z_]+\.csv", path.name) for path in paths)
    for path in paths:
        assert_no_formula(path.read_text())
    assert_harmless(Path("out/chat.csv").read_bytes().decode())


@pytest.mark.parametrize(
    "text, cell",
    [
        *((start + "1", f"'{start}1") for start in ("=", "+", "-", "@", " =", "'=", "\uff1d")),
        ("\t=1", '"\'\t=1"'),
        ("\r=1", r"\u000d=1"),
        ("a;=1", '"a;=1"'),
        ('a",=1', '"a"",=1"'),
        ("a\n=1", '"a\n=1"'),
        ("", '""'),
        (None, ""),
        ("'tis 1+1 удачи 🙂", "'tis 1+1 удачи 🙂"),
    ],
)
def test_cells(text, cell):
    frame = pl.DataFrame({"=name": [text], "n": [-1]}, {"=name": pl.String, "n": pl.Int8})
    assert csv_lines(frame, header=True).decode() == f"'=name,n\n{cell},-1\n"
    assert json.loads(json_lines(frame)) == {"=name": text, "n": -1}


def test_json_loses_nothing(evil):
    assert demogram("events", evil, "=*", "--format", "jsonl").lines[0][EVIL] == EVIL
