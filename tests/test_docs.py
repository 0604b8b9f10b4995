"""Every example in the docs runs: tests/support/examples.py says how.

Each page gets a folder with match.dem, match.dem.bz2, cut.dem, damaged.dem and replays/, and what
`prepare(folder)` in tests/docs/PAGE.py adds, if there is such a file.
"""

import bz2
import re
import runpy
from functools import cache

import pytest

from runtime import decode
from runtime._games.dota import parse
from runtime._games.dota.example import match as example
from runtime._games.dota.parse import parse_replay
from runtime._query.session import session_of
from tests.support.examples import Reader, blocks
from tests.support.scripted import once, scripted
from tests.support.server import Reply, as_opendota, offer, serving
from tests.support.shared import ROOT
from tests.tools.batch.support import without_processes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if blocks(page) and page.name != "api.md"]  # signatures


@cache
def replays():
    whole = scripted("captains").path.read_bytes()
    with decode.open(whole) as replay:
        midway = next(
            one for one in session_of(replay).reader.records() if one.offset > len(whole) // 4
        )
    start = midway.offset + 8
    return {
        "match.dem": whole,
        "match.dem.bz2": once("captains-bz2", lambda: bz2.compress(whole, 1)),
        "cut.dem": whole[:start],
        "damaged.dem": whole[:start] + b"\xff" * 32 + whole[start + 32 :],
        "replays/first.dem": whole,
        "replays/second.dem": scripted("all_pick").path.read_bytes(),
    }


@pytest.fixture
def reader(tmp_path_factory, tmp_path, monkeypatch):
    def played_already(seed, minutes, *, all_pick, **_):
        """A match takes seconds to play. tests/games/dota checks what the arguments do."""
        match = scripted("all_pick" if all_pick else "captains")
        return match.path.read_bytes(), match.truth

    def parsed_once(session, extractors=(), only=None):
        """Most pages start with the same plain parse."""
        recording = session.reader
        is_plain = not (extractors or only is not None or recording.layers.overlays)
        if is_plain and recording.source.name == "match.dem":
            return once("docs-parsed", lambda: parse_replay(session))
        return parse_replay(session, extractors, only)

    (tmp_path / "replays").mkdir()
    for name, data in replays().items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setattr(example, "play", played_already)
    monkeypatch.setattr(parse, "parse_replay", parsed_once)
    monkeypatch.chdir(tmp_path)
    tools = tmp_path_factory.mktemp("bin")
    with serving() as server, without_processes(), Reader(monkeypatch, tools) as reader:
        as_opendota(server, monkeypatch)
        reader.server = server
        yield reader


@pytest.mark.filterwarnings("ignore::runtime._errors.ReplayWarning")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(page, reader, tmp_path):
    match_ids = re.findall(r"\d+", " ".join(re.findall(r"fetch[ (]([\d ]+)", page.read_text())))
    for match_id in [1, *match_ids]:
        offer(reader.server, match_id, Reply(body=replays()["match.dem"]))
    for team in re.findall(r"fetch --team (\d+)", page.read_text()):
        reader.server.replies[f"/api/teams/{team}/matches"] = [Reply(body=[{"match_id": 1}])]
    if (own := ROOT / "tests/docs" / f"{page.stem.replace('-', '_')}.py").exists():
        runpy.run_path(own)["prepare"](tmp_path)
    for language, text in blocks(page):
        reader.follow(language, text)


@pytest.mark.parametrize(
    "language, text",
    [
        ("sh", "demogram info missing.dem"),
        ("sh", "demogram info missing.dem | cat"),
        ("sh", "demogram info match.dem  # exit status 3"),
        ("sh", ".venv/bin/pytest tests/no_such_file.py"),
        ("sh", "pip install '.[test]' && .venv/bin/demogram info missing.dem"),
        ("sh", "pip install 'demogram[no_such_extra]'"),
        ("python", "import runtime.decode as decode\ndecode.no_such_name"),
        ("python", "# From grammar/records.py\nno such line\n"),
        ("toml", "format = 1\n[no_such_section]\n"),
        ("", "demogram info match.dem"),
    ],
)
def test_a_wrong_example_is_caught(reader, language, text):
    with pytest.raises((AssertionError, AttributeError, decode.SpecError)):
        reader.follow(language, text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, (target, anchor)
