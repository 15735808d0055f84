"""What a replay keeps of one society. society.js draws it."""

import math
from functools import partial
from pathlib import Path

import numpy as np
from PIL.Image import Image

from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.core.world import MAX_SCENES, MAX_THINGS_IN_SCENES, Frame, PageRenderer
from gcl_env.plotting.colors import hue
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.output.drawing import DrawnSociety, SocietyPainter, ends_of
from gcl_env.worlds.coordination.output.recording import action_type
from gcl_env.worlds.coordination.rules.pairs import LEARNING, pair_up

MOST_ACTIONS_IN_KEY = 12
HUES_BEFORE_REPEAT = 200


class SocietyFrames:
    """An observer that keeps what was played in each generation, or in every few if the run is too large for that.

    A scene holds only those agents and edges that came or went since the scene before.
    """

    def __init__(self, engine: CoordinationEngine) -> None:
        self._painter, self._frames = SocietyPainter(engine), list[Frame]()
        self._stride = 1
        self._living: Ints = np.zeros(0, np.int32)
        self._edges: Ints = np.zeros(0, np.int64)
        self._toggled: list[Ints] = []
        labels, painter, traits = engine.node_labels[0], self._painter, engine.state.declared_traits
        facts = {
            "radius": painter.radius,
            "linkColor": painter.link_color,
            "hues": [hue(index) for index in range(HUES_BEFORE_REPEAT)],
            "labels": [] if isinstance(labels, range) else [str(label) for label in labels[:: painter.node_stride]],
            "nodeStride": painter.node_stride,
            "traits": [{"name": name, "bounds": np.array(trait.bounds, float)} for name, trait in traits.items()],
            "passesStrategies": engine.state.passes_strategies,
        }
        explanation = "Each dot is an agent, and the key says what its color means."
        if engine.state.is_well_mixed:
            explanation += " Anyone may meet anyone, so places mean nothing."
        for stride, what in (painter.node_stride, "agent"), (painter.edge_stride, "link"):
            explanation += f" One {what} in {stride:,} is drawn." * (stride > 1)
        self.renderer = PageRenderer(Path(__file__).with_name("society.js"), facts, explanation)

    def __call__(self, engine: CoordinationEngine) -> None:
        state = engine.played
        if (state.generation - 1) % self._stride and not engine.done:
            return
        rows, drawn = self._painter.rows(state), self._painter.select(state, state.played)
        actions = drawn.actions.astype(action_type(state.params.n_actions))
        changed = self._changes(state, rows, drawn.edges)
        scene: dict[str, object] = {**changed, **_circumstances(engine, rows), **_strategies(state, rows)}
        if not self._frames:  # Groups are seated after this recorder is made.
            scene["groupNames"] = list(state.group_labels)
        scene |= {"played": actions, "reward": state.reward[rows].astype(np.float32), "shares": _shares(state)}

        caption = f"generation {state.generation:,}, {state.n_agents:,} agent{'s' * (state.n_agents != 1)}"
        caption += ", who then all died" * (engine.state.n_agents == 0)
        draw = partial(self._paint, drawn.nodes, actions, len(self._toggled))
        self._frames.append(Frame(state.generation, caption, draw, scene, state.generation))

        # Strides are powers of 2, so that the frames of several learners share their generations.
        changes = len(self._toggled[-1]) + 3 * len(changed["born"]) if len(self._frames) > 1 else 0
        room = min(MAX_SCENES, MAX_THINGS_IN_SCENES / max(1, len(rows) * (1 + len(state.declared_traits)) + changes))
        self._stride = 2 ** max(0, math.ceil(math.log2(engine.max_cycles / room)))

    def frames(self) -> list[Frame]:
        return self._frames

    def _changes(self, state: SocietyState, rows: Ints, edges: Ints) -> dict[str, Ints | Floats]:
        living = state.number[rows]
        born = rows[living > self._living.max(initial=NONE)]
        died = np.setdiff1d(self._living, living, assume_unique=True)
        self._toggled.append(np.setxor1d(self._edges, edges, assume_unique=True))
        self._living, self._edges = living, edges
        return {
            "born": state.number[born],
            "parents": state.parent_number[born],
            "nodes": state.node[born],
            "points": self._painter.points(state.node[born]).astype(np.float32),
            "died": died,
            "toggled": ends_of(self._toggled[-1]),
        }

    def _paint(self, nodes: Ints, actions: Ints, n_scenes: int) -> Image:
        edges, times = np.unique(np.concatenate(self._toggled[:n_scenes]), return_counts=True)
        return self._painter.paint(DrawnSociety(nodes, actions, edges[times % 2 == 1]))


def _shares(state: SocietyState) -> dict[str, object]:
    """Of all actions if they are few, or else of the most played. Agents who are not drawn count too."""
    counts = np.bincount(state.played, minlength=state.params.n_actions)
    actions = np.sort(np.argsort(-counts, kind="stable")[:MOST_ACTIONS_IN_KEY])
    names = state.params.game.action_names
    return {"actions": actions.tolist(), "values": (counts[actions] / state.n_agents).tolist(), "names": names}


def _strategies(state: SocietyState, rows: Ints) -> dict[str, Floats]:
    """Shares and means count agents who are not drawn too."""
    found: dict[str, Floats] = {}
    if state.group is not None:
        found["groupShares"] = np.bincount(state.group, minlength=len(state.group_labels)) / state.n_agents
    if state.traits is not None:
        found |= {"traits": state.traits[rows].astype(np.float32), "traitMeans": state.traits.mean(axis=0)}
    return found


def _circumstances(engine: CoordinationEngine, rows: Ints) -> dict[str, Ints]:
    """What only some societies have."""
    state = engine.played
    found = {"role": state.played_role, "group": state.group}
    if state.fixed_action is not None:
        found["zealot"] = (state.fixed_action != NONE).astype(np.int8)
    if state.in_pairs:  # Chance gives the same pairs again.
        partner = pair_up(state, LEARNING, engine.chance).partner
        found["partner"] = np.where(partner == NONE, partner, state.number[partner])
    return {name: values[rows] for name, values in found.items() if values is not None}
