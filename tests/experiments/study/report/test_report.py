"""The report, as a reader meets it in a browser."""

import shutil
from pathlib import Path

import browsers
import numpy as np
import pytest
from browsers import AWKWARD, downloaded, tooltip

import gcl_env
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.papers.classics.showing import findings_of
from gcl_env.experiments.papers.judging import FAILS, HOLDS, Check, claim
from gcl_env.experiments.papers.publishing import publish_findings
from gcl_env.experiments.study.api import publish
from gcl_env.experiments.study.report.sweep_charts import sweep_chart
from gcl_env.plotting.figures import draw

browser, visit = browsers.browser, browsers.visit
QUICK = {"network": "small_world(n=20, k=6)", "max_cycles": 10, "runs": 12, "workers": 1, "progress": False}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    scenarios = {"=calm": {}, AWKWARD: {"habit": 0.5}}
    learners, out = [browsers.awkward_policy(), "local_majority"], tmp_path_factory.mktemp("out")
    return gcl_env.compare(learners, scenarios=scenarios, sweep={"n_actions": [2, 3]}, out=out, **QUICK)


def test_figures_are_saved_as_pdf_and_png(found):
    names = ["consensus", "payoff", "population", "time_to_90", "time_to_100", "sweep", "sweep_lines"]
    files = {path.name: path.read_bytes()[:4] for path in (found.folder / "figures").iterdir()}
    assert files == {f"{n}.{end}": start for n in names for end, start in [("pdf", b"%PDF"), ("png", b"\x89PNG")]}


def test_a_users_name_stays_text_outside_the_browser(found):
    assert "<script>document" not in (found.folder / "report.html").read_text("utf-8") + found._repr_html_()
    assert AWKWARD in [text.get_text() for text in found.plot().legends[0].get_texts()]


def test_a_sweeps_lines_are_the_estimates_and_repeat_a_learner_that_lacks_the_option():
    found = gcl_env.compare(["collective_q"], sweep={"learner.alpha": [0.5, 0.1], "habit": [0, 0.5]}, **QUICK)

    def mean(learner, habit):
        return found.values("payoff", learner, f"habit={habit}").mean()

    own, baseline = sweep_chart(found, "payoff", "learner.alpha").chart.panels["habit=0.5"]
    assert own.x == [0.1, 0.5]
    assert own.estimate.value == pytest.approx([mean(f"collective_q(alpha={alpha})", 0.5) for alpha in (0.1, 0.5)])
    assert baseline.estimate.value == pytest.approx([mean("follower", 0.5)] * 2)
    by_habit = sweep_chart(found, "payoff", "habit").chart.panels.values()
    assert [[series.name for series in each] for each in by_habit] == [["collective_q", "follower"]] * 2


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
    heading, first, *_ = tooltip(page, f"{figure} .chart", across=0.01)
    assert heading == "generation 1" and first.startswith(f"{AWKWARD}: {curve[0]:.3f} [")


def test_a_tooltip_on_arrivals_has_every_learner_at_the_generation_that_it_names(found, visit):
    page, scenario = visit(found.folder / "report.html"), found.scenarios[0]
    for generation in range(11):
        heading, *lines = tooltip(page, "[data-name=time_to_90] .chart", across=0.01 + 0.098 * generation)
        shown = {name: float(numbers.split()[0]) for name, _, numbers in (line.rpartition(": ") for line in lines)}
        arrived = {name: np.mean(found.values("time_to_90", name, scenario) <= generation) for name in found}
        assert heading == f"generation {generation}" and shown == pytest.approx(arrived, abs=0.0005)
    assert len(set(arrived.values())) > 1


def test_a_tooltip_stays_whole_on_a_phone(found, visit):
    page = visit(found.folder / "report.html", width=320)
    for across in 0.02, 0.5, 0.98:
        assert len(tooltip(page, "[data-name=consensus] .chart", across)) == 4
        box = page.locator("#tip").bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"] and 0 <= box["y"] <= 900 - box["height"]


def test_the_contents_lead_to_every_section(found, visit):
    page = visit(found.folder / "report.html")
    assert page.locator("nav a").count() == page.locator("h2").count() > 5
    page.click("nav a:has-text('Figures')")
    assert abs(page.locator("h2:has-text('Figures')").bounding_box()["y"]) < 2


def labels_down_the_side(page, width):
    """Of the first chart, without spaces, if they lie inside it. A width of None is that of paper."""
    if not width:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.locator(".chart").first.scroll_into_view_if_needed()
    page.wait_for_selector(".ytick")
    texts = """chart => [...chart.querySelectorAll('.ytick text')].filter(label => {
        const inner = label.getBoundingClientRect(), outer = chart.getBoundingClientRect();
        const isInside = inner.left >= outer.left && inner.top >= outer.top && inner.bottom <= outer.bottom;
        return isInside && inner.width > 0 && getComputedStyle(label).opacity == 1;
    }).map(label => label.textContent.replaceAll(' ', ''))"""
    return page.locator(".chart").first.evaluate(texts)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    out = tmp_path_factory.mktemp("board")
    return gcl_env.compare(["local_majority"], suite="learning-v0", baseline=False, runs=2, workers=1, out=out)


def test_the_scoreboard_gives_a_score_below_0_as_it_is_and_explains_its_tasks(board, visit):
    page, tasks = visit(board.folder / "report.html"), list(board.scores["task"])
    score = board.scores.set_index("task").loc["differ"]
    [row] = (row for row in downloaded(page, "figure") if row["task"] == "differ")
    assert float(row["score"]) == score["score"] < -1 and float(row["low"]) == score["low"]
    heading, line = tooltip(page, ".chart", down=(tasks.index("differ") + 0.5) / len(tasks))
    assert heading == "differ" and f"local_majority: {score['score']:.3f} [" in line
    terms = page.locator(".results dl").nth(1).inner_text()
    assert "Can agents divide roles?" in terms and "=" not in terms


