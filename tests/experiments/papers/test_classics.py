import shutil

import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.experiments.papers import bao2018_readings, classics
from gcl_env.experiments.papers.judging import FAILS, HOLDS, UNDECIDED, agrees, falls_below
from gcl_env.experiments.study.study_file import read_study

STUDIES = {name: study.file for each in classics.EXPERIMENTS for name, study in each.studies.items()}


def test_two_runs_are_drawn_and_bear_out_no_exact_value(tmp_path, capsys):
    assert main(["reproduce", "classics", "--runs", "2", "--workers", "1", "--out", str(tmp_path)]) == 0
    assert capsys.readouterr().out.count("UNDECIDED: The chances of fixation are the exact ones") == 2
    for name in STUDIES:
        assert (tmp_path / name / "figures" / "measured.png").exists()
        assert FAILS not in pd.read_csv(tmp_path / name / "claims.csv")["verdict"].tolist() or name == "crossing"


def test_a_copy_of_a_study_file_agrees_with_ellison(tmp_path):
    found = gcl_env.study(shutil.copy(STUDIES["waiting_times"], tmp_path), workers=1)
    assert [claim.verdict for claim in classics.conventions.waiting_times(found).claims] == [HOLDS]


@pytest.mark.parametrize(
    ("runs", "expected", "verdict"), [(10_000, 0.5, HOLDS), (10_000, 0.52, FAILS), (10, 0.5, UNDECIDED)]
)
def test_agreement_needs_a_narrow_interval_that_holds_the_value(runs, expected, verdict):
    assert agrees(Measure(within=SHARE), "", np.arange(runs) % 2.0, expected).verdict == verdict


def test_a_mean_below_a_bar():
    values = np.arange(1000) % 2.0
    assert [falls_below(Measure(), "", values, bar).verdict for bar in (0.6, 0.51, 0.4)] == [HOLDS, UNDECIDED, FAILS]


def test_a_reading_reaches_every_scenario_that_leaves_its_rule_on():
    study = bao2018_readings.EXPERIMENTS[0].studies["in_turn"]
    conditions = read_study(study.file, **study.changes).conditions
    rules = {condition.scenario: condition.world.imitation.name for condition in conditions}
    assert (rules["full"], rules["no imitation"]) == ("sequential", "off") and not conditions[0].world.private_labels


def test_every_reading_gets_a_row_of_verdicts(tmp_path, capsys):
    assert main(["reproduce", "bao2018_readings", "--runs", "2", "--workers", "1", "--out", str(tmp_path)]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line]
    for name in bao2018_readings.READINGS:
        [row] = (row for row in rows if row[0] == name)
        assert set(row[-8:]) <= {"holds", "fails", "undecided"}
    assert pd.read_csv(tmp_path / "claims.csv")["verdict"].tolist() == [UNDECIDED]
