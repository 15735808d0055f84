"""Whole runs against the figures of an independent prototype, and the reproduction's report."""

import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env import minefield_v0
from gcl_env.cli import main
from gcl_env.core.stats.intervals import ratio_interval
from gcl_env.experiments import papers


def run(learner, **options):
    return gcl_env.run(learner, env="minefield", workers=1, **options)


@pytest.mark.parametrize(
    ("learner", "n_agents", "final", "overall", "memotypes"),
    [  # The prototype's means and standard deviations. It gives none for a team's memotypes, so one agent's stands in.
        ("falcon", 1, (94.8, 4.0), (78.4, 3.1), (73, 11)),
        ("falcon(attention=adaptive)", 1, (94.9, 3.5), (79.6, 3.1), (80, 15)),
        ("falcon(imitation=bidirectional)", 5, (81.6, 2.4), (63.3, 1.6), (102, 11)),
    ],
)
def test_means_agree_with_the_prototype(learner, n_agents, final, overall, memotypes):
    runs = 10 if n_agents == 1 else 3
    measures = run(learner, runs=runs, n_agents=n_agents).measures()
    found = 100 * measures["final_success"], 100 * measures["mean_success"], measures["memotypes"]
    for values, (mean, deviation) in zip(found, (final, overall, memotypes), strict=True):
        assert values.mean() == pytest.approx(mean, abs=3.5 * deviation * np.sqrt(1 / runs + 1 / 30))


def test_the_baselines_span_the_scale():
    assert run("random", runs=50, trials=100).success.mean() == pytest.approx(0.08, abs=0.015)
    assert run("steer_and_avoid", runs=50, trials=100).success.mean() > 0.995
    learned = run("tabular_q", runs=10, trials=1000).success
    assert learned[:, -100:].mean() > learned[:, :100].mean() + 0.25


def test_random_makes_legal_moves_only_and_favors_none():
    fields, learner = minefield_v0.array_env(size=3, mines=0), gcl_env.make_learner("random")
    view = fields.reset(range(3000))
    learner.reset(view.spec, range(3000))
    actions = learner.act(view)
    assert view.action_mask[np.arange(3000), actions].all()
    expected = (view.action_mask / view.action_mask.sum(axis=1, keepdims=True)).mean(axis=0)
    assert np.bincount(actions) / 3000 == pytest.approx(expected, abs=0.03)


def test_tabular_q_by_hand():
    env = minefield_v0.parallel_env(mines=0)
    learner = gcl_env.make_learner("tabular_q")
    learner.reset(env.core.spec, [0])
    env.reset(0, {"layout": {"agents": [(5, 5, 0)], "target": (5, 3), "mines": []}})
    for _ in range(2):  # Both steps begin in the same state: nothing adjacent, and the target ahead.
        learner.act(env.view())
        env.step({"agent_0": 2})
        learner.learn(env.view())
    assert learner.q[learner.q != 0].tolist() == [0.25 + 0.5 * (1 - 0.25)]


def test_solo_trials_leave_the_learning_trials_as_they_were():
    options = {"runs": 3, "trials": 60, "n_agents": 2}
    plain, tested = (run("falcon(imitation=elitist)", solo_trials=count, **options) for count in (0, 20))
    assert tested.records.keys() - plain.records.keys() == {"solo_success"}
    for name, values in plain.records.items():
        assert np.array_equal(values, tested.records[name]), name


def test_fiellers_interval_covers_the_true_ratio():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        bottom = rng.normal(4, 2, 10)
        found = ratio_interval(rng.normal(1, 1, 10) + bottom / 4, bottom)
        covered.append(found.low < 0.5 < found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)
    assert ratio_interval(np.array([1.0, 2, 3]), np.array([-1.0, 0, 2])).high == np.inf


def test_reproduce_reports_each_metric_and_draws_both_studies(tmp_path, capsys, monkeypatch):
    short = tmp_path / "short.toml"
    short.write_text(
        papers.study_file("minefield").read_text().replace("solo_trials = 200", "solo_trials = 5\ntrials = 20")
    )
    monkeypatch.setattr(papers, "study_file", lambda paper: short)
    assert main(["reproduce", "minefield", "--runs", "3", "--workers", "1", "--out", str(tmp_path / "out")]) == 0
    words = capsys.readouterr().out.split()
    assert {"SR", "solo", "MN", "IN", "SN", "SI", "RT,"} <= set(words)
    assert len(pd.read_csv(tmp_path / "out" / "claims.csv")) == 7
    for name in "attention", "imitation":
        assert (tmp_path / "out" / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
