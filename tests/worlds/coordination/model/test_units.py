"""Rounding decides nothing: sums that are equal on paper are equal."""

import networkx as nx
import numpy as np
import pytest
from societies import society

import gcl_env
from gcl_env.worlds.coordination.model.units import common_unit

SHORT = {"runs": 6, "max_cycles": 30, "network": "small_world(n=40, k=6, p=0.3)", "workers": 1}
GAMES = {
    "cyclic": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]],
    "uneven": [[3, 0, -2], [1, 2, -1], [-3, 4, 1]],
    "agreeing": 2 * np.eye(4) - 1,
}


@pytest.mark.parametrize(
    ("payoffs", "unit"),
    [([3, 0, 5, 1], 1), ([0.1, -0.3], 0.1), ([1, 1.85], 0.05), ([1 / 3, 0.5], 1 / 6), ([np.pi, 3 * np.pi], np.pi),
     ([1.1 - 1, 1.1], 0.1), ([0, 0], 1), ([2e-20, 3e-20], 1e-20)],
)  # fmt: skip
def test_the_common_unit(payoffs, unit):
    assert np.divide(*common_unit(payoffs)) == pytest.approx(unit, rel=1e-12, abs=0)


def test_tenths_add_up_as_on_paper():
    view = society(nx.star_graph(3), [0, 0, 1, 2], game=[[0.1, 0.2, -0.3], [0.3, 0, 0], [0.7, 0, 0]]).view
    assert view.cumulative_payoff.tolist() == [0, 0.1, 0.3, 0.7]


def test_a_small_payoff_beside_a_huge_one_is_kept():
    view = society(nx.path_graph(2), [0, 1], game=[[1e30, 1e-9], [np.pi, 0]]).view
    assert view.cumulative_payoff == pytest.approx([1e-9, np.pi], rel=1e-9, abs=0)


@pytest.mark.parametrize("memory", ["generation", "lifetime"])
def test_nobody_is_born_in_a_zero_sum_game(memory):
    uneven = np.random.default_rng(0).normal(size=(4, 4))
    for game in "rock_paper_scissors(win=0.1, lose=-0.1)", uneven - uneven.T:
        assert set(gcl_env.run(game=game, payoff_memory=memory, **SHORT).population.ravel()) == {40}


def assert_scale_changes_nothing(learner, game, noise, **options):
    def counts(scale):
        given = {"game": np.multiply(GAMES[game], scale), "imitation_noise": noise * scale}
        if options.get("imitation") == "best_neighbor":
            del given["imitation_noise"]
        return gcl_env.run(learner, **given, **options, **SHORT).records["counts"]

    unscaled = counts(1)
    assert [scale for scale in (0.1, 1 / 3, 7e-5, np.pi) if not np.array_equal(counts(scale), unscaled)] == []


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("imitation", "noise"),
    [("all_neighbors", 0), ("all_neighbors", 0.7), ("one_neighbor", 0), ("best_neighbor", 0), ("sequential", 0)],
)
def test_scaling_a_game_with_its_noise_changes_no_rule(game, imitation, noise):
    assert_scale_changes_nothing("follower", game, noise, imitation=imitation, payoff_memory="lifetime")


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "learner",
    ["collective_q", "independent_q", "wolf_phc", "best_response", "fictitious_play", "highest_cumulative_reward"],
)
def test_nor_the_ties_of_a_learner(game, learner):
    assert_scale_changes_nothing(learner, game, 0.1)
