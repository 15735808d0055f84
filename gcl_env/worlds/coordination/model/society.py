"""One society of a batch, as users' own rules see it."""

from functools import cached_property
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, read_only
from gcl_env.networks.graph import owners
from gcl_env.worlds.coordination.model.adjacency import links_of_all
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import TraitValues, by_trait


class Society:
    """One society, as read-only arrays. The living are indexed from 0 in order of birth. Actions are true ones."""

    _traits_class: type[TraitValues[Any]] = TraitValues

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
        return self._state.is_zealot[self._rows]

    @cached_property
    def traits(self) -> TraitValues[Any]:
        """Per agent, by name."""
        table = self._state.traits
        arrays = by_trait(self._state.declared_traits, None if table is None else table[self._rows])
        for name, array in arrays.items():
            array.setflags(write=self._may_write(name))
        return self._traits_class(arrays)

    @read_only
    def partner(self) -> Ints:
        """Per agent, in pairs: whom it met in that round, or -1."""
        if not self._state.in_pairs:
            raise InputError('society.partner needs encounters="pairs". Otherwise agents play all their neighbors')
        if self._state.partner is None:
            return np.full(self.n_agents, NONE)
        rows = self._state.partner[self._rows]
        return np.where(rows == NONE, NONE, np.searchsorted(self._rows, rows))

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
    def weight(self) -> Floats:
        """Per link: its weight, which is 1 in a world without weights."""
        return np.ones(len(self._links)) if self._state.weight is None else self._state.weight[self._links]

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
        """Per agent: a neighbor drawn by the size of its weight, or itself if it has none."""
        chosen, linked = np.arange(self.n_agents), self.degree > 0
        first, end = self.offsets[:-1][linked], self.offsets[1:][linked]
        if self._state.weight is None:
            links = first + rng.integers(end - first)
        else:
            running = np.append(0, np.abs(self.weight).cumsum())
            links = np.minimum(running.searchsorted(rng.uniform(running[first], running[end]), "right"), end) - 1
        chosen[linked] = self.neighbor[links]
        return chosen

    def _may_write(self, trait: str) -> bool:
        return False


class _WritableTraits(TraitValues[Any]):
    def __setattr__(self, name: str, value: Any) -> None:
        held = self[name]
        if isinstance(held, np.ndarray) and not held.flags.writeable:
            super().__setattr__(name, value)
        vars(self)[name] = np.array(value)

    __setitem__ = __setattr__


class SocietyAtPlay(Society):
    """As a game sees it. `played` and `partner` are those of the round to be paid."""

    _traits_class = _WritableTraits

    @property
    def round(self) -> str:
        """ "inherited" or "learning"."""
        return self._state.round

    def _may_write(self, trait: str) -> bool:
        return not self._state.declared_traits[trait].heritable
