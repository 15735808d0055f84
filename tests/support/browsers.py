"""Fixtures that open pages in a browser that can reach nothing but 127.0.0.1.

It is Chromium, unless the variable FIREFOX holds the path of a Firefox.
"""

import csv
import os
import shutil
from pathlib import Path

import pytest

AWKWARD = "_<script>document.title='run'</script> <b>%{x}</b> $x^ & y$"
FLAGS = ["--disable-quic", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    firefox, chromium = os.environ.get("FIREFOX"), shutil.which("chromium")
    if not (firefox or chromium):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        if firefox:  # This channel drives an ordinary Firefox, and not Playwright's own build.
            yield driver.firefox.launch(channel="moz-firefox", executable_path=firefox, firefox_user_prefs=PREFERENCES)
        else:
            yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a file or an address, and fails if the page has a script error or asks for anything from elsewhere."""
    context, problems = browser.new_context(), []

    def open_page(where, width=1280, wait=True, also=()):
        page, url = context.new_page(), where.as_uri() if isinstance(where, Path) else where
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith((url, *also)) or problems.append(request.url))
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(url)
        if wait:
            page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    context.close()
    assert problems == []


def downloaded(page, within):
    with page.expect_download() as download:
        page.locator(f"{within} .download").first.click()
    with open(download.value.path(), encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def enter(page, box, text):
    """With real keys. Firefox sees no change in a box that Playwright has filled."""
    page.locator(box).select_text()
    page.keyboard.press("Backspace")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def tooltip(page, chart, across=0.5, down=0.5):
    """Its lines, when the pointer is at these shares of the width and height of a chart's plot."""
    page.locator(chart).first.scroll_into_view_if_needed()
    page.mouse.move(0, 0)
    page.wait_for_selector("#tip", state="hidden")
    area = page.locator(f"{chart} .nsewdrag").first
    box = area.bounding_box()
    area.hover(position={"x": across * box["width"], "y": down * box["height"]}, force=True)
    return page.wait_for_selector("#tip").inner_text().replace("\xa0", " ").splitlines()


def awkward_policy():
    def policy(observations):
        return [0] * len(observations)

    policy.__name__ = AWKWARD
    return policy
