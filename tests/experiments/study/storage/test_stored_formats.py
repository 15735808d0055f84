"""Folders that earlier releases wrote. They must keep opening, so never regenerate one."""

import json
import shutil
from pathlib import Path

import pytest

import gcl_env

MIXED = "mixed(learners=[follower, zealot(action=1)])"


def test_format_1():
    # Four agents on a ring who start on action 0, alone and with two of them zealots of action 1.
    comparison = gcl_env.load(Path(__file__).with_name("format_1"))
    assert (comparison.learners, comparison.scenarios) == ([MIXED, "follower"], ["n_actions=2", "n_actions=3"])
    assert comparison["follower", "n_actions=2"].payoff.tolist() == [[1, 1, 1]] * 2
    mixed = comparison[MIXED, "n_actions=3"]
    assert mixed.shares.tolist() == [[[0.5, 0.5, 0]] * 3] * 2
    assert mixed.groups["follower"]["agents"].tolist() == [[2, 2, 2]] * 2
    assert list(mixed.final_actions) == ["a", "b", "c", "d"] and mixed.final_actions.sum(axis=1).tolist() == [2, 2]
    assert "follower is ahead" in repr(comparison) and len(comparison.plot().axes) == 2


def test_format_2():
    # The same ring, on which two trainings play a run each. The measure counts a run's rows in `agents`.
    comparison = gcl_env.load(Path(__file__).with_name("format_2"))
    assert (comparison.trainings, comparison.reference) == ({"pair": 2}, "n_actions=2")
    assert comparison.values("rows", "pair", "n_actions=3").tolist() == [12, 12]
    assert comparison.meaning("rows").within == (0, float("inf")) and "cannot separate n_actions=3" in repr(comparison)
    result = comparison["pair", "n_actions=3"]
    assert result.agents["label"].tolist() == list("abcd") * 6 and result.agents["reward"].tolist() == [2] * 24
    assert result.edges[["agent", "other"]].to_numpy().tolist() == [[0, 1], [0, 3], [1, 2], [2, 3]] * 6
    assert list(result.final_actions) == list("abcd") and result.replay(1).startswith("gcl-env watch local_majority")


def test_format_3():
    # Four agents on a ring who keep their first action, which one scenario gives and the other draws.
    comparison = gcl_env.load(Path(__file__).with_name("format_3"))
    assert (comparison.trainings, comparison.shared) == ({"once": 1}, {"once": [], "counts": ["tally"]})
    result = comparison["once", "same"]
    assert result.shares.tolist() == [[[0.5, 0.5]] * 2] * 2 and result.agents["behavior"].tolist() == [0, 0, 1, 1] * 4
    assert comparison.values("mean_consensus", "counts", "drawn").tolist() == [0.75, 0.75]
    assert "set private_labels to false. That concerns drawn." in repr(comparison)
    assert comparison.replay("once", "drawn").endswith("--imitation off --private-labels --seed 0")


def test_older_runs_are_replayed_with_links_in_the_order_of_the_nodes():
    for name in "format_1", "format_2":
        assert "--link-order nodes" in gcl_env.load(Path(__file__).with_name(name)).replay(scenario="n_actions=2")


def test_a_replay_leaves_out_options_that_had_no_effect(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_2"), tmp_path / "old")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["conditions"][0]["options"] |= {"successor": "stranger", "birth_rate": 3.0}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    old = gcl_env.load(folder)
    assert old.changed_options["n_actions=2"]["successor"] == "stranger"
    assert old.replay(scenario="n_actions=2") == old.replay(scenario="n_actions=3").replace("actions 3", "actions 2")


@pytest.mark.parametrize(
    ("given", "replayed"),
    [
        ("'mixed(learners=[evolved, random])'", "[evolved(weights=v1), random]"),
        ("Evolved", "watch(Evolved(weights='v1'),"),
        ("'evolved(weights=evolved.json)'", "'evolved(weights=evolved.json)'"),
    ],
)
def test_older_runs_of_evolved_are_replayed_with_the_weights_that_it_had(given, replayed, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_2"), tmp_path / "old")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["conditions"][0]["origin"]["trainings"][0] = given
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert replayed in gcl_env.load(folder).replay("pair", "n_actions=2")
