"""The shooter as a PettingZoo ParallelEnv and as a Gymnasium env."""

from typing import TYPE_CHECKING

from gcl_env.adapters.episodes import RENDER_MODES
from gcl_env.adapters.options import EnvOptions, takes_options
from gcl_env.adapters.pettingzoo import Info
from gcl_env.adapters.trials import SingleAgentTrials, TrialEnv
from gcl_env.core.kernels.arrays import Ints
from gcl_env.worlds.shooter.engine import ShooterEngine
from gcl_env.worlds.shooter.world import Shooter

if TYPE_CHECKING:
    from PIL.Image import Image

METADATA = {"name": "shooter_v0", "render_modes": RENDER_MODES, "render_fps": 10}


class ShooterEnv(TrialEnv):
    """Each agent's info holds its `kills` so far, and `is_success`."""

    metadata = METADATA
    world_class = Shooter
    core: ShooterEngine

    def infos(self, rows: Ints) -> list[Info]:
        kills = [self.core.games[row].now.kills for row in rows]
        return [{"kills": count, "is_success": count >= self.core.world.goal} for count in kills]

    def picture(self) -> "Image":
        from gcl_env.worlds.shooter.drawing import paint

        self.view()  # Refuses if no game has begun.
        return paint(self.core.games[0].now)

    def text(self) -> str:
        from gcl_env.worlds.shooter.drawing import caption

        trial = int(self.core.view.trial[0])
        return "\n".join(f"agent_{row}, {caption(trial, game.now)}" for row, game in enumerate(self.core.games))


@takes_options(Shooter, EnvOptions)
class SingleAgentShooter(SingleAgentTrials):
    """The Gymnasium env, with one agent."""

    metadata = METADATA

    def __init__(self, **options: object) -> None:
        super().__init__(ShooterEnv(**options))