@pytest.mark.parametrize("width", [390, 1280, None])
def test_every_task_has_its_label(board, visit, width):
    assert labels_down_the_side(visit(board.folder / "report.html", width or 1280), width) == list(board.scores["task"])


def test_a_sweep_of_many_networks_names_each_and_keeps_its_verdict_short(tmp_path, visit):
    networks = [f"small_world(n=20, k=6, p={p / 20})" for p in range(14)]
    options = {"sweep": {"network": networks}, "runs": 12, "max_cycles": 2, "workers": 1}
    gcl_env.compare(["follower"], out=tmp_path, **options)
    for width in 390, 1280, None:
        page = visit(tmp_path / "report.html", width or 1280)
        assert labels_down_the_side(page, width) == [name.replace(" ", "") for name in networks]
    assert page.locator(".verdict p").count() <= 5 and "of the 13 other scenarios" in page.inner_text(".verdict")
    assert page.inner_text(".verdict + p").startswith('"Not separated" means')


def test_a_sweep_over_powers_of_ten_spreads_them_and_draws_an_unbounded_interval(tmp_path, visit):
    options = QUICK | {"sweep": {"imitation_noise": [0.001, 0.01, 0.1, 1, 10, 100]}, "max_cycles": 5}
    found = gcl_env.compare(["follower", "local_majority"], measure="time_to_90", out=tmp_path, **options)
    page, rows = visit(tmp_path / "report.html"), found.summary.query("measure == 'time_to_90'")
    assert (np.isfinite(rows["value"]) & np.isinf(rows["high"])).any()
    assert tooltip(page, ".chart", across=0.41)[0] == "imitation_noise 0.1"
    arrows = "chart => chart.data.filter(trace => trace.name == 'arrows').flatMap(trace => trace.x).length"
    assert page.locator(".chart").first.evaluate(arrows) == np.isinf(rows["high"]).sum()
    assert "An arrow marks" in page.inner_text("figcaption") and "Of 6 scenarios" in page.inner_text(".verdict")
    [axes] = draw(sweep_chart(found, "time_to_90", "imitation_noise").chart).axes
    assert "0.001" in [label.get_text() for label in axes.get_xticklabels()]
    assert sum(len(line.get_xdata()) for line in axes.lines if line.get_marker() == "^") == np.isinf(rows["high"]).sum()


def test_variants_of_a_learner_are_told_apart(tmp_path, visit):
    learners = ["collective_q", "collective_q(voting=random)", "collective_q(exploration=off)"]
    gcl_env.compare(learners, baseline=False, out=tmp_path, **QUICK | {"runs": 2})
    plain, no_vote, greedy = visit(tmp_path / "report.html").locator("dl").first.locator("dd").all_inner_texts()
    assert "wins a vote" in plain and "wins a vote" not in no_vote and "One uniform ballot decides" in no_vote
    assert greedy.endswith("Never explores.")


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


def test_findings_show_measured_beside_expected_values_and_mark_the_check_that_failed(found, tmp_path, visit):
    comparison = gcl_env.load(shutil.copytree(found.folder, tmp_path / "copy"))
    samples = {AWKWARD: np.array([0.2, 0.4, 0.9]), "other": np.array([0.1, 0.2, 0.3])}
    claims = [claim(AWKWARD, Check(HOLDS, "the first"), Check(FAILS, AWKWARD))]
    publish_findings(comparison, findings_of(claims, Measure("share"), samples, "", {AWKWARD: 0.25}))
    page = visit(comparison.folder / "report.html")
    rows = [(row["series"], row["name"], round(float(row["share"]), 9)) for row in downloaded(page, "figure")]
    assert rows == [("measured", AWKWARD, 0.5), ("measured", "other", 0.2), ("expected", AWKWARD, 0.25)]
    assert labels_down_the_side(page, 1280)[0] == AWKWARD.replace(" ", "")
    assert page.locator(".fails").all_inner_texts() == [FAILS, f"{FAILS}: {AWKWARD}"]


def test_a_folder_of_format_1_gets_a_report(tmp_path, visit):
    found = gcl_env.load(shutil.copytree(Path(__file__).parents[1] / "storage" / "format_1", tmp_path / "old"))
    publish(found)
    assert str(found.manifest["run_seeds"]["first"]) in visit(found.folder / "report.html").inner_text("body")


def test_a_report_leads_with_who_takes_over_and_shows_how_traits_moved(tmp_path, visit):
    society, traits = "mixed(learners=[always(action=0), always(action=1)])", {"Tag": gcl_env.Trait([0, 1])}
    options = QUICK | {"game": "prisoners_dilemma", "transmission": "strategy", "mutation_rate": 0, "traits": traits}
    result = gcl_env.compare([society], baseline=False, out=tmp_path, **options).result()
    page, shares = visit(tmp_path / "report.html"), result.groups["always(action=1)"]["agents"] / result.population
    takeovers = np.count_nonzero(shares[:, -1] == 1)
    assert takeovers and page.inner_text(".verdict p").endswith(f"always(action=1) in {takeovers}.")
    assert page.inner_text("figure").startswith("Who takes over")
    rows = [row for row in downloaded(page, "figure") if row["series"] == "always(action=1)"]
    assert [float(row["share of agents"]) for row in rows] == pytest.approx(shares.mean(axis=0))
    means = [float(row["mean Tag"]) for row in downloaded(page, "[data-name=trait_Tag]")]
    assert means == pytest.approx(result.traits["Tag"].mean(axis=0))
