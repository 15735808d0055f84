"""The Moran process on a graph. A "birth" or "death" here only passes on a behavior: no agent comes or goes."""

import math
from abc import abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.config.errors import InputError
from gcl_env.config.options import option
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import as_payoff
from gcl_env.coordination.rules.imitation.in_turn import InTurn, Process, Turns, switch
from gcl_env.coordination.rules.shortcuts import is_settled
from gcl_env.kernels.arrays import Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined


class Selection(NamedTuple):
    w: float
    per_link: bool


@inlined
def fitness(process: Process, selection: Selection, agent: Any) -> Any:
    """1 - w + w · payoff."""
    payoff = as_payoff(process.payoff[at(agent)], process.game.unit)
    if selection.per_link:
        payoff /= max(len(links_of(process.graph[0], agent)), 1)
    return max(1 - selection.w + selection.w * payoff, 0.0)  # Only rounding can take it below 0.


class _Moran(InTurn):
    w: float = option(0.01, "strength of selection: fitness is 1 - w + w · payoff", ge=0, le=1)
    payoffs: Literal["sum", "mean"] = option("sum", "whether the payoff is summed or averaged over the links")

    @abstractmethod
    def take_turns(self, process: Process, selection: Selection, turns: Turns) -> None: ...

    def check_fits(self, game: Any, n_actions: int, network: Any) -> None:
        super().check_fits(game, n_actions, network)
        self._check_fitness(game.payoff_range(n_actions)[0], lambda: network.draw(0).offsets, "")

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        params = state.params
        # Degrees differ from graph to graph, and births and rewiring raise them.
        when = f" in generation {state.generation}"
        self._check_fitness(params.payoff_range[0], lambda: state.offsets, when)
        process = Process.of(state)
        self.take_turns(process, Selection(self.w, self.payoffs == "mean"), Turns.of(state, chance))
        return process.behavior

    def _check_fitness(self, least_payoff: float, offsets: Any, when: str) -> None:
        if least_payoff >= 0:
            return
        degree = 1 if self.payoffs == "mean" else int(np.diff(offsets()).max(initial=0))
        largest = 1 / (1 - least_payoff * degree)
        if self.w > largest * (1 + 1e-12):
            digits = 10 ** (3 - math.floor(math.log10(largest)))
            raise InputError(
                f"{self.name} with w={self.w:g} allows a negative fitness{when}, since a payoff can be as low as "
                f"{least_payoff * degree:g}: w may be {math.floor(largest * digits + 1e-9) / digits:g} at most"
            )


class DeathBirth(_Moran):
    """n times, a uniform agent takes the behavior of a neighbor drawn by fitness."""

    def take_turns(self, process: Process, selection: Selection, turns: Turns) -> None:
        _death_birth(process, selection, turns, np.empty(len(turns.keys)))


class BirthDeath(_Moran):
    """n times, an agent drawn from everyone by fitness gives its behavior to a uniform neighbor."""

    def take_turns(self, process: Process, selection: Selection, turns: Turns) -> None:
        n = len(turns.keys)
        _birth_death(process, selection, turns, np.empty(2 * n), np.empty(n, np.int64), np.empty(n, np.int64))


@inlined
def _death_birth(process: Process, selection: Selection, turns: Turns, running: Floats) -> None:
    """`running` is room for the running sum of some neighbors' fitness."""
    (offsets, neighbor), (starts, rows), behavior = process.graph, turns.members, process.behavior
    for run in range(len(starts) - 1):
        first, population = starts[run], starts[run + 1] - starts[run]
        if is_settled(turns.may_switch, rows[first : first + population]):
            continue
        for turn in range(population):
            key = turns.keys[at(rows[at(first + turn)])]
            agent = rows[at(first + below(key, 0, population))]
            if not (turns.is_free[at(agent)] and _has_unlike_neighbor(process, agent)):
                continue
            first_link, degree, total = offsets[at(agent)], offsets[at(agent + 1)] - offsets[at(agent)], 0.0
            for place in range(degree):
                total += fitness(process, selection, neighbor[at(first_link + place)])
                running[place] = total
            point, drawn = uniform(key, 1) * total, 0
            for place in range(degree - 1):
                drawn += running[place] <= point
            drawn = drawn if total > 0 else below(key, 1, degree)
            switch(process, agent, behavior[neighbor[at(first_link + drawn)]])


@inlined
def _birth_death(process: Process, selection: Selection, turns: Turns, tree: Floats, leaf: Ints, changed: Ints) -> None:
    """Node i of `tree` gets the sum of nodes 2i and 2i + 1, and each agent's `leaf` there its fitness.

    `changed` is room for the leaves that a switch changes.
    """
    (offsets, neighbor), (starts, rows), behavior = process.graph, turns.members, process.behavior
    for run in range(len(starts) - 1):
        first, population = starts[run], starts[run + 1] - starts[run]
        if is_settled(turns.may_switch, rows[first : first + population]):
            continue
        for place in range(population):
            leaf[at(rows[at(first + place)])] = population + place
            tree[at(population + place)] = fitness(process, selection, rows[at(first + place)])
        for node in range(population - 1, 0, -1):
            tree[at(node)] = tree[at(2 * node)] + tree[at(2 * node + 1)]
        for turn in range(population):
            key = turns.keys[at(rows[at(first + turn)])]
            drawn = _draw_leaf(tree, population, uniform(key, 0)) if tree[1] > 0 else below(key, 0, population)
            parent = rows[at(first + drawn)]
            degree = offsets[at(parent + 1)] - offsets[at(parent)]
            if degree == 0:
                continue
            agent = neighbor[at(offsets[at(parent)] + below(key, 1, degree))]
            if turns.is_free[agent] and behavior[agent] != behavior[at(parent)]:
                switch(process, agent, behavior[at(parent)])
                _set_leaf(tree, leaf[agent], fitness(process, selection, agent))
                n_changed = 0
                for link in links_of(offsets, agent):
                    node, weight = at(leaf[neighbor[link]]), fitness(process, selection, neighbor[link])
                    changed[at(n_changed)] = neighbor[link]
                    n_changed += tree[node] != weight
                for place in range(n_changed):
                    _set_leaf(tree, leaf[at(changed[place])], fitness(process, selection, changed[place]))


@inlined
def _has_unlike_neighbor(process: Process, agent: Any) -> Any:
    (offsets, neighbor), differing_bits = process.graph, 0
    for link in links_of(offsets, agent):
        differing_bits |= process.behavior[neighbor[link]] ^ process.behavior[at(agent)]
    return differing_bits != 0


@inlined
def _draw_leaf(tree: Floats, n_leaves: Any, draw: Any) -> Any:
    node, point = 1, draw * tree[1]
    while node < n_leaves:
        left = tree[at(2 * node)]
        goes_right = point >= left
        node, point = 2 * node + goes_right, point - left * goes_right
    return node - n_leaves


@inlined
def _set_leaf(tree: Floats, node: Any, weight: Any) -> None:
    while node > 1:
        tree[at(node)] = weight
        node, weight = node >> 1, weight + tree[at(node ^ 1)]
    tree[1] = weight
