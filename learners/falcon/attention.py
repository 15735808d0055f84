"""Attention: the intensity δ with which each channel of the state counts in the choice function."""

from collections.abc import Sequence

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, Configured, option
from gcl_env.core.trial_view import Channel, Table, TrialView, row_type
from gcl_env.kernels.arrays import NONE, Floats, Ints
from gcl_env.kernels.compiling import inlined, kernel
from learners.falcon.network import Networks
from learners.falcon.team import Team, learns

STORE = row_type(kept=np.int64, filled=np.int64, trial=np.int64, closed=np.int64)
"""An agent's first `kept` entries are from successful trials, and those up to `filled` from the trial under way."""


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
        self._intensities = np.zeros((1, 0, len(channels)))  # By entry, agent and channel.
        self._stores = np.zeros(0, STORE)
        return delta / delta.sum()

    def notice(self, team: Team, view: TrialView) -> None:
        if new := view.n_agents - len(self._stores):
            self._stores = np.pad(self._stores, (0, new))
            self._intensities = np.pad(self._intensities, [(0, 0), (0, new), (0, 0)])
        thoughts = team.members, team.states, team.winner
        fullest = _notice(team.nets, view.situation, *thoughts, self._stores, self._intensities)
        if fullest == len(self._intensities):  # Growth by half keeps the cost linear.
            self._intensities = np.pad(self._intensities, [(0, fullest // 2 + 1), (0, 0), (0, 0)])

    def keep(self, rows: Ints) -> None:
        rows = rows[rows < len(self._stores)]
        self._stores, self._intensities = self._stores[rows], self._intensities.take(rows, axis=1)

    def adapt(self, team: Team, view: TrialView) -> None:
        for agent in _close_trials(team.members, self._stores, self.period):
            store, delta = self._stores[agent], team.nets.delta[agent]
            delta[:] = adapted(delta, self._intensities[: store["kept"], agent], team.members[agent]["fitness"])
            store["kept"] = store["filled"] = 0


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


@kernel
def _notice(
    nets: Networks, situation: Table, members: Table, states: Floats, winner: Ints, stores: Table, intensities: Floats
) -> int:
    """Store the intensities of the node that predicted each action played. Returns the fullest store's length."""
    fullest = 0
    for agent in range(len(situation)):
        me, store = situation[agent], stores[agent]
        if store.trial != me.trial:  # This drops the entries of a trial that failed or was abandoned.
            store.trial, store.filled = me.trial, store.kept
        node = winner[agent, me.played] if learns(members[agent], me) else NONE
        if node != NONE and node != nets.committed[agent]:
            for channel in range(intensities.shape[2]):
                intensities[store.filled, agent, channel] = memory_intensity(nets, agent, node, states[agent], channel)
            store.filled += 1
        fullest = max(fullest, store.filled)
    return fullest


@kernel
def _close_trials(members: Table, stores: Table, period: int) -> list[int]:
    """Keep the entries of trials that have just succeeded. Returns the agents whose δ is due and has entries."""
    due = []
    for agent in range(len(stores)):
        member, store = members[agent], stores[agent]
        if store.closed < member.trials:
            store.closed = member.trials
            if member.succeeded:
                store.kept = store.filled
            if member.trials % period == 0 and store.kept:
                due.append(agent)
    return due
