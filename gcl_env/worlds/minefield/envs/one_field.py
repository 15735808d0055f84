"""One minefield as a PettingZoo ParallelEnv and as a Gymnasium env."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.episodes import RENDER_MODES
from gcl_env.adapters.options import EnvOptions, takes_options
from gcl_env.adapters.pettingzoo import Info
from gcl_env.adapters.trials import SingleAgentTrials, TrialEnv
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.envs import overview
from gcl_env.worlds.minefield.envs.keywords import EnvKeywords
from gcl_env.worlds.minefield.rules.placement import FieldLayout
from gcl_env.worlds.minefield.state import SUCCEEDED
from gcl_env.worlds.minefield.world import Minefield

if TYPE_CHECKING:
    from PIL.Image import Image

METADATA = {"name": "minefield_v0", "render_modes": RENDER_MODES, "render_fps": 10}


class MinefieldEnv(TrialEnv):
    """Each agent's info holds its `action_mask`. `reset(options={"layout": ...})` sets up a start by hand."""

    metadata = METADATA
    world_class = Minefield
    reset_options = ("layout",)
    core: MinefieldEngine

    def begin(self, seed: int | None, options: Mapping[str, object]) -> None:
        given, world = options.get("layout"), self.core.world
        layout = None if given is None else FieldLayout(given, world.size, world.mines, world.n_agents)
        super().begin(seed, options)
        if layout is not None:
            self.core.arrange(layout)

    def infos(self, rows: Ints) -> list[Info]:
        return [{"action_mask": mask} for mask in self.core.view.action_mask[rows].astype(np.int8)]

    @cached_property
    def state_space(self) -> Box:
        return overview.state_space(self.core.world)

    def state(self) -> Floats:
        """The time used, the target's x and y, each agent's x, y, heading and 1 if under way, then each mine's x and y.

        All are scaled to [0, 1].
        """
        return overview.states(self.core)[0]

    def picture(self) -> "Image":
        return overview.picture(self.core.state)

    def text(self) -> str:
        return overview.as_text(self.core.state)


class _WithSuccess(MinefieldEnv):
    def infos(self, rows: Ints) -> list[Info]:
        return [super().infos(rows)[0] | {"is_success": bool(self.core.state.agents[0, 0].outcome == SUCCEEDED)}]


@takes_options(Minefield, EnvOptions)
class SingleAgentMinefield(SingleAgentTrials):
    """The Gymnasium env, with one agent. Infos hold `action_mask` and `is_success`."""

    metadata = METADATA

    def __init__(self, **options: Unpack[EnvKeywords]) -> None:
        super().__init__(_WithSuccess(**options))

    def action_masks(self) -> Bools:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        return self.core.view.action_mask[0].copy()
