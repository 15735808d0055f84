"""Pictures of one society, colored by action."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.world import PICTURE_SIDE
from gcl_env.networks.graph import owners
from gcl_env.plotting.colors import hue
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.output.positions import place_children, place_founders

MOST_EDGES_DRAWN = 10_000
MOST_AGENTS_DRAWN = 50_000


class DrawnSociety(NamedTuple):
    """What is drawn of one moment. Agents are given by their nodes, which successors keep."""

    nodes: Ints
    actions: Ints
    edges: Ints
    """Each is one number, which `ends_of` takes apart."""


def ends_of(edges: Ints) -> Ints:
    return np.column_stack(np.divmod(edges, 2**32)).astype(np.int32)


def _link_color(length: float) -> str:
    """Dark where links are few or short, and light where they would hide the agents. `length` is theirs in all."""
    gray = round(np.interp(math.log1p(length), np.log([20, 400]), [125, 215]))
    return f"#{gray:02x}{gray + 6:02x}{gray + 14:02x}"


class SocietyPainter:
    """Paints the moments of one episode on one layout. Of a large society it draws a sample, always the same."""

    def __init__(self, engine: CoordinationEngine) -> None:
        state, self.n_founders = engine.state, len(engine.node_labels[0])
        ends = state.node[np.stack([owners(state.offsets), state.neighbor])]
        ends = ends[:, (ends < self.n_founders).all(axis=0)]
        self.node_stride = math.ceil(self.n_founders / MOST_AGENTS_DRAWN)
        n_edges = np.count_nonzero((ends[0] > ends[1]) & (ends % self.node_stride == 0).all(axis=0))
        self.edge_stride = math.ceil(n_edges / MOST_EDGES_DRAWN) or 1
        self.radius = float(np.clip(0.13 / math.sqrt(self.n_founders), 0.0018, 0.0143))
        """Of an agent, as a share of the picture's side."""
        positions = engine.world.network.positions()
        self.positions: Floats = place_founders(self.n_founders, ends) if positions is None else positions
        """By node."""
        length = np.hypot(*(self.points(ends[0]) - self.points(ends[1])).T).sum() / 2
        self.link_color = _link_color(length / self.edge_stride / self.node_stride**2)

    def rows(self, state: SocietyState) -> Ints:
        """Those of the agents who are drawn."""
        return np.flatnonzero(state.node % self.node_stride == 0)

    def points(self, nodes: Ints) -> Floats:
        """Where they are in a picture whose side is 1."""
        return self.positions[nodes] * 0.41 + 0.5

    def select(self, state: SocietyState, actions: Ints) -> DrawnSociety:
        self.positions = place_children(self.positions, state, self.n_founders)
        one, other = np.repeat(state.node, state.degree), state.node[state.neighbor]
        is_drawn = one > other
        if self.node_stride > 1:
            is_drawn &= (one % self.node_stride == 0) & (other % self.node_stride == 0)
        edges = one[is_drawn].astype(np.int64) * 2**32 + other[is_drawn]
        if self.edge_stride > 1:  # Scrambled, or a lattice would lose whole directions.
            edges = edges[(edges * 0x2545F4914F6CDD1D >> 40) % self.edge_stride == 0]
        rows = self.rows(state)
        return DrawnSociety(state.node[rows], actions[rows], np.sort(edges)[: 10 * MOST_EDGES_DRAWN])

    def paint(self, drawn: DrawnSociety) -> Image.Image:
        side = 2 * PICTURE_SIDE  # Drawn large and then shrunk, which smooths the lines.
        image, radius = Image.new("RGB", (side, side), "white"), self.radius * side
        pen = ImageDraw.Draw(image)
        for line in (self.points(ends_of(drawn.edges)) * side).reshape(-1, 4).tolist():
            pen.line(line, self.link_color, 2)
        for (x, y), action in zip((self.points(drawn.nodes) * side).tolist(), drawn.actions.tolist(), strict=True):
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=hue(action))
        return image.reduce(2)
