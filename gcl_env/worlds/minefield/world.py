"""How the runner plays the minefield."""

from typing import ClassVar

from gcl_env.core.trial_world import TrialWorld
from gcl_env.core.world import FrameRecorder
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.options import MinefieldOptions
from gcl_env.worlds.minefield.output.recording import FieldRecorder
from gcl_env.worlds.minefield.output.result import MinefieldResult

BATCH_AGENTS = 160
"""Agents in a batch: enough to hide Python's cost per step, few enough for their learners to stay in cache."""


class Minefield(MinefieldOptions, TrialWorld):
    """Agents with sonars look for a target among mines, on a new field in each trial."""

    result_class = MinefieldResult
    default_learner = "falcon"
    small: ClassVar = {"size": 8, "mines": 3, "n_agents": 2, "trials": 12}

    def engine(self) -> MinefieldEngine:
        return MinefieldEngine(self)

    def recorder(self, engine: MinefieldEngine) -> FieldRecorder:
        return FieldRecorder(engine)

    def frame_recorder(self, engine: MinefieldEngine) -> FrameRecorder:
        from gcl_env.worlds.minefield.output.drawing import FieldFrames

        return FieldFrames(engine)

    @property
    def headline(self) -> list[str]:
        solo, team = ["solo_success"] * (self.solo_trials > 0), ["final_collisions", "imitations"] * (self.n_agents > 1)
        return ["final_success", "mean_success", *solo, "memotypes", *team]

    @property
    def batch_size(self) -> int:
        return max(1, min(BATCH_AGENTS // self.n_agents, 100_000_000 // (self.state_bytes + self.bytes_per_run)))

    @property
    def bytes_per_run(self) -> int:
        return 40 * (self.trials + self.solo_trials)
