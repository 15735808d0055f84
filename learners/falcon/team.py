"""The agents of a batch of runs: their networks, and what each is thinking."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.config.errors import InputError, shown
from gcl_env.core.trial_view import Table, TrialSpec, TrialView, row_type
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints
from gcl_env.kernels.compiling import inlined, kernel
from learners.falcon.coding import bounds_of, encode, inputs_of, widths
from learners.falcon.network import STRIDE, Networks, measure_all, predict, working_room

if TYPE_CHECKING:
    from learners.falcon.saving import SavedAgent

MAX_WEIGHTS = 1_000_000_000
FITNESS_TRIALS = 100
MEMBER = row_type(
    fitness=np.float64, imitations=np.int64, trials=np.int64, run=np.int64, waiting=np.bool_, succeeded=np.bool_
)
_PER_AGENT = "members", "recent", "states", "q", "winner"


class Team:
    """Arrays have a row for each agent of the view. Attention and imitation read them."""

    def __init__(self, spec: TrialSpec, fields: Table, delta: Floats, start: "SavedAgent | None") -> None:
        self.spec, self._first_delta = spec, delta
        self.inputs = inputs_of(spec.channels, *bounds_of(spec.observation_space))
        edges = np.cumsum([0, *widths(spec.channels), spec.n_actions, 2])
        self._first_nodes = np.zeros((0, edges[-1])) if start is None else start.weights
        weights, sizes = np.ones((0, edges[-1], STRIDE)), np.ones((0, len(edges) - 1, STRIDE))
        self.nets = Networks(weights, sizes, np.zeros(0, np.int64), np.zeros((0, len(delta))), edges, fields)

        self.members = np.zeros(0, MEMBER)
        """`fitness` is the share of successes in the last 100 `trials`. `waiting` is set from acting to learning."""
        self.recent = np.zeros((0, FITNESS_TRIALS), np.bool_)
        self.states = np.zeros((0, len(self.inputs)))
        """The state in which each agent last acted."""
        self.q = np.zeros((0, spec.n_actions))
        """Its Q-values there, for the legal actions."""
        self.winner = np.zeros((0, spec.n_actions), np.int64)
        """The nodes that predicted them."""

    def enroll(self, view: TrialView) -> None:
        """Give a network to each agent that is new in this view."""
        known, new = len(self.members), view.n_agents - len(self.members)
        if new < 0:
            raise InputError(f"falcon has {known} agents, but the view has {view.n_agents}: call reset() first")
        self.make_room(view.n_agents, len(self._first_nodes))
        nets = self.nets
        nets.weights[known:, :, : len(self._first_nodes)] = self._first_nodes.T
        self.nets = nets._replace(
            committed=_extended(nets.committed, new, len(self._first_nodes)),
            delta=_extended(nets.delta, new, self._first_delta),
        )
        measure_all(self.nets, known)
        for name in _PER_AGENT:
            setattr(self, name, _extended(getattr(self, name), new, 0))
        self.members["run"] = view.run

    def keep(self, rows: Ints) -> None:
        """Forget all agents but those in these rows, who move up."""
        nets = self.nets
        for table in nets.weights, nets.sizes:
            table[: len(rows)] = table[rows]
            table[len(rows) : len(self.members)] = 1
        self.nets = nets._replace(committed=nets.committed[rows], delta=nets.delta[rows])
        for name in _PER_AGENT:
            setattr(self, name, getattr(self, name)[rows])

    def make_room(self, agents: int, nodes: int) -> None:
        """Room for so many committed nodes, one more, and the uncommitted one. Growth by half keeps the cost linear."""
        held, rows, capacity = self.nets.weights.shape
        room = held if agents <= held else max(agents, held * 3 // 2)
        if nodes + 2 > capacity:
            capacity = ((nodes + 2) * 3 // 2 // STRIDE + 1) * STRIDE
        if room * rows * capacity > MAX_WEIGHTS:
            raise InputError(
                f"{agents:,} agents with room for {capacity:,} nodes of {rows:,} weights pass the limit of "
                f"{MAX_WEIGHTS:,} weights: use fewer agents, smaller observations or a lower vigilance"
            )
        if (room, rows, capacity) != self.nets.weights.shape:
            weights, sizes = (_enlarged(array, room, capacity) for array in (self.nets.weights, self.nets.sizes))
            self.nets = self.nets._replace(weights=weights, sizes=sizes)

    def think(self, view: TrialView) -> None:
        """Fill in `states`, `q` and `winner` for the agents that act."""
        seen = view.situation, view.observations, view.action_mask
        _think(self.nets, self.inputs, *seen, self.members, self.states, self.q, self.winner)

    def opinions(self, teachers: Any) -> Floats:
        """Row i holds the Q-values that agent `teachers[i]` gives to the state of agent i."""
        rows, n = np.asarray(teachers), len(self.members)
        if rows.shape != (n,) or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < n)).all():
            raise InputError(f"expected {n} teachers, each a row from 0 to {n - 1}, not {shown(teachers)}")
        return _opinions(self.nets, rows.astype(np.int64), self.states, self.spec.n_actions)


def _extended(array: Any, rows: int, fill: Any) -> Any:
    return np.concatenate([array, np.full((rows, *array.shape[1:]), fill, array.dtype)], dtype=array.dtype)


def _enlarged(array: Floats, agents: int, nodes: int) -> Floats:
    return np.pad(array, [(0, agents - len(array)), (0, 0), (0, nodes - array.shape[2])], constant_values=1)


@inlined
def end_trial(member: Any, recent: Bools, succeeded: bool) -> None:
    recent[member.trials % FITNESS_TRIALS] = member.succeeded = succeeded
    member.trials += 1
    successes = 0
    for trial in range(FITNESS_TRIALS):
        successes += recent[trial]
    member.fitness = successes / min(member.trials, FITNESS_TRIALS)


@inlined
def learns(member: Any, me: Any) -> bool:
    """Whether this view shows the outcome of a move that the agent chose in a learning trial."""
    return member.waiting and me.played != NONE and not me.solo


@kernel
def _think(
    nets: Networks, inputs: Table, situation: Table, observations: Floats, action_mask: Bools,
    members: Table, states: Floats, q: Floats, winner: Ints,
) -> None:  # fmt: skip
    room = working_room(nets)
    for agent in range(len(situation)):
        if situation[agent].acts:
            encode(inputs, observations[agent], states[agent])
            predict(nets, agent, states[agent], action_mask[agent], q[agent], winner[agent], room)
            members[agent].waiting = True


@kernel
def _opinions(nets: Networks, teachers: Ints, states: Floats, n_actions: int) -> Floats:
    q, winner, room = np.empty((len(teachers), n_actions)), np.empty(n_actions, np.int64), working_room(nets)
    every_action = np.ones(n_actions, np.bool_)
    for student in range(len(teachers)):
        predict(nets, teachers[student], states[student], every_action, q[student], winner, room)
    return q
