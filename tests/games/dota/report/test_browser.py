"""The page in headless Chromium, at a desk and on a phone. Tests share the loaded pages."""

from dataclasses import replace
from itertools import compress

import pytest

from runtime import decode
from runtime._games.dota.model import catalog
from runtime._query.clock.game_clock import clock_text
from tests.support.browser import DESK, PHONE, chromium, contrasts, opened, swipe
from tests.support.scripted import parsed, parsed_recording, scripted

SCRIPT = "<script>alert(1)</script>"
# What HTML, an attribute, JSON in a script, Plotly's labels and Jinja would each act on.
MARKUP = [SCRIPT, '"><img src=x onerror=alert(2)>', "<!--<script>", "<b>%{y}</b> &lt;", "{{ 7*7 }}"]
LONG_NAME = "Thunderstruck Internationals"
WHOLE_MAP = [-9000, -9000, 18000, 18000]
RESET = """() => {
  for (const box of document.querySelectorAll("[type=checkbox]")) box.checked = box.defaultChecked;
  for (const details of document.querySelectorAll("details")) details.open = false;
  show({ frame: playback.opening });
  scrollTo(0, 0);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def open_page(browser, tmp_path_factory):
    def open_page(match, device=DESK):
        match.to_html(path := tmp_path_factory.mktemp("page") / "match.html")
        return opened(browser, path, device)

    return open_page


@pytest.fixture(scope="module")
def match():
    match = parsed()
    names = zip(match.players, 2 * MARKUP, strict=True)
    return replace(
        match,
        players=[replace(player, player_name=name) for player, name in names],
        chat=[replace(line, text=text) for line, text in zip(match.chat, MARKUP, strict=False)],
        radiant_team_name="<script>",
        dire_team_name=LONG_NAME,
    )


@pytest.fixture(scope="module")
def loaded_at_a_desk(open_page, match):
    with open_page(match) as page:
        yield page


@pytest.fixture(scope="module")
def loaded_on_a_phone(open_page, match):
    with open_page(match, PHONE) as page:
        yield page


@pytest.fixture
def page(loaded_at_a_desk):
    loaded_at_a_desk.evaluate(RESET)
    return loaded_at_a_desk


@pytest.fixture
def phone(loaded_on_a_phone):
    loaded_on_a_phone.evaluate(RESET)
    return loaded_on_a_phone


def title(match, slot):
    return catalog.hero_title(match.players[slot].hero_name)


def teamfights(match):
    return [fight for fight in match.fights if fight.deaths >= 3]


def deaths_in(match, fight):
    deaths = [(death, player) for player in match.players for death in player.deaths_log]
    during = (
        one for one in deaths if fight.first_death_tick <= one[0].tick <= fight.last_death_tick
    )
    return sorted(during, key=lambda one: one[0].tick)


def slide_to(page, clock):
    page.fill("#slider", str(page.evaluate("clock => playback.clocks.indexOf(clock)", clock)))
    assert page.text_content("#clock") == clock


def second_shown(page):
    minutes, seconds = page.text_content("#clock").split(":")
    return 60 * int(minutes) + int(seconds)


def shown(page, selector):
    return page.locator(f"#field {selector}:visible").count()


def view_box(page):
    return [float(number) for number in page.get_attribute("#field", "viewBox").split()]


def is_on_screen(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] >= -1 and box["y"] + box["height"] <= page.viewport_size["height"] + 1


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def scroll_to(page, selector):
    page.locator(selector).first.evaluate("element => element.scrollIntoView({block: 'center'})")


def place_of(page, locator):
    """In world units, from where the browser drew it."""
    field, (left, top, size, _) = page.locator("#field").bounding_box(), view_box(page)
    x, y = middle_of(locator)
    scale = size / field["width"]
    return left + (x - field["x"]) * scale, -(top + (y - field["y"]) * scale)


def gold_point(page, minute):
    scroll_to(page, "#advantage")
    return middle_of(page.locator("#advantage .xy .trace").first.locator(".point").nth(minute))


def test_players_text_stays_text_and_a_sound_match_has_no_alert(page, match):
    assert page.locator(".who bdi").all_inner_texts() == 2 * MARKUP
    assert page.locator(".score bdi").first.inner_text() == "<script>"
    assert page.locator("#chat span > bdi").all_inner_texts() == MARKUP
    names = [f"{title(match, p.player_id)} ({p.player_name})" for p in match.players]
    assert page.locator(".token title").all_text_contents() == names
    slide_to(page, "5:00")
    page.locator("#token-1").click(force=True)
    assert names[1] in page.locator("#told p").all_inner_texts()
    assert not page.locator("img, [role=alert], .lacks, .unknown").count()


@pytest.mark.parametrize("minute", [5, 14])
def test_the_slider_moves_the_map(page, match, minute):
    slide_to(page, f"{minute}:00")
    page.check("#show-past")
    second_at = match.game_clock.game_seconds_at
    (tick,) = (tick for tick in match.players[0].times if second_at(tick) == 60 * minute)
    worths = page.locator(".worth").all_text_contents()
    assert worths == [f"{player.net_worth_at(tick):,}" for player in match.players]
    for player in match.players[::3]:
        token = page.locator(f"#token-{player.player_id} > :first-child")
        if player.hp_t[player.times.index(tick)]:
            assert place_of(page, token) == pytest.approx(player.position_at_tick(tick), abs=40)
            assert page.get_attribute(f"#trail-{player.player_id}", "d")
        else:
            assert not token.is_visible()
    standing = [w for w in match.wards if w.tick <= tick < (w.left_tick or tick + 1)]
    assert shown(page, ":is(.observer, .sentry):not(.past)") == len(standing) > 0
    deaths = [death for p in match.players for death in p.deaths_log if death.tick <= tick]
    assert shown(page, ".death") == len(deaths) > 0
    assert shown(page, ".tower.past") == sum(tower.tick <= tick for tower in match.towers)


def test_a_click_on_a_chart_shows_that_time_and_back_returns(page, match):
    slide_to(page, "3:00")
    x, y = gold_point(page, 12)
    place_before = page.evaluate("scrollY")
    page.mouse.click(x, y)
    assert page.text_content("#clock") == "12:00" and is_on_screen(page, "#field")
    page.go_back()
    page.wait_for_selector("#clock:text-is('3:00')")
    page.wait_for_function("place => scrollY === place", arg=place_before)

    # Far from the curves, halfway between two minutes.
    (left, _), (right, y) = gold_point(page, 6), gold_point(page, 7)
    page.mouse.click((left + right) / 2, y - 100)
    assert second_shown(page) == pytest.approx(390, abs=1)

    scroll_to(page, "#advantage")
    page.locator("#advantage .xy2 .trace").nth(3).locator(".point").first.hover(force=True)
    page.wait_for_selector("#advantage .hovertext:has-text('Roshan is killed')")
    page.mouse.down(), page.mouse.up()
    assert page.text_content("#clock") == match.game_clock.format_tick(match.roshans[0].tick)
    assert "Roshan is killed" in page.inner_text("#latest > :first-child")


def test_the_keyboard_reaches_the_gold_lead_and_the_zoom(page, match):
    page.focus("nav a[href='#gold']")
    page.keyboard.press("Enter")
    for _ in range(3):
        page.keyboard.press("Tab")
        if page.locator("#turns :focus").count():
            break
    minute, lead = next(one for one in enumerate(match.radiant_gold_adv) if abs(one[1]) >= 500)
    turn = " ".join(page.inner_text("#turns li:has(:focus)").split())
    assert (
        turn == f"{minute}:00 {'Radiant' if lead > 0 else 'Dire'} take the lead, by {abs(lead):,}"
    )
    page.keyboard.press("Enter")
    assert page.text_content("#clock") == f"{minute}:00" and is_on_screen(page, "#field")

    for _ in range(4):
        page.keyboard.press("Shift+Tab")
    assert page.locator("#field:focus").count()
    for key in ("+", "ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert view_box(page) == [-3375, -5625, 9000, 9000] and page.inner_text("#told")
    page.keyboard.press("-")
    assert view_box(page) == WHOLE_MAP

    page.press("#minutes summary", "Enter")
    page.keyboard.press("Tab")
    if not page.locator("#minutes a:focus").count():
        page.keyboard.press("Tab")
    assert page.inner_text("#minutes a:focus") == "0:00"
    before, lead = match.radiant_gold_adv[16:18]
    row = page.locator("#minutes tbody tr").nth(17).locator("th, td").all_inner_texts()
    assert row[:3] == ["17:00", f"Radiant +{lead:,}", f"Radiant +{lead - before:,}"]


def test_a_fights_time_shows_that_fight_paused_and_the_map_pans(page, match):
    scroll_to(page, "#field")
    field = page.locator("#field").bounding_box()
    page.mouse.dblclick(field["x"] + 20, field["y"] + field["height"] - 20)
    assert view_box(page) == [-9000, 0, 9000, 9000]
    x, y = middle_of(page.locator("#field"))
    page.mouse.move(x, y), page.mouse.down()
    page.mouse.move(x - field["width"] / 4, y), page.mouse.up()
    assert view_box(page) == pytest.approx([-6750, 0, 9000, 9000], abs=20)

    page.click("#play")
    fight = teamfights(match)[2]
    page.locator("#teamfights summary a").nth(2).click()
    assert second_shown(page) == match.game_clock.game_seconds_at(fight.first_death_tick) - 10
    assert page.inner_text("#play") == "Play" and page.evaluate("timer") is None
    left, top, size, _ = view_box(page)
    assert size < 6000 and is_on_screen(page, "#field")
    for death, player in deaths_in(match, fight):
        x, y = player.position_at_tick(death.tick)
        assert left < x < left + size and top < -y < top + size
    # A time that has no place of its own does not keep the fight's corner either.
    page.locator("#timeline a").last.click()
    assert view_box(page) == WHOLE_MAP and shown(page, ".ancient.past") == 1


def test_a_fight_plays_in_real_time_and_tells_who_died_where(page, match):
    fight, clock = teamfights(match)[0], match.game_clock
    page.locator("#teamfights summary a").first.click()
    start = second_shown(page)
    # The waits that the page asks for are noted, and not kept.
    waits = page.evaluate("""() => {
      const real = setTimeout, waits = [], due = [];
      window.setTimeout = (step, wait) => step === advance && waits.push(wait) && due.push(step);
      byId("play").click();
      while (timer !== null) due.pop()();
      window.setTimeout = real;
      return waits;
    }""")
    assert second_shown(page) == clock.game_seconds_at(fight.last_death_tick) + 5
    assert waits == [1000] * (second_shown(page) - start)

    lines = page.locator("#feed p:visible span").all_inner_texts()
    deaths = deaths_in(match, fight)
    assert lines[-len(deaths) :] == [
        f"{clock.format_tick(death.tick)} {title(match, player.player_id)} is killed by "
        f"{title(match, death.killer_player_id)}"
        for death, player in deaths
    ]
    looks = set()
    for death, player in deaths:
        mark = page.locator(f"#field .death.player-{player.player_id}:visible")
        place = place_of(page, mark.locator("use"))
        assert place == pytest.approx(player.position_at_tick(death.tick), abs=15)
        looks.add(mark.locator("text").text_content())
    assert len(looks) == len(deaths)
    assert not page.locator("#field .death ~ :is(.token, .trail)").count(), "drawn over a death"

    slide_to(page, "3:00")
    page.click("#play")
    assert page.evaluate("speed()") == 20
    page.wait_for_selector("#clock:not(:text-is('3:00')):not(:text-is('3:01'))")


def test_a_death_with_the_aegis_has_a_mark_and_a_line(page, match):
    (death,) = scripted().truth.all("death", reincarnates=True)
    time = match.game_clock.format_tick(death.tick)
    text = f"{title(match, death.victim)} is killed by {title(match, death.by)}"
    text += " and comes back with the Aegis"
    page.locator("#timeline .log > div", has_text=text).locator("a").click()
    assert page.text_content("#clock") == time
    assert f"{time} {text}" in page.locator("#feed p:visible span").all_inner_texts()
    assert shown(page, f".revival.player-{death.victim}") == 1
    assert page.inner_text(f"#standing-{death.victim} .state") == "Aegis used"
    assert text in page.text_content(".fight-log >> nth=1")


def test_a_fights_gold_counts_buybacks_and_has_totals(page, match):
    fight = teamfights(match)[1]
    (buyback,) = (
        fact
        for fact in scripted().truth.all("buyback")
        if fight.start_tick <= fact.tick <= fight.end_tick
    )
    details = page.locator("#teamfights details").nth(1)
    details.locator("summary b").click()
    rows = [row.split("\t") for row in details.locator("tr").all_inner_texts()]
    table = {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[1:]}
    radiant, dire = (sum(p.gold_delta for p in fight.players[at : at + 5]) for at in (0, 5))
    assert buyback.player >= 5
    assert table[title(match, buyback.player)]["Buyback"] == f"-{buyback.cost:,}"
    assert table["Radiant total"]["Net gold"] == f"{radiant:,}"
    assert table["Dire total"]["Net gold"] == f"{dire - buyback.cost:,}"
    assert f"Radiant +{radiant - dire + buyback.cost:,}" in details.locator("summary").inner_text()

    log = details.locator(".log")
    assert f"buys back for {buyback.cost:,} gold" in log.inner_text()
    assert "Track on" not in log.inner_text()
    details.locator(".show-casts").check()
    assert "Bounty Hunter: Track on" in log.inner_text()


def test_every_time_lands_on_its_own_second(page):
    landings = page.evaluate("""() => [...document.querySelectorAll("a.time")].map((link) => {
      const { frame } = JSON.parse(link.dataset.view);
      const isFight = link.matches("summary a") || /Teamfight/.test(link.parentNode.textContent);
      return [link.textContent, playback.clocks[frame + (isFight ? 10 : 0)]];
    })""")
    assert len(landings) > 150
    assert [pair for pair in landings if pair[0] != pair[1]] == []


def test_tooltips_show_the_clock(page, match):
    assert match.duration % 60
    for chart in ("#advantage", "#net-worth"):
        scroll_to(page, chart)
        plot = page.locator(f"{chart} .nsewdrag").first.bounding_box()
        _, y = middle_of(page.locator(f"{chart} .xy .point, {chart} .xy .js-line").last)
        page.mouse.move(plot["x"] + plot["width"] - 2, y)
        label = page.wait_for_selector(f"{chart} .hoverlayer text").text_content()
        assert label.startswith(clock_text(match.duration))


def test_the_scoreboard_has_the_backpack(page, match):
    cells = page.locator(".board td.items").all_inner_texts()
    packed = [
        (p, p.final_items[at]) for p in match.players for at in (6, 7, 8) if at in p.final_items
    ]
    assert page.locator(".backpack").count() == len(packed) > 0
    for player, item in packed:
        assert f"{catalog.item_title(item)} (backpack)" in cells[player.player_id]


def test_all_text_has_enough_contrast(page, match):
    slide_to(page, "14:00")
    page.evaluate("""() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      for (const box of document.querySelectorAll("[type=checkbox]")) box.checked = true;
      draw(), tellOfTheMiddle();
    }""")
    found = contrasts(page)
    assert {"Radiant ahead", "dead", "QP", "Dire total"} <= {text for text, _ in found}
    assert [one for one in found if one[1] < 4.5] == []

    # The measure agrees with WCAG's own figure for this grey, and a dark notebook is legible.
    notebook = page.context.new_page()
    notebook.set_content(
        f'<body style="color:#eee"><p style="color:#777">x</p>{match._repr_html_()}'
    )
    assert contrasts(notebook, "p") == [["x", pytest.approx(4.48, abs=0.005)]]
    assert min(ratio for _, ratio in contrasts(notebook, ".demogram *", (17, 17, 17))) >= 4.5
    notebook.close()


def test_coming_back_to_the_page_draws_what_the_controls_say(page):
    page.locator("#smokes a").last.click()
    clock, box = page.text_content("#clock"), view_box(page)
    assert shown(page, ".smoke .route") and shown(page, ".observer") and shown(page, "#token-1")
    page.uncheck("#show-wards")
    page.uncheck("#standing-1 input")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("#field.without-wards")
    assert not page.is_checked("#show-wards") and not page.is_checked("#standing-1 input")
    assert not shown(page, ".observer") and not shown(page, "#token-1") and shown(page, "#token-2")
    assert (page.text_content("#clock"), view_box(page)) == (clock, box)

    page.evaluate("location.hash = 't=7:07'")
    page.wait_for_selector("#clock:text-is('7:07')")


def test_a_tap_on_a_death_or_a_ward_tells_its_story(phone, match):
    clock = match.game_clock
    ward = next(ward for ward in match.wards if ward.killed_tick and ward.killer)
    death, destroyed = match.players[0].deaths_log[0], clock.format_tick(ward.killed_tick)
    for tick, mark, words in (
        (
            death.tick,
            ".death.player-0",
            f"is killed by {title(match, death.killer_player_id)}. Lost {death.gold_lost} gold",
        ),
        (
            ward.tick,
            f".{ward.ward_type}:has-text('at {clock.format_tick(ward.tick)},')",
            f"placed by {title(match, ward.player_id)} at {clock.format_tick(ward.tick)}, "
            f"destroyed by {catalog.hero_title(ward.killer)} at {destroyed}",
        ),
    ):
        slide_to(phone, clock.format_tick(tick))
        scroll_to(phone, "#field")
        x, y = middle_of(phone.locator(f"#field {mark}:visible use"))
        phone.touchscreen.tap(x + 4, y + 4)
        phone.wait_for_selector("#told p")
        assert words in phone.inner_text("#told") and is_on_screen(phone, "#told")
        assert view_box(phone) == WHOLE_MAP


def test_a_swipe_over_a_chart_scrolls_and_a_tap_shows_the_map(phone):
    slide_to(phone, "3:00")
    for part in ("#advantage", "#net-worth", "#field"):
        scroll_to(phone, part)
        ticks, before = phone.locator(".xtick").all_text_contents(), phone.evaluate("scrollY")
        x, y = middle_of(phone.locator(part))
        swipe(phone, x, y + 40, right=30, down=-160)
        phone.wait_for_function("before => scrollY > before + 100", arg=before)
        assert phone.locator(".xtick").all_text_contents() == ticks
        assert phone.text_content("#clock") == "3:00"
    phone.touchscreen.tap(*gold_point(phone, 12))
    phone.wait_for_selector("#clock:text-is('12:00')")
    assert is_on_screen(phone, "#field")

    phone.tap("#zoom-in")
    swipe(phone, *middle_of(phone.locator("#field")), down=-80)
    assert view_box(phone)[1] > -3000 and is_on_screen(phone, "#field")


def test_names_stay_in_view_and_whole_on_a_phone(phone):
    phone.evaluate(
        "for (const details of document.querySelectorAll('details')) details.open = true"
    )
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    for table in ("#scoreboard .wide", "#teamfights .wide >> nth=0"):
        wide = phone.locator(table)
        assert wide.evaluate("wide => (wide.scrollLeft = 1000, wide.scrollLeft)") > 100
        is_uncovered = """name => {
          name.scrollIntoView({ block: "center", inline: "nearest" });
          const { x, y, width, height } = name.getBoundingClientRect();
          return name.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
        assert wide.locator("th[scope=row]").first.evaluate(is_uncovered)
        assert wide.evaluate("wide => wide.scrollLeft") > 100
    lines_of_each_word = """name => [...name.textContent.matchAll(/\\S+/g)].map((word) => {
      const range = new Range();
      range.setStart(name.firstChild, word.index);
      range.setEnd(name.firstChild, word.index + word[0].length);
      return range.getClientRects().length;
    })"""
    assert phone.locator(".score bdi").last.evaluate(lines_of_each_word) == [1, 1]


@pytest.mark.parametrize(
    "name, heroes", [("dota_2022_hero_selection", 0), ("dota_2024_pregame", 10)]
)
def test_a_real_recording_from_before_the_horn(open_page, name, heroes):
    with open_page(parsed_recording(name)) as page:
        assert "ends before the horn" in page.inner_text(".outcome")
        assert page.locator(".who").count() == 10 and page.locator(".bans li").count() > 10
        assert shown(page, ".token") == heroes
        assert shown(page, ".lane") == (3 if heroes else 0)
        assert "Unknown: lanes are judged" in page.inner_text("#lanes")


def without_snapshots_in(gap, player):
    kept = [not gap.last_good_tick < tick < gap.resume_tick for tick in player.times]
    series = ("times", "position_log", "hp_t", "level_t", "net_worth_t")
    return replace(player, **{s: list(compress(getattr(player, s), kept)) for s in series})


def test_a_gap_is_told_at_the_top_and_nothing_is_drawn_in_it(open_page):
    gap = decode.Gap(20_000, 24_000, offset=1, resume_offset=2, cause=SCRIPT)
    players = [without_snapshots_in(gap, player) for player in parsed().players]
    match = replace(parsed(), players=players, gaps=[gap], parse_error=str(gap))
    time = match.game_clock.format_tick
    start, end = time(gap.last_good_tick), time(gap.resume_tick)
    with open_page(match) as page:
        assert f"Nothing is known from {start} to {end}: {SCRIPT}" in page.inner_text(".partial")
        assert "victory" in page.inner_text(".outcome")
        assert "the replay has a gap in this time" in page.inner_text("#lane-mid")
        assert page.locator("#net-worth .scatterlayer .js-line").count() == 2 * len(match.players)
        slide_to(page, time(22_000))
        assert page.is_visible("#lost") and not shown(page, ".token")
        assert [one for one in contrasts(page) if one[1] < 4.5] == []
        slide_to(page, time(gap.resume_tick + 60))
        assert shown(page, ".token") and not page.is_visible("#lost")
