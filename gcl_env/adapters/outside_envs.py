"""Any Gymnasium or PettingZoo env with Box observations and Discrete actions, as one run of trials."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.spaces import Box, Dict, Discrete, Space
from pettingzoo.utils.conversions import aec_to_parallel

from gcl_env.adapters.pettingzoo import WorldEnv
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.core.engine import Engine
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import NONE, Bools, Floats
from gcl_env.core.trial_view import SITUATION, Channel, TrialSpec, TrialView


class AgentStep(NamedTuple):
    """What an env tells one agent."""

    observation: Any
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


AgentSteps = dict[Hashable, AgentStep]


class GymnasiumDriver:
    """Each of these three classes speaks one API, and answers for those who are to move or are done."""

    def __init__(self, env: Any) -> None:
        self.env = env

    def spaces(self) -> list[tuple[Space[object], Space[object]]]:
        return [(self.env.observation_space, self.env.action_space)]

    def reset(self, seed: int | None) -> AgentSteps:
        observation, info = self.env.reset(seed=seed)
        return {"agent": AgentStep(observation, 0.0, False, False, info)}

    def step(self, actions: dict[Hashable, int]) -> AgentSteps:
        return {"agent": AgentStep(*self.env.step(actions["agent"]))}


class ParallelDriver(GymnasiumDriver):
    def spaces(self) -> list[tuple[Space[object], Space[object]]]:
        return [(self.env.observation_space(agent), self.env.action_space(agent)) for agent in self.env.possible_agents]

    def reset(self, seed: int | None) -> AgentSteps:
        observations, infos = self.env.reset(seed=seed)
        return {a: AgentStep(observations[a], 0.0, False, False, infos.get(a, {})) for a in self.env.agents}

    def step(self, actions: dict[Hashable, int]) -> AgentSteps:
        *parts, infos = self.env.step(actions)
        agents = dict.fromkeys([*actions, *self.env.agents])
        return {agent: AgentStep._make([*(part[agent] for part in parts), infos.get(agent, {})]) for agent in agents}


class TurnBasedDriver(ParallelDriver):
    """An agent hears how its move turned out at its next turn."""

    def reset(self, seed: int | None) -> AgentSteps:
        self.env.reset(seed=seed)
        return self._turn()

    def step(self, actions: dict[Hashable, int]) -> AgentSteps:
        self.env.step(actions.get(self.env.agent_selection))
        return self._turn()

    def _turn(self) -> AgentSteps:
        return {self.env.agent_selection: AgentStep(*self.env.last())} if self.env.agents else {}


def own_world_env(env: object) -> WorldEnv | None:
    """The env, if it is one of this library's whose episode is a whole run, and no wrapper changes it."""
    env = env.env if isinstance(env, TurnByTurn) else env
    return env if isinstance(env, WorldEnv) and not isinstance(env.core.spec, TrialSpec) else None


def driver_of(env: object) -> GymnasiumDriver:
    if isinstance(env, gymnasium.Env):
        return GymnasiumDriver(env)
    if isinstance(env, pettingzoo.ParallelEnv):
        return ParallelDriver(env)
    if isinstance(env, pettingzoo.AECEnv):
        return ParallelDriver(aec_to_parallel(env)) if env.metadata.get("is_parallelizable") else TurnBasedDriver(env)
    raise InputTypeError(f"expected a Gymnasium or PettingZoo env, not {shown(env)}")


def spec_of(driver: GymnasiumDriver) -> TrialSpec:
    first, *others = driver.spaces()
    for other in others:
        if other != first:
            raise InputError(f"all agents must have the same spaces, but some have {first} and some {other}")
    observed, actions = first
    if isinstance(observed, Dict) and "observation" in observed.spaces:  # PettingZoo's way to attach a mask.
        observed = observed["observation"]
    if not isinstance(observed, Box):
        raise InputError(f"observations must be a Box, not {observed}: try a wrapper such as FlattenObservation")
    if not isinstance(actions, Discrete):
        raise InputError(f"actions must be Discrete, not {actions}")
    own = getattr(getattr(driver.env.unwrapped, "core", None), "spec", None)
    if isinstance(own, TrialSpec) and (own.observation_space, own.action_space) == (observed, actions):
        return own  # One of this library's envs, which knows its channels.
    return TrialSpec("outside", observed, actions, (Channel("observation", observed.low.size),))


