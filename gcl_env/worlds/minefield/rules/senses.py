"""What an agent senses: five sonar rays for mines, the target's bearing, and five rays for other agents."""

import numpy as np

from gcl_env.core.kernels.arrays import Bools, Floats, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.trial_view import Channel
from gcl_env.worlds.minefield.state import (
    DX,
    DY,
    MINE,
    N_ACTIONS,
    N_HEADINGS,
    FieldState,
    on_grid,
    target_direction,
    turned,
)

CHANNELS = Channel("mine", N_ACTIONS), Channel("target", N_HEADINGS, one_hot=True), Channel("agent", N_ACTIONS)
MINE_SONAR, BEARING, AGENT_SONAR = 0, N_ACTIONS, N_ACTIONS + N_HEADINGS
"""The first column of each channel."""


@inlined
def sense(state: FieldState, run: int, agent: np.record, observation: Floats, legal: Bools) -> None:
    """Fill in a zeroed observation and action mask. Ray k looks along the heading that action k would give."""
    if not _find_legal(state, agent, legal):  # Facing into a corner: it is turned around, at no cost.
        agent.heading = (agent.heading + N_HEADINGS // 2) % N_HEADINGS
        _find_legal(state, agent, legal)
    for ray in range(N_ACTIONS):
        observation[MINE_SONAR + ray] = _sonar(state, run, agent, ray, True)
        if len(observation) > AGENT_SONAR:
            observation[AGENT_SONAR + ray] = _sonar(state, run, agent, ray, False)
    direction = target_direction(state.trials[run], agent)
    if direction >= 0:
        observation[BEARING + (direction - agent.heading) % N_HEADINGS] = 1


@inlined
def _sonar(state: FieldState, run: int, agent: np.record, ray: int, for_mines: bool) -> float:
    """1 / d, where d counts the steps to the first mine (or agent) or to the first cell off the grid."""
    heading, distance = turned(agent.heading, ray), 1
    x, y = agent.x + DX[heading], agent.y + DY[heading]
    while on_grid(state, x, y):
        found = state.cells[unsigned(run), unsigned(x), unsigned(y)]
        if (found == MINE) if for_mines else (found >= 0):
            break
        x, y, distance = x + DX[heading], y + DY[heading], distance + 1
    return 1 / distance


@inlined
def _find_legal(state: FieldState, agent: np.record, legal: Bools) -> bool:
    """Mark the actions that stay on the grid, and say whether there is one."""
    found = False
    for action in range(N_ACTIONS):
        heading = turned(agent.heading, action)
        legal[action] = on_grid(state, agent.x + DX[heading], agent.y + DY[heading])
        found |= legal[action]
    return found
