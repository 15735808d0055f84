"""Pictures of one society, colored by action."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy.sparse import csr_array

from gcl_env.coordination.engine import CoordinationEngine
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.output.positions import place_children, place_founders
from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.kernels.arrays import Floats, Ints
from gcl_env.networks.graph import owners
from gcl_env.plotting.colors import color

MOST_EDGES_DRAWN = 10_000
MOST_AGENTS_DRAWN = 50_000


class Sketch(NamedTuple):
    """What is drawn of one moment. Agents are given by their nodes, which successors keep."""

    nodes: Ints
    actions: Ints
    edges: Ints


class SocietyPainter:
    """Paints the moments of one episode on one layout."""

    def __init__(self, engine: CoordinationEngine) -> None:
        state, self.n_founders = engine.state, len(engine.node_labels[0])
        ends = state.node[np.stack([owners(state.offsets), state.neighbor])]
        ends = ends[:, (ends < self.n_founders).all(axis=0)]
        self._edge_stride = math.ceil(ends.shape[1] / 2 / MOST_EDGES_DRAWN) or 1
        positions = engine.world.network.positions()
        if positions is None:
            positions = place_founders(csr_array((np.ones(ends.shape[1]), tuple(ends)), (self.n_founders,) * 2))
        self.positions: Floats = positions
        """By node."""

    def sketch(self, state: SocietyState, actions: Ints) -> Sketch:
        self.positions = place_children(self.positions, state, self.n_founders)
        owner = owners(state.offsets)
        drawn = np.flatnonzero((state.neighbor < owner) & (state.link_id % self._edge_stride == 0))
        drawn = drawn[: 10 * MOST_EDGES_DRAWN]
        shown = slice(None, None, math.ceil(self.n_founders / MOST_AGENTS_DRAWN))
        edges = state.node[np.column_stack([owner[drawn], state.neighbor[drawn]])]
        return Sketch(state.node[shown].copy(), actions[shown].copy(), edges)

    def paint(self, sketch: Sketch) -> Image.Image:
        side = 2 * PICTURE_SIDE  # Drawn large and then shrunk, which smooths the lines.
        points = (self.positions * 0.41 + 0.5) * side
        image = Image.new("RGB", (side, side), "white")
        pen = ImageDraw.Draw(image)
        for line in points[sketch.edges].reshape(-1, 4).tolist():
            pen.line(line, fill="#d9dde2")
        radius = np.clip(0.13 * side / math.sqrt(self.n_founders), 1.5, 12)
        for (x, y), action in zip(points[sketch.nodes].tolist(), sketch.actions.tolist(), strict=True):
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=color(action))
        return image.reduce(2)


class SocietyFilm:
    """An observer that keeps what was played in each generation, or in every few if the run is long."""

    def __init__(self, engine: CoordinationEngine) -> None:
        self._painter, self._stride = SocietyPainter(engine), math.ceil(engine.max_cycles / MAX_FRAMES)
        self._frames: list[Frame] = []

    def __call__(self, engine: CoordinationEngine) -> None:
        state = engine.played
        if (state.generation - 1) % self._stride == 0 or engine.done:
            draw = partial(self._painter.paint, self._painter.sketch(state, state.played))
            self._frames.append(
                Frame(state.generation, f"generation {state.generation}, {state.n_agents:,} agents", draw)
            )

    def frames(self) -> list[Frame]:
        return self._frames
