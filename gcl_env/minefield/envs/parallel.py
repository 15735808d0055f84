"""The minefield as a PettingZoo ParallelEnv."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.pettingzoo import RENDER_MODES, WorldEnv
from gcl_env.core.trial_view import TrialView
from gcl_env.kernels.arrays import Floats
from gcl_env.minefield.engine import MinefieldEngine
from gcl_env.minefield.rules.placement import Layout
from gcl_env.minefield.state import EMPTY, MINE, N_HEADINGS, TARGET, UNDER_WAY
from gcl_env.minefield.world import Minefield

if TYPE_CHECKING:
    from PIL.Image import Image

_ARROWS = "↑↗→↘↓↙←↖"
_SIGNS = {EMPTY: ".", MINE: "*", TARGET: "T"}


class MinefieldEnv(WorldEnv):
    """An episode is one trial. `reset(seed)` begins the run with that seed, and `reset()` its next trial.

    Each agent's info holds its `action_mask`. `reset(options={"layout": ...})` sets up a start by hand.
    """

    metadata: ClassVar = {"name": "minefield_v0", "render_modes": RENDER_MODES, "render_fps": 10}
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
            self._begin(seed)
        view = self.core.view if layout is None else self.core.arrange(layout)
        self.agents = self.possible_agents.copy()
        self._refresh_window()
        return self._seen(view, np.arange(view.n_agents))

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        movers, chosen = self.agents, self._actions_of(self.agents, actions)
        rows = np.flatnonzero(self.core.view.acts)
        played = np.zeros(len(self.possible_agents), np.int32)
        played[rows] = chosen
        view = self.core.step(played)
        observations, infos = self._seen(view, rows)
        rewards, terminations, truncations = (
            dict(zip(movers, column[rows].tolist(), strict=True))
            for column in (view.reward, view.terminated, view.truncated)
        )
        self.agents = [agent for agent in movers if not (terminations[agent] or truncations[agent])]
        self._refresh_window()
        return observations, rewards, terminations, truncations, infos

    @cached_property
    def state_space(self) -> Box:
        return Box(0, 1, (3 + 4 * self.world.n_agents + 2 * self.world.mines,))

    def state(self) -> Floats:
        """The time used, the target's x and y, each agent's x, y, heading and 1 if under way, then each mine's x and y.

        All are scaled to [0, 1].
        """
        state, edge = self.core.state, self.world.size - 1
        trial, agents = state.trials[0], state.agents[0]
        first = [min(trial.step / self.max_cycles, 1), trial.target_x / edge, trial.target_y / edge]
        columns = agents["x"] / edge, agents["y"] / edge, agents["heading"] / N_HEADINGS, agents["outcome"] == UNDER_WAY
        return np.concatenate([first, np.column_stack(columns).ravel(), state.mines.ravel() / edge], dtype=np.float32)

    def picture(self) -> "Image":
        from gcl_env.minefield.output.drawing import Scene, paint

        return paint([Scene.of(self.core.state)])

    def text(self) -> str:
        state = self.core.state
        signs = _SIGNS | {number: _ARROWS[heading] for number, heading in enumerate(state.agents[0]["heading"])}
        rows = [" ".join(signs[cell] for cell in row) for row in state.cells[0].T.tolist()]
        return "\n".join([f"trial {state.trials[0].number + 1}, step {state.trials[0].step}", *rows])

    def _seen(self, view: TrialView, rows: Any) -> tuple[dict[str, Floats], dict[str, Any]]:
        """The observations and infos of `self.agents`, who have these rows."""
        infos = [{"action_mask": mask} for mask in view.action_mask[rows].astype(np.int8)]
        return dict(zip(self.agents, view.observations[rows], strict=True)), dict(zip(self.agents, infos, strict=True))
