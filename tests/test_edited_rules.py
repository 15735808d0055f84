"""A researcher edits an equation and runs again. The edit must take effect."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from societies import learner_in, society

import gcl_env
import learners
from gcl_env import coordination_v0
from gcl_env.core.kernels import shortcuts


def test_an_edit_to_the_fermi_rule(tmp_path):
    for package in gcl_env, learners:  # With their compiled kernels, which the edit has to renew.
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    rule = tmp_path / "gcl_env/worlds/coordination/rules/imitation/fermi.py"
    edited = rule.read_text("utf-8").replace("    if noise == 0:\n", "    return 0.0\n    if noise == 0:\n")
    rule.write_text(edited, "utf-8")
    program = "import gcl_env; print(*gcl_env.run('follower', runs=1, reproduction=False).consensus[0, [0, -1]])"
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=tmp_path, capture_output=True, text=True, check=True,
    )  # fmt: skip
    first, last = gcl_env.run("follower", runs=1, reproduction=False).consensus[0, [0, -1]]
    assert [float(word) for word in done.stdout.split()] == [first, first] and last == 1


@pytest.mark.parametrize("taken_early", [False, True])
def test_a_write_to_the_q_table(taken_early):
    env = coordination_v0.array_env(reproduction=False)
    view, learner = env.reset([0]), learner_in(env, "collective_q(exploration=off)")
    learner.act(view)
    table = learner.values.q if taken_early else None
    for _ in range(60):
        view = env.step(learner.act(view))
        learner.learn(view)
    other = (view.behavior[0] + 1) % 10
    (learner.values.q if table is None else table)[other] = 99
    assert set(learner.values.ballots(view)) == set(learner.act(view)) == {other}


def test_a_swap_of_the_game():
    env = society(nx.path_graph(3), [0, 0, 0], n_actions=2)
    for _ in range(3):
        assert env.step([0, 0, 0]).reward.tolist() == [1, 2, 1]
    env.set_options(game=[[0.7, 0], [0, 1]])
    view = env.step([0, 0, 0])
    assert view.link_reward.tolist() == [0.7] * 4
    assert view.reward.tolist() == view.cumulative_payoff.tolist() == [0.7, 1.4, 0.7]


def test_an_assignment_that_could_have_no_effect_is_refused():
    with pytest.raises(ValueError, match="set_options"):
        coordination_v0.parallel_env().unwrapped.world.game = [[1]]


@pytest.mark.parametrize("learner", ["collective_q", "collective_q(discount=0.5, exploration=global)"])
@pytest.mark.parametrize(
    "options",
    [
        {"birth_rate": 3},
        {"imitation": "one_neighbor", "game": np.random.default_rng(0).normal(size=(3, 3))},
        {"imitation": "proportional", "death_rate": 0.01, "successor": "child"},
        {"imitation": "best_neighbor", "death_rate": 0.003, "rewiring": "leave_worst", "tremble": 0.01},
        {"encounters": "pairs", "n_actions": 2, "events": {30: {"game": "coordination(match=-1, mismatch=1)"}}},
    ],
)
def test_shortcuts_change_no_result(learner, options, monkeypatch):
    monkeypatch.setattr("gcl_env.worlds.coordination.rules.shortcuts.FEW_LINKS", 0)
    with_them = gcl_env.run(learner, runs=3, max_cycles=60, workers=1, **options)
    monkeypatch.setattr(shortcuts, "ENABLED", False)
    without = gcl_env.run(learner, runs=3, max_cycles=60, workers=1, **options)
    assert np.array_equal(with_them.shares, without.shares) and np.array_equal(with_them.payoff, without.payoff)
