"""The minefield as a Gymnasium env."""

from typing import Any, Unpack

import gymnasium

from gcl_env.adapters.options import EnvOptions, takes_options
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Bools, Floats
from gcl_env.worlds.minefield.envs.keywords import EnvKeywords
from gcl_env.worlds.minefield.envs.parallel import MinefieldEnv
from gcl_env.worlds.minefield.state import SUCCEEDED
from gcl_env.worlds.minefield.world import Minefield

AGENT = "agent_0"


@takes_options(Minefield, EnvOptions)
class SingleAgentMinefield(gymnasium.Env[Any, Any]):
    """The PettingZoo env's one agent. Infos hold `action_mask` and `is_success`."""

    metadata = MinefieldEnv.metadata

    def __init__(self, **options: Unpack[EnvKeywords]) -> None:
        self.parallel = MinefieldEnv(**options)
        if self.parallel.world.n_agents != 1:
            raise InputError(f"the Gymnasium env has 1 agent, not {self.parallel.world.n_agents}: use parallel_env()")
        self.core, self.render_mode = self.parallel.core, self.parallel.render_mode
        self.observation_parts = self.parallel.observation_parts
        self.observation_space, self.action_space = self.core.spec.observation_space, self.core.spec.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, Any]:
        observations, infos = self.parallel.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return observations[AGENT], self._with_success(infos[AGENT])

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Any]:
        observation, reward, terminated, truncated, info = (part[AGENT] for part in self.parallel.step({AGENT: action}))
        return observation, reward, terminated, truncated, self._with_success(info)

    def action_masks(self) -> Bools:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        return self.core.view.action_mask[0].copy()

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()

    def _with_success(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"is_success": bool(self.core.state.agents[0, 0].outcome == SUCCEEDED)}
