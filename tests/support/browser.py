"""Opens pages in headless Chromium. Any console message, dialog or request fails the test."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

DESK = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
_NO_BACKGROUND_CONNECTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# WCAG's contrast of each text that is shown, against the colours that are painted under it. In SVG
# those are the shapes before it in its group. `under` is what lies below all else.
_CONTRASTS = """([selector, under]) => {
  const parse = (text) => {
    const [red, green, blue, alpha = 1] = (text.match(/[\\d.]+/g) ?? [0, 0, 0, 0]).map(Number);
    return [red, green, blue, alpha];
  };
  const over = (top, below, opacity = 1) =>
    below.map((value, at) => value + (top[at] - value) * (top[3] ?? 1) * opacity);
  const luminance = (colour) =>
    colour
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
      .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0);
  const found = [];
  for (const element of document.querySelectorAll(selector)) {
    const nodes = [...element.childNodes].filter((node) => node instanceof Text);
    const text = nodes.map((node) => node.data).join("").trim();
    if (!text || !element.getClientRects().length) continue;
    const chain = [];
    for (let at = element; at; at = at.parentElement) chain.unshift(getComputedStyle(at));
    const style = chain.at(-1), isSvg = element instanceof SVGElement;
    let ground = under, opacity = 1;
    for (const layer of chain) {
      opacity *= layer.opacity;
      ground = over(parse(layer.backgroundColor), ground, opacity);
    }
    const shapes = element.parentNode.querySelectorAll(":scope > :is(rect, circle, path)");
    for (const shape of shapes) {
      const { fill, fillOpacity, opacity: own } = getComputedStyle(shape);
      ground = over(parse(fill), ground, opacity * own * fillOpacity);
    }
    const ink = over(parse(isSvg ? style.fill : style.color), ground, opacity);
    const [dark, light] = [ink, ground].map(luminance).sort((one, other) => one - other);
    found.push([text, (light + 0.05) / (dark + 0.05)]);
  }
  return found;
}"""


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_NO_BACKGROUND_CONNECTIONS)


@contextmanager
def opened(browser, path, device=DESK):
    """Give the page of an HTML file, and check on leaving that it was quiet and offline."""
    problems, requests = [], set()
    with browser.new_context(offline=True, **device) as context:
        context.set_default_timeout(120_000)
        context.on("request", lambda request: requests.add(request.url))
        context.on("console", lambda message: problems.append(message.text))
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page = context.new_page()
        page.goto(path.as_uri())
        yield page
    assert problems == []
    assert requests == {path.as_uri()}


def contrasts(page, selector="body *", under=(255, 255, 255)):
    """List each text that is shown with its contrast, from the styles that the browser computed."""
    return page.evaluate(_CONTRASTS, [selector, under])


def swipe(page, x, y, right=0, down=0):
    """Move a finger across the screen, and lift it once it has stopped."""
    session = page.context.new_cdp_session(page)
    path = [{"x": x + right * step / 4, "y": y + down * step / 4} for step in range(5)]
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": path[:1]})
    for point in path[1:]:
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    session.detach()
