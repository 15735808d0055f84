"""Every built-in learner in worlds that cross the options."""

import pickle

import numpy as np
import pytest
from societies import learner_in

from gcl_env import coordination_v0
from gcl_env.agents.loading import built_in_learners

LEARNERS = [name for name, kind in built_in_learners() if "coordination" in kind.envs and name != "mixed"]
LEARNERS += [
    "collective_q(voting=performance, discount=0.5)",
    "falcon(attention=adaptive, imitation=bidirectional)",
    "mixed(learners=[collective_q, wolf_phc, zealot(action=1)])",
]
SETTINGS = [
    {"network": "random(n=14, p=0.25)"},
    {"network": "star(n=6)", "rewiring": "leave_worst(rate=0.7, to=anyone)"},
    {"network": "small_world(n=10, k=4)", "rewiring": "leave_worst(rate=0.5)", "observation": "neighbors"},
    {"network": "random(n=14, p=0.25)", "encounters": "pairs", "rewiring": "leave_worst(rate=0.5)"},
    {"network": "well_mixed(n=9)", "encounters": "pairs"},
    {"network": "well_mixed(n=8)", "encounters": "pairs", "game": "crossing"},
    {"network": "scale_free(n=9)", "encounters": "pairs", "game": "crossing", "rewiring": "chosen"},
]
EVERYWHERE = ["all_neighbors", "one_neighbor", "best_neighbor", "proportional", "off"]
ALONG_LINKS = ["sequential", "death_birth", "birth_death(w=0.3, payoffs=mean)"]


def crossed(setting, rng):
    is_plain = "well_mixed" not in setting["network"] and "game" not in setting
    event = {"zealots": {"share": 0.2, "action": 0}, "death_rate": 0.3, "habit": 0.2}
    choices = {
        "imitation": EVERYWHERE + ALONG_LINKS * is_plain,
        "death_rate": [0, 0.05, 0.4],
        "successor": ["none", "stranger", "child"],
        "reproduction": [True, False],
        "tremble": [0, 0.1],
        "private_labels": [False, is_plain],
        "payoff_memory": ["generation", "lifetime"],
        "events": [None, {6: event}],
    }
    drawn = {name: values[rng.integers(len(values))] for name, values in choices.items()}
    if not (drawn["death_rate"] or drawn["events"]):
        del drawn["successor"]
    return {"n_actions": 2, "max_cycles": 14, "max_agents": 30} | drawn | setting


def trajectory(name, options, seeds):
    """What the last of the runs shows its agents."""
    env = coordination_v0.array_env(**options)
    env.reset(seeds)
    learner, seen = learner_in(env, name), []
    while not env.done:
        learner.learn(view := env.step(learner.act(env.view)))
        space, rows = env.spec.observation_space, view.observations
        assert (space.low <= rows).all() and (rows <= space.high).all()
        if (is_last := view.run == len(seeds) - 1).any():
            seen.append((view.number[is_last].tolist(), rows[is_last].tolist()))
    assert np.array_equal(pickle.loads(pickle.dumps(env)).view.observations, view.observations)
    return seen


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: " ".join(setting.values()))
def test_a_run_is_the_same_alone_and_in_a_batch(name, setting):
    rng = np.random.default_rng([LEARNERS.index(name), SETTINGS.index(setting)])
    for _ in range(3):
        options = crossed(setting, rng)
        if name == "cascade" and "encounters" in setting:
            with pytest.raises(ValueError, match='cascade cannot play encounters="pairs"'):
                trajectory(name, options, [5])
        else:
            assert trajectory(name, options, [5]) == trajectory(name, options, [3, 4, 5]), options


def test_a_well_mixed_society_has_no_edge_index():
    with pytest.raises(ValueError, match="no links for edge_index"):
        coordination_v0.array_env(network="well_mixed", encounters="pairs", edge_index=True).reset([0]).edge_index  # noqa: B018
