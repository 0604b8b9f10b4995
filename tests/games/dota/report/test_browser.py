"""The page in headless Chromium. Any console error, dialog or request fails the test."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress

import pytest
from playwright.sync_api import sync_playwright

from runtime import decode
from runtime._games.dota.model import catalog
from tests.support.scripted import parsed
from tests.support.shared import recording

NO_BACKGROUND_CONNECTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCRIPT = "<script>alert(1)</script>"
# What HTML, an attribute, JSON in a script, Plotly's labels and Jinja would each act on.
MARKUP = [SCRIPT, '"><img src=x onerror=alert(2)>', "<!--<script>", "<b>%{y}</b> &lt;", "{{ 7*7 }}"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=NO_BACKGROUND_CONNECTIONS)


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def open_page(match):
        match.to_html(path := tmp_path / "match.html")
        problems, requests = [], []
        with browser.new_context(offline=True) as context:
            context.set_default_timeout(120_000)
            context.on("request", lambda request: requests.append(request.url))
            context.on("console", lambda message: problems.append(message.text))
            context.on("weberror", lambda error: problems.append(error.error))
            context.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
            page = context.new_page()
            page.goto(path.as_uri())
            yield page
        assert problems == []
        assert requests == [path.as_uri()]

    return open_page


def slide_to(page, clock):
    page.fill("#slider", str(page.evaluate("clock => playback.clocks.indexOf(clock)", clock)))
    assert page.text_content("#clock") == clock


def shown(page, selector):
    return page.locator(f"#field {selector}:visible").count()


def place_of(page, player):
    """In world units, from where the browser drew it."""
    field, token = (
        page.locator(selector).bounding_box()
        for selector in ("#field", f"#token-{player.player_id} > :first-child")
    )
    left, top, size, _ = map(float, page.get_attribute("#field", "viewBox").split())
    x, y = (
        (token[axis] + token[side] / 2 - field[axis]) / field[side] * size
        for axis, side in (("x", "width"), ("y", "height"))
    )
    return left + x, -(top + y)


def check_the_map_at(page, match, minute):
    slide_to(page, f"{minute}:00")
    tick = page.evaluate("playback.ticks[byId('slider').value]")
    assert match.game_clock.game_seconds_at(tick) == 60 * minute
    for player in match.players:
        if player.hp_t[player.times.index(tick)]:
            assert place_of(page, player) == pytest.approx(player.position_at_tick(tick), abs=40)
        else:
            assert not shown(page, f"#token-{player.player_id}")
        worth = page.text_content(f"#standing-{player.player_id} .worth")
        assert worth == f"{player.net_worth_at(tick):,}"
    standing = [w for w in match.wards if w.tick <= tick < (w.left_tick or tick + 1)]
    assert shown(page, ":is(.observer, .sentry):not(.past)") == len(standing) > 0
    deaths = [death for p in match.players for death in p.deaths_log if death.tick <= tick]
    assert shown(page, ".death") == len(deaths) > 0
    assert shown(page, ".tower.past") == sum(tower.tick <= tick for tower in match.towers)
    return page.get_attribute("#trail-1", "d")


def check_the_controls(page, match):
    page.click("#field")
    assert page.locator("#field.zoomed").count()
    page.uncheck("#show-wards")
    page.uncheck("#standing-1 input")
    assert not shown(page, ".observer") and not shown(page, "#token-1")

    roshan = match.game_clock.game_seconds_at(match.roshans[0].tick)
    box = page.locator("#advantage .xy2 .trace").nth(3).locator(".point").first
    box.click(force=True)
    page.wait_for_selector("#latest > :first-child:has-text('Roshan is killed')")
    minutes, seconds = map(int, page.text_content("#clock").split(":"))
    assert 0 <= 60 * minutes + seconds - roshan <= 1

    page.locator("#timeline a").last.click()
    assert shown(page, ".ancient.past") == 1
    page.click("#play")
    page.wait_for_selector("#clock:text-matches('^-')", state="attached")


def test_the_slider_moves_the_map_and_players_text_stays_text(opened):
    match = parsed()
    players = [
        replace(p, player_name=name) for p, name in zip(match.players, 2 * MARKUP, strict=True)
    ]
    chat = [replace(line, text=text) for line, text in zip(match.chat, MARKUP, strict=False)]
    match = replace(match, players=players, chat=chat, radiant_team_name=SCRIPT)
    with opened(match) as page:
        assert page.locator(".who bdi").all_inner_texts() == 2 * MARKUP
        assert page.locator(".score bdi").first.inner_text() == SCRIPT
        assert page.locator("#chat span > bdi").all_inner_texts() == MARKUP
        names = [f"{catalog.hero_title(p.hero_name)} ({p.player_name})" for p in players]
        assert page.locator(".token title").all_text_contents() == names
        assert page.locator("#net-worth .legendtext").all_text_contents() == names
        page.hover("#net-worth .nsewdrag")
        page.wait_for_selector("#net-worth .hoverlayer .legendtext")
        labels = page.locator("#net-worth .hoverlayer .legendtext").all_text_contents()
        assert sorted(label.partition(" : ")[0] for label in labels) == sorted(names)
        assert not page.locator("img, .partial").count()

        assert check_the_map_at(page, match, 5) != check_the_map_at(page, match, 14)
        check_the_controls(page, match)


@pytest.mark.parametrize(
    "name, heroes", [("dota_2022_hero_selection", 0), ("dota_2024_pregame", 10)]
)
def test_a_real_recording_from_before_the_horn(opened, name, heroes):
    with opened(decode.parse(recording(name))) as page:
        assert "ends before the horn" in page.inner_text(".outcome")
        assert page.locator(".who").count() == 10 and page.locator(".bans li").count() > 10
        assert shown(page, ".token") == heroes
        assert shown(page, ".lane") == (3 if heroes else 0)


def without_snapshots_in(gap, player):
    kept = [not gap.last_good_tick < tick < gap.resume_tick for tick in player.times]
    series = ("times", "position_log", "hp_t", "level_t", "net_worth_t")
    return replace(player, **{s: list(compress(getattr(player, s), kept)) for s in series})


def test_a_gap_is_told_at_the_top_and_nothing_is_drawn_in_it(opened):
    gap = decode.Gap(20_000, 24_000, offset=1, resume_offset=2, cause=SCRIPT)
    players = [without_snapshots_in(gap, player) for player in parsed().players]
    match = replace(parsed(), players=players, gaps=[gap], parse_error=str(gap))
    start, end = map(match.game_clock.format_tick, (gap.last_good_tick, gap.resume_tick))
    with opened(match) as page:
        assert f"Nothing is known from {start} to {end}: {SCRIPT}" in page.inner_text(".partial")
        assert "victory" in page.inner_text(".outcome")
        assert page.locator("#net-worth .scatterlayer .js-line").count() == 2 * len(match.players)
        page.evaluate("showTick", (gap.last_good_tick + gap.resume_tick) // 2)
        assert shown(page, "#lost") and not shown(page, ".token")
        page.evaluate("showTick", gap.resume_tick + 60)
        assert shown(page, ".token") and not shown(page, "#lost")
