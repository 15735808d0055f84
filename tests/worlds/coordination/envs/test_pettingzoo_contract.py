"""PettingZoo's own tests, with warnings as errors, and the finer points that libraries rely on."""

from functools import partial
from types import SimpleNamespace

import gymnasium
import matplotlib
import networkx as nx
import numpy as np
import pettingzoo
import pytest
from drivers import MORTAL, SMALL
from pettingzoo import test as official
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError

# Chosen links need an action of two parts, some agents are never born, and an empty slot shows zeros.
pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:Action space for each agent probably should be",
    "ignore:No agents present but not all possible_agents",
    "ignore:Observation numpy array is all zeros",
)

VARIANTS = {
    "growing": SMALL,
    "fixed": SMALL | {"roster": "fixed"},
    "neighbors": SMALL | {"observation": "neighbors", "reward": "mean", "private_labels": False},
    "deaths": MORTAL,
    "deaths, fixed": MORTAL | {"roster": "fixed"},
    "extinction": SMALL | {"death_rate": 0.5},
    "extinction, fixed": SMALL | {"death_rate": 0.5, "roster": "fixed"},
    "roles": MORTAL | {"encounters": "pairs", "game": "crossing", "n_actions": 2},
    "chosen links": MORTAL | {"rewiring": "chosen", "observation": "neighbors(max_degree=19)"},
    "one group": MORTAL | {"others": "mixed(learners=[random, collective_q])", "reward": "consensus"},
    "no births": SMALL | {"reproduction": False, "max_agents": None},
}


@pytest.fixture(params=VARIANTS)
def module(request):
    options = VARIANTS[request.param]
    return SimpleNamespace(
        env=partial(coordination_v0.env, **options), parallel_env=partial(coordination_v0.parallel_env, **options)
    )


def zeros(env):
    return dict.fromkeys(env.agents, 0)


def test_api(module):
    official.api_test(module.env(), num_cycles=100)


def test_parallel_api(module):
    official.parallel_api_test(module.parallel_env(), num_cycles=30)


def test_apis_at_the_defaults():
    official.api_test(coordination_v0.env(), num_cycles=3)
    official.parallel_api_test(coordination_v0.parallel_env(), num_cycles=20)


def test_seeds(module):
    official.seed_test(module.env, num_cycles=100)
    official.parallel_seed_test(module.parallel_env, num_cycles=20)


def test_state(module):
    state_test(module.env(), module.parallel_env())


def test_render():
    matplotlib.use("agg")
    official.render_test(partial(coordination_v0.env, **SMALL))


@pytest.mark.parametrize("options", [{"roster": "fixed"}, {"max_agents": 10}], ids=str)
def test_max_cycles(options):
    # The test takes the median over possible agents, so most of them must be there throughout.
    env, parallel_env = (partial(f, **SMALL | options) for f in (coordination_v0.env, coordination_v0.parallel_env))
    official.max_cycles_test(SimpleNamespace(env=env, parallel_env=parallel_env))


@pytest.mark.parametrize("roster", ["growing", "fixed"])
def test_the_five_dicts_are_new_plain_and_in_one_order(roster):
    env = coordination_v0.parallel_env(roster=roster, **SMALL | {"birth_rate": 2, "max_agents": 200})
    env.reset(seed=0)
    seen = []
    while before := env.agents:
        returned = observations, rewards, terminations, truncations, infos = env.step(zeros(env))
        # The last step has no newborns.
        assert all(type(each) is dict and list(each) == (env.agents or before) for each in returned)
        assert list(observations) == env.possible_agents[: len(observations) if roster == "growing" else None]
        assert {type(reward) for reward in rewards.values()} == {float}
        assert {type(flag) for flag in [*terminations.values(), *truncations.values()]} == {bool}
        seen += [*returned, *infos.values()]
    assert len(set(map(id, seen))) == len(seen)
    assert env.view().n_agents > 8


def test_an_empty_slot_shows_zeros_earns_nothing_and_its_action_is_ignored():
    env = coordination_v0.parallel_env(roster="fixed", **SMALL)
    env.reset(seed=0)
    observations, rewards, *_ = env.step(zeros(env) | {"agent_19": "anything"})
    assert not observations["agent_19"].any() and rewards["agent_19"] == 0


def test_mean_reward_divides_by_the_links_that_were_played():
    graph = nx.path_graph(3)
    graph.add_node(3)
    options = {"network": graph, "initial_behavior": [0] * 4, "imitation": "off", "birth_rate": 100}
    env = coordination_v0.parallel_env(reward="mean", game=[[4, 1], [2, 0]], **options)
    env.reset(seed=0)
    rewards = env.step({"agent_0": 0, "agent_1": 0, "agent_2": 1, "agent_3": 0})[1]
    assert list(rewards.values()) == [4, (4 + 1) / 2, 2, 0, 0, 0, 0]  # The three linked agents each had a child.
    np.testing.assert_allclose(env.state()[:3], [1 / 2, 7 / len(env.possible_agents), (4 + 4 + 1 + 2) / 4])
    np.testing.assert_allclose(env.state()[-2:], [3 / 7, 1 / 7])


def test_text_shows_the_shares():
    env = coordination_v0.parallel_env(network=nx.path_graph(4), initial_behavior=[0, 2, 2, 2], render_mode="ansi")
    env.reset(seed=0)
    lines = ["generation 1: 4 agents, 3 edges", f"behavior   0  25% {'#' * 10}", f"behavior   2  75% {'#' * 30}"]
    assert env.render().splitlines() == lines


def test_a_larger_graph_extends_the_growing_roster_and_is_refused_by_the_fixed_one():
    options = {"network": lambda seed: nx.path_graph(5 if seed else 3), "reproduction": False}
    env = coordination_v0.env(**options)
    env.reset(seed=1)
    assert env.agents == env.possible_agents == [f"agent_{number}" for number in range(5)]
    with pytest.raises(InputError, match=r"needs 5 slots.*max_agents"):
        coordination_v0.parallel_env(roster="fixed", **options).reset(seed=1)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize(("form", "base"), [("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv)])
def test_pettingzoo_registry(form, base):
    env = pettingzoo.make(form, "gcl_env/Coordination-v0", **SMALL)
    env.reset(seed=0)
    assert isinstance(env, base) and len(env.agents) == 8


def test_gymnasium_registry():
    env = gymnasium.make("gcl_env/Coordination-v0", others="follower", **SMALL)
    assert env.reset(seed=0)[0] in env.observation_space
    assert [env.step(0)[3] for _ in range(8)] == [False] * 7 + [True]


@pytest.mark.parametrize(
    ("world", "options"),
    [(coordination_v0, {"max_cycles": 3, "death_rate": 0.1}), (minefield_v0, {"n_agents": 12, "size": 6, "mines": 8})],
)
def test_agents_leave_the_aec_env_as_they_leave_pettingzoos_own(world, options):
    def turns(env):
        """Those who are done may leave in any order, so what they see is filed under their names."""
        rng, seen, last = np.random.default_rng(0), [], {}
        for seed in range(3):
            env.reset(seed=seed)
            for agent in env.agent_iter():
                _, reward, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    last[seed, agent] = reward, terminated, truncated, len(seen)
                else:
                    seen.append((agent, reward, list(env.agents), dict(env.rewards)))
                env.step(None if terminated or truncated else int(rng.integers(5)))
        return seen, last

    assert turns(world.env(**options)) == turns(parallel_to_aec_wrapper(world.parallel_env(**options)))
