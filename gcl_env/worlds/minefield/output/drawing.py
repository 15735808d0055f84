"""Pictures of one minefield."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.trial_view import Table
from gcl_env.core.world import MAX_SCENES, MAX_THINGS_IN_SCENES, PICTURE_SIDE, Frame, PageRenderer
from gcl_env.plotting.colors import HUES, hue
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.state import COLLIDED, DX, DY, HIT_MINE, SUCCEEDED, TIMED_OUT, UNDER_WAY, FieldState

SIDE, MARGIN = 2 * PICTURE_SIDE, 20  # Drawn large and then shrunk, which smooths the lines.
MOST_GRID_LINES = 64
MOST_TRIALS_KEPT = 50
OUTCOMES = {
    SUCCEEDED: "reached the target",
    HIT_MINE: "hit a mine",
    COLLIDED: "collided",
    TIMED_OUT: "ran out of time",
    UNDER_WAY: "under way",
}


class FieldSnapshot(NamedTuple):
    """A copy of what there is to see of the first run of a batch."""

    size: int
    step: int
    target: tuple[int, int]
    mines: Ints
    agents: Table

    @classmethod
    def of(cls, state: FieldState) -> "FieldSnapshot":
        trial = state.trials[0]
        target = int(trial.target_x), int(trial.target_y)
        return cls(state.cells.shape[1], int(trial.step), target, state.mines[0].copy(), state.agents[0].copy())


def paint(scenes: Sequence[FieldSnapshot]) -> Image.Image:
    """The last of a trial's scenes, with the trails that led to it. A cross marks a failure."""
    now = scenes[-1]
    cell = (SIDE - 2 * MARGIN) / now.size
    radius = max(0.4 * cell, 3)
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen = ImageDraw.Draw(image)

    def center(x: int, y: int) -> Floats:
        return MARGIN + (np.array([x, y]) + 0.5) * cell

    def disk(middle: Floats, scale: float, fill: str) -> None:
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
        pen.line(np.ravel(trail).tolist(), hue(number), 4, joint="curve")
        if agent.outcome in (UNDER_WAY, SUCCEEDED):
            _arrow(pen, trail[-1], radius, agent.heading, hue(number))
        else:
            for corner in np.array([[1, 1], [1, -1]]) * 0.9 * radius:
                pen.line([*(trail[-1] - corner), *(trail[-1] + corner)], hue(number), 7)
    return image.reduce(2)


def _arrow(pen: ImageDraw.ImageDraw, middle: Floats, radius: float, heading: int, fill: str) -> None:
    ahead = np.array([DX[heading], DY[heading]]) * radius / math.hypot(DX[heading], DY[heading])
    aside = 0.75 * np.array([-ahead[1], ahead[0]])
    corners = middle + np.array([1.1 * ahead, aside - 0.8 * ahead, -0.35 * ahead, -aside - 0.8 * ahead])
    pen.polygon(corners.ravel().tolist(), fill)


class FieldFrames:
    """An observer that keeps some learning trials, evenly spread from the first to the last."""

    def __init__(self, engine: MinefieldEngine) -> None:
        world = engine.world
        room = max(2, min(MAX_SCENES, MAX_THINGS_IN_SCENES // (world.n_agents + world.mines)))
        self._stride = math.ceil(world.max_cycles / (room - 1))
        count = min(room // (math.ceil(world.max_cycles / self._stride) + 1), world.trials, MOST_TRIALS_KEPT)
        chosen = np.linspace(world.trials - 1, 0, count).round().astype(int)
        self._scenes: dict[int, list[FieldSnapshot]] = {trial: [] for trial in chosen.tolist()}
        self._frames: list[Frame] = []
        explanation = (
            "An agent looks for the target among mines, on a new field in each trial. "
            f"The replay holds {count:,} of the {world.trials:,} learning trials, evenly spread."
        )
        facts = {"size": world.size, "hues": HUES, "outcomes": OUTCOMES, "underWay": UNDER_WAY, "succeeded": SUCCEEDED}
        self.renderer = PageRenderer(Path(__file__).with_name("field.js"), facts, explanation)
        self(engine)

    def __call__(self, engine: MinefieldEngine) -> None:
        trial = engine.state.trials[0]
        if trial.number not in self._scenes or (trial.step % self._stride and trial.under_way):
            return
        number, now, scenes = int(trial.number), FieldSnapshot.of(engine.state), self._scenes[trial.number]
        scenes.append(now)
        data: dict[str, Any] = {name: now.agents[name] for name in ("x", "y", "heading", "outcome")}
        if (length := len(scenes)) == 1:
            data["field"] = {"target": now.target, "mines": now.mines}
        tick, caption = number * (engine.max_cycles + 1) + now.step, _caption(number, now)
        self._frames.append(Frame(number + 1, caption, lambda: paint(scenes[:length]), data, tick, not trial.under_way))

    def frames(self) -> list[Frame]:
        return self._frames


def _caption(trial: int, scene: FieldSnapshot) -> str:
    counts = {words: np.count_nonzero(scene.agents["outcome"] == outcome) for outcome, words in OUTCOMES.items()}
    outcomes = [f"{count:,} {words}" if len(scene.agents) > 1 else words for words, count in counts.items() if count]
    return f"trial {trial + 1:,}, step {scene.step}: {', '.join(outcomes)}"
