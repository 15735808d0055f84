"""Intervals from a few real runs hold the mean of a large pool of them as often as they should."""

import runpy
from functools import cache
from pathlib import Path

import pytest

import gcl_env

script = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "interval_coverage.py"))
coverage, SETTINGS = script["coverage"], script["SETTINGS"]
WANTED = {10: 0.88, 100: 0.93}


@cache
def pool(setting):
    return gcl_env.run(runs=100 if setting == "minefield" else 400, workers=1, **SETTINGS[setting][0])


def found(setting, measure, runs):
    result = pool(setting)
    return coverage(result.measures()[measure], result.meaning_of(measure), runs, 2000)


@pytest.mark.parametrize("runs", WANTED)
@pytest.mark.parametrize("setting", ["no imitation", "fixation", "minefield"])
def test_coverage_of_measures(setting, runs):
    for measure in SETTINGS[setting][1]:
        assert found(setting, measure, runs)[0] >= WANTED[runs], measure


def test_students_interval_would_not_do():
    assert found("no imitation", "final_consensus", 10)[1] < 0.8


def test_well_behaved_measures_pay_little_width():
    assert found("minefield", "final_success", 10)[2] < 1.3
    assert found("minefield", "final_success", 100)[2] < 1.05


@pytest.mark.parametrize("runs", WANTED)
def test_coverage_of_paired_differences_and_bands(runs):
    result = pool("no imitation")
    for measure in "mean_consensus", "final_consensus", "regions":
        gaps = result.measures()[measure] - pool("follower").measures()[measure]
        assert coverage(gaps, result.meaning(measure).of_difference, runs, 2000)[0] >= WANTED[runs]
    band = result.consensus[:, 19::20]
    assert coverage(band, result.meaning_under(result.options, "consensus"), runs, 2000)[0] >= WANTED[runs]


def test_twenty_runs_without_a_fixation_leave_room_for_one():
    seeds = [seed for seed, share in pool("fixation").table()[["seed", "share_0"]].to_numpy() if share == 0][:20]
    assert "0.000    [0.000, 0.168]" in repr(gcl_env.run(seeds=seeds, workers=1, **SETTINGS["fixation"][0]))
