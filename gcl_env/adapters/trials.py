"""A world of trials behind PettingZoo's and Gymnasium's interfaces. An episode is one trial."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np

from gcl_env.adapters.pettingzoo import Info, WorldEnv
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.trial_world import TrialEngine, TrialWorld

AGENT = "agent_0"


class TrialEnv(WorldEnv):
    """`reset(seed)` begins the run with that seed, and `reset()` its next trial."""

    reset_options: ClassVar[tuple[str, ...]] = ()
    world: TrialWorld
    core: TrialEngine

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.core = self.world.engine()
        self.possible_agents = [f"agent_{number}" for number in range(self.world.n_agents)]

    @abstractmethod
    def infos(self, rows: Ints) -> list[Info]:
        """One for each of these agents."""

    def begin(self, seed: int | None, options: Mapping[str, object]) -> None:
        if seed is None and self.episode_seed is not None:
            self.core.next_trial()
        else:
            self.core.reset([episode_seed := self._seeds.next(seed)])
            self.episode_seed = episode_seed

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[dict[str, Floats], dict[str, Info]]:
        self.check_reset_options(options, *self.reset_options)
        self.begin(seed, options or {})
        self.agents = self.possible_agents.copy()
        self.refresh_window()
        return self._seen(np.arange(len(self.agents)))

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        movers, chosen = self.agents, self._actions_of(self.agents, actions)
        rows, played = np.flatnonzero(self.core.view.acts), np.zeros(len(self.possible_agents), np.int32)
        played[rows] = checked_actions(chosen, len(movers), self.core.spec.n_actions, movers.__getitem__)
        view = self.core.step(played)
        observations, infos = self._seen(rows)
        rewards, terminations, truncations = (
            dict(zip(movers, column[rows].tolist(), strict=True))
            for column in (view.reward, view.terminated, view.truncated)
        )
        self.agents = [agent for agent in movers if not (terminations[agent] or truncations[agent])]
        self.refresh_window()
        return observations, rewards, terminations, truncations, infos

    def close(self) -> None:
        self.core.close()
        super().close()

    def _seen(self, rows: Ints) -> tuple[dict[str, Floats], dict[str, Info]]:
        """The observations and infos of `self.agents`, who have these rows."""
        observations = dict(zip(self.agents, self.core.view.observations[rows], strict=True))
        return observations, dict(zip(self.agents, self.infos(rows), strict=True))


class SingleAgentTrials(gymnasium.Env[Floats, int]):
    """The PettingZoo env's one agent."""

    def __init__(self, parallel: TrialEnv) -> None:
        if parallel.possible_agents != [AGENT]:
            raise InputError(f"the Gymnasium env has 1 agent, not {parallel.max_num_agents}: use parallel_env()")
        self.parallel, self.core, self.render_mode = parallel, parallel.core, parallel.render_mode
        self.observation_space, self.action_space = parallel.observation_space(AGENT), parallel.action_space(AGENT)
        self.observation_parts = parallel.observation_parts

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        observations, infos = self.parallel.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return observations[AGENT], infos[AGENT]

    def step(self, action: int) -> tuple[Floats, float, bool, bool, Info]:
        observations, rewards, terminations, truncations, infos = self.parallel.step({AGENT: action})
        return observations[AGENT], rewards[AGENT], terminations[AGENT], truncations[AGENT], infos[AGENT]

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()
