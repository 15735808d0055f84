"""What a run keeps of each trial."""

import math

import numpy as np

from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.result import Records
from gcl_env.core.trial_view import Table
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.state import MOVES, SUCCEEDED


class FieldRecorder:
    """An observer that has the engine count how the agents' trials ended, and how many moves they took."""

    def __init__(self, engine: MinefieldEngine) -> None:
        world = self.world = engine.world
        self._counts = np.zeros((len(engine.state.trials), world.trials + world.solo_trials, MOVES + 1), np.int64)
        engine.state = engine.state._replace(counts=self._counts)
        self._trials_in_all = math.prod(self._counts.shape[:2])
        self.progress = 0.0

    def __call__(self, engine: MinefieldEngine) -> None:
        self.progress = _trials_ended(engine.state.trials) / self._trials_in_all

    def records(self) -> Records:
        learning, solo = np.split(self._counts, [self.world.trials], axis=1)
        records: Records = {"outcomes": learning[:, :, :MOVES].astype(np.int32), "moves": learning[:, :, MOVES].copy()}
        if self.world.solo_trials:
            records["solo_success"] = solo[:, :, SUCCEEDED].mean(axis=1) / self.world.n_agents
        return records


@kernel
def _trials_ended(trials: Table) -> int:
    ended = 0
    for run in range(len(trials)):
        ended += trials[run].number + (trials[run].under_way == 0)
    return ended
