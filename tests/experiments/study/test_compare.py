import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gcl_env
from gcl_env.core.stats.intervals import mean_interval
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.experiments.study.report.sweep_charts import heat_maps
from learners import Random

QUICK = {"network": "small_world(n=20, k=4)", "max_cycles": 12}


class OtherDice(Random):
    batched = True

    def act(self, view):
        return self.chance.integers(view, "other dice", view.spec.n_actions)


@pytest.fixture(scope="module")
def comparison():
    scenarios = {"dense": {"network": "small_world(n=30, k=10)"}, "ring": {"network": nx.cycle_graph(30)}}
    return gcl_env.compare(["random", "local_majority"], scenarios=scenarios, runs=40, seed=2, max_cycles=20)


def test_private_labels_and_the_baseline_are_on_by_default(comparison):
    assert comparison.learners == ["random", "local_majority", "follower"]
    direct = gcl_env.run("random", network=nx.cycle_graph(30), runs=40, seed=2, max_cycles=20, private_labels=True)
    loaded = comparison["random", "ring"]
    assert type(loaded) is type(direct) and loaded.seeds == direct.seeds and loaded.options == direct.options
    for name, values in direct.records.items():
        assert np.array_equal(loaded.records[name], values) and loaded.records[name].dtype == values.dtype


@pytest.mark.parametrize(
    ("options", "private"),
    [({"game": [[4, 0], [3, 2]]}, False), ({"game": [[0, 1], [1, 0]]}, True), ({"private_labels": False}, False)],
)
def test_labels_are_private_only_where_the_game_treats_actions_alike(options, private):
    compared = gcl_env.compare(["follower"], runs=1, **QUICK, **options)
    assert compared.learners == ["follower"] and compared.result().options["private_labels"] is private


def test_summary_differences_and_aggregate_follow_from_the_runs(comparison):
    def overall(learner):
        return np.mean([comparison.result(learner, name).consensus.mean(axis=1) for name in ("dense", "ring")], axis=0)

    where = "scenario == 'overall' and measure == 'mean_consensus' and learner == 'local_majority'"
    one, other = overall("local_majority"), overall("follower")
    assert comparison.summary.query(where)["value"].item() == pytest.approx(one.mean())
    row = comparison.differences.query(f"{where} and other == 'follower'").iloc[0]
    tests = 2 * 3  # Three pairs share half of the level.
    interval = stats.ttest_rel(one, other).confidence_interval(1 - 0.05 / tests)
    assert (row.low, row.high) == pytest.approx(interval)
    assert row.p_value >= 0.999 * min(1, stats.ttest_rel(one, other).pvalue * tests)
    assert comparison.values("mean_consensus", "follower", "overall") == pytest.approx(other)
    assert row.difference == pytest.approx((one - other).mean())
    assert row.probability_of_improvement == pytest.approx((one > other).mean() + (one == other).mean() / 2)


def test_verdicts_respect_which_way_is_better(comparison):
    rows = comparison.differences.query("scenario == 'dense' and learner == 'local_majority' and other == 'random'")
    rows = rows.set_index("measure").loc[["final_consensus", "time_to_90", "regions"]]
    assert set(rows["verdict"]) == {"better"} and rows["probability_of_improvement"].min() > 0.9


def test_a_run_that_never_converges_is_censored(comparison):
    row = comparison.summary.query("scenario == 'ring' and learner == 'random' and measure == 'time_to_90'").iloc[0]
    assert (row.value, row.reached) == (np.inf, 0)


def test_curves_hold_the_mean_and_its_band(comparison):
    rows = comparison.curves.query("scenario == 'ring' and learner == 'follower' and curve == 'consensus'")
    consensus = comparison["follower", "ring"].consensus
    assert rows["value"].to_numpy() == pytest.approx(consensus.mean(axis=0))
    assert rows["high"].to_numpy() == pytest.approx(mean_interval(consensus, Measure(within=SHARE)).high)


def test_pieces_add_up_to_the_same_tables(monkeypatch):
    options = {"runs": 2100, "network": nx.path_graph(3), "max_cycles": 3}
    whole = gcl_env.compare(["follower"], **options)
    monkeypatch.setattr("gcl_env.experiments.study.execution.PIECE_BYTES", 1)
    pieces = gcl_env.compare(["follower"], **options)
    pd.testing.assert_frame_equal(whole.curves, pieces.curves)
    pd.testing.assert_frame_equal(whole.runs, pieces.runs)


def test_the_same_learner_twice_is_not_separated():
    compared = gcl_env.compare(["collective_q", "collective_q"], runs=10, baseline=False, **QUICK)
    assert set(compared.differences["verdict"]) == {"not separated"}
    assert "10 runs cannot separate it from collective_q #2" in repr(compared)


