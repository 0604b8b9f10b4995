"""Real recordings and what other parsers read from them. They belong to others, so they lie outside
the repository: docs/development.md says where to get them."""

import json
import lzma
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("DEMOGRAM_TEST_DATA", ROOT.parent / "shared"))

RECORDINGS = [
    "cs2_14011",
    "cs2_14132",
    "cs2_14160",
    "deadlock_10423",
    "deadlock_2024_midgame",
    "dota_2022_hero_selection",
    "dota_2024_pregame",
]


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the test data {relative}")
    return path


def recording(name):
    return shared(f"replays/{name}.dem")


def expected_rows(name, kind):
    text = lzma.decompress(shared(f"expected/{name}.{kind}.tsv.xz").read_bytes()).decode()
    return [line.split("\t") for line in text.splitlines()[1:]]


def expected_summary(name):
    return json.loads(shared(f"expected/{name}.summary.json").read_text())
