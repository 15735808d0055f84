"""Attention: the intensity δ with which each channel of the state counts in the choice function."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.options import Catalog, Configured, option
from gcl_env.core.trial_view import Channel, Table, TrialView, row_type
from learners.falcon.network import Networks
from learners.falcon.team import AgentState, Team, learns

STORE = row_type(kept=np.int64, filled=np.int64, trial=np.int64, closed=np.int64, due=np.bool_)
"""An agent's first `kept` entries are from successful trials, and those up to `filled` from the trial under way."""


class Stores(NamedTuple):
    """The memory intensities that agents have met since δ last changed."""

    table: Table
    intensities: Floats
    """By entry, agent and channel."""
    period: int


NO_STORES = Stores(np.zeros(0, STORE), np.zeros((1, 0, 0)), 0)


class Attention(Configured):
    """Leaves δ as it is, which is 1 for every channel. Subclasses set it at the start, or change it in `adapt`."""

    name = "none"
    batched = True

    def start(self, channels: Sequence[Channel], delta: Floats) -> Floats:
        """Forget everything, and return the δ that agents begin with. `delta` is all ones, or a saved agent's."""
        return delta

    def keep(self, rows: Ints) -> None:
        """Called when agents have died, with the rows of those who are left and now move up."""

    def notice(self, team: Team, view: TrialView) -> None:
        """Called with the outcome of each step, before the networks learn from it."""

    def adapt(self, team: Team, view: TrialView) -> None:
        """Called after they have. It may write into `team.nets.delta[agent, channel]`."""


class Fixed(Attention):
    """Keeps the given intensities."""

    batched = True

    delta: list[float] = option(None, "one intensity for each channel, summing to 1; equal by default")

    def check(self) -> None:
        if self.delta is not None and (abs(sum(self.delta) - 1) > 1e-6 or min(self.delta) < 0):
            raise InputError(f"delta must be numbers ≥ 0 that sum to 1, not {self.delta}")

    def start(self, channels: Sequence[Channel], delta: Floats) -> Floats:
        return np.full(len(channels), 1 / len(channels)) if self.delta is None else np.array(self.delta)


class Adaptive(Attention):
    """Moves δ toward the channels that its memory matched best in successful trials."""

    batched = True

    period: int = option(100, "trials between updates of δ", ge=1, le=10**9)

    def start(self, channels: Sequence[Channel], delta: Floats) -> Floats:
        self.stores = Stores(np.zeros(0, STORE), np.zeros((1, 0, len(channels))), self.period)
        return delta / delta.sum()

    def make_room(self, agents: int, entries: int) -> None:
        """Room for one more entry than so many. Growth by half keeps the cost linear."""
        table, intensities, period = self.stores
        new, more = agents - len(table), (entries // 2 + 1) * (entries == len(intensities))
        if new or more:
            self.stores = Stores(np.pad(table, (0, new)), np.pad(intensities, [(0, more), (0, new), (0, 0)]), period)

    def notice(self, team: Team, view: TrialView) -> None:
        self.make_room(view.n_agents, 0)
        self.make_room(view.n_agents, _notice_all(team.nets, team.agents, view.situation, self.stores))

    def keep(self, rows: Ints) -> None:
        table, intensities, period = self.stores
        rows = rows[rows < len(table)]
        self.stores = Stores(table[rows], intensities.take(rows, axis=1), period)

    def adapt(self, team: Team, view: TrialView) -> None:
        table, intensities, period = self.stores
        for agent in _close_trials(team.members, table, period):
            store, delta = table[agent], team.nets.delta[agent]
            delta[:] = adapted(delta, intensities[: store["kept"], agent], team.members[agent]["fitness"])
            store["kept"], store["filled"], store["due"] = 0, 0, False


ATTENTIONS = Catalog("attention", Attention, Attention, Fixed, Adaptive)


def adapted(delta: Floats, intensities: Floats, fitness: float) -> Floats:
    """δ + fitness · (Ī - δ), where Ī is each channel's median memory intensity, scaled to sum to 1."""
    medians = np.median(intensities, axis=0)
    return delta + fitness * (medians / medians.sum() - delta)


@inlined
def memory_intensity(nets: Networks, agent: int, node: int, state: Floats, channel: int) -> float:
    """I = 1 / (1 + Σ |x - w|) over one channel. The match ratio in its place sends all attention to the sonar."""
    distance = 0.0
    for row in range(nets.edges[channel], nets.edges[channel + 1]):
        distance += abs(state[row] - nets.weights[agent, row, node])
    return 1 / (1 + distance)


@inlined
def notice(nets: Networks, agents: AgentState, me: np.record, agent: int, stores: Stores) -> None:
    """Store the intensities of the node that predicted the action played."""
    store = stores.table[agent]
    if store.trial != me.trial:  # This drops the entries of a trial that failed or was abandoned.
        store.trial, store.filled = me.trial, store.kept
    node = agents.winner[agent, me.played] if learns(agents.members[agent], me) else NONE
    if node != NONE and node != nets.committed[agent]:
        entry = stores.intensities[store.filled, agent]
        for channel in range(len(entry)):
            entry[channel] = memory_intensity(nets, agent, node, agents.states[agent], channel)
        store.filled += 1


@inlined
def close_trial(member: np.record, store: np.record, period: int) -> None:
    """Keep the entries of a trial that has just succeeded, and note whether δ is due to change."""
    if store.closed < member.trials:
        store.closed = member.trials
        if member.succeeded:
            store.kept = store.filled
        store.due = member.trials % period == 0 and store.kept > 0


@kernel
def _notice_all(nets: Networks, agents: AgentState, situation: Table, stores: Stores) -> int:
    """Returns the fullest store's length."""
    fullest = 0
    for agent in range(len(situation)):
        notice(nets, agents, situation[agent], agent, stores)
        fullest = max(fullest, stores.table[agent].filled)
    return fullest


@kernel
def _close_trials(members: Table, stores: Table, period: int) -> list[int]:
    """Returns the agents whose δ is due."""
    due = []
    for agent in range(len(stores)):
        close_trial(members[agent], stores[agent], period)
        if stores[agent].due:
            due.append(agent)
    return due
