"""Payoff matrices, what summaries lead with, and the founders' behaviors."""

import numpy as np
import pytest

import gcl_env
from gcl_env.core.errors import InputError
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.game_forms import GAMES
from gcl_env.worlds.coordination.world import Coordination


@pytest.mark.parametrize(
    ("game", "matrix"),
    [
        ("prisoners_dilemma", [[3, 0], [5, 1]]),
        ("prisoners_dilemma(R=1, T=1.85, P=0)", [[1, 0], [1.85, 0]]),
        ("stag_hunt", [[4, 0], [3, 2]]),
        ("donation(b=5, c=2)", [[3, -2], [5, 0]]),
        ("snowdrift(b=5, c=2)", [[4, 3], [5, 0]]),
        ("rock_paper_scissors(win=2)", [[0, -1, 2], [2, 0, -1], [-1, 2, 0]]),
        ("coordination(match=4)", [[4, -1], [-1, 4]]),
        ("[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
    ],
)
def test_what_a_pair_is_paid(game, matrix):
    n = len(matrix)
    society = CoordinationEngine(Coordination(network="complete(n=2)", game=game, n_actions=n, reproduction=False))
    society.reset(range(n * n))
    view = society.step(np.array(list(np.ndindex(n, n))).ravel())
    assert view.reward[::2].reshape(n, n).tolist() == matrix
    assert view.spec.payoff_range == (np.min(matrix), np.max(matrix))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": [[1, 2], [3]]}, "differ in length"),
        ({"game": [[1, 2]]}, "shape"),
        ({"game": [[1, np.nan], [0, 1]]}, "NaN"),
        ({"game": "donation(b=1e400)"}, "b must be"),
        ({"game": "stag_hunt", "n_actions": 3}, "the game has 2"),
    ],
)
def test_a_bad_game_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Coordination(**options)


@pytest.mark.parametrize(
    ("game", "first_curves"),
    [
        ("snowdrift", ["share_cooperate", "share_defect", "payoff"]),
        ([[0, 1], [1, 0]], ["share_0", "share_1", "payoff"]),
        ([[4, -1], [-1, 4]], ["consensus", "payoff", "population"]),
    ],
)
def test_results_lead_with_consensus_only_where_it_is_the_point(game, first_curves):
    result = gcl_env.run("follower", game=game, runs=2, max_cycles=2)
    assert list(result.curves())[:3] == first_curves
    assert ("consensus" in repr(result)) == ("consensus" in first_curves)


def founders(seeds, **options):
    return (
        CoordinationEngine(Coordination(network="star(n=10)", **options)).reset(seeds).behavior.reshape(len(seeds), 10)
    )


@pytest.mark.parametrize("shares", [{0: 0.3, 2: 0.7}, {"scissors": 0.7, "rock": 0.3}, {"0": 0.3, "1": 0, "2": 0.7}])
def test_shares_are_exact_and_placed_uniformly(shares):
    behavior = founders(range(1000), game="rock_paper_scissors", initial_behavior=shares)
    assert np.all(np.sort(behavior) == [0] * 3 + [2] * 7)
    assert (behavior == 0).mean(axis=0) == pytest.approx([0.3] * 10, abs=0.06)
    assert founders([7], game="rock_paper_scissors", initial_behavior=shares).tolist() == [behavior[7].tolist()]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([0.9, 0.1], "as a dict"),
        ({0: 0.9, 1: 0.2}, "add up to 1"),
        ({0: 1.5, 1: -0.5}, "≥ 0"),
        ({2: 1.0}, "from 0 to 1"),
        ({"defact": 1.0}, "did you mean 'defect'"),
        ({"defect": 0.5, 1: 0.5}, "twice"),
        ({node: int(node == 0) for node in range(10)}, "an action for each node"),
    ],
)
def test_bad_shares_are_refused(given, cause):
    with pytest.raises(InputError, match=f"initial_behavior: .*{cause}"):
        founders([0], game="donation", initial_behavior=given)


def test_a_table_of_payoff_pairs():
    table = [[(3, 2), (0, 1), (0, 0)], [(0, 0), (2, 3), (0, 0)], [(0, 0), (0, 0), (4, 4)]]
    row, column = GAMES(table).by_role
    assert (row.rows[0].tolist(), column.rows[:, 0].tolist()) == ([3, 0, 0], [2, 1, 0])


@pytest.mark.parametrize("form", [list, str])
def test_with_two_actions_it_could_be_two_matrices_so_it_is_asked_about(form):
    with pytest.raises(ValueError, match="two ways") as asked:
        GAMES(form([[(3, 2), (0, 0)], [(0, 0), (2, 3)]]))
    offer = GAMES(str(asked.value).split("game=")[1].partition(". If")[0])
    assert [game.rows.tolist() for game in offer.by_role] == [[[3, 0], [0, 2]], [[2, 0], [0, 3]]]
