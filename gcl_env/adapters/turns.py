"""A PettingZoo ParallelEnv in the AEC form. PettingZoo's own conversion takes time in the square of the agents."""

from typing import Any

import pettingzoo
from gymnasium.spaces import Space

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.pettingzoo import Info, WorldEnv
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats


class TurnByTurn(pettingzoo.AECEnv):
    """Those who are done take their last turn first. Then the others act, and the last action plays the step."""

    rewards: dict[str, float]
    _cumulative_rewards: dict[str, float]
    """`AECEnv.last()` reads this, which PettingZoo asks every AEC env to keep."""
    _rewards_are_new: bool

    def __init__(self, env: WorldEnv) -> None:
        self.env, self.render_mode = env, env.render_mode
        self.metadata = env.metadata | {"is_parallelizable": True}
        self.possible_agents = env.possible_agents
        if hasattr(env, "state_space"):  # The shooter has no global state.
            self.state_space = env.state_space
        self.agents: list[str] = []

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        observations, infos = self.env.reset(seed=seed, options=options)
        flags = dict.fromkeys(observations, False)
        self._begin_round(observations, dict.fromkeys(observations, 0.0), flags, flags.copy(), infos)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise not_running(self.env.episode_seed is not None)
        agent = self.agent_selection
        if len(self.agents) > len(self.env.agents):
            if action is not None:
                raise InputError(f"{agent} is done, so its action must be None, not {shown(action)}")
            for table in self.rewards, self._cumulative_rewards, self.terminations, self.truncations, self.infos:
                del table[agent]
            self.agents.pop()
        else:
            action = self.env.checked_action(action, agent)
            if len(self._actions) + 1 == len(self.agents):
                self._begin_round(*self.env.step(self._actions | {agent: action}))
                return
            self._actions[agent] = action
        if self._rewards_are_new:
            self.rewards, self._rewards_are_new = dict.fromkeys(self.rewards, 0.0), False
        self._select()

    def observe(self, agent: str) -> Floats:
        return self._observations[agent]

    def observation_space(self, agent: str) -> Space[Any]:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> Space[Any]:
        return self.env.action_space(agent)

    @property
    def observation_spaces(self) -> dict[str, Space[Any]]:
        return self.env.observation_spaces

    @property
    def action_spaces(self) -> dict[str, Space[Any]]:
        return self.env.action_spaces

    @property
    def observation_parts(self) -> dict[str, object]:
        return self.env.observation_parts

    @property
    def unwrapped(self) -> WorldEnv:
        return self.env

    def state(self) -> Floats:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _begin_round(self, observations: Any, rewards: Any, terminations: Any, truncations: Any, infos: Any) -> None:
        self._observations, self.infos = observations, infos
        self.terminations, self.truncations = terminations, truncations
        self.rewards, self._cumulative_rewards, self._rewards_are_new = rewards, rewards.copy(), True
        done = [agent for agent in observations if terminations[agent] or truncations[agent]]
        self.agents = self.env.agents + done[::-1]  # They leave from the end, which moves nobody else.
        self._actions: dict[str, object] = {}
        self._select()

    def _select(self) -> None:
        if self.agents:
            self.agent_selection = self.agents[-1 if len(self.agents) > len(self.env.agents) else len(self._actions)]
