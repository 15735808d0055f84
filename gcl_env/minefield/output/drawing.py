"""Pictures of one minefield."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gcl_env.core.trial_view import Table
from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.kernels.arrays import Ints
from gcl_env.minefield.engine import MinefieldEngine
from gcl_env.minefield.output.result import block_ends
from gcl_env.minefield.state import DX, DY, SUCCEEDED, UNDER_WAY, FieldState
from gcl_env.plotting.colors import color

SIDE, MARGIN = 2 * PICTURE_SIDE, 20  # Drawn large and then shrunk, which smooths the lines.
MOST_GRID_LINES = 64
MOST_FRAMES_PER_TRIAL = 30


class Scene(NamedTuple):
    """A copy of what there is to see of the first run of a batch."""

    size: int
    step: int
    target: tuple[int, int]
    mines: Ints
    agents: Table

    @classmethod
    def of(cls, state: FieldState) -> "Scene":
        trial = state.trials[0]
        target = int(trial.target_x), int(trial.target_y)
        return cls(state.cells.shape[1], int(trial.step), target, state.mines[0].copy(), state.agents[0].copy())


def paint(scenes: Sequence[Scene]) -> Image.Image:
    """The last of a trial's scenes, with the trails that led to it. A cross marks a failure."""
    now = scenes[-1]
    cell = (SIDE - 2 * MARGIN) / now.size
    radius = max(0.4 * cell, 3)
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen = ImageDraw.Draw(image)

    def center(x: Any, y: Any) -> Any:
        return MARGIN + (np.array([x, y]) + 0.5) * cell

    def disk(middle: Any, scale: float, fill: str) -> None:
        pen.ellipse([*(middle - scale * radius), *(middle + scale * radius)], fill)

    for line in np.linspace(MARGIN, SIDE - MARGIN, now.size + 1 if now.size <= MOST_GRID_LINES else 2):
        pen.line([line, MARGIN, line, SIDE - MARGIN], "#d9dde2", 2)
        pen.line([MARGIN, line, SIDE - MARGIN, line], "#d9dde2", 2)
    for x, y in now.mines:
        disk(center(x, y), 0.7, "#222222")
    for scale, fill in (1.1, "#c1121f"), (0.75, "white"), (0.4, "#c1121f"):
        disk(center(*now.target), scale, fill)

    for number, agent in enumerate(now.agents):
        trail = [center(scene.agents[number].x, scene.agents[number].y) for scene in scenes]
        pen.line(np.ravel(trail).tolist(), color(number), 4, joint="curve")
        if agent.outcome in (UNDER_WAY, SUCCEEDED):
            _arrow(pen, trail[-1], radius, agent.heading, color(number))
        else:
            for corner in np.array([[1, 1], [1, -1]]) * 0.9 * radius:
                pen.line([*(trail[-1] - corner), *(trail[-1] + corner)], color(number), 7)
    return image.reduce(2)


def _arrow(pen: ImageDraw.ImageDraw, middle: Any, radius: float, heading: int, fill: str) -> None:
    ahead = np.array([DX[heading], DY[heading]]) * radius / math.hypot(DX[heading], DY[heading])
    aside = 0.75 * np.array([-ahead[1], ahead[0]])
    corners = middle + np.array([1.1 * ahead, aside - 0.8 * ahead, -0.35 * ahead, -aside - 0.8 * ahead])
    pen.polygon(corners.ravel().tolist(), fill)


class FieldFilm:
    """An observer that keeps a few learning trials, evenly spread from the first to the last.

    Each gets the same number of frames however soon it ends, which keeps several learners in step.
    """

    def __init__(self, engine: MinefieldEngine) -> None:
        self.trials = trials = engine.world.trials
        self.stride = math.ceil(engine.max_cycles / MOST_FRAMES_PER_TRIAL)
        self.length = math.ceil(engine.max_cycles / self.stride) + 1
        chosen = np.linspace(0, trials - 1, min(MAX_FRAMES // self.length, trials)).round().astype(int)
        self.scenes: dict[int, list[Scene]] = {trial: [] for trial in chosen.tolist()}
        self(engine)

    def __call__(self, engine: MinefieldEngine) -> None:
        trial = engine.state.trials[0]
        if trial.number in self.scenes and (trial.step % self.stride == 0 or not trial.under_way):
            self.scenes[trial.number].append(Scene.of(engine.state))

    def frames(self) -> list[Frame]:
        curve_start = int(block_ends(self.trials)[0])
        return [
            Frame(max(trial + 1, curve_start), _caption(trial, scenes[:shown][-1]), partial(paint, scenes[:shown]))
            for trial, scenes in self.scenes.items()
            for shown in range(1, self.length + 1)
        ]


def _caption(trial: int, scene: Scene) -> str:
    arrived = np.count_nonzero(scene.agents["outcome"] == SUCCEEDED)
    return f"trial {trial + 1:,}, step {scene.step}: {arrived} of {len(scene.agents)} at the target"
