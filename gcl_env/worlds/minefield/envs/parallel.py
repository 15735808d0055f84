"""The minefield as a PettingZoo ParallelEnv."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.episodes import RENDER_MODES
from gcl_env.adapters.pettingzoo import WorldEnv, parts_of_channels
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.trial_view import TrialView
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.envs import overview
from gcl_env.worlds.minefield.rules.placement import Layout
from gcl_env.worlds.minefield.state import N_ACTIONS
from gcl_env.worlds.minefield.world import Minefield

if TYPE_CHECKING:
    from PIL.Image import Image

METADATA = {"name": "minefield_v0", "render_modes": RENDER_MODES, "render_fps": 10}


class MinefieldEnv(WorldEnv):
    """An episode is one trial. `reset(seed)` begins the run with that seed, and `reset()` its next trial.

    Each agent's info holds its `action_mask`. `reset(options={"layout": ...})` sets up a start by hand.
    """

    metadata = METADATA
    world_class = Minefield
    core: MinefieldEngine

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.core = MinefieldEngine(self.world)
        self.possible_agents = [f"agent_{number}" for number in range(self.world.n_agents)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.check_reset_options(options, "layout")
        given = (options or {}).get("layout")
        layout = None if given is None else Layout(given, self.world.size, self.world.mines, self.world.n_agents)
        if seed is None and self.episode_seed is not None:
            self.core.next_trial()
        else:
            self.begin_run(seed)
        view = self.core.view if layout is None else self.core.arrange(layout)
        self.agents = self.possible_agents.copy()
        self.refresh_window()
        return self._seen(view, np.arange(view.n_agents))

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        movers, chosen = self.agents, self._actions_of(self.agents, actions)
        rows = np.flatnonzero(self.core.view.acts)
        played = np.zeros(len(self.possible_agents), np.int32)
        played[rows] = checked_actions(chosen, len(movers), N_ACTIONS, movers.__getitem__)
        view = self.core.step(played)
        observations, infos = self._seen(view, rows)
        rewards, terminations, truncations = (
            dict(zip(movers, column[rows].tolist(), strict=True))
            for column in (view.reward, view.terminated, view.truncated)
        )
        self.agents = [agent for agent in movers if not (terminations[agent] or truncations[agent])]
        self.refresh_window()
        return observations, rewards, terminations, truncations, infos

    @property
    def observation_parts(self) -> dict[str, Any]:
        return parts_of_channels(self.core.spec)

    @cached_property
    def state_space(self) -> Box:
        return overview.state_space(self.world)

    def state(self) -> Floats:
        """The time used, the target's x and y, each agent's x, y, heading and 1 if under way, then each mine's x and y.

        All are scaled to [0, 1].
        """
        return overview.states(self.core)[0]

    def picture(self) -> "Image":
        return overview.picture(self.core.state)

    def text(self) -> str:
        return overview.as_text(self.core.state)

    def _seen(self, view: TrialView, rows: Any) -> tuple[dict[str, Floats], dict[str, Any]]:
        """The observations and infos of `self.agents`, who have these rows."""
        infos = [{"action_mask": mask} for mask in view.action_mask[rows].astype(np.int8)]
        return dict(zip(self.agents, view.observations[rows], strict=True)), dict(zip(self.agents, infos, strict=True))
