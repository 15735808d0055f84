"""Replays as pages, in a browser, and as GIFs."""

import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import browsers
import networkx as nx
import numpy as np
import pytest
from browsers import AWKWARD, downloaded, enter, tooltip
from PIL import Image

import gcl_env
from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.plotting.colors import hue
from gcl_env.worlds.coordination.world import Coordination

browser, visit = browsers.browser, browsers.visit
SMALL = {"network": "small_world(n=20, k=4)", "max_cycles": 6}


def captions(page):
    return page.locator(".caption").all_inner_texts()


def point_at(page, thing):
    x, y = page.evaluate(f"player.panels[0].painter.things(player.panels[0].index)[{thing}].at")
    side = page.locator("canvas").first.bounding_box()["width"]
    page.locator("canvas").first.hover(position={"x": x * side, "y": y * side})
    return page.inner_text(".description")


def test_the_result_is_still_the_path(tmp_path):
    found = gcl_env.watch("follower", tmp_path / "a.html", **SMALL)
    assert isinstance(found, Path) and found == tmp_path / "a.html" == pickle.loads(pickle.dumps(found))
    assert str(found) == str(tmp_path / "a.html") and found.parent._repr_html_() is None


def test_a_gif_has_a_frame_for_each_generation_and_a_panel_for_each_learner(tmp_path):
    found = gcl_env.watch(["follower", "random"], tmp_path / "new" / "replay.gif", max_cycles=4)
    with Image.open(found) as gif:
        assert (gif.n_frames, gif.width) == (4, 3 * PICTURE_SIDE) and found._repr_html_().startswith("<img")


def test_a_gif_of_many_trials_is_cut_to_its_limit(tmp_path):
    with Image.open(gcl_env.watch("random", tmp_path / "a.gif", env="minefield", size=8, mines=3, trials=60)) as gif:
        assert MAX_FRAMES / 2 < gif.n_frames <= MAX_FRAMES


def test_buttons_and_keys_reach_every_generation(tmp_path, visit):
    page = visit(gcl_env.watch("follower", tmp_path / "a.html", **SMALL | {"max_cycles": 600, "reproduction": False}))
    assert captions(page) == ["generation 1, 20 agents"]
    for key, generation in ("ArrowRight", 2), ("Shift+ArrowRight", 12), ("End", 600), ("ArrowLeft", 599), ("Home", 1):
        page.keyboard.press(key)
        assert captions(page) == [f"generation {generation}, 20 agents"]
    enter(page, "#time", "596")
    page.click("#forward")
    assert captions(page) == ["generation 597, 20 agents"]
    page.keyboard.press("Space")
    page.wait_for_selector(".caption:has-text('generation 600')")
    page.wait_for_selector("#play:has-text('Play')")


def test_each_panel_shows_its_own_run(tmp_path, visit):
    learners, options = [browsers.awkward_policy(), "random"], SMALL | {"birth_rate": 8, "n_actions": 3}
    results = [gcl_env.run(learner, runs=1, seed=3, workers=1, **options) for learner in learners]
    page = visit(gcl_env.watch(learners, tmp_path / "a.html", seed=results[0].seeds[0], **options), width=390)
    page.keyboard.press("End")
    assert captions(page) == [f"generation 6, {result.population[0, -1]} agents" for result in results]
    assert len(set(captions(page))) == 2
    shares = [float(text[:-1]) / 100 for text in page.locator(".key").nth(1).locator("b").all_inner_texts()]
    assert shares == pytest.approx(results[1].shares[0, -1], abs=0.0051)
    rows = [row for row in downloaded(page, "#panels") if row["learner"] == "random"]
    for name, values in (
        ("consensus", results[1].consensus),
        ("share of each action: action 2", results[1].shares[..., 2]),
    ):
        assert [float(row["value"]) for row in rows if row["curve"] == name] == values[0].tolist()
    assert page.inner_text("h3") == AWKWARD and page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_convention_that_tips_shows_in_the_shares_beside_its_labeled_shock(tmp_path, visit):
    events = {4: {"zealots": {"share": 0.7, "action": 1}}}
    options = SMALL | {"n_actions": 2, "initial_behavior": [0] * 20, "max_cycles": 20, "reproduction": False}
    page = visit(gcl_env.watch("local_majority", tmp_path / "a.html", events=events, **options))
    assert tooltip(page, ".panel .chart", 0.1) == ["generation 2", "action 0: 1", "action 1: 0"]
    assert tooltip(page, ".panel .chart", 0.99) == ["generation 20", "action 0: 0", "action 1: 1"]
    assert page.locator(".shape-label-text").all_text_contents() == ["zealots"] * 2
    assert page.inner_text("#events") == "From generation 4: zealots(share=0.7, action=1)"


