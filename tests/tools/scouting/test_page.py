"""The scouting page in a browser, and the maps that a notebook shows."""

import pickle
import re
from xml.etree import ElementTree

import polars as pl
import pytest

from runtime import decode
from tests.support.browser import DESK, PHONE, chromium, contrasts, opened
from tests.support.command import demogram
from tests.support.pickles import modules_named_by
from tests.support.scripted import scripted
from tests.tools.scouting.support import copy_of, edit

MARKUP = '"><img src=x onerror=alert(2)>{{ 7*7 }}'


def dots(svg):
    found = []
    for peak in ElementTree.fromstring(svg).iterfind(".//{*}g[@class='peak']"):
        x, y = map(int, re.findall(r"-?\d+", peak.get("transform")))
        found.append((x, -y, peak.find("{*}text").text))
    return found


def test_the_page_of_a_team_named_script(league, tmp_path):
    dataset, path = copy_of(league, tmp_path / "dataset"), tmp_path / "page.html"
    edit(dataset, "player_summary", player_name=pl.lit(MARKUP))
    assert demogram("scout", dataset, "--team", "<script>", "--out", path).status == 0
    sentries = scripted("owls_radiant").truth.all("ward", team=3, kind="sentry")
    early = sum(0 <= ward.time < 600 for ward in sentries)
    with chromium() as browser:
        for device in (DESK, PHONE):
            with opened(browser, path, device) as page:
                assert (page.title(), page.inner_text("h1")) == ("Scouting: <script>", "<script>")
                assert page.locator("#items h3 bdi").all_inner_texts() == [MARKUP] * 5
                assert page.locator("script, img").count() == 0
                width = page.evaluate("document.documentElement.scrollWidth")
                assert width == device["viewport"]["width"]
                assert min(contrast for _, contrast in contrasts(page)) >= 4.5
                for section in ("draft", "lanes", "wards", "smokes", "roshan", "items"):
                    assert "From 2 matches." in page.inner_text(f"#{section} h2")
                page.get_by_role("radio", name="Sentries").check()
                page.get_by_label("Whole match").focus()
                page.keyboard.press("ArrowRight")
                page.keyboard.press("ArrowRight")
                _, dire = page.locator("#wards figcaption:visible").all_inner_texts()
                assert dire == f"{early} sentries as the Dire, minutes 0-10, from 1 match"


def test_a_ward_map_has_its_dots_where_the_wards_stood(owls, tmp_path):
    figure = owls.ward_map(side="radiant", stretch="pre-game")
    wards = scripted("owls_radiant").truth.all("ward", team=2, kind="observer")
    places = sorted(ward.place for ward in wards if ward.time < 0)
    assert sorted(dot[:2] for dot in dots(figure._repr_svg_())) == places != []
    assert (
        figure.caption == f"{len(places)} observers as the Radiant, before the horn, from 1 match"
    )
    figure.save(tmp_path / "wards.svg")
    assert (tmp_path / "wards.svg").read_text() == figure.svg
    assert owls.ward_map(stretch="30+").caption == "0 observers, minutes 30+, from 0 matches"
    with pytest.raises(ValueError, match="radiant, dire, not 'Dire'"):
        owls.smoke_map("Dire")


def test_a_pickle_draws_the_same_maps_and_names_no_private_module(owls):
    assert pickle.loads(pickle.dumps(owls)).ward_map().svg == owls.ward_map().svg
    assert modules_named_by(owls) <= {"runtime.analysis", "runtime.decode", "runtime.records"}


def test_a_heat_map_of_any_points(owls):
    fringe = 900, -900, 1  # too near the peak for a label of its own
    rows = [(10, 0, 3), (50, 40, 1), (None, 5, 9), fringe, (4000, -900, 2)]
    points = pl.DataFrame(rows, ["x", "y", "n"], orient="row")
    figure = owls.heat_map(points, weight="n", caption="<&>")
    assert dots(figure.svg) == [(20, 10, "4"), (4000, -900, "2")]
    assert isinstance(figure, decode.MapFigure) and dots(owls.heat_map(points[:0]).svg) == []
