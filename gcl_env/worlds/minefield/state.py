"""Everything about a batch of minefields at one moment. x grows to the right, and y downward."""

from typing import NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Ints, Keys, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.trial_view import Table, row_type

N_ACTIONS, N_HEADINGS = 5, 8
DX = np.array([0, 1, 1, 1, 0, -1, -1, -1])
DY = np.array([-1, -1, 0, 1, 1, 1, 0, -1])
"""The headings, clockwise from north."""
_HEADING_BY_SIGNS = np.array([[7, 6, 5], [0, -1, 4], [1, 2, 3]])

EMPTY, MINE, TARGET = -1, -2, -3
"""What a cell holds, unless that is the number of an agent."""

N_OUTCOMES = 4
UNDER_WAY, SUCCEEDED, HIT_MINE, COLLIDED, TIMED_OUT = range(-1, N_OUTCOMES)
MOVES = N_OUTCOMES
"""The column of `counts` after those of the outcomes."""

AGENT = row_type(
    x=np.int32, y=np.int32, heading=np.int32, outcome=np.int32, from_x=np.int32, from_y=np.int32, moved=np.bool_
)
TRIAL = row_type(number=np.int32, step=np.int32, target_x=np.int32, target_y=np.int32, under_way=np.int32)


class FieldState(NamedTuple):
    """Each array has a row for each run. Steps write into them, so whoever wants to keep one copies it."""

    keys: Keys
    trials: Table
    agents: Table
    """By run and number."""
    mines: Ints
    """By run and mine: x and y."""
    cells: Ints
    """By run, x and y."""
    counts: Ints
    """By run and trial: the agents with each outcome, and their moves. It has no trials until a recorder adds them."""

    @classmethod
    def empty(cls, keys: Keys, size: int, mines: int, n_agents: int) -> "FieldState":
        runs = len(keys)
        trials, agents = np.zeros(runs, TRIAL), np.zeros((runs, n_agents), AGENT)
        trials["number"] = -1
        cells = np.full((runs, size, size), EMPTY, np.int32)
        counts = np.zeros((runs, 0, MOVES + 1), np.int64)
        return cls(keys, trials, agents, np.zeros((runs, mines, 2), np.int32), cells, counts)


@inlined
def on_grid(state: FieldState, x: int, y: int) -> bool:
    return 0 <= x < state.cells.shape[1] and 0 <= y < state.cells.shape[1]


@inlined
def turned(heading: int, action: int) -> int:
    """The heading after an action: left, left-front, front, right-front or right."""
    return unsigned(heading + action - 2 + N_HEADINGS) % unsigned(N_HEADINGS)


@inlined
def target_direction(trial: np.record, agent: np.record) -> int:
    """The heading equal to (sign dx, sign dy), or -1 on the target itself."""
    return _HEADING_BY_SIGNS[np.sign(trial.target_x - agent.x) + 1, np.sign(trial.target_y - agent.y) + 1]
