"""The report, as a reader meets it in Chromium."""

import shutil
from pathlib import Path

import chromium
import numpy as np
import pytest
from chromium import AWKWARD, downloaded

import gcl_env
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.papers.classics.showing import findings_of
from gcl_env.experiments.papers.publishing import publish_findings
from gcl_env.experiments.study.api import publish
from gcl_env.experiments.study.report.report import write_report
from gcl_env.experiments.study.report.sweep_chart import sweep_chart
from gcl_env.plotting.style import panels

browser, visit = chromium.browser, chromium.visit
QUICK = {"network": "small_world(n=20, k=6)", "max_cycles": 10, "runs": 12, "workers": 1, "progress": False}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    scenarios = {"=calm": {}, AWKWARD: {"habit": 0.5}}
    learners, out = [chromium.awkward_policy(), "local_majority"], tmp_path_factory.mktemp("out")
    return gcl_env.compare(learners, scenarios=scenarios, sweep={"n_actions": [2, 3]}, out=out, **QUICK)


def test_figures_are_saved_as_pdf_and_png(found):
    names = ["consensus", "payoff", "population", "time_to_90", "time_to_100", "sweep"]
    files = {path.name: path.read_bytes()[:4] for path in (found.folder / "figures").iterdir()}
    assert files == {f"{n}.{end}": start for n in names for end, start in [("pdf", b"%PDF"), ("png", b"\x89PNG")]}


def test_a_users_name_stays_text_outside_the_browser(found):
    assert "<script>document" not in (found.folder / "report.html").read_text("utf-8") + found._repr_html_()
    assert AWKWARD in [text.get_text() for text in found.plot().legends[0].get_texts()]


def test_a_sweeps_lines_are_the_estimates_and_repeat_a_learner_that_lacks_the_option():
    found = gcl_env.compare(["collective_q"], sweep={"learner.alpha": [0.5, 0.1], "habit": [0, 0.5]}, **QUICK)

    def mean(learner, habit):
        return found.values("payoff", learner, f"habit={habit}").mean()

    panel = sweep_chart(found, "payoff", "learner.alpha")["panels"][1]
    own, baseline = panel["series"]
    assert (panel["title"], own["x"].tolist()) == ("habit=0.5", [0.1, 0.5])
    assert own["value"] == pytest.approx([mean(f"collective_q(alpha={alpha})", 0.5) for alpha in (0.1, 0.5)])
    assert baseline["value"] == pytest.approx([mean("follower", 0.5)] * 2)
    by_habit = sweep_chart(found, "payoff", "habit")["panels"]
    assert [[series["name"] for series in each["series"]] for each in by_habit] == [["collective_q", "follower"]] * 2


def test_it_opens_with_the_verdict_and_the_sweep_and_explains_its_names(found, visit):
    page = visit(found.folder / "report.html")
    assert page.inner_text(".verdict p") == repr(found).splitlines()[0] and page.title() == "Comparison"
    assert page.inner_text("figure").startswith("Mean consensus by n_actions")
    assert page.locator("figure").first.bounding_box()["y"] < 600
    assert "The world is coordination" in page.inner_text("p") and "follower" + "The baseline" in page.inner_text("dl")
    terms = page.locator(".results dl").nth(1).inner_text()
    assert found.meaning("mean_consensus").definition in terms and "habit=0.5" in terms
    assert AWKWARD in page.inner_text("table") and "gcl_env.compare(" in page.inner_text("#command")


def test_a_chart_gives_its_numbers_on_hover_and_for_download(found, visit):
    page = visit(found.folder / "report.html")
    figure, scenario = "[data-name=consensus]", found.scenarios[0]
    rows = [row for row in downloaded(page, figure) if row["series"] == AWKWARD and row["panel"] == f"'{scenario}"]
    curve = found.result(AWKWARD, scenario).consensus.mean(axis=0)
    assert [float(row["consensus"]) for row in rows] == pytest.approx(curve)
    page.locator(f"{figure} .chart").first.scroll_into_view_if_needed()
    page.locator(f"{figure} .nsewdrag").first.hover(force=True)
    assert f"{AWKWARD}: 0." in page.locator(f"{figure} .hoverlayer .legend").first.text_content()


