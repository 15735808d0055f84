"""Pictures of one society, colored by action."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw
from scipy.sparse import csr_array

from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.output.positions import place_children, place_founders
from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.kernels.arrays import Ints
from gcl_env.networks.graph import owners
from gcl_env.plotting.colors import color

if TYPE_CHECKING:
    from gcl_env.coordination.engine import CoordinationEngine

MOST_EDGES_DRAWN = 10_000
MOST_AGENTS_DRAWN = 50_000


class SocietyPainter:
    """Paints the moments of one episode on one layout."""

    def __init__(self, society: "CoordinationEngine") -> None:
        state, self.n_founders = society.state, len(society.node_labels[0])
        positions = society.world.network.positions()
        if positions is None:
            links = np.ones(len(state.neighbor)), state.neighbor.astype(np.int32), state.offsets.astype(np.int32)
            adjacency = csr_array(links, shape=(len(state.run), len(state.run)))
            positions = place_founders(adjacency[: self.n_founders, : self.n_founders])
        self.positions = positions

    def paint(self, state: SocietyState, actions: Ints) -> Image.Image:
        """The first `len(actions)` agents of a state, and the edges between them."""
        if len(state.parent) > len(self.positions):
            self.positions = place_children(self.positions, state.parent, self.n_founders)
        side = 2 * PICTURE_SIDE  # Drawn large and then shrunk, which smooths the lines.
        points = (self.positions * 0.41 + 0.5) * side
        image = Image.new("RGB", (side, side), "white")
        pen = ImageDraw.Draw(image)

        owner = owners(state.offsets)
        stride = math.ceil(self._founding_edges(state) / MOST_EDGES_DRAWN) or 1
        drawn = (state.neighbor < owner) & (owner < len(actions)) & (state.link_id % stride == 0)
        ends = np.hstack([points[owner[drawn]], points[state.neighbor[drawn]]])
        for line in ends[: 10 * MOST_EDGES_DRAWN].tolist():
            pen.line(line, fill="#d9dde2")

        radius = np.clip(0.13 * side / math.sqrt(self.n_founders), 1.5, 12)
        shown = slice(0, len(actions), math.ceil(self.n_founders / MOST_AGENTS_DRAWN))
        for (x, y), action in zip(points[shown].tolist(), actions[shown].tolist(), strict=True):
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=color(action))
        return image.reduce(2)

    def _founding_edges(self, state: SocietyState) -> int:
        return int(np.sum(state.neighbor[: state.offsets[self.n_founders]] < self.n_founders)) // 2


class SocietyFilm:
    """What was played in each generation's learning round, or in every few if the run is long."""

    def __init__(self, society: "CoordinationEngine") -> None:
        self.society, self.painter = society, SocietyPainter(society)
        self.stride = math.ceil(society.max_cycles / MAX_FRAMES)
        self.before = society.state
        self.played: dict[int, Ints] = {}

    def shoot(self) -> None:
        before, after = self.before, self.society.state
        if (before.generation - 1) % self.stride == 0 or after.done:
            self.played[before.generation] = after.played[: len(before.run)]
        self.before = after

    def frames(self) -> list[Frame]:
        # Nobody dies and edges only come with births, so the last state holds every earlier graph.
        return [
            Frame(
                time,
                f"generation {time}, {len(played):,} agents",
                partial(self.painter.paint, self.before, played),
            )
            for time, played in self.played.items()
        ]
