"""Rules by which all agents imitate at once, from what was played in the learning round."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gcl_env.chance import Chance, KeySource, below, keys_at, link_draws, uniform
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, Keys, links_of, select, unsigned, where_true
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.worlds.coordination.model.adjacency import Adjacency, links_of_some
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.imitation.base import Imitation
from gcl_env.worlds.coordination.rules.imitation.fermi import FermiRule, chance_to_copy, chances_to_copy, fermi_rule
from gcl_env.worlds.coordination.rules.imitation.well_mixed import best_of_all, first_of_all_to_pass
from gcl_env.worlds.coordination.rules.shortcuts import may_switch

BLOCK = 128
"""Agents whose links are worked on at a time, few enough to stay in the fastest cache."""

ImitationInput = tuple[Adjacency, Ints, Floats, KeySource, Bools, Ints]
"""The graph, what each agent played, its payoff in whole units, the keys, and whether it may switch at all.

ImitationInput note their choice in the last array, which at first holds what they played.
"""


def _imitate(copy: Callable[..., None], state: SocietyState, payoff: Floats, chance: Chance, *details: Any) -> Ints:
    behavior, keys = state.played.copy(), chance.key_source(state, "imitation")
    given = state.adjacency, state.played, state.in_units(payoff), keys, may_switch(state), behavior
    in_pieces(copy, len(behavior), len(state.neighbor), given, *details)
    return behavior


class AllNeighbors(Imitation):
    """Try every neighbor by the Fermi rule, and copy a uniform one of those that pass."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        rule = fermi_rule(state.params.imitation_noise, state.params.unit)
        return _imitate(_copy_any, state, state.cumulative_payoff, chance, state.owner, rule)

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played[first_of_all_to_pass(state, chance)]


class OneNeighbor(Imitation):
    """Try one uniform neighbor by the Fermi rule."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        rule = fermi_rule(state.params.imitation_noise, state.params.unit)
        return _imitate(_copy_one, state, state.cumulative_payoff, chance, rule)


class BestNeighbor(Imitation):
    """Nowak and May: copy the best-paid neighbor, if it is paid strictly more than oneself."""

    uses_fermi_rule = False

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        return _imitate(_copy_best, state, state.cumulative_payoff, chance)

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played[best_of_all(state, chance)]


class Proportional(Imitation):
    """Copy a better-paid uniform neighbor, with a chance in proportion to its lead in the learning round."""

    uses_fermi_rule = False

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        least, most = state.in_units(np.array(state.params.payoff_range))
        return _imitate(_copy_in_proportion, state, state.reward, chance, state.games_played, most - least)


@kernel
def _copy_any(given: ImitationInput, owner: Ints, rule: FermiRule, first: int, last: int) -> None:
    """Each agent copies a uniform one of its neighbors who pass, and stays as it is if none does."""
    graph, played, payoff, _, _, behavior = given
    imitators, all_keys = _imitators(given, first, last)
    for start in range(0, len(imitators), BLOCK):
        agents, keys = imitators[start : start + BLOCK], all_keys[start:]
        offsets, own, neighbor = links_of_some(graph, owner, agents)
        leads = np.empty(len(neighbor))
        for link in range(len(neighbor)):
            leads[link] = payoff[neighbor[link]] - payoff[unsigned(own[link])]
        draws, chances = link_draws(offsets, keys), chances_to_copy(leads, rule)

        # The neighbors who pass go into one list, and each link notes how many came before it.
        models, n_before, n_models = (
            np.empty(len(leads) + 1, np.uint32),
            np.empty(len(leads) + 1, np.uint32),
            unsigned(0),
        )
        for link in range(len(neighbor)):
            models[n_models], n_before[link] = neighbor[link], n_models
            n_models += unsigned(draws[link] < chances[link])
        models[n_models], n_before[len(neighbor)] = 0, n_models

        for place in range(len(agents)):
            first_model, end = n_before[unsigned(offsets[place])], n_before[unsigned(offsets[place + 1])]
            model = models[unsigned(first_model + below(keys[place], -1, end - first_model))]
            behavior[agents[place]] = played[unsigned(select(end > first_model, model, agents[place]))]


@kernel
def _copy_one(given: ImitationInput, rule: FermiRule, first: int, last: int) -> None:
    graph, played, payoff, _, _, behavior = given
    imitators, keys = _imitators(given, first, last)
    for place, agent in enumerate(imitators):
        model = _any_neighbor_or_self(graph, agent, keys[place])
        lead = payoff[model] - payoff[agent]
        copies = uniform(keys[place], 1) < chance_to_copy(lead, rule)
        behavior[agent] = played[model if copies else agent]


@kernel
def _copy_best(given: ImitationInput, first: int, last: int) -> None:
    (offsets, neighbor), played, payoff, _, _, behavior = given
    (imitators, keys), models = _imitators(given, first, last), np.empty(len(played), np.uint32)
    for place, agent in enumerate(imitators):
        highest, n_models = -np.inf, 0
        for link in links_of(offsets, agent):
            other = neighbor[link]
            if payoff[other] > highest:
                highest, n_models = payoff[other], 0
            models[unsigned(n_models)] = other
            n_models += payoff[other] == highest
        if highest > payoff[agent]:
            behavior[agent] = played[models[unsigned(below(keys[place], 0, n_models))]]


@kernel
def _copy_in_proportion(given: ImitationInput, n_games: Ints, payoff_range: float, first: int, last: int) -> None:
    """x copies y with the chance (P_y - P_x) / (payoff range · max(k_x, k_y)), where k counts an agent's games."""
    graph, played, payoff, _, _, behavior = given
    imitators, keys = _imitators(given, first, last)
    for place, x in enumerate(imitators):
        y = _any_neighbor_or_self(graph, x, keys[place])
        copies = uniform(keys[place], 1) * payoff_range * max(n_games[x], n_games[y]) < payoff[y] - payoff[x]
        behavior[x] = played[y if copies else x]


@kernel
def _imitators(given: ImitationInput, first: int, last: int) -> tuple[Ints, Keys]:
    """The rows and the keys of those in this range who may switch."""
    _, _, _, source, is_imitator, _ = given
    rows = where_true(is_imitator[first:last])
    for place in range(len(rows)):
        rows[place] += first
    return rows, keys_at(source, rows)


@inlined
def _any_neighbor_or_self(graph: Adjacency, agent: Any, key: Any) -> Any:
    offsets, neighbor = graph
    first, degree = offsets[agent], offsets[agent + 1] - offsets[agent]
    return neighbor[unsigned(first + below(key, 0, degree))] if degree else agent
