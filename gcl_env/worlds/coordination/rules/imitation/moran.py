"""The Moran process on a graph. A "birth" or "death" here is only a copy: no agent comes or goes.

A change of behavior takes time in proportion to the agent's degree. Under birth-death most updates on a star replace
the hub, so a star of many thousands is slow until it settles.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from gcl_env.chance import below, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.options import option
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import as_payoff
from gcl_env.worlds.coordination.model.weights import draw_place, size_of
from gcl_env.worlds.coordination.rules.imitation.in_turn import InTurn, LivePayoffs, Turns, copy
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
    divisor: Floats
    """By agent, what turns its payoff into a mean over its links. It is empty if payoffs are summed."""
    updates: int


@inlined
def fitness(live: LivePayoffs, selection: SelectionParams, agent: Any) -> Any:
    """1 - w + w · payoff."""
    payoff = as_payoff(live.payoff[unsigned(agent)], live.game.unit)
    if len(selection.divisor):
        payoff /= selection.divisor[unsigned(agent)]
    return max(1 - selection.w + selection.w * payoff, 0.0)  # Only rounding can take it below 0.


class _Moran(InTurn):
    uses_fermi_rule = False

    w: float = option(0.01, "strength of selection: fitness is 1 - w + w · payoff", ge=0, le=1)
    payoffs: Literal["sum", "mean"] = option("sum", "whether the payoff is summed or averaged over the links")
    updates: int | None = option(None, "single updates in a generation; by default and at most n", ge=1, le=10**9)

    def check_fits(self, world: Any, params: Params) -> None:
        super().check_fits(world, params)
        if (self.updates or 0) > (most := world.agent_cap(world.network.expected_size[0])):
            raise InputError(f"{self.name} makes at most one update for each agent, so updates may be {most:,} at most")
        if params.game.is_matrix and world.transmission == "action" and not world.weighted:
            self._check_fitness(self._least_payoff(params, lambda: np.diff(world.network.draw(0).offsets)), "")

    def selection(self, live: LivePayoffs, state: SocietyState) -> SelectionParams:
        """Degrees differ from graph to graph, and births and rewiring raise them, so fitness is checked each time."""
        is_earned, divisor = live.copies.shape[1] > 0, np.zeros(0)
        if self.payoffs == "mean" and not (is_earned and state.in_pairs):  # A round in pairs is one game.
            divisor = np.where(state.degree > 0, state.strength, 1.0)
        if is_earned:
            unit = state.params.unit
            least = (live.payoff / (divisor if len(divisor) else 1)).min() * unit.numerator / unit.denominator
        else:
            least = self._least_payoff(state.params, lambda: state.strength)
        self._check_fitness(least, f" in generation {state.generation}")
        return SelectionParams(self.w, divisor, self.updates or state.n_agents)

    def _least_payoff(self, params: Params, strength: Callable[[], Floats | Ints]) -> float:
        least, most = params.game_range
        least = min(least, -most) if params.weights[0] < 0 else least
        return least if least >= 0 or self.payoffs == "mean" else least * strength().max(initial=0)

    def _check_fitness(self, least_payoff: float, when: str) -> None:
        if least_payoff < 0 and self.w > (largest := 1 / (1 - least_payoff)) * (1 + 1e-12):
            digits = 10 ** (3 - math.floor(math.log10(largest)))
            raise InputError(
                f"{self.name} with w={self.w:g} allows a negative fitness{when}, since a payoff can be as low as "
                f"{least_payoff:g}: w may be {math.floor(largest * digits + 1e-9) / digits:g} at most"
            )


class DeathBirth(_Moran):
    """In each update, a uniform agent copies a neighbor drawn by fitness."""

    def take_turns(self, live: LivePayoffs, turns: Turns, state: SocietyState) -> None:
        _death_birth(live, self.selection(live, state), turns, np.empty(len(turns.keys)))


class BirthDeath(_Moran):
    """In each update, an agent drawn from everyone by fitness is copied by a random neighbor."""

    def take_turns(self, live: LivePayoffs, turns: Turns, state: SocietyState) -> None:
        _birth_death(live, self.selection(live, state), turns, empty_urn(len(turns.keys)))


@inlined
def _death_birth(live: LivePayoffs, selection: SelectionParams, turns: Turns, running: Floats) -> None:
    """`running` is room for the running sum of some neighbors' fitness."""
    (offsets, neighbor), (starts, rows) = live.graph, turns.members
    for run in range(len(starts) - 1):
        first, population = starts[run], starts[run + 1] - starts[run]
        if is_settled(turns.may_switch, rows[first : first + population]):
            continue
        for place in range(first, first + min(selection.updates, population)):
            turn = rows[unsigned(place)]
            key = turns.keys[unsigned(turn)]
            agent = rows[unsigned(first + below(key, 0, population))]
            if not (turns.is_free[unsigned(agent)] and _has_unlike_neighbor(live, agent)):
                continue
            first_link, end, total = offsets[unsigned(agent)], offsets[unsigned(agent + 1)], 0.0
            for link in links_of(offsets, agent):
                total += size_of(live.weight, link) * fitness(live, selection, neighbor[link])
                running[link - unsigned(first_link)] = total
            point, drawn = uniform(key, 1) * total, unsigned(first_link)
            for passed in range(end - first_link - 1):
                drawn += unsigned(running[passed] <= point)
            drawn = drawn if total > 0 else draw_place(turns.running, first_link, end, uniform(key, 1))
            copy(live, agent, neighbor[drawn], turn)


@inlined
def _birth_death(live: LivePayoffs, selection: SelectionParams, turns: Turns, urn: Urn) -> None:
    (offsets, neighbor), (starts, rows), behavior = live.graph, turns.members, live.behavior
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        if is_settled(turns.may_switch, members):
            continue
        urn_state = _fill_urn(urn, live, selection, members)
        for turn in range(min(selection.updates, len(members))):
            key = turns.keys[unsigned(members[turn])]
            parent, urn_state = _draw_by_fitness(urn, urn_state, live, selection, members, key)
            first, end = offsets[unsigned(parent)], offsets[unsigned(parent + 1)]
            if first == end:
                continue
            agent = neighbor[draw_place(turns.running, first, end, uniform(key, 0))]
            if turns.is_free[agent] and behavior[agent] != behavior[unsigned(parent)]:
                copy(live, agent, parent, members[turn])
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
