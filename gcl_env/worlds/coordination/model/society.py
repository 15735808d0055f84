"""One society of a batch, as users' own rules see it."""

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, read_only
from gcl_env.networks.graph import owners
from gcl_env.worlds.coordination.model.adjacency import links_of_all
from gcl_env.worlds.coordination.model.state import SocietyState


class Society:
    """One society, as read-only arrays. The living are indexed from 0 in order of birth. Actions are true ones."""

    def __init__(self, state: SocietyState, rows: Ints) -> None:
        self._state, self._rows = state.copy(), rows  # A copy, because the step goes on to change its SocietyState.
        self.generation = state.generation
        self.n_agents = len(rows)

    @property
    def game(self) -> Floats:
        """What a link pays now, by own action and the other's. With two roles there is such a matrix for each."""
        matrices = [payoffs.matrix for payoffs in self._state.params.payoffs_by_role]
        return matrices[0] if len(matrices) == 1 else np.stack(matrices)

    @read_only
    def number(self) -> Ints:
        """Per agent: the number in its name. Unlike its index, this stays the same when others die."""
        return self._state.number[self._rows]

    @read_only
    def behavior(self) -> Ints:
        """Per agent: its behavior. An imitation rule sees the one with which it entered this generation."""
        return self._state.behavior[self._rows]

    @read_only
    def played(self) -> Ints:
        """Per agent: what it played in the last learning round."""
        return self._state.played[self._rows]

    @read_only
    def played_role(self) -> Ints:
        """Per agent: 1 if it was the column player of a game with two roles in that round, and otherwise 0."""
        role = self._state.played_role
        return np.zeros(self.n_agents, np.int32) if role is None else np.maximum(role[self._rows], 0)

    @read_only
    def reward(self) -> Floats:
        """Per agent: the last learning round's payoff, summed over its links."""
        return self._state.reward[self._rows]

    @read_only
    def cumulative_payoff(self) -> Floats:
        """Per agent: E."""
        return self._state.cumulative_payoff[self._rows]

    @read_only
    def is_zealot(self) -> Bools:
        """Per agent: whether it keeps its action whatever a rule returns."""
        fixed = self._state.fixed_action
        return np.zeros(self.n_agents, bool) if fixed is None else fixed[self._rows] != NONE

    @read_only
    def group(self) -> Ints:
        """Per agent: its group in a mixed society, and otherwise 0."""
        return np.zeros(self.n_agents, np.int32) if self._state.group is None else self._state.group[self._rows]

    @read_only
    def degree(self) -> Ints:
        """Per agent: its number of links."""
        return self._state.offsets[self._rows + 1] - self._state.offsets[self._rows]

    @read_only
    def offsets(self) -> Ints:
        """Where each agent's links begin, and at the end the number of links."""
        return np.append(0, self.degree.cumsum())

    @read_only
    def owner(self) -> Ints:
        """Per link: the agent that it belongs to."""
        return owners(self.offsets)

    @read_only
    def neighbor(self) -> Ints:
        """Per link: the agent at its far end."""
        return np.searchsorted(self._rows, self._state.neighbor[self._links]).astype(np.int32)

    @read_only
    def link_reward(self) -> Floats:
        """Per link: what it paid its agent in the last learning round."""
        return self._state.link_reward[self._links]

    @read_only
    def link_played(self) -> Bools:
        """Per link: whether it was played in that round."""
        return self._state.link_played[self._links]

    @read_only
    def _links(self) -> Ints:
        return links_of_all(self._state.offsets, self._rows)[0]

    def neighbors_of(self, agent: int) -> Ints:
        return self.neighbor[self.offsets[agent] : self.offsets[agent + 1]]

    def random_neighbor(self, rng: np.random.Generator) -> Ints:
        """Per agent: a uniform neighbor, or itself if it has none."""
        chosen, linked = np.arange(self.n_agents), self.degree > 0
        chosen[linked] = self.neighbor[self.offsets[:-1][linked] + rng.integers(self.degree[linked])]
        return chosen
