"""Rules by which all agents imitate at once, from what was played in the learning round."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gcl_env.chance import Chance, KeySource, below, fork, keys_at, uniform
from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.rules.imitation.base import Imitation
from gcl_env.coordination.rules.imitation.fermi import FermiRule, fermi_rule, passes, place_in_table
from gcl_env.coordination.rules.imitation.trials import BLOCK, Trials, try_neighbors
from gcl_env.coordination.rules.imitation.well_mixed import best_of_all, first_of_all_to_pass
from gcl_env.coordination.rules.shortcuts import may_switch
from gcl_env.kernels.arrays import Bools, Floats, Ints, Keys, at, links_of, where_true
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.kernels.pieces import in_pieces

Scene = tuple[Adjacency, Ints, Floats, KeySource, Bools, Ints]
"""The graph, what each agent played, its payoff in whole units, the keys, and whether it may switch at all.

Imitators note their choice in the last array, which at first holds what they played.
"""


def _imitate(copy: Callable[..., None], state: SocietyState, payoff: Floats, chance: Chance, *details: Any) -> Ints:
    behavior, keys = state.played.copy(), chance.key_source(state, "imitation")
    scene = state.adjacency, state.played, state.in_units(payoff), keys, may_switch(state), behavior
    in_pieces(copy, len(behavior), len(state.neighbor), scene, *details)
    return behavior


class AllNeighbors(Imitation):
    """Try every neighbor by the Fermi rule, and copy a uniform one of those that pass."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        rule = fermi_rule(state.params.imitation_noise, state.params.unit)
        return _imitate(_copy_any, state, state.cumulative_payoff, chance, rule)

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
def _copy_any(scene: Scene, rule: FermiRule, first: int, last: int) -> None:
    """Each agent copies a uniform one of its neighbors who pass, and stays as it is if none does."""
    graph, played, payoff, _, _, behavior = scene
    agents, keys = _imitators(scene, first, last)
    room, starts = BLOCK + len(played), np.empty(BLOCK + 1, np.uint32)
    neighbor, table_place = np.empty(room, np.uint32), np.empty(room, np.uint32)
    trials = Trials(starts, neighbor, np.empty(room), np.empty(room, np.uint64), table_place)
    models, n_before, draws = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(BLOCK)
    while len(agents):
        n_agents = try_neighbors(trials, models, n_before, graph, payoff, agents, keys, rule)
        for place in range(n_agents):
            draws[place] = uniform(keys[place], -1)
        for place in range(n_agents):
            agent, first_model = agents[place], n_before[starts[place]]
            n_models = np.int64(n_before[starts[place + 1]] - first_model)
            model = models[at(first_model + np.int64(draws[place] * n_models))]
            behavior[agent] = played[np.uint32(model if n_models else agent)]
        agents, keys = agents[n_agents:], keys[n_agents:]


@kernel
def _copy_one(scene: Scene, rule: FermiRule, first: int, last: int) -> None:
    graph, played, payoff, _, _, behavior = scene
    imitators, keys = _imitators(scene, first, last)
    for place, agent in enumerate(imitators):
        model = _any_neighbor_or_self(graph, agent, keys[place])
        lead = payoff[model] - payoff[agent]
        copies = passes(lead, place_in_table(lead), rule, fork(keys[place], 1))
        behavior[agent] = played[model if copies else agent]


@kernel
def _copy_best(scene: Scene, first: int, last: int) -> None:
    (offsets, neighbor), played, payoff, _, _, behavior = scene
    (imitators, keys), models = _imitators(scene, first, last), np.empty(len(played), np.uint32)
    for place, agent in enumerate(imitators):
        highest, n_models = -np.inf, 0
        for link in links_of(offsets, agent):
            other = neighbor[link]
            if payoff[other] > highest:
                highest, n_models = payoff[other], 0
            models[at(n_models)] = other
            n_models += payoff[other] == highest
        if highest > payoff[agent]:
            behavior[agent] = played[models[at(below(keys[place], 0, n_models))]]


@kernel
def _copy_in_proportion(scene: Scene, n_games: Ints, payoff_range: float, first: int, last: int) -> None:
    """x copies y with the chance (P_y - P_x) / (payoff range · max(k_x, k_y)), where k counts an agent's games."""
    graph, played, payoff, _, _, behavior = scene
    imitators, keys = _imitators(scene, first, last)
    for place, x in enumerate(imitators):
        y = _any_neighbor_or_self(graph, x, keys[place])
        copies = uniform(keys[place], 1) * payoff_range * max(n_games[x], n_games[y]) < payoff[y] - payoff[x]
        behavior[x] = played[y if copies else x]


@kernel
def _imitators(scene: Scene, first: int, last: int) -> tuple[Ints, Keys]:
    """The rows and the keys of those in this range who may switch."""
    _, _, _, source, is_imitator, _ = scene
    rows = where_true(is_imitator[first:last])
    for place in range(len(rows)):
        rows[place] += first
    return rows, keys_at(source, rows)


@inlined
def _any_neighbor_or_self(graph: Adjacency, agent: Any, key: Any) -> Any:
    offsets, neighbor = graph
    first, degree = offsets[agent], offsets[agent + 1] - offsets[agent]
    return neighbor[at(first + below(key, 0, degree))] if degree else agent
