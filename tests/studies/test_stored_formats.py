"""Folders that earlier releases wrote. They must keep opening, so never regenerate one."""

from pathlib import Path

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
