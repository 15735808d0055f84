"""How a trial begins: the target, the mines and the agents each get a cell of their own."""

from typing import Any

import numpy as np

from gcl_env.chance import below, fork
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import inlined
from gcl_env.worlds.minefield.state import EMPTY, MINE, N_HEADINGS, TARGET, UNDER_WAY, FieldState, target_direction

_FIRST_HEADING = np.array([0, 0, 2, 4, 4, 4, 6, 0])
"""By target direction: an agent starts facing the target, but never diagonally."""


@inlined
def begin_trial(state: FieldState, run: int) -> None:
    """Lay out the run's next trial. It depends on the seed and the trial's number alone, so all learners get it."""
    trial = state.trials[run]
    _clear(state, run)
    trial.number, trial.step, trial.under_way = trial.number + 1, 0, state.agents.shape[1]
    key = fork(state.keys[run], trial.number)

    trial.target_x, trial.target_y = _put(state, run, TARGET, fork(key, 0))
    for mine in range(state.mines.shape[1]):
        state.mines[run, mine, 0], state.mines[run, mine, 1] = _put(state, run, MINE, fork(fork(key, 1), mine))
    for number in range(state.agents.shape[1]):
        agent = state.agents[run, number]
        agent.x, agent.y = _put(state, run, number, fork(fork(key, 2), number))
        agent.heading, agent.outcome, agent.moved = _FIRST_HEADING[target_direction(trial, agent)], UNDER_WAY, False


@inlined
def _put(state: FieldState, run: int, thing: int, key: np.uint64) -> tuple[int, int]:
    """Put a thing on a uniform empty cell."""
    size, attempt = state.cells.shape[1], 0
    while True:
        x, y = below(key, attempt, size), below(key, attempt + 1, size)
        if state.cells[run, x, y] == EMPTY:
            state.cells[run, x, y] = thing
            return x, y
        attempt += 2


@inlined
def _clear(state: FieldState, run: int) -> None:
    # Thing by thing, so that a large field costs no more than a small one.
    state.cells[run, state.trials[run].target_x, state.trials[run].target_y] = EMPTY
    for mine in range(state.mines.shape[1]):
        state.cells[run, state.mines[run, mine, 0], state.mines[run, mine, 1]] = EMPTY
    for number in range(state.agents.shape[1]):
        state.cells[run, state.agents[run, number].x, state.agents[run, number].y] = EMPTY


class FieldLayout:
    """A user's own start of a trial: `target` is (x, y), `mines` lists those, and `agents` lists (x, y, heading)."""

    def __init__(self, given: Any, size: int, mines: int, n_agents: int) -> None:
        if not hasattr(given, "keys") or set(given) != {"target", "mines", "agents"}:
            raise InputTypeError(f"a layout is a dict with target, mines and agents, not {shown(given)}")
        self.target = _whole_numbers("target", given["target"], (2,), [size, size])
        self.mines = _whole_numbers("mines", given["mines"], (mines, 2), [size, size])
        self.agents = _whole_numbers("agents", given["agents"], (n_agents, 3), [size, size, N_HEADINGS])
        cells, counts = np.unique(np.vstack([self.target, self.mines, self.agents[:, :2]]), axis=0, return_counts=True)
        if counts.max() > 1:
            raise InputError(f"the layout puts several things on the cell {tuple(cells[counts.argmax()].tolist())}")

    def impose(self, state: FieldState) -> None:
        """Replace what `begin_trial` drew, in every run."""
        state.trials["target_x"], state.trials["target_y"] = self.target
        state.agents["x"], state.agents["y"], state.agents["heading"] = self.agents.T
        state.mines[:] = self.mines
        state.cells[:] = EMPTY
        state.cells[:, *self.target] = TARGET
        state.cells[:, *self.mines.T] = MINE
        state.cells[:, *self.agents.T[:2]] = np.arange(len(self.agents))


def _whole_numbers(name: str, given: object, shape: tuple[int, ...], bounds: list[int]) -> Ints:
    problem = InputError(
        f"the layout's {name} must be whole numbers of shape {shape}, from 0 to below {bounds}, not {shown(given)}"
    )
    try:
        values = np.array(given, float)
    except (TypeError, ValueError):
        raise problem from None
    values = values.reshape(shape) if values.size == 0 == shape[0] else values
    if values.shape != shape or not ((values >= 0) & (values < bounds) & (values == np.floor(values))).all():
        raise problem
    return values.astype(np.int32)
