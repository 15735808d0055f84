"""Verdicts that the runs bear out."""

import numpy as np
import pytest

import gcl_env

QUICK = {"network": "small_world(n=30, k=4)", "max_cycles": 20, "workers": 1}
STILL = QUICK | {"reproduction": False, "imitation": "off"}


class Threshold:
    def act(self, me):
        return int(me.behavior == 1 or 4 * sum(link.behavior == 1 for link in me.links) >= len(me.links))


def test_a_gap_in_every_pair_of_runs_is_separated_in_every_scenario():
    found = gcl_env.compare(["cascade"], suite="norms", runs=20, workers=1)
    row = found.differences.query("scenario == 'ring' and measure == 'mean_consensus' and learner == 'cascade'").iloc[0]
    assert (row["probability_of_improvement"], row["verdict"]) == (1, "better")


def test_compare_plays_the_world_of_run_where_an_action_is_singled_out():
    options = STILL | {"n_actions": 2, "initial_behavior": {0: 0.9, 1: 0.1}, "runs": 3}
    found = gcl_env.compare([Threshold], **options)
    assert np.array_equal(found["Threshold"].shares, gcl_env.run(Threshold, **options).shares)
    assert found["Threshold"].shares[:, -1, 1].min() == 1 and "Labels are private" not in repr(found)


@pytest.mark.parametrize(
    ("learner", "options", "is_private"),
    [
        ("random", {}, True),
        ("random", {"private_labels": False}, False),
        ("random", {"target": {"action": 1, "share": 0.9}}, False),
        ("random", {"events": {3: {"zealots": {"share": 0.2, "action": 1}}}}, False),
        ("random", {"burn_in": 0, "measure": "mean_share_1"}, False),
        ("random", {"game": "stag_hunt"}, False),
        ("mixed(learners=[random, zealot(action=1)])", {}, False),
    ],
)
def test_a_verdict_says_if_the_comparison_made_labels_private(learner, options, is_private):
    found = gcl_env.compare([learner], runs=2, **STILL | options)
    assert {each["options"]["private_labels"] for each in found.conditions} == {is_private}
    assert ("Labels are private" in repr(found).partition("\n\n")[0]) == is_private


def test_what_cannot_vary_has_no_interval_and_none_passes_a_limit():
    summary = gcl_env.compare(["local_majority"], runs=6, n_actions=2, **STILL).summary.set_index("measure")
    assert summary.loc[["population", "births_refused"], ["low", "high"]].isna().all(axis=None)
    assert summary.loc["regions", "low"].min() >= 1 and summary.loc["final_consensus", "low"].min() >= 0.5


def test_a_list_of_one_training_is_one_observation():
    found = gcl_env.compare({"mine": ["local_majority"]}, runs=20, **STILL)
    assert repr(found).startswith("There are too few trainings for any test to succeed")
    assert set(found.differences["verdict"]) == {"not separated"}
    assert found.summary.query("learner == 'mine'")["low"].isna().all()


@pytest.mark.parametrize("measure", ["payoff", "time_to_100"])
def test_a_society_gains_nothing_by_dying_out(measure):
    game, sweep = "coordination(match=-1, mismatch=-2)", {"death_rate": [0, 0.2]}
    found = gcl_env.compare(
        ["random"], game=game, sweep=sweep, measure=measure, runs=30, baseline=False, **STILL | {"max_cycles": 40}
    )
    assert set(found.contrasts.query("measure == @measure")["verdict"]) == {"not separated"}
    assert found.values("payoff", scenario="death_rate=0.2").max() <= -1
    assert "died out in 30 of 30 runs of random in death_rate=0.2" in repr(found).partition("\n\n")[0]


def test_a_lone_survivor_is_no_consensus():
    result = gcl_env.run("random", runs=40, death_rate=0.2, **STILL)
    assert (result.population == 1).any() and np.array_equal(np.isnan(result.consensus), result.population < 2)


def test_no_action_is_left_out():
    world = STILL | {"game": np.diag(np.arange(1.0, 15)), "initial_behavior": {13: 0.8, 2: 0.2}, "runs": 2}
    result = gcl_env.run("follower", burn_in=5, **world)
    assert result.table()[["share_13", "mean_share_13"]].to_numpy() == pytest.approx(0.8)
    assert "final share of action 13" in repr(result) and "share_13" in result.panels()["share of agents"]
    assert "of action 13" in repr(gcl_env.compare(["follower"], **world))
