"""Rules by which all agents imitate at once, from what was played in the learning round."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, below, fork, keys_at, uniform
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.rules.imitation.base import Imitation
from gcl_env.coordination.rules.imitation.fermi import FermiRule, fermi_rule, passes
from gcl_env.coordination.rules.imitation.well_mixed import best_of_all, first_of_all_to_pass
from gcl_env.coordination.rules.shortcuts import may_switch
from gcl_env.kernels.arrays import Floats, Ints, Keys, at, links_of, where_true
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.kernels.pieces import in_pieces


class Scene(NamedTuple):
    """What imitators go by, and where they note what they choose."""

    graph: tuple[Ints, Ints]
    """The offsets and the neighbors."""
    played: Ints
    payoff: Floats
    """In whole units."""
    keys: KeySource
    imitators: Ints
    behavior: Ints
    """At first, what was played."""


def _imitate(copy: Callable[..., None], state: SocietyState, payoff: Floats, chance: Chance, *details: Any) -> Ints:
    graph, played, keys = (state.offsets, state.neighbor), state.played, chance.key_source(state, "imitation")
    scene = Scene(graph, played, state.in_units(payoff), keys, where_true(may_switch(state)), played.copy())
    if len(scene.imitators):
        in_pieces(copy, len(scene.imitators), len(state.neighbor), scene, *details)
    return scene.behavior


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

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        return _imitate(_copy_best, state, state.cumulative_payoff, chance)

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played[best_of_all(state, chance)]


class Proportional(Imitation):
    """Copy a better-paid uniform neighbor, with a chance in proportion to its lead in the learning round."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        least, most = state.in_units(np.array(state.params.payoff_range))
        return _imitate(_copy_in_proportion, state, state.reward, chance, state.games_played, most - least)


@kernel
def _copy_any(scene: Scene, rule: FermiRule, first: int, last: int) -> None:
    (offsets, _), played, _, source, _, behavior = scene
    agents = scene.imitators[first:last]
    keys, starts = keys_at(source, agents), np.empty(len(agents) + 1, np.int64)
    models = np.empty(offsets[agents[-1] + 1] - offsets[agents[0]] + 1, np.uint32)
    _list_those_who_pass(models, starts, scene, agents, keys, rule)
    for place in range(len(agents)):
        n_models = starts[place + 1] - starts[place]
        model = models[at(starts[place] + below(keys[place], -1, n_models))]
        behavior[agents[place]] = played[model if n_models else agents[place]]


@inlined
def _list_those_who_pass(models: Ints, starts: Ints, scene: Scene, agents: Ints, keys: Keys, rule: FermiRule) -> None:
    """Those of `agents[i]` go to `models[starts[i]:starts[i + 1]]`."""
    (offsets, neighbor), payoff = scene.graph, scene.payoff
    starts[0] = n_models = 0
    for place in range(len(agents)):
        first, own, key = at(offsets[agents[place]]), payoff[agents[place]], keys[place]
        for link in links_of(offsets, agents[place]):
            other = neighbor[link]
            models[at(n_models)] = other
            n_models += passes(payoff[other] - own, rule, fork(key, link - first))
        starts[place + 1] = n_models
    models[at(n_models)] = 0


@kernel
def _copy_one(scene: Scene, rule: FermiRule, first: int, last: int) -> None:
    graph, played, payoff, source, imitators, behavior = scene
    keys = keys_at(source, imitators[first:last])
    for place, agent in enumerate(imitators[first:last]):
        model = _any_neighbor_or_self(graph, agent, keys[place])
        copies = passes(payoff[model] - payoff[agent], rule, fork(keys[place], 1))
        behavior[agent] = played[model if copies else agent]


@kernel
def _copy_best(scene: Scene, first: int, last: int) -> None:
    (offsets, neighbor), played, payoff, source, imitators, behavior = scene
    keys, models = keys_at(source, imitators[first:last]), np.empty(len(played), np.uint32)
    for place, agent in enumerate(imitators[first:last]):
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
    graph, played, payoff, source, imitators, behavior = scene
    keys = keys_at(source, imitators[first:last])
    for place, x in enumerate(imitators[first:last]):
        y = _any_neighbor_or_self(graph, x, keys[place])
        copies = uniform(keys[place], 1) * payoff_range * max(n_games[x], n_games[y]) < payoff[y] - payoff[x]
        behavior[x] = played[y if copies else x]


@inlined
def _any_neighbor_or_self(graph: tuple[Ints, Ints], agent: Any, key: Any) -> Any:
    offsets, neighbor = graph
    first, degree = offsets[agent], offsets[agent + 1] - offsets[agent]
    return neighbor[at(first + below(key, 0, degree))] if degree else agent
