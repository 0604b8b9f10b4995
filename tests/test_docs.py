"""The Python examples in the docs run, a page at a time, on a replay named match.dem."""

import re
import shutil

import pytest

from tests.support.scripted import scripted
from tests.support.shared import ROOT

PAGES = ["README.md", "docs/reading.md", "docs/queries.md", "docs/callbacks.md", "docs/exports.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copy(scripted("captains").path, tmp_path / "match.dem")
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    assert examples
    exec("\n".join(examples), {})


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, (page, target, anchor)
