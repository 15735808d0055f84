"""Smaller versions of the cases in scripts/validate.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

validate = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "validate.py")))


@pytest.mark.parametrize(
    ("experiment", "size", "widest_interval"),
    [
        ("one_defector", {}, 0),
        ("spatial_chaos", {"side": 80, "runs": 8}, 0.03),
        ("voter_model", {"runs": 4000}, 0.06),
        ("fermi_fixation", {"runs": 2000}, 0.08),
        ("szabo_toke", {"side": 60, "sweeps": 600, "runs": 8}, 0.06),
    ],
)
def test_the_env_agrees_with(experiment, size, widest_interval):
    checks = list(getattr(validate, experiment)(**size))
    assert [check for check in checks if not check.agrees] == []
    assert max(check.measured.high - check.measured.low for check in checks) <= widest_interval


def test_the_formula_gives_the_values_of_the_whole_markov_chain():
    found = [validate.exact_fermi_fixation(*case, k) for case in validate.FERMI_GAMES for k in (1, 3, 5)]
    solved = [0.00295660, 0.0868135, 0.5, 0.0393763, 0.138024, 0.275826, 0.000102095, 0.00593312, 0.0913172]
    assert found == pytest.approx(solved, rel=1e-5)


def egttools_fermi_fixation(game, beta, k):
    """The same probability, from the transition matrix of EGTtools' chain."""
    from egttools import calculate_state
    from egttools.analytical import PairwiseComparison
    from egttools.games import Matrix2PlayerGameHolder

    n, payoffs = validate.N, np.array(game, float)
    holder = Matrix2PlayerGameHolder(2, payoffs)
    chain = PairwiseComparison(n, holder).calculate_transition_matrix(beta, 1e-15).toarray()
    order = [calculate_state(n, np.array([j, n - j], np.uint64)) for j in range(n + 1)]
    chain = chain[np.ix_(order, order)]
    return np.linalg.solve(np.eye(n - 1) - chain[1:n, 1:n], chain[1:n, n])[k - 1]


@pytest.mark.parametrize(("game", "beta"), validate.FERMI_GAMES)
def test_the_formula_agrees_with_egttools(game, beta):
    pytest.importorskip("egttools")
    for k in range(1, validate.N):
        theirs = egttools_fermi_fixation(game, beta, k)
        assert validate.exact_fermi_fixation(game, beta, k) == pytest.approx(theirs, rel=1e-8)
