"""Rules by which all agents imitate at once, from what was played in the learning round."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, below, fork, keys_at, uniform
from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.rules.imitation.base import Imitation
from gcl_env.coordination.rules.imitation.fermi import FermiRule, fermi_rule, passes
from gcl_env.coordination.rules.imitation.well_mixed import best_of_all, first_of_all_to_pass
from gcl_env.coordination.rules.shortcuts import may_switch
from gcl_env.kernels.arrays import Bools, Floats, Ints, at, links_of, where_true
from gcl_env.kernels.compiling import inlined, kernel


class Scene(NamedTuple):
    """What imitators go by."""

    may_switch: Bools
    played: Ints
    payoff: Floats
    """In whole units."""
    keys: KeySource

    @classmethod
    def of(cls, state: SocietyState, payoff: Floats, chance: Chance) -> "Scene":
        keys = chance.key_source(state, "imitation")
        return cls(may_switch(state), state.played, state.in_units(payoff), keys)


class AllNeighbors(Imitation):
    """Try every neighbor by the Fermi rule, and copy a uniform one of those that pass."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        rule = fermi_rule(state.params.imitation_noise, state.params.unit)
        return _copy_any(state.adjacency, Scene.of(state, state.cumulative_payoff, chance), rule)

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played[first_of_all_to_pass(state, chance)]


class OneNeighbor(Imitation):
    """Try one uniform neighbor by the Fermi rule."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        rule = fermi_rule(state.params.imitation_noise, state.params.unit)
        return _copy_one(state.adjacency, Scene.of(state, state.cumulative_payoff, chance), rule)


class BestNeighbor(Imitation):
    """Nowak and May: copy the best-paid neighbor, if it is paid strictly more than oneself."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        return _copy_best(state.adjacency, Scene.of(state, state.cumulative_payoff, chance))

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played[best_of_all(state, chance)]


class Proportional(Imitation):
    """Copy a better-paid uniform neighbor, with a chance in proportion to its lead in the learning round."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        least, most = state.in_units(np.array(state.params.payoff_range))
        scene = Scene.of(state, state.reward, chance)
        return _copy_in_proportion(state.adjacency, scene, state.games_played, most - least)


@kernel
def _copy_any(graph: Adjacency, scene: Scene, rule: FermiRule) -> Ints:
    agents, (_, played, payoff, source) = where_true(scene.may_switch), scene
    behavior, keys, models = played.copy(), keys_at(source, agents), np.empty(len(played), np.uint32)
    for place, agent in enumerate(agents):
        n_models = _list_those_who_pass(models, graph, agent, payoff, keys[place], rule)
        models[at(n_models)] = agent  # If none passes, this is the one entry.
        behavior[agent] = played[models[at(below(keys[place], -1, n_models))]]
    return behavior


@inlined
def _list_those_who_pass(models: Ints, graph: Adjacency, agent: Any, payoff: Floats, key: Any, rule: FermiRule) -> Any:
    first, n_models, own = at(graph.offsets[agent]), 0, payoff[agent]
    for link in links_of(graph.offsets, agent):
        other = graph.neighbor[link]
        models[at(n_models)] = other
        n_models += passes(payoff[other] - own, rule, fork(key, link - first))
    return n_models


@kernel
def _copy_one(graph: Adjacency, scene: Scene, rule: FermiRule) -> Ints:
    agents, (_, played, payoff, source) = where_true(scene.may_switch), scene
    behavior, keys = played.copy(), keys_at(source, agents)
    for place, agent in enumerate(agents):
        model = _any_neighbor_or_self(graph, agent, keys[place])
        copies = passes(payoff[model] - payoff[agent], rule, fork(keys[place], 1))
        behavior[agent] = played[model if copies else agent]
    return behavior


@kernel
def _copy_best(graph: Adjacency, scene: Scene) -> Ints:
    (offsets, neighbor), agents, (_, played, payoff, source) = graph, where_true(scene.may_switch), scene
    behavior, keys, models = played.copy(), keys_at(source, agents), np.empty(len(played), np.uint32)
    for place, agent in enumerate(agents):
        highest, n_models = -np.inf, 0
        for link in links_of(offsets, agent):
            other = neighbor[link]
            if payoff[other] > highest:
                highest, n_models = payoff[other], 0
            models[at(n_models)] = other
            n_models += payoff[other] == highest
        if highest > payoff[agent]:
            behavior[agent] = played[models[at(below(keys[place], 0, n_models))]]
    return behavior


@kernel
def _copy_in_proportion(graph: Adjacency, scene: Scene, n_games: Ints, payoff_range: float) -> Ints:
    """x copies y with the chance (P_y - P_x) / (payoff range · max(k_x, k_y)), where k counts an agent's games."""
    agents, (_, played, payoff, source) = where_true(scene.may_switch), scene
    behavior, keys = played.copy(), keys_at(source, agents)
    for place, x in enumerate(agents):
        y = _any_neighbor_or_self(graph, x, keys[place])
        copies = uniform(keys[place], 1) * payoff_range * max(n_games[x], n_games[y]) < payoff[y] - payoff[x]
        behavior[x] = played[y if copies else x]
    return behavior


@inlined
def _any_neighbor_or_self(graph: Adjacency, agent: Any, key: Any) -> Any:
    first, degree = graph.offsets[agent], graph.offsets[agent + 1] - graph.offsets[agent]
    return graph.neighbor[at(first + below(key, 0, degree))] if degree else agent