def test_any_test_can_be_looked_up(found, visit):
    page, scenario = visit(found.folder / "report.html"), found.scenarios[3]
    for name, value in {"scenario": scenario, "measure": "payoff", "learner": "local_majority"}.items():
        page.select_option(f"#differences [name={name}]", value)
    tests = found.differences.query("scenario == @scenario and measure == 'payoff' and learner == 'local_majority'")
    shown = [row.split("\t") for row in page.locator("#differences tbody tr").all_inner_texts()]
    assert [cells[0] for cells in shown] == list(tests["other"])
    for (_, verdict, difference, *_), test in zip(shown, tests.itertuples(), strict=True):
        assert verdict.startswith(test.verdict) and difference.startswith(f"{test.difference:.3f}")
    assert "99.9" in page.inner_text("#differences table") and "(95%" not in page.inner_text("#differences")


@pytest.mark.parametrize("printed", [False, True])
def test_nothing_is_cut_off_or_tiny_on_a_phone_or_on_paper(found, visit, printed):
    page = visit(found.folder / "report.html", width=1280 if printed else 390)
    page.evaluate("dispatchEvent(new Event('beforeprint'))" if printed else "document.querySelector('summary').click()")
    page.locator(".chart").first.scroll_into_view_if_needed()
    assert page.locator(".xtick text").first.bounding_box()["height"] >= 11
    rights = "[...document.querySelectorAll('td, .main-svg, pre')].map(each => each.getBoundingClientRect().right)"
    assert max(page.evaluate(rights)) <= (703 if printed else 390)  # A4 within its margins.
    if printed:
        assert page.locator(".chart:not(:has(svg)), details:not([open])").count() == 0


def test_own_measures_and_contrasts_are_there(tmp_path, visit):
    mine = {"last": {"function": lambda run: run.payoff[0, -1], "definition": "What <i>it</i> paid at the end."}}
    scenarios = {"few": {"n_actions": 2}, "many": {"n_actions": 9}}
    gcl_env.compare(["follower"], scenarios=scenarios, measures=mine, out=tmp_path, **QUICK)
    page = visit(tmp_path / "report.html")
    assert "What <i>it</i> paid at the end." in page.inner_text(".results dl")
    assert page.inner_text("#contrasts tbody td") == "many" and page.inner_text("#differences") == ""


def test_the_minefields_report_gives_mine_hits_and_time_outs(tmp_path, visit):
    found = gcl_env.compare(["random"], env="minefield", trials=20, runs=3, workers=1, out=tmp_path)
    table = visit(tmp_path / "report.html").inner_text("#summary")
    for measure in "final_mine_hits", "final_timeouts":
        assert f"{found.meaning(measure).label}\t{found.values(measure).mean():.3f}" in table


def test_findings_show_measured_beside_expected_values(found, tmp_path, visit):
    comparison = gcl_env.load(shutil.copytree(found.folder, tmp_path / "copy"))
    samples = {AWKWARD: np.array([0.2, 0.4, 0.9]), "other": np.array([0.1, 0.2, 0.3])}
    publish_findings(comparison, findings_of([], Measure("share"), samples, "", {AWKWARD: 0.25}))
    page = visit(comparison.folder / "report.html")
    rows = [(row["name"], round(float(row["share"]), 9), row["expected"]) for row in downloaded(page, "figure")]
    assert rows == [(AWKWARD, 0.5, "0.25"), ("other", 0.2, "")]
    assert page.locator(".annotation-text").first.text_content() == AWKWARD


def test_a_folder_of_format_1_gets_a_report_and_a_report_takes_any_figure(tmp_path, visit):
    found = gcl_env.load(shutil.copytree(Path(__file__).parents[1] / "storage" / "format_1", tmp_path / "old"))
    publish(found)
    assert str(found.manifest["run_seeds"]["first"]) in visit(found.folder / "report.html").inner_text("body")
    with panels(1) as (figure, [axes]):
        axes.imshow(np.eye(3))
    write_report(found, ["It holds."], [("Mine", "<table><tr><td>7</td></tr></table>")], {"own": ("Own", figure)}, "")
    page = visit(found.folder / "report.html")
    assert page.evaluate("document.images[0].naturalWidth") > 0 and page.inner_text("td") == "7"
