"""How the runner plays the shooter."""

from typing import ClassVar

from gcl_env.core.trial_world import TrialWorld
from gcl_env.core.world import FrameRecorder
from gcl_env.worlds.shooter.engine import ShooterEngine
from gcl_env.worlds.shooter.options import ShooterOptions
from gcl_env.worlds.shooter.result import KillRecorder, ShooterResult


class Shooter(ShooterOptions, TrialWorld):
    """Agents turn and shoot at monsters, each in a single-player game of ViZDoom."""

    result_class = ShooterResult
    # States that differ in the enemy's bearing match by at most 2/3, so a vigilance of 0.7 keeps them apart.
    default_learner = "falcon(rule=plain, vigilance=[0.7, 0.2, 0.8], epsilon_decay=0.05)"
    small: ClassVar = {"n_agents": 2, "trials": 2, "max_cycles": 10}

    def engine(self) -> ShooterEngine:
        return ShooterEngine(self)

    def recorder(self, engine: ShooterEngine) -> KillRecorder:
        return KillRecorder(engine)

    def frame_recorder(self, engine: ShooterEngine) -> FrameRecorder:
        from gcl_env.worlds.shooter.drawing import ShooterFrames

        return ShooterFrames(engine)

    @property
    def headline(self) -> list[str]:
        return ["final_kills", "mean_kills", "final_success", "memotypes", *["imitations"] * (self.n_agents > 1)]

    @property
    def batch_size(self) -> int:
        return 1  # The time goes into the games, which gain nothing from a batch.

    @property
    def bytes_per_run(self) -> int:
        return (16 + 4 * self.n_agents) * self.trials
