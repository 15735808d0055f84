"""The manual's site, opened as files."""

import re
from pathlib import Path

import browsers
import pytest

SITE = Path(__file__).parents[2] / "build" / "site"
browser, visit = browsers.browser, browsers.visit
pytestmark = pytest.mark.skipif(not SITE.exists(), reason="needs the site that scripts/build_manual.py builds")


def test_search_needs_no_server(visit):
    page = visit(SITE / "index.html", wait=False, also=(SITE.as_uri(), "blob:"))
    page.click(".md-search__button")
    page.keyboard.type("shock")
    page.wait_for_selector("a[href*='comparing.html'][href*='#the-live-view']")


def test_no_table_shows_the_backslash_before_a_bar():
    cells = [cell for page in SITE.glob("*.html") for cell in re.findall("<td>.*</td>", page.read_text("utf-8"))]
    assert cells and not any("\\|" in cell for cell in cells)
