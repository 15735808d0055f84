"""Every adapter behind one interface, so that one test covers them all.

A driver reports on living agents only, in order of birth. `handed_out` holds the arrays as the adapter gave them.
"""

import warnings
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from gcl_env import coordination_v0
from gcl_env.worlds.coordination.view.observations import ALIVE

SMALL = {"network": "small_world(n=8, k=4)", "n_actions": 3, "max_cycles": 8, "max_agents": 20, "private_labels": True}
MORTAL = SMALL | {"death_rate": 0.15, "successor": "child"}


def policy(observations):
    """Arbitrary, but any difference in an observation soon changes the run."""
    weights = np.arange(1, observations.shape[1] + 1)
    return (np.round(observations.astype(float) * 1000) @ weights).astype(int) % SMALL["n_actions"]


class Step(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    last_rewards: dict
    """Of those who died, by number."""


class Driver:
    """A kind of driver gives `seen` and `moved` a row for each agent or slot, with the number of its agent or -1."""

    needs = ()
    terminates_the_dead = True

    @property
    def society(self):
        return self.env.society

    def next_episode(self):
        return self.reset(None)

    def render(self):
        return self.env.render()

    def seen(self, numbers, observations):
        """Notes who acts next, and where. Returns their observations."""
        numbers, observations = np.array(numbers), np.array(observations)
        alive = np.flatnonzero(observations[:, ALIVE] == 1)
        self.places = alive[numbers[alive].argsort()]
        self.numbers, self.n_places = numbers[self.places], len(numbers)
        return observations[self.places]

    def placed(self, actions):
        every = np.zeros(self.n_places, int)
        every[self.places] = actions
        return every

    def moved(self, numbers, observations, rewards, terminated, truncated):
        """The outcome is filed under those who acted, whose places newborns may have taken."""
        acted = dict(zip(self.numbers.tolist(), self.places_now(numbers), strict=True))
        observations = self.seen(numbers, observations)
        columns = [np.array(column) for column in (rewards, terminated, truncated)]
        dead = {number: place for number, place in acted.items() if number not in self.numbers}
        assert all(columns[1][place] == self.terminates_the_dead for place in dead.values())
        is_heir = np.isin(self.places, list(dead.values()))
        living = (column[self.places] * ~is_heir for column in columns)
        return Step(observations, *living, {number: columns[0][place] for number, place in dead.items()})

    def places_now(self, numbers):
        return self.places


def numbers_of(agents):
    return [int(agent.removeprefix("agent_")) for agent in agents]


class Growing(Driver):
    def __init__(self, **options):
        self.env = coordination_v0.parallel_env(**options)

    @property
    def society(self):
        return self.env.unwrapped

    def reset(self, seed):
        observations = self.env.reset(seed=seed)[0]
        self.handed_out = list(observations.values())
        return self.seen(numbers_of(observations), self.handed_out)

    def by_name(self, actions):
        return dict.fromkeys(self.env.agents, 0) | {f"agent_{n}": a for n, a in zip(self.numbers, actions, strict=True)}

    def step(self, actions):
        self.returned = returned = self.env.step(self.by_name(actions))
        self.handed_out = list(returned[0].values())
        columns = ([by_agent[agent] for agent in returned[0]] for by_agent in returned[:4])
        return self.moved(numbers_of(returned[0]), *columns)

    def places_now(self, numbers):
        return [numbers.index(number) for number in self.numbers]


class Fixed(Growing):
    terminates_the_dead = False

    def __init__(self, **options):
        super().__init__(roster="fixed", **options)


class Aec(Growing):
    def __init__(self, **options):
        self.env = coordination_v0.env(**options)

    def reset(self, seed):
        self.env.reset(seed=seed)
        self.handed_out = [self.env.observe(agent) for agent in self.env.agents]
        return self.seen(numbers_of(self.env.agents), self.handed_out)

    def step(self, actions):
        env, by_name = self.env, self.by_name(actions)
        for agent in env.agent_iter(len(env.agents)):
            env.step(None if env.terminations[agent] else by_name[agent])
        self.handed_out = [env.observe(agent) for agent in env.agents]
        tables = env.rewards, env.terminations, env.truncations
        return self.moved(numbers_of(env.agents), self.handed_out, *([each[a] for a in env.agents] for each in tables))


class AecFixed(Aec):
    terminates_the_dead = False

    def __init__(self, **options):
        super().__init__(roster="fixed", **options)


class Rllib(Growing):
    needs = ("ray",)
    society = Driver.society

    def __init__(self, **options):
        self.env = coordination_v0.rllib_env(options)

    def step(self, actions):
        step = super().step(actions)
        return step._replace(truncated=step.truncated | self.returned[3]["__all__"])


class Vector(Driver):
    def __init__(self, **options):
        self.env = coordination_v0.vector_env(**options)

    def reset(self, seed):
        observations, info = self.env.reset(seed=seed)
        self.handed_out = [observations, info["active"]]
        return self.seen(self.society.numbers(), observations)

    def step(self, actions):
        before = self.society.numbers()
        observations, *columns, info = self.env.step(self.placed(actions))
        self.handed_out, self.newest = [observations, *columns, info["active"]], observations.copy()
        if "final_obs" in info and columns[2].any():
            return self.moved(before, info["final_obs"], *columns)
        return self.moved(self.society.numbers(), observations, *columns)

    def next_episode(self):
        observations = self.env.step(self.placed(0))[0]
        return self.seen(self.society.numbers(), observations)

    def render(self):
        frames = self.env.render()
        return frames and frames[0]


class VectorSameStep(Vector):
    def __init__(self, **options):
        super().__init__(autoreset_mode="SameStep", **options)

    def next_episode(self):
        return self.seen(self.society.numbers(), self.newest)


class Sb3(Driver):
    needs = ("stable_baselines3",)

    def __init__(self, **options):
        self.env = coordination_v0.sb3_env(**options)

    @property
    def slots(self):
        return self.env.slots

    def numbers_now(self):
        return self.society.numbers()[self.slots.argsort()]

    def reset(self, seed):
        self.env.seed(seed)
        self.handed_out = [self.env.reset()]
        return self.seen(self.numbers_now(), self.handed_out[0])

    def step(self, actions):
        before, has_acted = self.numbers_now(), self.placed(1) == 1
        observations, rewards, dones, infos = self.env.step(self.placed(actions))
        self.handed_out, self.newest = [observations, rewards, dones], observations.copy()
        truncated = np.array([info.get("TimeLimit.truncated", False) for info in infos])
        terminated = dones & ~truncated & has_acted  # The others end a wait, and no agent's life.
        if truncated.any():
            observations = [info.get("terminal_observation", 0 * observations[0]) for info in infos]
        return self.moved(
            before if truncated.any() else self.numbers_now(), observations, rewards, terminated, truncated
        )

    def next_episode(self):
        return self.seen(self.numbers_now(), self.newest)


class SuperSuit(Sb3):
    needs = ("supersuit", "stable_baselines3")
    terminates_the_dead = False

    def __init__(self, **options):
        import supersuit

        slots = supersuit.pettingzoo_env_to_vec_env_v1(coordination_v0.parallel_env(roster="fixed", **options))
        self.env = supersuit.concat_vec_envs_v1(slots, 1, base_class="stable_baselines3")

    @property
    def society(self):
        return self.env.venv.vec_envs[0].par_env

    def numbers_now(self):
        return np.arange(self.env.num_envs)

    def reset(self, seed):
        self.handed_out = [self.env.venv.reset(seed=seed)[0]]
        return self.seen(self.numbers_now(), self.handed_out[0])

    def render(self):
        return self.env.venv.render()


class TorchRl(Driver):
    needs = ("torchrl",)
    group, flags = "agents", ("life_terminated", "life_done")

    def __init__(self, **options):
        self.env = coordination_v0.torchrl_env(**options)

    def numbers_now(self):
        return self.society.numbers()

    def column(self, table, key):
        values = table[self.group, key].numpy()
        return values.reshape(-1, values.shape[-1])

    def reset(self, seed):
        self.last = self.env.reset(seed=seed)
        self.handed_out = [self.column(self.last, "observation")]
        return self.seen(self.numbers_now(), self.handed_out[0])

    def step(self, actions):
        import torch

        placed = torch.tensor(self.placed(actions)).reshape(self.last[self.group].shape)
        after = self.env.step(self.last.clone().set((self.group, "action"), placed))["next"]
        self.handed_out = [self.column(after, "observation")]
        rewards, terminated, ended = (self.column(after, key)[:, 0] for key in ("reward", *self.flags))
        return self.moved(self.numbers_now(), *self.handed_out, rewards, terminated, ended & ~terminated)


class TorchRlWrapper(TorchRl):
    group, flags = "agent", ("terminated", "done")
    terminates_the_dead = False

    def __init__(self, **options):
        from torchrl.envs import PettingZooWrapper

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "PettingZoo in TorchRL is tested using")
            self.env = PettingZooWrapper(coordination_v0.parallel_env(roster="fixed", **options))

    @property
    def society(self):
        return self.env._env

    def numbers_now(self):
        return np.arange(len(self.society.possible_agents))


class SingleAgent(Driver):
    """Reports on `agent_0` alone."""

    def __init__(self, **options):
        self.env = coordination_v0.single_agent_env(others=policy, **options)

    def reset(self, seed):
        self.handed_out = [self.env.reset(seed=seed)[0]]
        return self.seen([0], self.handed_out)

    def step(self, actions):
        observation, *outcome, _ = self.env.step(actions[0])
        self.handed_out = [observation]
        return self.moved([0], [observation], *([value] for value in outcome))


DRIVERS = [Growing, Fixed, Aec, AecFixed, Vector, VectorSameStep, SingleAgent]
DRIVERS += [Sb3, SuperSuit, TorchRl, TorchRlWrapper, Rllib]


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
