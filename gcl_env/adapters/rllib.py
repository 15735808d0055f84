"""A PettingZoo ParallelEnv as RLlib's MultiAgentEnv. RLlib's own wrapper knows only the agents of the first reset."""

from typing import Any

from pettingzoo import ParallelEnv
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from gcl_env.adapters.pettingzoo import Info


class GrowingMultiAgentEnv(MultiAgentEnv):
    """`agents` are those of the latest observations, so the last step still lists the agents that it ends."""

    def __init__(self, society: ParallelEnv) -> None:
        super().__init__()
        self.society = society
        self.metadata, self.render_mode = society.metadata, society.render_mode
        self.possible_agents = society.possible_agents
        self._declare_spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Any]:
        observations, infos = self.society.reset(seed=seed, options=options)
        self._declare_spaces()  # A larger first graph adds possible agents.
        self.agents, self._anyone_died = list(observations), False
        return observations, infos

    def step(self, action_dict: object) -> tuple[Any, Any, Any, Any, Any]:
        observations, rewards, terminations, truncations, infos = self.society.step(action_dict)
        self.agents = list(observations)
        ended = not self.society.agents
        truncated = ended and any(truncations.values())
        self._anyone_died |= any(terminations.values())
        if truncated and self._anyone_died:
            # Given each agent's own flag, RLlib would take the episode for terminated, and bootstrap no survivor.
            truncations = dict.fromkeys(truncations, False)
        terminations["__all__"], truncations["__all__"] = ended and not truncated, truncated
        return observations, rewards, terminations, truncations, infos

    def render(self) -> Any:
        return self.society.render()

    def close(self) -> None:
        self.society.close()

    def _declare_spaces(self) -> None:
        self.observation_spaces = self.society.observation_spaces
        self.action_spaces = self.society.action_spaces
