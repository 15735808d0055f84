"""What a run keeps of each trial."""

import numpy as np

from gcl_env.core.result import Records
from gcl_env.core.trial_view import Table
from gcl_env.kernels.arrays import Ints
from gcl_env.kernels.compiling import kernel
from gcl_env.minefield.engine import MinefieldEngine
from gcl_env.minefield.state import N_OUTCOMES, SUCCEEDED, UNDER_WAY

MOVES = N_OUTCOMES
"""The column after those of the outcomes."""


class FieldRecorder:
    """An observer that counts how the agents' trials ended, and how many moves they took."""

    def __init__(self, engine: MinefieldEngine) -> None:
        world = self.world = engine.world
        self._counts = np.zeros((len(engine.state.trials), world.trials + world.solo_trials, MOVES + 1), np.int64)
        self.progress = 0.0

    def __call__(self, engine: MinefieldEngine) -> None:
        self.progress = _tally(self._counts, engine.state.trials, engine.state.agents)

    def records(self) -> Records:
        learning, solo = np.split(self._counts, [self.world.trials], axis=1)
        records: Records = {"outcomes": learning[:, :, :MOVES].astype(np.int32), "moves": learning[:, :, MOVES].copy()}
        if self.world.solo_trials:
            records["solo_success"] = solo[:, :, SUCCEEDED].mean(axis=1) / self.world.n_agents
        return records


@kernel
def _tally(counts: Ints, trials: Table, agents: Table) -> float:
    """Count the last step, and return the share of all trials that have ended."""
    ended = 0
    for run in range(len(trials)):
        trial = trials[run]
        ended += trial.number + (trial.under_way == 0)
        for number in range(agents.shape[1]):
            agent = agents[run, number]
            if agent.moved and trial.number < counts.shape[1]:
                counts[run, trial.number, MOVES] += 1
                if agent.outcome != UNDER_WAY:
                    counts[run, trial.number, agent.outcome] += 1
    return ended / (counts.shape[0] * counts.shape[1])
