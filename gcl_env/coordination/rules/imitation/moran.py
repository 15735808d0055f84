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
from gcl_env.coordination.rules.imitation.urn import (
    Stock,
    Urn,
    after_miss,
    deal_tickets,
    draw_ticket,
    empty_urn,
    is_stale,
    top_up,
)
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
        offsets, _ = process.graph
        payoff /= max(len(links_of(offsets, agent)), 1)
    return max(1 - selection.w + selection.w * payoff, 0.0)  # Only rounding can take it below 0.


class _Moran(InTurn):
    uses_fermi_rule = False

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
        _birth_death(process, selection, turns, empty_urn(len(turns.keys)))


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
def _birth_death(process: Process, selection: Selection, turns: Turns, urn: Urn) -> None:
    (offsets, neighbor), (starts, rows), behavior = process.graph, turns.members, process.behavior
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        if is_settled(turns.may_switch, members):
            continue
        stock = _fill_urn(urn, process, selection, members)
        for turn in range(len(members)):
            key = turns.keys[at(members[turn])]
            parent, stock = _draw_by_fitness(urn, stock, process, selection, members, key)
            degree = offsets[at(parent + 1)] - offsets[at(parent)]
            if degree == 0:
                continue
            agent = neighbor[at(offsets[at(parent)] + below(key, 0, degree))]
            if turns.is_free[agent] and behavior[agent] != behavior[at(parent)]:
                switch(process, agent, behavior[at(parent)])
                stock = top_up(urn, stock, agent, fitness(process, selection, agent))
                for link in links_of(offsets, agent):
                    stock = top_up(urn, stock, neighbor[link], fitness(process, selection, neighbor[link]))


@inlined
def _draw_by_fitness(
    urn: Urn, stock: Stock, process: Process, selection: Selection, members: Ints, key: Any
) -> tuple[Any, Stock]:
    """An agent drawn by fitness or, if nobody is fit, a uniform one."""
    attempt = 0
    while True:
        attempt += 1
        if is_stale(stock):
            stock = _fill_urn(urn, process, selection, members)
        if stock.n_tickets == 0:
            return members[at(below(key, attempt, len(members)))], stock
        agent, needed = draw_ticket(urn, stock, uniform(key, attempt))
        if fitness(process, selection, agent) > needed:
            return agent, stock
        stock = after_miss(stock)


@inlined
def _fill_urn(urn: Urn, process: Process, selection: Selection, members: Ints) -> Stock:
    for place in range(len(members)):
        urn.cover[at(members[place])] = fitness(process, selection, members[place])
    return deal_tickets(urn, members)


@inlined
def _has_unlike_neighbor(process: Process, agent: Any) -> Any:
    (offsets, neighbor), differing_bits = process.graph, 0
    for link in links_of(offsets, agent):
        differing_bits |= process.behavior[neighbor[link]] ^ process.behavior[at(agent)]
    return differing_bits != 0