class OutsideRun(Engine):
    """One run. An agent gets the next row when it first appears, and keeps it in later episodes."""

    view: TrialView

    def __init__(self, driver: GymnasiumDriver, episodes: int, seed: int) -> None:
        super().__init__()
        self.driver, self.episodes, self.spec = driver, episodes, spec_of(driver)
        self.names: list[Hashable] = []
        self._rows: dict[Hashable, int] = {}
        self.returns: list[float] = []
        self.chosen: dict[Hashable, int] = {}
        """The latest actions that were played."""
        self._begin(seed)

    def advance(self, actions: object) -> None:
        if not self._in_play:
            self._begin(None)
            return
        actions = checked_actions(
            actions, len(self.names), self.spec.n_actions, lambda row: str(self.names[row])
        ).tolist()
        self.chosen = chosen = {self.names[row]: actions[row] for row in np.flatnonzero(self.view.acts)}
        self._unanswered |= chosen
        self._steps += 1
        first = int(self.spec.action_space.start)
        self._show(self.driver.step({name: first + action for name, action in chosen.items()}))

    def _begin(self, seed: int | None) -> TrialView:
        self._unanswered: dict[Hashable, int] = {}
        self._earned: dict[Hashable, float] = {}
        self._steps = 0
        self.returns.append(0.0)
        return self._show(self.driver.reset(seed))

    def _show(self, outcomes: AgentSteps) -> TrialView:
        for name in outcomes:
            if self._rows.setdefault(name, len(self.names)) == len(self.names):
                self.names.append(name)
        n = len(self.names)
        situation, action_mask = np.zeros(n, SITUATION), np.zeros((n, self.spec.n_actions), np.bool_)
        observations = np.zeros((n, self.spec.observation_space.low.size), np.float32)
        situation["number"], situation["played"] = np.arange(n), NONE
        situation["trial"], situation["step"] = len(self.returns) - 1, self._steps
        for name, outcome in outcomes.items():
            row = self._rows[name]
            observations[row], action_mask[row] = self._observed(name, outcome)
            situation["played"][row], situation["reward"][row] = self._unanswered.pop(name, NONE), outcome.reward
            situation["terminated"][row], situation["truncated"][row] = outcome.terminated, outcome.truncated
            situation["acts"][row] = not (outcome.terminated or outcome.truncated)
            self._earned[name] = self._earned.get(name, 0.0) + float(outcome.reward)

        self._in_play = bool(
            self.driver.env.agents if isinstance(self.driver, ParallelDriver) else situation["acts"].any()
        )
        if not self._in_play:
            self.returns[-1] = sum(self._earned.values()) / max(len(self._earned), 1)
        done = not self._in_play and len(self.returns) == self.episodes
        self.view = TrialView(self.spec, situation, observations, action_mask, done)
        return self.view

    def _observed(self, name: Hashable, outcome: AgentStep) -> tuple[Floats, Bools | bool]:
        """One agent's observation as a row, and its action mask."""
        observation, mask = outcome.observation, outcome.info.get("action_mask", True)
        if isinstance(observation, dict):
            observation, mask = observation["observation"], observation.get("action_mask", mask)
        row = np.asarray(observation, float).ravel()
        if row.size != self.spec.observation_space.low.size or not np.isfinite(row.sum() + outcome.reward):
            raise InputError(
                f"the env gave {name} the observation {shown(observation)} and the reward {outcome.reward}; "
                f"they must be finite, and the observation of shape {self.spec.observation_space.shape}"
            )
        return row, mask
