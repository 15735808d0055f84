"""Against an independent implementation of the same model: 500 runs a row, with standard errors."""

import csv
from pathlib import Path

import numpy as np
import pytest

import gcl_env
from gcl_env.core.notation import parse_call
from gcl_env.core.stats.intervals import median_interval

ROWS = list(csv.DictReader(Path(__file__).with_name("reference_values.csv").read_text().splitlines()))
NORMS = {  # Final consensus of collective_q, local_majority and follower: 100 runs, standard errors up to 0.02.
    "paper": (1.00, 1.00, 1.00),
    "hubs": (0.89, 1.00, 1.00),
    "communities": (0.59, 0.48, 0.54),
    "ring": (0.32, 0.34, 0.35),
    "tree": (0.28, 0.65, 0.26),
    "lattice": (0.27, 0.55, 0.48),
    "clustered": (0.20, 0.25, 0.25),
}


def agrees(values, expected, error, rounding):
    return abs(values.mean() - expected) <= 3.5 * np.hypot(error, values.std() / np.sqrt(len(values))) + rounding


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['learner']} {row['options']}")
def test_row(row):
    result = gcl_env.run(row["learner"], runs=200, **parse_call(f"env({row['options']})")[1])
    consensus = result.consensus
    measured = {"mean": consensus.mean(axis=1), "at_10": consensus[:, 9], "at_100": consensus[:, 99]}
    for name, values in (measured | {"population": result.population[:, -1]}).items():
        rounding = 0.05 if name == "population" else 0.001
        assert agrees(values, float(row[name]), float(row[f"{name}_error"]), rounding), (name, values.mean())
    median = median_interval(result.time_to(0.9))
    assert 0.9 * median.low <= float(row["median_time"]) <= 1.1 * median.high


def test_norms_suite():
    learners = ["collective_q", "local_majority", "follower"]
    comparison = gcl_env.compare(learners, suite="norms", runs=30)
    assert comparison.scenarios == list(NORMS)
    for scenario, expected in NORMS.items():
        for learner, value in zip(learners, expected, strict=True):
            assert agrees(comparison.values("final_consensus", learner, scenario), value, 0.02, 0.005)
