"""A researcher edits an equation and runs again. The edit must take effect."""

import json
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

RULES = "gcl_env/worlds/coordination/rules"
EDITS = {
    f"{RULES}/reproduction.py": ("    if total == 0:\n", "    return 1.0\n    if total == 0:\n"),
    "learners/collective_q/q_learning.py": ("(reward + discount * best_q - q)", "(reward - 0.5 + 0.9 * best_q - q)"),
    "learners/collective_q/exploration.py": ("min(1.0, self.mu0 / math.log10(1 + generation))", "0.0"),
    f"{RULES}/imitation/fermi.py": ("    if noise == 0:\n", "    return 0.0\n    if noise == 0:\n"),
}  # fmt: skip
PROGRAM = """
import json, gcl_env
from gcl_env import coordination_v0

def q_after(steps, **options):
    env, learner = coordination_v0.array_env(initial_behavior={0: 1}, **options), gcl_env.make_learner("collective_q")
    view = env.reset(range(3))
    learner.reset(env.spec, env.seeds)
    for _ in range(steps):
        learner.learn(view := env.step(learner.act(view)))
    return sorted(set(learner.values.values(view).ravel().tolist()))

print(json.dumps({
    "population": gcl_env.run("follower", runs=1, max_cycles=3, max_agents=999).population[0].tolist(),
    "q in agreement": q_after(3, reproduction=False),
    "q with newborns": q_after(1, max_agents=999, mutation_rate=0),
    "consensus": gcl_env.run("follower", runs=1, reproduction=False).consensus[0].tolist(),
}))
"""


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """What a copy of the code gives with all of the paper's equations edited."""
    folder = tmp_path_factory.mktemp("edited")
    gcl_env.run(runs=3)
    for package in gcl_env, learners:  # With their compiled kernels, which the edits have to renew.
        shutil.copytree(Path(package.__file__).parent, folder / package.__name__)
    for file, (old, new) in EDITS.items():
        source = (folder / file).read_text("utf-8")
        assert source.count(old) == 1
        (folder / file).write_text(source.replace(old, new), "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=os.environ | {"PYTHONPATH": str(folder)},
        cwd=folder, capture_output=True, text=True, check=True,
    )  # fmt: skip
    return json.loads(done.stdout)


def test_edits_of_all_the_papers_equations(edited):
    assert edited["population"] == [100, 200, 400], "Eq. 1 to 3: everyone has a child"
    q = 0.0
    for _ in range(3):
        q += 0.1 * (1 - 0.5 + 0.9 * q - q)
    assert edited["q in agreement"] == pytest.approx([0, q]), "Eq. 4 uses best_q, and by Eq. 5 nobody explores"
    assert edited["q with newborns"] == pytest.approx([0, 0.05]), "Eq. 4 leaves links alone that were never played"
    assert len(set(edited["consensus"])) == 1, "Eq. 6: nobody imitates"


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
