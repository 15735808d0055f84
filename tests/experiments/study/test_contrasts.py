"""Scenarios against each other, and methods with several trainings."""

import numpy as np
import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.stats.intervals import mean_interval, student_interval

SMALL = {"network": "small_world(n=12, k=4)", "max_cycles": 8, "workers": 1}
SWEEP = {"tremble": [0.0, 0.01, 1.0]}


def test_each_scenario_is_contrasted_with_the_reference_in_pairs():
    found = gcl_env.compare(["local_majority"], sweep=SWEEP, reference="tremble=0.01", runs=20, **SMALL)
    rows = found.contrasts.query("measure == 'mean_consensus'").set_index(["learner", "scenario"])
    assert set(found.contrasts["other"]) == {"tremble=0.01"} and len(rows) == 4
    row = rows.loc["follower", "tremble=1.0"]
    gaps = np.subtract(*(found.values("mean_consensus", "follower", f"tremble={rate}") for rate in (1.0, 0.01)))
    expected = student_interval(gaps, 1 - 0.025 / 4)
    assert (row["difference"], row["low"], row["high"]) == pytest.approx(expected)
    assert "For follower, tremble=1.0 is worse than tremble=0.01" in repr(found) and "99.38% interval" in repr(found)


def test_one_learner_has_its_scenarios_ranked():
    found = gcl_env.compare(["follower"], sweep=SWEEP, runs=20, **SMALL)
    assert "beaten by none" not in repr(found) and "It is better than tremble=1.0" in repr(found)
    assert "\n3       tremble=1.0" in repr(found)


def test_the_command_takes_a_reference_and_a_later_one_reuses_the_runs(tmp_path, capsys):
    words = [
        "compare",
        "follower",
        "--sweep",
        "n_actions=2,3",
        "--runs",
        "3",
        "--max-cycles",
        "3",
        "--out",
        str(tmp_path),
    ]
    assert main([*words, "--reference", "n_actions=4"]) == 2 and "did you mean" in capsys.readouterr().err
    for name in "n_actions=2", "n_actions=3":
        assert main([*words, "--reference", name]) == 0 and gcl_env.load(tmp_path).reference == name
    assert "Reusing" in capsys.readouterr().err and "n_actions=3" in (tmp_path / "contrasts.csv").read_text()


def test_the_verdict_says_how_many_runs_would_tell_and_so_many_do():
    def verdict(runs):
        return repr(gcl_env.compare(["random"], runs=runs, max_cycles=30, workers=1))

    assert verdict(3).startswith("There are too few runs for any test to succeed: give 6 or more.")
    assert "too few" not in verdict(6) and "It is better than random" in verdict(6)


def test_runs_without_a_value_are_not_taken_for_too_few_runs():
    measures = {"rare": lambda run: run.consensus.mean() if run.seeds[0] < 3 else np.nan}
    verdict = repr(gcl_env.compare(["random"], runs=20, measures=measures, **SMALL))
    assert verdict.startswith("Too few runs have a value for") and "takes 5 pairs" in verdict  # 2 / C(10, 5) < 2.5%


def test_stopped_runs_are_stored_as_they_are_played():
    options = SMALL | {"until": "absorbed", "max_cycles": 40, "reproduction": False, "runs": 9, "private_labels": True}
    stored, direct = gcl_env.compare(["follower"], **options)["follower"], gcl_env.run("follower", **options)
    assert direct.records["generations_played"].min() < 40
    assert all(np.array_equal(values, stored.records[name]) for name, values in direct.records.items())


def test_trainings_share_the_runs_and_each_counts_once(tmp_path, monkeypatch):
    monkeypatch.setattr("gcl_env.experiments.study.api.publish", None)
    trainings, options = ["follower", "random", "local_majority"], SMALL | {"private_labels": True}
    for _ in range(2):
        found = gcl_env.compare({"mine": trainings, "other": trainings[:2]}, runs=13, out=tmp_path, **options)
    assert found.trainings == {"mine": 3, "other": 2}
    blocks = range(4), range(4, 8), range(8, 13)
    each = [gcl_env.run(name, seeds=seeds, **options) for name, seeds in zip(trainings, blocks, strict=True)]
    assert np.array_equal(found["mine"].consensus, np.concatenate([result.consensus for result in each]))
    meaning = found.meaning_in("default", "mean_consensus")
    expected = mean_interval(np.array([result.consensus.mean() for result in each]), meaning, may_fail=True)
    row = found.summary.query("learner == 'mine' and measure == 'mean_consensus'").iloc[0]
    assert (row["value"], row["low"], row["high"]) == pytest.approx(expected)
    assert tuple(found["mine"].estimates()["mean_consensus"].values()) == pytest.approx(expected)
    band = mean_interval(np.array([result.consensus.mean(axis=0) for result in each]), meaning, may_fail=True)
    assert found.curves.query("learner == 'mine' and curve == 'consensus'")["low"].tolist() == pytest.approx(band.low)
    assert found.replay("mine", run=5) == found["mine"].replay(5) == each[1].replay(1)
    assert "These trainings cannot separate" in repr(found)


def test_names_label_learners_in_files_and_sweeps(tmp_path):
    (file := tmp_path / "s.toml").write_text(
        'runs = 2\n[learners]\nq = ["independent_q", "collective_q"]\nplain = "follower"\n'
        "[options]\nmax_cycles = 2\n[sweep]\nlearner.alpha = [0.1, 0.5]\n"
    )
    assert gcl_env.study(file, workers=1).trainings == {"q(alpha=0.1)": 2, "q(alpha=0.5)": 2}


@pytest.mark.parametrize(
    ("learners", "options", "message"),
    [
        ({"a": []}, {}, "list of 1 to"),
        ({1: "random"}, {}, "must be text"),
        ({"a": ["random"] * 3}, {"runs": 2}, "at least 3"),
        (["random"], {"reference": "default"}, "give scenarios"),
    ],
)
def test_bad_designs_are_refused(learners, options, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.compare(learners, **options)


def test_contrasted_scenarios_get_the_same_labels():
    scenarios = [{"name": "calm"}, {"name": "shock", "events": {8: {"game": "stag_hunt"}}}]
    found = gcl_env.compare(["follower"], scenarios=scenarios, reference="calm", runs=2, n_actions=2, **SMALL)
    assert not any("private_labels" in options for options in found.changed_options.values())


def test_a_game_with_two_roles_is_ranked_by_payoff():
    assert gcl_env.compare(["follower"], game="crossing", encounters="pairs", runs=2, **SMALL).headline[0] == "payoff"