def test_agents_can_be_colored_by_group_or_trait_with_the_curves_to_match(tmp_path, visit):
    society, traits = "mixed(learners=[always(action=1), always(action=0)])", {"tag": gcl_env.Trait([3, 7])}
    options = SMALL | {"game": "prisoners_dilemma", "transmission": "strategy", "traits": traits, "mutation_rate": 0}
    result = gcl_env.run(society, runs=1, workers=1, **options)
    page = visit(gcl_env.watch([society, "random"], tmp_path / "a.html", **options))
    page.keyboard.press("End")
    color_of_first = """canvas => {
        const [x, y] = player.panels[0].painter.things(5)[0].at.map(share => share * canvas.width);
        return [...canvas.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3)];
    }"""
    assert result.groups["always(action=1)"]["agents"][0, -1] == result.population[0, -1]
    assert page.input_value("#coloring") == "group" and "always(action=1) 100%" in page.inner_text(".key")
    assert tooltip(page, ".panel .chart", 0.17)[1:] == ["always(action=1): 0.500", "always(action=0): 0.500"]
    for coloring, index in ("group", 0), ("action", 1):
        page.select_option("#coloring", coloring)
        assert bytes(page.locator("canvas").first.evaluate(color_of_first)).hex() == hue(index)[1:].lower()
    page.select_option("#coloring", "trait tag")
    assert float(tooltip(page, ".panel .chart", 0.99)[1][5:]) == pytest.approx(result.traits.tag[0, -1], abs=0.001)
    assert re.search(r"in the group always\(action=1\), tag [37]\)", point_at(page, 0))


def test_the_links_of_a_sparse_network_can_be_seen(tmp_path, visit):
    page = visit(gcl_env.watch("follower", tmp_path / "a.html", network=nx.path_graph(2), max_cycles=1))
    darkest = """canvas => {
        const {data} = canvas.getContext("2d").getImageData(canvas.width / 2 - 9, canvas.width / 2 - 9, 18, 18);
        const reds = data.filter((_, i) => i % 4 == 0);
        return Math.min(...reds.map((red, i) => 255 - (255 - red) * data[4 * i + 3] / 255));
    }"""
    assert page.locator("canvas").evaluate(darkest) < 170  # White is 255.


def test_pointing_at_an_agent_tells_who_it_is_and_what_it_played(tmp_path, visit):
    options = {"network": nx.path_graph([AWKWARD, "b"]), "game": "prisoners_dilemma", "initial_behavior": [1, 0]}
    page = visit(gcl_env.watch("follower", tmp_path / "a.html", max_cycles=2, **options))
    assert point_at(page, 0) == f"agent_0 (at node {AWKWARD}) played defect, and earned 5."


def test_deaths_successors_and_moved_links_show(tmp_path, visit):
    options = SMALL | {"death_rate": 0.2, "successor": "stranger", "rewiring": "leave_worst(rate=1)"}
    page = visit(gcl_env.watch("random", tmp_path / "a.html", reproduction=False, **options))
    page.keyboard.press("End")
    assert all(words in page.inner_text(".key") for words in ("just died", "link just cut", "link just made"))
    descriptions = page.evaluate("player.panels[0].painter.things(5).map(thing => thing.tell())")
    assert sum("played" in description for description in descriptions) == 20 and "has just died" in descriptions[-1]


def test_pairs_and_roles_show_in_a_well_mixed_society(tmp_path, visit):
    options = {"network": "well_mixed(n=2)", "encounters": "pairs", "game": "crossing", "max_cycles": 2}
    page = visit(gcl_env.watch("random", tmp_path / "a.html", **options))
    one, other = point_at(page, 0), point_at(page, 1)
    assert "against agent_1" in one and "against agent_0" in other and ("row" in one) == ("column" in other)


def test_the_minefield_says_how_each_trial_ended_and_goes_straight_on(tmp_path, visit):
    options = {"env": "minefield", "size": 6, "mines": 4, "max_cycles": 5, "trials": 20}
    page = visit(gcl_env.watch("random", tmp_path / "a.html", **options))
    result = gcl_env.run("random", runs=1, workers=1, **options)
    seen = page.evaluate("player.ticks.map((_, at) => (player.show(at), player.panels[0].caption.textContent))")
    outcomes = np.array(["reached the target", "hit a mine", "collided", "ran out of time"])[result.shares[0].argmax(1)]
    assert [text.partition(": ")[2] for text in seen if "under way" not in text] == outcomes.tolist()
    assert len(set(outcomes)) == 3 and len(seen) == len(set(seen)) == result.moves.sum() + 20
    assert point_at(page, 1) == "The target." and "mine" in page.inner_text(".key")


def test_a_world_with_only_pictures_gets_the_same_player_and_shows_in_a_notebook(tmp_path, visit, monkeypatch):
    class Pictures(SimpleNamespace):
        def __call__(self, engine):
            pass

    def frames():
        colors = enumerate(["red", "blue"], 1)
        return [Frame(time, c, lambda c=c: Image.new("RGB", (PICTURE_SIDE,) * 2, c)) for time, c in colors]

    monkeypatch.setattr(Coordination, "frame_recorder", lambda world, engine: Pictures(frames=frames))
    (tmp_path / "notebook.html").write_text(gcl_env.watch(None, tmp_path / "a.html", **SMALL)._repr_html_(), "utf-8")
    inside = visit(tmp_path / "notebook.html", wait=False).frame_locator("iframe")
    inside.locator("body[data-ready] #forward").click()
    assert inside.locator(".caption").inner_text() == "blue"
    pixel = """async canvas => {
        await player.panels[0].painter.draw(canvas.getContext("2d"), player.panels[0].index);
        return [...canvas.getContext("2d").getImageData(9, 9, 1, 1).data];
    }"""
    assert inside.locator("canvas").evaluate(pixel) == [0, 0, 255, 255]
    assert Image.open(gcl_env.watch(None, tmp_path / "a.gif", **SMALL)).n_frames == 2
