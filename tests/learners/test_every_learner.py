"""What holds for every built-in learner. A new one is covered by being registered."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import gcl_env
from gcl_env import coordination_v0
from gcl_env.agents.loading import built_in_learners

REGISTERED = {name: kind for name, kind in built_in_learners() if name != "mixed"}
VARIANTS = [
    *(f"collective_q(voting={vote})" for vote in ("structure", "performance", "random")),
    *(f"collective_q(exploration={mode})" for mode in ("global", "off", "epsilon_greedy", "boltzmann")),
    "collective_q(discount=0.9)",
    "independent_q(exploration=boltzmann)",
]
IN_SOCIETIES = [name for name, kind in REGISTERED.items() if "coordination" in getattr(kind, "envs", ["coordination"])]
NATIVE = [name for name in IN_SOCIETIES if getattr(REGISTERED[name], "envs", None) == ("coordination",)]


@pytest.mark.parametrize("name", [*REGISTERED, *VARIANTS, "mixed(learners=[collective_q, wolf_phc, zealot])"])
def test_passes_check_learner(name):
    if name == "aim_and_fire":
        pytest.importorskip("vizdoom")
    assert gcl_env.check_learner(name) is None


@pytest.mark.parametrize("private_labels", [False, True])
@pytest.mark.parametrize("name", IN_SOCIETIES + VARIANTS)
def test_drives_the_parallel_env_as_in_run(name, private_labels):
    options = {"network": "small_world(n=20, k=4)", "max_cycles": 15, "habit": 0.1, "private_labels": private_labels}
    result = gcl_env.run(name, runs=3, workers=1, **options)
    env, learner, seed = coordination_v0.parallel_env(**options), gcl_env.make_learner(name), result.seeds[2]
    env.reset(seed=seed)
    learner.reset(env.view().spec, [seed])
    shares = []
    while env.agents:
        actions = dict(zip(env.agents, learner.act(env.view()), strict=True))
        env.step(actions)
        learner.learn(env.view())
        shares.append(np.bincount(env.core.state.played[: len(actions)], minlength=10) / len(actions))
    assert np.array_equal(shares, result.shares[2])


@pytest.mark.parametrize("name", [name for name in NATIVE + VARIANTS if name != "always"])
def test_favors_no_action_by_its_index(name):
    result = gcl_env.run(name, network=nx.cycle_graph(6), n_actions=3, max_cycles=12, runs=1500, reproduction=False)
    for lead in result.shares.mean(axis=1).T:
        assert stats.ttest_1samp(lead, 1 / 3).pvalue > 1e-4
