"""Learners on envs other than the minefield."""

import runpy
from pathlib import Path
from typing import ClassVar

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Box, Dict, Discrete

from gcl_env import coordination_v0
from gcl_env.core.errors import InputError
from gcl_env.experiments.train import train
from learners.falcon.generations import GenerationsAsTrials

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "scripts/examples/minefield_falcon_elsewhere.py"))


class Signs(gymnasium.Env):
    """Pays for naming the sign of a number, with the actions -1, 0 and 1, of which 0 is never legal."""

    observation_space, action_space = Box(-5, 5, (1, 1)), Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-5, 5, (1, 1)).astype(np.float32)
        return self.x, {"action_mask": np.array([1, 0, 1], np.int8)}

    def step(self, action):
        assert action in (-1, 1)
        return self.x, float(action * self.x.item() > 0), True, False, {}


class Echo(pettingzoo.AECEnv):
    """Turn-based: both win if the second player repeats the first one's move."""

    metadata: ClassVar = {}
    possible_agents: ClassVar = ["first", "second"]

    def observation_space(self, agent):
        return Dict(observation=Box(0, 1, (1,)), action_mask=Box(0, 1, (2,), np.int8))

    def action_space(self, agent):
        return Discrete(2)

    def observe(self, agent):
        mask = [self.round % 2, 1 - self.round % 2] if agent == "first" else [1, 1]
        return {"observation": np.float32([0.2 + 0.6 * self.said]), "action_mask": np.int8(mask)}

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.said = self.possible_agents.copy(), "first", 0
        self.round = 0 if seed is not None else self.round + 1
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
        elif self.agent_selection == "first":
            self.said, self.agent_selection = action, "second"
        else:
            self._cumulative_rewards = dict.fromkeys(self.agents, float(action == self.said))
            self.terminations, self.agent_selection = dict.fromkeys(self.agents, True), "first"


def test_falcon_learns_to_balance_a_pole():
    def mean(learner):
        return np.mean([EXAMPLE["steps_balanced"](learner, seed, episodes=120) for seed in range(3)])

    assert mean(EXAMPLE["BALANCER"]) > 1.5 * mean("random")


def test_falcon_crosses_the_lake_unless_actions_overwrite_one_another():
    def mean(learner):
        return np.mean([EXAMPLE["lake_crossings"](learner, seed, episodes=300) for seed in range(2)])

    assert mean(EXAMPLE["SKATER"]) > 0.8 > 0.3 > mean(EXAMPLE["SKATER"].replace("(", "(overwrite=any_action, "))


def test_a_view_is_translated_once():
    view = coordination_v0.array_env(network="complete(n=4)").reset([0])
    translate = GenerationsAsTrials(view.spec)
    assert translate(view) is translate(view)


def test_falcon_learns_a_convention():
    assert EXAMPLE["final_consensus"]("falcon(epsilon_decay=0.01)", runs=4) > 0.9


def test_agents_that_are_born_get_networks():
    env = coordination_v0.parallel_env(network="small_world(n=10, k=2)", max_cycles=20, birth_rate=3)
    training = train("falcon(reward_range=[-2, 2], attention=adaptive, imitation=elitist)", env, 2)
    assert len(training.agents) > 10 and training.learner.team.nets.committed[10] > 0


def test_masks_shapes_and_the_first_action_are_honored():
    returns = [train("falcon(epsilon_decay=0.004)", Signs(), 200, seed).returns[-50:] for seed in range(5)]
    assert np.mean(returns) > 0.8


def test_in_a_turn_based_env_each_player_learns_from_its_own_move():
    training = train("falcon(epsilon_decay=0.01)", Echo(), 100)
    assert training.agents == ["first", "second"] and training.returns[-30:].mean() > 0.9
    assert training.learner.team.members["trials"].tolist() == [100, 100]


@pytest.mark.parametrize(
    ("learner", "name", "message"),
    [
        ("falcon", "CartPole-v1", "bounded Box"),
        ("falcon", "FrozenLake-v1", "must be a Box"),
        ("falcon", "Pendulum-v1", "must be Discrete"),
        ("falcon", "MountainCar-v0", "got the reward -1.0: set its reward_range"),
        ("tabular_q", "MountainCar-v0", "cannot play"),
    ],
)
def test_envs_that_do_not_fit_are_refused(learner, name, message):
    with pytest.raises(InputError, match=message):
        train(learner, gymnasium.make(name), 1)


def test_an_observation_that_is_no_number_is_refused():
    with pytest.raises(InputError, match="must be finite"):
        train("falcon", gymnasium.wrappers.TransformObservation(Signs(), lambda x: x * np.nan, None), 1)
    with pytest.raises(InputError, match="Gymnasium or PettingZoo env"):
        train("falcon", "CartPole-v1", 1)


def test_links_to_newborns_do_not_dilute_a_generations_reward():
    societies = coordination_v0.array_env(network="complete(n=4)", n_actions=1, birth_rate=4)
    societies.reset([0])
    view = societies.step([0] * 4)
    assert view.n_agents == 8
    assert GenerationsAsTrials(view.spec)(view).reward.tolist() == [1] * 4 + [0] * 4
