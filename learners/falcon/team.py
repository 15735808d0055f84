"""The agents of a batch of runs: their networks, and their state in the step under way."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import Plain, Table, TrialSpec, TrialView, ViewArrays, row_type
from learners.falcon.choice import cache_terms, evaluate, predict
from learners.falcon.coding import bounds_of, encode, inputs_of, widths
from learners.falcon.network import ACTION, NOW, STRIDE, Networks, Scratch, measure_all, new_scratch
from learners.minefield.choosing import EpsilonSchedule, choose

if TYPE_CHECKING:
    from learners.falcon.saving import SavedAgent

MAX_WEIGHTS = 1_000_000_000
FITNESS_TRIALS = 100
MEMBER = row_type(
    fitness=np.float64, imitations=np.int64, trials=np.int64, run=np.int64, waiting=np.bool_, succeeded=np.bool_
)
_BY_AGENT = "committed", "delta", "known_for"


class AgentState(NamedTuple):
    """What agents keep beside their networks. Each array but `inputs` has a row for each."""

    members: Table
    """`fitness` is the share of successes in the last 100 `trials`. `waiting` is set from acting to learning."""
    recent: Bools
    states: Floats
    """The state in which each agent last acted."""
    q: Floats
    """Its Q-values there, for the legal actions."""
    winner: Ints
    """The nodes that predicted them."""
    inputs: Table
    """How observations become states."""


_STATE_BY_AGENT = AgentState._fields[:-1]


class Team:
    """Arrays have a row for each agent of the view. Attention and imitation read them.

    Those of `agents` are attributes of the team too, as in `team.q`.
    """

    def __init__(
        self, spec: TrialSpec, fields: Table, overwrites_any_action: bool, delta: Floats, start: "SavedAgent | None"
    ) -> None:
        self.spec, self._first_delta = spec, delta
        inputs = inputs_of(spec.channels, *bounds_of(spec.observation_space))
        edges = np.cumsum([0, *widths(spec.channels), spec.n_actions, 2])
        self._first_nodes = np.zeros((0, edges[-1])) if start is None else start.weights
        self.nets = Networks(
            weights=np.ones((0, edges[-1], STRIDE)),
            sizes=np.ones((0, len(edges) - 1, STRIDE)),
            committed=np.zeros(0, np.int64),
            delta=np.zeros((0, len(delta))),
            edges=edges,
            fields=fields,
            overwrites_any_action=overwrites_any_action,
            action_gain=np.ones((0, STRIDE)),
            known_terms=np.ones((0, 2, STRIDE)),
            known_for=np.ones((0, 2, len(inputs) + len(delta))),
            takes_shortcuts=shortcuts.ENABLED,
        )
        action = fields[ACTION]
        self._uncommitted = {
            "weights": 1.0,
            "sizes": np.diff(edges)[:, None],
            "action_gain": action["gamma"] / (action["alpha"] + spec.n_actions),
            "known_terms": 0.0,
        }
        """The arrays that have spare room for agents and nodes, with what a node holds there until it is committed."""
        recent, states = np.zeros((0, FITNESS_TRIALS), np.bool_), np.zeros((0, len(inputs)))
        q, winner = np.zeros((0, spec.n_actions)), np.zeros((0, spec.n_actions), np.int64)
        self._hold(AgentState(np.zeros(0, MEMBER), recent, states, q, winner, inputs))

    def _hold(self, agents: AgentState) -> None:
        self.agents = agents
        self.members, self.recent, self.states, self.q, self.winner, self.inputs = agents

    def add_agents(self, view: TrialView) -> None:
        """Give a network to each agent that is new in this view."""
        known, new = len(self.members), view.n_agents - len(self.members)
        if new < 0:
            raise InputError(f"falcon has {known} agents, but the view has {view.n_agents}: call reset() first")
        self.make_room(view.n_agents, len(self._first_nodes))
        for name, fill in self._uncommitted.items():
            getattr(self.nets, name)[known : view.n_agents] = fill
        self.nets = _changed(self.nets, _BY_AGENT, lambda array: _extended(array, new))
        self.nets.weights[known : view.n_agents, :, : len(self._first_nodes)] = self._first_nodes.T
        self.nets.committed[known:], self.nets.delta[known:] = len(self._first_nodes), self._first_delta
        measure_all(self.nets, known)
        self._hold(_changed(self.agents, _STATE_BY_AGENT, lambda array: _extended(array, new)))
        self.members["run"] = view.run

    def keep(self, rows: Ints) -> None:
        """Forget all agents but those in these rows, who move up."""
        for name in self._uncommitted:
            table = getattr(self.nets, name)
            table[: len(rows)] = table[rows]
        self.nets = _changed(self.nets, _BY_AGENT, lambda array: array[rows])
        self._hold(_changed(self.agents, _STATE_BY_AGENT, lambda array: array[rows]))

    def make_room(self, agents: int, nodes: int) -> None:
        """Room for so many committed nodes, one more, and the uncommitted one. Growth by half keeps the cost linear."""
        held, rows, capacity = self.nets.weights.shape
        places = held if agents <= held else max(agents, held * 3 // 2)
        if nodes + 2 > capacity:
            capacity = ((nodes + 2) * 3 // 2 // STRIDE + 1) * STRIDE
        if places * rows * capacity > MAX_WEIGHTS:
            raise InputError(
                f"{agents:,} agents with room for {capacity:,} nodes of {rows:,} weights pass the limit of "
                f"{MAX_WEIGHTS:,} weights: use fewer agents, smaller observations or a lower vigilance"
            )
        if (places, rows, capacity) != self.nets.weights.shape:
            for name, fill in self._uncommitted.items():
                larger: Any = _enlarged(getattr(self.nets, name)[: len(self.members)], places, capacity, fill)
                self.nets = self.nets._replace(**{name: larger})

    def opinions(self, teachers: Ints | Sequence[int]) -> Floats:
        """Row i holds the Q-values that agent `teachers[i]` gives to the state of agent i."""
        rows, n = np.asarray(teachers), len(self.members)
        if rows.shape != (n,) or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < n)).all():
            raise InputError(f"expected {n} teachers, each a row from 0 to {n - 1}, not {shown(teachers)}")
        return _opinions(self.nets, rows.astype(np.int64), self.states, self.spec.n_actions)


def _changed(arrays: Any, names: Sequence[str], change: Callable[[np.ndarray], np.ndarray]) -> Any:
    return arrays._replace(**{name: change(getattr(arrays, name)) for name in names})


def _extended(array: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), array.dtype)], dtype=array.dtype)


def _enlarged(array: Floats, agents: int, nodes: int, fill: Any) -> Floats:
    larger = np.empty((agents, *array.shape[1:-1], nodes))  # Rows take no memory until an agent is enrolled in them.
    larger[: len(array), ..., : array.shape[-1]] = array
    larger[: len(array), ..., array.shape[-1] :] = fill
    return larger


@inlined
def end_trial(member: np.record, recent: Bools, succeeded: bool) -> None:
    recent[member.trials % FITNESS_TRIALS] = member.succeeded = succeeded
    member.trials += 1
    successes = 0
    for trial in range(FITNESS_TRIALS):
        successes += recent[trial]
    member.fitness = successes / min(member.trials, FITNESS_TRIALS)


@inlined
def learns(member: np.record, me: np.record) -> bool:
    """Whether this view shows the outcome of a move that the agent chose in a learning trial."""
    return member.waiting and me.played != NONE and not me.solo


@inlined
def predict_values(nets: Networks, agents: AgentState, seen: ViewArrays, agent: int, scratch: Scratch) -> None:
    """Fill in the agent's `states`, `q` and `winner`."""
    encode(agents.inputs, seen.observations[agent], agents.states[agent])
    cache_terms(nets, agent, NOW, agents.states[agent], scratch)
    terms = nets.known_terms[agent, NOW]
    predict(nets, agent, terms, seen.action_mask[agent], agents.q[agent], agents.winner[agent], scratch)
    agents.members[agent].waiting = True


@kernel
def decide(
    of_nets: Plain, of_agents: Plain, of_seen: Plain, run_keys: Keys, schedule: EpsilonSchedule
) -> tuple[Ints, Bools]:
    """Each agent's own action, and whether it is a greedy one in a learning trial."""
    nets, agents, seen = Networks(*of_nets), AgentState(*of_agents), ViewArrays(*of_seen)
    n, scratch = len(seen.situation), new_scratch(nets)
    actions, exploits = np.zeros(n, np.int32), np.zeros(n, np.bool_)
    for agent in range(n):
        me = seen.situation[agent]
        if me.acts:
            predict_values(nets, agents, seen, agent, scratch)
            actions[agent], exploits[agent] = choose(agents.q[agent], seen.action_mask[agent], me, run_keys, schedule)
    return actions, exploits


@kernel
def _opinions(nets: Networks, teachers: Ints, states: Floats, n_actions: int) -> Floats:
    q, every_action, scratch = np.empty((len(teachers), n_actions)), np.ones(n_actions, np.bool_), new_scratch(nets)
    for student in range(len(teachers)):
        evaluate(nets, teachers[student], states[student], every_action, scratch)
        for action in range(n_actions):
            q[student, action] = scratch.q[action]
    return q
