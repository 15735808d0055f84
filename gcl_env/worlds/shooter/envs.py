"""The shooter behind PettingZoo's and Gymnasium's interfaces."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from gcl_env.adapters.episodes import RENDER_MODES
from gcl_env.adapters.pettingzoo import WorldEnv, parts_of_channels
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Floats
from gcl_env.worlds.shooter.engine import ShooterEngine
from gcl_env.worlds.shooter.world import Shooter

if TYPE_CHECKING:
    from PIL.Image import Image

AGENT = "agent_0"
METADATA = {"name": "shooter_v0", "render_modes": RENDER_MODES, "render_fps": 10}


class ShooterEnv(WorldEnv):
    """An episode is one trial. `reset(seed)` begins the run with that seed, and `reset()` its next trial.

    Each agent's info holds its `kills` so far, and `is_success`.
    """

    metadata = METADATA
    world_class = Shooter
    core: ShooterEngine

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.core = ShooterEngine(self.world)
        self._rows = {f"agent_{number}": number for number in range(self.world.n_agents)}
        self.possible_agents = list(self._rows)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.check_reset_options(options)
        view = self.core.next_trial() if seed is None and self.episode_seed is not None else self.begin_run(seed)
        self.agents = self.possible_agents.copy()
        self.refresh_window()
        return self._by_agent(view.observations.copy()), self._infos()

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        chosen, played = self._actions_of(self.agents, actions), np.zeros(len(self._rows), np.int32)
        n_actions = self.core.spec.n_actions
        played[self.core.view.acts] = checked_actions(chosen, len(chosen), n_actions, self.agents.__getitem__)
        view = self.core.step(played)
        columns = view.observations.copy(), view.reward.tolist(), view.terminated.tolist(), view.truncated.tolist()
        outcome = *map(self._by_agent, columns), self._infos()
        self.agents = [agent for agent in self.agents if view.acts[self._rows[agent]]]
        self.refresh_window()
        return outcome

    @property
    def observation_parts(self) -> dict[str, Any]:
        return parts_of_channels(self.core.spec)

    def picture(self) -> "Image":
        from gcl_env.worlds.shooter.drawing import paint

        self.view()  # Refuses if no game has begun.
        return paint(self.core.games[0].now)

    def text(self) -> str:
        from gcl_env.worlds.shooter.drawing import caption

        trial = int(self.view().trial[0])
        return "\n".join(f"{agent}, {caption(trial, self.core.games[row].now)}" for agent, row in self._rows.items())

    def close(self) -> None:
        self.core.close()
        super().close()

    def _by_agent(self, column: Any) -> dict[str, Any]:
        return {agent: column[self._rows[agent]] for agent in self.agents}

    def _infos(self) -> dict[str, Any]:
        kills = [game.now.kills for game in self.core.games]
        return self._by_agent([{"kills": count, "is_success": count >= self.world.goal} for count in kills])


class SingleAgentShooter(gymnasium.Env[Any, Any]):
    """The PettingZoo env's one agent."""

    metadata = ShooterEnv.metadata

    def __init__(self, **options: Any) -> None:
        team = self.parallel = ShooterEnv(**options)
        if team.possible_agents != [AGENT]:
            raise InputError(f"the Gymnasium env has 1 agent, not {team.max_num_agents}: use parallel_env()")
        self.core, self.render_mode = team.core, team.render_mode
        self.observation_space, self.action_space = team.observation_space(AGENT), team.action_space(AGENT)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, Any]:
        observation, info = (part[AGENT] for part in self.parallel.reset(seed, options))
        super().reset(seed=None if seed is None else int(seed))
        return observation, info

    def step(self, action: Any) -> Any:
        return tuple(part[AGENT] for part in self.parallel.step({AGENT: action}))

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()
