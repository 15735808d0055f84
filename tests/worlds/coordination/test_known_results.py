"""Smaller versions of the cases on the validation page."""

import runpy
from pathlib import Path
from types import SimpleNamespace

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


@pytest.mark.parametrize(("game", "beta"), validate.FERMI_GAMES)
def test_the_formula_agrees_with_egttools(game, beta):
    pytest.importorskip("egttools")
    for k in range(1, validate.N):
        theirs = validate.egttools_fermi_fixation(game, beta, k)
        assert validate.exact_fermi_fixation(game, beta, k) == pytest.approx(theirs, rel=1e-8)
