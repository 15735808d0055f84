"""One step of a trial: all agents move at once. The target is checked first, then mines, then collisions."""

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.trial_view import Table
from gcl_env.worlds.minefield.state import (
    COLLIDED,
    DX,
    DY,
    EMPTY,
    HIT_MINE,
    MINE,
    SUCCEEDED,
    TARGET,
    TIMED_OUT,
    UNDER_WAY,
    FieldState,
    on_grid,
    turned,
)


@inlined
def move_all(state: FieldState, run: int, actions: Ints, max_cycles: int) -> None:
    """`actions` are those of this run's agents."""
    trial, agents, cells = state.trials[run], state.agents[run], state.cells[run]
    trial.step += 1
    for number in range(len(agents)):
        agents[number].moved = agents[number].outcome == UNDER_WAY
        if agents[number].moved:
            _advance(state, agents[number], actions[number])
    _collide_if_swapped(agents, cells)
    _land(agents, cells)

    trial.under_way = 0
    for number in range(len(agents)):
        agent = agents[number]
        if agent.moved and agent.outcome == COLLIDED:
            cells[agent.x, agent.y] = EMPTY
        if agent.outcome == UNDER_WAY and trial.step >= max_cycles:
            agent.outcome = TIMED_OUT  # It stays on the grid, so last observations are like any other.
        trial.under_way += agent.outcome == UNDER_WAY


@inlined
def reward_of(trial: np.record, agent: np.record, immediate: bool, paid_timeout: bool) -> float:
    """1 at the target. On the way, 1 / (1 + d) if the reward is immediate. Failures and illegal moves pay 0."""
    if agent.outcome == SUCCEEDED:
        return 1.0
    stayed = agent.x == agent.from_x and agent.y == agent.from_y
    on_the_way = agent.outcome == UNDER_WAY or (paid_timeout and agent.outcome == TIMED_OUT)
    if stayed or not (on_the_way and immediate):
        return 0.0
    return 1 / (1 + max(abs(trial.target_x - agent.x), abs(trial.target_y - agent.y)))


@inlined
def _advance(state: FieldState, agent: np.record, action: int) -> None:
    """Turn, and go one cell unless that leaves the grid."""
    agent.from_x, agent.from_y, agent.heading = agent.x, agent.y, turned(agent.heading, action)
    x, y = agent.x + DX[agent.heading], agent.y + DY[agent.heading]
    if on_grid(state, x, y):
        agent.x, agent.y = x, y


@inlined
def _collide_if_swapped(agents: Table, cells: Ints) -> None:
    """The cells still show where the agents came from."""
    for number in range(len(agents)):
        agent = agents[number]
        other = cells[agent.x, agent.y] if agent.moved else EMPTY
        if other >= 0 and other != number and (agents[other].x, agents[other].y) == (agent.from_x, agent.from_y):
            agent.outcome = COLLIDED


@inlined
def _land(agents: Table, cells: Ints) -> None:
    for number in range(len(agents)):
        if agents[number].moved:
            cells[agents[number].from_x, agents[number].from_y] = EMPTY
    for number in range(len(agents)):
        agent = agents[number]
        if agent.moved:
            found = cells[agent.x, agent.y]
            if found == TARGET:
                agent.outcome = SUCCEEDED
            elif found == MINE:
                agent.outcome = HIT_MINE
            elif found == EMPTY:
                cells[agent.x, agent.y] = number
            else:
                agent.outcome = agents[found].outcome = COLLIDED
