"""A field seen from above: the state for centralized critics, a text and a picture."""

from typing import TYPE_CHECKING

import numpy as np
from gymnasium.spaces import Box

from gcl_env.core.kernels.arrays import Floats
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.options import MinefieldOptions
from gcl_env.worlds.minefield.state import EMPTY, MINE, N_HEADINGS, TARGET, UNDER_WAY, FieldState

if TYPE_CHECKING:
    from PIL.Image import Image

_ARROWS = "↑↗→↘↓↙←↖"
_SIGNS = {EMPTY: ".", MINE: "*", TARGET: "T"}


def state_space(world: MinefieldOptions) -> Box:
    return Box(0, 1, (3 + 4 * world.n_agents + 2 * world.mines,))


def states(engine: MinefieldEngine) -> Floats:
    """For each run: the time used, the target, each agent's x, y, heading and 1 if under way, then each mine."""
    state, edge = engine.state, engine.world.size - 1
    trials, agents, n_runs = state.trials, state.agents, len(state.trials)
    first = np.minimum(trials["step"] / engine.max_cycles, 1), trials["target_x"] / edge, trials["target_y"] / edge
    columns = agents["x"] / edge, agents["y"] / edge, agents["heading"] / N_HEADINGS, agents["outcome"] == UNDER_WAY
    rest = np.stack(columns, axis=2).reshape(n_runs, -1), state.mines.reshape(n_runs, -1) / edge
    return np.column_stack([*first, *rest]).astype(np.float32)


def picture(state: FieldState) -> "Image":
    """Of the first run."""
    from gcl_env.worlds.minefield.output.drawing import FieldSnapshot, paint

    return paint([FieldSnapshot.of(state)])


def as_text(state: FieldState) -> str:
    """Of the first run."""
    signs = _SIGNS | {number: _ARROWS[heading] for number, heading in enumerate(state.agents[0]["heading"])}
    rows = [" ".join(signs[cell] for cell in row) for row in state.cells[0].T.tolist()]
    return "\n".join([f"trial {state.trials[0].number + 1}, step {state.trials[0].step}", *rows])
