"""What is kept of shooter runs."""

from typing import ClassVar

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.result import Records
from gcl_env.core.stats.measures import COUNT, SHARE, Measure
from gcl_env.worlds.result import WorldResult
from gcl_env.worlds.shooter.engine import ShooterEngine

LAST_TRIALS = 10
"""The trials that final measures are taken over."""

_MEASURES = {
    "final_kills": Measure("final kills", better=1, within=COUNT, unit=1),
    "mean_kills": Measure("mean kills", better=1, within=COUNT, unit=1),
    "final_success": Measure("final success", better=1, within=SHARE),
    "memotypes": Measure("memotypes", within=COUNT, unit=1),
    "imitations": Measure("imitations", within=COUNT, unit=1),
    **{
        f"attention_{channel}": Measure(f"final attention to {channel}", within=SHARE)
        for channel in ("enemy", "health", "ammunition", "item")
    },
}


class KillRecorder:
    """An observer that notes each agent's kills when its trial ends."""

    def __init__(self, engine: ShooterEngine) -> None:
        world = self.world = engine.world
        self._kills = np.zeros((engine.view.n_agents // world.n_agents, world.trials, world.n_agents), np.int32)
        self._ended, self.progress = 0, 0.0

    def __call__(self, engine: ShooterEngine) -> None:
        view = engine.view
        for row in np.flatnonzero(view.terminated | view.truncated).tolist():
            self._kills[view.run[row], view.trial[row], view.number[row]] = engine.games[row].now.kills
            self._ended += 1
        self.progress = self._ended / self._kills.size

    def records(self) -> Records:
        return {"kills": self._kills.mean(axis=2), "success": (self._kills >= self.world.goal).mean(axis=2)}


class ShooterResult(WorldResult):
    """Arrays have one row for each run and one column for each trial."""

    env = "shooter"
    time_unit = "trial"
    meanings = _MEASURES
    curve_meanings: ClassVar = {"kills": Measure(within=COUNT, unit=1), "success_rate": Measure(within=SHARE)}

    @property
    def kills(self) -> Floats:
        """The mean over a run's agents."""
        return self.records["kills"]

    @property
    def success(self) -> Floats:
        """The share of agents who reached the goal."""
        return self.records["success"]

    def world_measures(self) -> Records:
        return {
            "final_kills": self.kills[:, -LAST_TRIALS:].mean(axis=1),
            "mean_kills": self.kills.mean(axis=1),
            "final_success": self.success[:, -LAST_TRIALS:].mean(axis=1),
            **{name: self.records[name] for name in _MEASURES if name in self.records},
        }

    def curves(self) -> Records:
        return {"kills": self.kills, "success_rate": self.success}