def test_equal_learners_with_their_own_dice_are_seldom_called_different():
    options = {
        "network": nx.cycle_graph(6),
        "n_actions": 2,
        "max_cycles": 8,
        "runs": 20,
        "baseline": False,
        "workers": 1,
    }
    verdicts = [
        gcl_env.compare(["random", OtherDice], seed=seed, **options).differences["verdict"] for seed in range(40)
    ]
    wrong = sum((found != "not separated").any() for found in verdicts)
    assert stats.binomtest(wrong, 40, 0.05, alternative="greater").pvalue > 0.05


def test_a_sweep_reaches_parts_and_learners():
    sweep = {"network.p": [0, 0.5], "learner.alpha": np.array([0.1, 0.9])}
    compared = gcl_env.compare(["collective_q"], sweep=sweep, runs=2, **QUICK)
    direct = gcl_env.run(
        "collective_q(alpha=0.9)", network="small_world(n=20, k=4, p=0.5)", max_cycles=12, runs=2, private_labels=True
    )
    assert compared.learners == ["collective_q(alpha=0.1)", "collective_q(alpha=0.9)", "follower"]
    assert np.array_equal(compared["collective_q(alpha=0.9)", "network.p=0.5"].shares, direct.shares)
    assert compared.runs["sweep.network.p"].tolist() == [0] * 6 + [0.5] * 6
    assert compared.runs["sweep.learner.alpha"].fillna(-1).tolist() == [0.1, 0.1, 0.9, 0.9, -1, -1] * 2
    assert list(heat_maps(compared, "payoff").panels) == ["collective_q", "follower"]


def test_a_bad_swept_value_is_not_taken_for_an_option_that_the_learner_lacks():
    with pytest.raises(ValueError, match="unknown exploration 'sideways'"):
        gcl_env.compare(["random", "collective_q"], sweep={"learner.exploration": ["sideways", "off"]})


def test_notebook_displays(comparison):
    result = comparison["random", "ring"]
    assert "<table>" in comparison._repr_html_() and "<table>" in result._repr_html_()
    assert len(comparison.plot().axes) == 2
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    assert result.table()["seed"].tolist() == result.seeds


def test_asking_for_what_is_not_there(comparison):
    with pytest.raises(ValueError, match="say which scenario: dense, ring"):
        comparison.result("random")
    with pytest.raises(ValueError, match="did you mean 'ring'"):
        comparison.result("random", "rings")
    with pytest.raises(ValueError, match="learners must be a list"):
        gcl_env.compare("random")


@pytest.mark.parametrize(
    ("options", "ranks_by"),
    [
        ({"sweep": {"game": ["coordination", "snowdrift"]}}, "payoff"),
        ({"game": "stag_hunt", "measure": "final_consensus"}, "final_consensus"),
    ],
)
def test_the_measure_that_ranks(options, ranks_by):
    compared = gcl_env.compare(["random"], runs=10, **QUICK, **options)
    assert compared.headline[0] == ranks_by and "follower has the best" in repr(compared)


def test_ten_runs_separate_four_very_different_learners_and_three_ask_for_more():
    learners, options = ["local_majority", "random", "collective_q"], {"max_cycles": 30, "imitation": "off"}
    assert repr(gcl_env.compare(learners, runs=10, **options)).startswith("local_majority has the best")
    assert "too few runs for any test" in repr(gcl_env.compare(learners, runs=3, **options))


def keeping(name, shape):
    class Keeps(Random):
        def records(self):
            return {name: np.full((1, *shape), 7.0)}

    return Keeps


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [
        ("seed", (), "rename it"),
        ("mean_consensus", (), "rename it"),
        ("consensus", (12,), "rename it"),
        ("table", (5,), "one entry for each generation"),
    ],
)
def test_a_learners_record_that_would_spoil_the_tables_is_refused(name, shape, cause):
    with pytest.raises(ValueError, match=cause):
        gcl_env.compare([keeping(name, shape)], runs=2, workers=1, **QUICK)


@pytest.mark.parametrize("shape", [(), (12,), (12, 3)])
def test_a_learners_record_comes_back_from_a_study(shape):
    found = gcl_env.compare([keeping("mine", shape)], runs=2, workers=1, **QUICK)
    assert np.array_equal(found["Keeps"].records["mine"], np.full((2, *shape), 7.0))


def test_ranking_by_a_measure_that_no_run_has_is_pointed_out():
    found = gcl_env.compare(["steer_and_avoid"], env="minefield", measure="solo_success", runs=2, trials=2)
    assert "No run has the measure solo_success, so the ranking is by final_success." in repr(found)


def test_a_measure_that_a_learner_records_for_each_trial_is_refused():
    with pytest.raises(ValueError, match="one number for each run"):
        gcl_env.compare([keeping("memotypes", (3,))], env="minefield", runs=2, trials=3, workers=1)
