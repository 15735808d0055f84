"""The Moran live on a graph. A "birth" or "death" here only passes on a behavior: no agent comes or goes."""

import math
from abc import abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.options import option
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import as_payoff
from gcl_env.worlds.coordination.rules.imitation.in_turn import InTurn, LivePayoffs, Turns, switch
from gcl_env.worlds.coordination.rules.imitation.urn import (
    Urn,
    UrnState,
    after_miss,
    deal_tickets,
    draw_ticket,
    empty_urn,
    is_stale,
    top_up,
)
from gcl_env.worlds.coordination.rules.shortcuts import is_settled


class SelectionParams(NamedTuple):
    w: float
    per_link: bool


@inlined
def fitness(live: LivePayoffs, selection: SelectionParams, agent: Any) -> Any:
    """1 - w + w · payoff."""
    payoff = as_payoff(live.payoff[unsigned(agent)], live.game.unit)
    if selection.per_link:
        offsets, _ = live.graph
        payoff /= max(len(links_of(offsets, agent)), 1)
    return max(1 - selection.w + selection.w * payoff, 0.0)  # Only rounding can take it below 0.


class _Moran(InTurn):
    uses_fermi_rule = False

    w: float = option(0.01, "strength of selection: fitness is 1 - w + w · payoff", ge=0, le=1)
    payoffs: Literal["sum", "mean"] = option("sum", "whether the payoff is summed or averaged over the links")

    @abstractmethod
    def take_turns(self, live: LivePayoffs, selection: SelectionParams, turns: Turns) -> None: ...

    def check_fits(self, game: Any, n_actions: int, network: Any) -> None:
        super().check_fits(game, n_actions, network)
        self._check_fitness(game.payoff_range(n_actions)[0], lambda: network.draw(0).offsets, "")

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        params = state.params
        # Degrees differ from graph to graph, and births and rewiring raise them.
        when = f" in generation {state.generation}"
        self._check_fitness(params.payoff_range[0], lambda: state.offsets, when)
        live = LivePayoffs.of(state)
        self.take_turns(live, SelectionParams(self.w, self.payoffs == "mean"), Turns.of(state, chance))
        return live.behavior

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

    def take_turns(self, live: LivePayoffs, selection: SelectionParams, turns: Turns) -> None:
        _death_birth(live, selection, turns, np.empty(len(turns.keys)))


class BirthDeath(_Moran):
    """n times, an agent drawn from everyone by fitness gives its behavior to a uniform neighbor."""

    def take_turns(self, live: LivePayoffs, selection: SelectionParams, turns: Turns) -> None:
        _birth_death(live, selection, turns, empty_urn(len(turns.keys)))


@inlined
def _death_birth(live: LivePayoffs, selection: SelectionParams, turns: Turns, running: Floats) -> None:
    """`running` is room for the running sum of some neighbors' fitness."""
    (offsets, neighbor), (starts, rows), behavior = live.graph, turns.members, live.behavior
    for run in range(len(starts) - 1):
        first, population = starts[run], starts[run + 1] - starts[run]
        if is_settled(turns.may_switch, rows[first : first + population]):
            continue
        for turn in range(population):
            key = turns.keys[unsigned(rows[unsigned(first + turn)])]
            agent = rows[unsigned(first + below(key, 0, population))]
            if not (turns.is_free[unsigned(agent)] and _has_unlike_neighbor(live, agent)):
                continue
            first_link, degree, total = (
                offsets[unsigned(agent)],
                offsets[unsigned(agent + 1)] - offsets[unsigned(agent)],
                0.0,
            )
            for place in range(degree):
                total += fitness(live, selection, neighbor[unsigned(first_link + place)])
                running[place] = total
            point, drawn = uniform(key, 1) * total, 0
            for place in range(degree - 1):
                drawn += running[place] <= point
            drawn = drawn if total > 0 else below(key, 1, degree)
            switch(live, agent, behavior[neighbor[unsigned(first_link + drawn)]])


@inlined
def _birth_death(live: LivePayoffs, selection: SelectionParams, turns: Turns, urn: Urn) -> None:
    (offsets, neighbor), (starts, rows), behavior = live.graph, turns.members, live.behavior
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        if is_settled(turns.may_switch, members):
            continue
        urn_state = _fill_urn(urn, live, selection, members)
        for turn in range(len(members)):
            key = turns.keys[unsigned(members[turn])]
            parent, urn_state = _draw_by_fitness(urn, urn_state, live, selection, members, key)
            degree = offsets[unsigned(parent + 1)] - offsets[unsigned(parent)]
            if degree == 0:
                continue
            agent = neighbor[unsigned(offsets[unsigned(parent)] + below(key, 0, degree))]
            if turns.is_free[agent] and behavior[agent] != behavior[unsigned(parent)]:
                switch(live, agent, behavior[unsigned(parent)])
                urn_state = top_up(urn, urn_state, agent, fitness(live, selection, agent))
                for link in links_of(offsets, agent):
                    urn_state = top_up(urn, urn_state, neighbor[link], fitness(live, selection, neighbor[link]))


@inlined
def _draw_by_fitness(
    urn: Urn, urn_state: UrnState, live: LivePayoffs, selection: SelectionParams, members: Ints, key: Any
) -> tuple[Any, UrnState]:
    """An agent drawn by fitness or, if nobody is fit, a uniform one."""
    attempt = 0
    while True:
        attempt += 1
        if is_stale(urn_state):
            urn_state = _fill_urn(urn, live, selection, members)
        if urn_state.n_tickets == 0:
            return members[unsigned(below(key, attempt, len(members)))], urn_state
        agent, needed = draw_ticket(urn, urn_state, uniform(key, attempt))
        if fitness(live, selection, agent) > needed:
            return agent, urn_state
        urn_state = after_miss(urn_state)


@inlined
def _fill_urn(urn: Urn, live: LivePayoffs, selection: SelectionParams, members: Ints) -> UrnState:
    for place in range(len(members)):
        urn.cover[unsigned(members[place])] = fitness(live, selection, members[place])
    return deal_tickets(urn, members)


@inlined
def _has_unlike_neighbor(live: LivePayoffs, agent: Any) -> Any:
    (offsets, neighbor), differing_bits = live.graph, 0
    for link in links_of(offsets, agent):
        differing_bits |= live.behavior[neighbor[link]] ^ live.behavior[unsigned(agent)]
    return differing_bits != 0
