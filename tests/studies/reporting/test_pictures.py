import shutil

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import gcl_env
from gcl_env import coordination_v0
from gcl_env.coordination.output.drawing import SocietyPainter
from gcl_env.plotting.colors import color

AWKWARD = "_<script>document.title='run'</script> $x^ & y$"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path, args=["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def visit(browser):
    """Opens a file offline, and fails if the page has a script error or asks for anything but itself."""
    page, problems = browser.new_context(offline=True).new_page(), []

    def open_file(path):
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    assert problems == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    def policy(observations):
        return np.zeros(len(observations), int)

    policy.__name__ = AWKWARD
    sweep = {"n_actions": [2, 3], "habit": [0, 0.5]}
    options = {"network": "small_world(n=20, k=6)", "max_cycles": 10, "runs": 12}
    return gcl_env.compare([policy, "local_majority"], sweep=sweep, out=tmp_path_factory.mktemp("out"), **options)


def test_figures_are_saved_as_pdf_and_png(report):
    names = ["consensus", "payoff", "population", "time_to_90", "time_to_100", "sweep"]
    assert {path.name for path in (report.folder / "figures").iterdir()} == {
        f"{n}.{e}" for n in names for e in ("pdf", "png")
    }


def test_a_users_name_stays_text(report):
    assert "<script>" not in (report.folder / "report.html").read_text() + report._repr_html_()
    assert AWKWARD in [text.get_text() for text in report.plot().legends[0].get_texts()]


def test_the_report_works_offline_and_opens_with_the_verdict(report, visit):
    page = visit(report.folder / "report.html")
    assert page.inner_text("h1 + div > p") == repr(report).splitlines()[0]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert AWKWARD in page.inner_text("table") and page.title() == "Comparison"
    assert "gcl_env.compare(" in page.inner_text("pre")


def test_the_replay_page_plays_and_scrubs(tmp_path, visit):
    page = visit(gcl_env.watch("follower", tmp_path / "replay.html", network="small_world(n=20, k=4)", max_cycles=6))
    first = page.get_attribute("#frame", "src")
    assert page.inner_text("#caption") == "generation 1, 20 agents"
    page.fill("#scrub", "3")
    assert page.inner_text("#caption").startswith("generation 4") and page.get_attribute("#frame", "src") != first
    page.click("#play")
    page.wait_for_function("scrub.value == 5 && play.textContent == 'Play'")
    assert page.inner_text("#caption").startswith("generation 6")


def test_a_gif_has_a_frame_for_each_generation_and_a_panel_for_each_learner(tmp_path):
    with Image.open(gcl_env.watch(["follower", "random"], tmp_path / "new" / "replay.gif", max_cycles=4)) as gif:
        assert (gif.n_frames, gif.width) == (4, 3 * 420)


@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.empty_graph(3), nx.path_graph(2), nx.cycle_graph(700)])
def test_the_layout_stays_still_while_children_appear(graph):
    env = coordination_v0.array_env(network=graph, birth_rate=5, initial_behavior=[1] * len(graph))
    env.reset([0])
    painter, earlier = SocietyPainter(env), np.zeros((0, 2))
    for _ in range(3):
        picture = painter.paint(painter.sketch(env.state, env.state.behavior))
        assert np.array_equal(painter.positions[: len(earlier)], earlier) and np.abs(painter.positions).max() < 1.2
        earlier = painter.positions.copy()
        env.step(env.view.behavior)
    assert tuple(bytes.fromhex(color(1)[1:])) in {found for _, found in picture.getcolors(10**6)}
    assert np.array_equal(SocietyPainter(env).positions, earlier[: len(graph)])
