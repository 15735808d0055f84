"""Every adapter behind one interface, so that one test covers them all.

A driver reports on living agents only, in order of birth. `handed_out` holds the arrays as the adapter gave them.
"""

import warnings
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from gcl_env import coordination_v0
from gcl_env.coordination.view.observations import ALIVE

SMALL = {"network": "small_world(n=8, k=4)", "n_actions": 3, "max_cycles": 8, "max_agents": 20, "private_labels": True}


def policy(observations):
    """Arbitrary, but any difference in an observation soon changes the run."""
    weights = np.arange(1, observations.shape[1] + 1)
    return (np.round(observations.astype(float) * 1000) @ weights).astype(int) % SMALL["n_actions"]


class Step(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


def living(observations, *columns):
    observations = np.array(observations)
    alive = observations[:, ALIVE] == 1
    return (
        Step(observations[alive], *(np.array(column)[alive] for column in columns)) if columns else observations[alive]
    )


def padded(actions, n_slots):
    return np.pad(actions, (0, n_slots - len(actions)))


class Driver:
    needs = ()

    @property
    def society(self):
        return self.env.society

    def next_episode(self):
        return self.reset(None)

    def render(self):
        return self.env.render()


class Growing(Driver):
    def __init__(self, **options):
        self.env = coordination_v0.parallel_env(**options)

    @property
    def society(self):
        return self.env.unwrapped

    def reset(self, seed):
        self.handed_out = list(self.env.reset(seed=seed)[0].values())
        return living(self.handed_out)

    def step(self, actions):
        agents = self.env.agents
        returned = self.env.step(dict(zip(agents, padded(actions, len(agents)), strict=True)))
        self.handed_out = list(returned[0].values())
        return living(*([by_agent[agent] for agent in returned[0]] for by_agent in returned[:4]))


class Fixed(Growing):
    def __init__(self, **options):
        super().__init__(roster="fixed", **options)


class Aec(Growing):
    def __init__(self, **options):
        self.env = coordination_v0.env(**options)

    def reset(self, seed):
        self.env.reset(seed=seed)
        self.handed_out = [self.env.observe(agent) for agent in self.env.agents]
        return living(self.handed_out)

    def step(self, actions):
        env = self.env
        for action in padded(actions, len(env.agents)):
            env.step(action)
        agents = env.possible_agents[: len(env.agents)]
        self.handed_out = [env.observe(agent) for agent in agents]
        columns = (
            [by_agent[agent] for agent in agents] for by_agent in (env.rewards, env.terminations, env.truncations)
        )
        return living(self.handed_out, *columns)


class AecFixed(Aec):
    def __init__(self, **options):
        super().__init__(roster="fixed", **options)


class Rllib(Growing):
    needs = ("ray",)
    society = Driver.society

    def __init__(self, **options):
        self.env = coordination_v0.rllib_env(options)


class Vector(Driver):
    def __init__(self, **options):
        self.env = coordination_v0.vector_env(**options)

    def reset(self, seed):
        observations, info = self.env.reset(seed=seed)
        self.handed_out = [observations, info["active"]]
        return living(observations)

    def step(self, actions):
        observations, *columns, info = self.env.step(padded(actions, self.env.num_envs))
        self.handed_out, self.newest = [observations, *columns, info["active"]], living(observations)
        return living(info.get("final_obs", observations), *columns)

    def next_episode(self):
        return self.step([0]).observations

    def render(self):
        frames = self.env.render()
        return frames and frames[0]


class VectorSameStep(Vector):
    def __init__(self, **options):
        super().__init__(autoreset_mode="SameStep", **options)

    def next_episode(self):
        return self.newest


class Sb3(Driver):
    needs = ("stable_baselines3",)

    def __init__(self, **options):
        self.env = coordination_v0.sb3_env(**options)

    @property
    def slots(self):
        return self.env.slots

    def reset(self, seed):
        self.env.seed(seed)
        self.handed_out = [self.env.reset()]
        return living(self.handed_out[0][self.slots])

    def step(self, actions):
        slots, seated = self.slots, np.zeros(self.env.num_envs, int)
        seated[slots[: len(actions)]] = actions
        observations, rewards, dones, infos = self.env.step(seated)
        self.handed_out, self.newest = [observations, rewards, dones], living(observations[self.slots])
        truncated = np.array([info.get("TimeLimit.truncated", False) for info in infos])
        if truncated.any():
            observations = np.array([info.get("terminal_observation", 0 * observations[0]) for info in infos])
        terminated = dones & ~truncated
        terminated[slots[len(actions) :]] = False  # These end a wait, and no agent's life.
        return living(observations[slots], rewards[slots], terminated[slots], truncated[slots])

    def next_episode(self):
        return self.newest


class SuperSuit(Sb3):
    needs = ("supersuit", "stable_baselines3")

    def __init__(self, **options):
        import supersuit

        slots = supersuit.pettingzoo_env_to_vec_env_v1(coordination_v0.parallel_env(roster="fixed", **options))
        self.env = supersuit.concat_vec_envs_v1(slots, 1, base_class="stable_baselines3")

    @property
    def society(self):
        return self.env.venv.vec_envs[0].par_env

    @property
    def slots(self):
        return np.arange(self.env.num_envs)

    def reset(self, seed):
        self.handed_out = [self.env.venv.reset(seed=seed)[0]]
        return living(self.handed_out[0])

    def render(self):
        return self.env.venv.render()


class TorchRl(Driver):
    needs = ("torchrl",)

    def __init__(self, **options):
        from torchrl.envs import PettingZooWrapper

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "PettingZoo in TorchRL is tested using")
            self.env = PettingZooWrapper(coordination_v0.parallel_env(roster="fixed", **options))

    @property
    def society(self):
        return self.env._env

    def reset(self, seed):
        self.last = self.env.reset(seed=seed)
        self.handed_out = [self.last["agent", "observation"].numpy()]
        return living(self.handed_out[0])

    def step(self, actions):
        import torch

        given = self.last.clone().set(("agent", "action"), torch.tensor(padded(actions, len(self.society.agents))))
        after = self.env.step(given)["next", "agent"]
        self.handed_out = [after["observation"].numpy()]
        return living(*self.handed_out, *(after[key].numpy()[:, 0] for key in ("reward", "terminated", "truncated")))


class SingleAgent(Driver):
    """Reports on `agent_0` alone."""

    def __init__(self, **options):
        self.env = coordination_v0.single_agent_env(others=policy, **options)

    def reset(self, seed):
        self.handed_out = [self.env.reset(seed=seed)[0]]
        return living(self.handed_out)

    def step(self, actions):
        observation, *outcome, _ = self.env.step(actions[0])
        self.handed_out = [observation]
        return living([observation], *([value] for value in outcome))


DRIVERS = [Growing, Fixed, Aec, AecFixed, Vector, VectorSameStep, SingleAgent, Sb3, SuperSuit, TorchRl, Rllib]


def is_installed(kind):
    return all(map(find_spec, kind.needs))


def play(driver, observations, n_steps):
    steps = []
    for _ in range(n_steps):
        steps.append(driver.step(policy(observations)))
        observations = steps[-1].observations
    return steps


def episode(driver, seed):
    return play(driver, driver.reset(seed), SMALL["max_cycles"])
