"""Pictures of what the first agent sees."""

import math
from functools import partial

import numpy as np
from PIL import Image, ImageOps

from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.worlds.shooter.engine import ShooterEngine
from gcl_env.worlds.shooter.game import GameState

TRIALS_SHOWN = 2


def paint(now: GameState) -> Image.Image:
    return ImageOps.pad(Image.fromarray(now.screen), (PICTURE_SIDE, PICTURE_SIDE), Image.Resampling.NEAREST, "white")


def caption(trial: int, now: GameState) -> str:
    return f"trial {trial + 1:,}: kills {now.kills}, health {max(now.health, 0):.0f}, ammunition {now.ammunition:.0f}"


class ShooterFrames:
    """An observer that keeps the first and the last trial. Each gets as many frames, which keeps learners in step."""

    def __init__(self, engine: ShooterEngine) -> None:
        self.stride = math.ceil(engine.max_cycles / (MAX_FRAMES // TRIALS_SHOWN - 1))
        self.length = math.ceil(engine.max_cycles / self.stride) + 1
        chosen = np.linspace(0, engine.world.trials - 1, TRIALS_SHOWN).round().astype(int)
        self.moments: dict[int, list[GameState]] = {trial: [] for trial in chosen.tolist()}
        self(engine)

    def __call__(self, engine: ShooterEngine) -> None:
        me = engine.view.situation[0]
        if me.trial in self.moments and (me.step % self.stride == 0 if me.acts else me.terminated or me.truncated):
            self.moments[me.trial].append(engine.games[0].now)

    def frames(self) -> list[Frame]:
        return [
            Frame(trial + 1, caption(trial, now), partial(paint, now))
            for trial, moments in self.moments.items()
            for now in moments + moments[-1:] * (self.length - len(moments))
        ]
