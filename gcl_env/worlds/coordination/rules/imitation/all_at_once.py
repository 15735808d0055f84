"""Rules by which all agents imitate at once. A neighbor is drawn uniformly, or by the size of its weight.

`held` is what gets copied: the action that each agent has just played or, where strategies are passed on, its row.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gcl_env.chance import Chance, KeySource, keys_at, link_draws, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, Keys, links_of, select, unsigned, where_true
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.worlds.coordination.model.adjacency import Adjacency, links_of_some
from gcl_env.worlds.coordination.model.games import HOW_TO_BOUND
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.weights import draw_among, draw_place, largest_sizes
from gcl_env.worlds.coordination.rules.imitation.base import AllAtOnce
from gcl_env.worlds.coordination.rules.imitation.fermi_table import (
    FermiRule,
    chance_to_copy,
    chances_to_copy,
    fermi_rule,
)
from gcl_env.worlds.coordination.rules.imitation.well_mixed import best_of_all, first_of_all_to_pass
from gcl_env.worlds.coordination.rules.shortcuts import may_switch

BLOCK = 128
"""Agents whose links are worked on at a time, few enough to stay in the fastest cache."""

ImitationInput = tuple[Adjacency, Ints, Floats, KeySource, Bools, Ints]
"""The graph, what each agent holds, its payoff in units, the keys, whether it may switch, and what it holds after."""


class AllNeighbors(AllAtOnce):
    """Try every neighbor by the Fermi rule, and copy a random one of those that pass."""

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        rule, payoff = fermi_rule(state.params), state.in_units(state.cumulative_payoff)
        return _imitate(_copy_any, held, state, payoff, chance, state.weight, rule)

    def copied_when_well_mixed(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        return held[first_of_all_to_pass(state, chance)]


class OneNeighbor(AllAtOnce):
    """Try one random neighbor by the Fermi rule."""

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        rule, payoff = fermi_rule(state.params), state.in_units(state.cumulative_payoff)
        return _imitate(_copy_one, held, state, payoff, chance, state.running_size, rule)


class BestNeighbor(AllAtOnce):
    """Nowak and May: copy the best-paid neighbor, if it is paid strictly more than oneself."""

    uses_fermi_rule = False

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        return _imitate(_copy_best, held, state, state.in_units(state.cumulative_payoff), chance, state.weight)

    def copied_when_well_mixed(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        return held[best_of_all(state, chance)]


class Proportional(AllAtOnce):
    """Copy a better-paid random neighbor, with a chance in proportion to its lead in the learning round."""

    uses_fermi_rule = False

    def check_fits(self, world: Any, params: Params) -> None:
        if np.isinf(params.game_range).any():
            raise InputError(f"proportional needs to know what a link can pay: {HOW_TO_BOUND}")

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        params = state.params
        k: Floats = np.ones(state.n_agents) if state.in_pairs else state.degree.astype(np.float64)
        least, most = params.game_range
        if state.weight is not None and params.game.is_matrix:
            k = largest_sizes(state.offsets, state.weight) if state.in_pairs else state.strength
            if params.weights[0] < 0:  # A hostile tie turns the payoffs around.
                least, most = min(least, -most), max(most, -least)
        details = state.running_size, k, (most - least) * params.unit.denominator / params.unit.numerator
        return _imitate(_copy_in_proportion, held, state, state.mean_earned(), chance, *details)


def _imitate(
    copy: Callable[..., None], held: Ints, state: SocietyState, payoff: Floats, chance: Chance, *details: Any
) -> Ints:
    after, keys = held.copy(), chance.key_source(state, "imitation")
    given = state.adjacency, held, payoff, keys, may_switch(state), after
    in_pieces(copy, len(after), len(state.neighbor), given, *details)
    return after


@kernel
def _copy_any(given: ImitationInput, weight: Floats | None, rule: FermiRule, first: int, last: int) -> None:
    """Each agent copies one of its neighbors who pass the Fermi rule, and keeps what it holds if none does."""
    graph, held, payoff, _, _, after = given
    imitators, imitator_keys = _imitators(given, first, last)
    for start in range(0, len(imitators), BLOCK):
        agents, keys = imitators[start : start + BLOCK], imitator_keys[start:]
        offsets, imitator, neighbor = links_of_some(graph, agents)
        leads = np.empty(len(neighbor))
        for link in range(len(neighbor)):
            leads[link] = payoff[neighbor[link]] - payoff[unsigned(imitator[link])]
        draws = link_draws(offsets, keys)
        chances = chances_to_copy(leads, draws, rule)
        # The links to neighbors who pass go into one list, and each link notes how many came before it.
        passed, n_before = np.empty(len(leads) + 1, np.uint32), np.empty(len(leads) + 1, np.uint32)
        n_passed = unsigned(0)
        for link in range(len(neighbor)):
            passed[n_passed], n_before[link] = link, n_passed
            n_passed += unsigned(draws[link] < chances[link])
        passed[n_passed], n_before[len(neighbor)] = 0, n_passed
        # Each agent draws its model from its own part of that list.
        for place in range(len(agents) if n_passed else 0):
            first_passed, end = n_before[unsigned(offsets[place])], n_before[unsigned(offsets[place + 1])]
            left_out = graph[0][agents[place]] - offsets[place]
            model = neighbor[passed[draw_among(passed, first_passed, end, weight, uniform(keys[place], -1), left_out)]]
            after[agents[place]] = held[unsigned(select(end > first_passed, model, agents[place]))]


@kernel
def _copy_one(given: ImitationInput, running: Floats | None, rule: FermiRule, first: int, last: int) -> None:
    graph, held, payoff, _, _, after = given
    imitators, keys = _imitators(given, first, last)
    for place, agent in enumerate(imitators):
        model = _any_neighbor_or_self(graph, running, agent, keys[place])
        lead = payoff[model] - payoff[agent]
        copies = uniform(keys[place], 1) < chance_to_copy(lead, rule)
        after[agent] = held[model if copies else agent]


@kernel
def _copy_best(given: ImitationInput, weight: Floats | None, first: int, last: int) -> None:
    (offsets, neighbor), held, payoff, _, _, after = given
    (imitators, keys), best = _imitators(given, first, last), np.empty(len(held), np.uint32)
    for place, agent in enumerate(imitators):
        highest, n_best = -np.inf, 0
        for link in links_of(offsets, agent):
            if payoff[neighbor[link]] > highest:
                highest, n_best = payoff[neighbor[link]], 0
            best[unsigned(n_best)] = link
            n_best += payoff[neighbor[link]] == highest
        if highest > payoff[agent]:
            after[agent] = held[neighbor[best[draw_among(best, 0, n_best, weight, uniform(keys[place], 0))]]]


@kernel
def _copy_in_proportion(
    given: ImitationInput, running: Floats | None, k: Floats, payoff_range: float, first: int, last: int
) -> None:
    """x copies y with the chance (P_y - P_x) / (payoff range · max(k_x, k_y)). k counts games, each by its weight."""
    graph, held, payoff, _, _, after = given
    imitators, keys = _imitators(given, first, last)
    for place, x in enumerate(imitators):
        y = _any_neighbor_or_self(graph, running, x, keys[place])
        copies = uniform(keys[place], 1) * payoff_range * max(k[x], k[y]) < payoff[y] - payoff[x]
        after[x] = held[y if copies else x]


@kernel
def _imitators(given: ImitationInput, first: int, last: int) -> tuple[Ints, Keys]:
    """The rows and the keys of those in this range who may switch."""
    _, _, _, source, is_imitator, _ = given
    rows = where_true(is_imitator[first:last])
    for place in range(len(rows)):
        rows[place] += first
    return rows, keys_at(source, rows)


@inlined
def _any_neighbor_or_self(graph: Adjacency, running: Floats | None, agent: Any, key: Any) -> Any:
    offsets, neighbor = graph
    first, end = offsets[agent], offsets[agent + 1]
    return neighbor[draw_place(running, first, end, uniform(key, 0))] if end > first else agent
