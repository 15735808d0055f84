"""Whom to imitate when everyone is a neighbor, found without going through all pairs."""

from typing import Any

import numpy as np

from gcl_env.chance import Chance, below, take_one, uniform
from gcl_env.core.kernels.arrays import Floats, Ints, Keys
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.adjacency import Members
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.imitation.fermi_table import FermiRule, chance_to_copy, fermi_rule


def with_one_stranger_each(state: SocietyState, chance: Chance) -> SocietyState:
    """A copy in which each agent's one link leads to a uniform other agent, or to itself if it is alone."""
    (starts, rows), shown = state.members, state.copy()
    first, population = starts[state.run], state.population[state.run]
    own_place: Any = np.empty_like(rows)
    own_place[rows] = np.arange(len(rows))
    steps = 1 + chance.integers(state, "stranger", population - 1)
    shown.neighbor = rows[first + (own_place - first + steps) % population].astype(np.uint32)
    return shown


def first_of_all_to_pass(state: SocietyState, chance: Chance) -> Ints:
    """For each agent, a uniform one of all others who pass the Fermi rule, or itself if none does."""
    payoff, rule = state.in_units(state.cumulative_payoff), fermi_rule(state.params)
    return _first_to_pass(_richest_first(state), payoff, rule, chance.keys(state, "imitation"))


def best_of_all(state: SocietyState, chance: Chance) -> Ints:
    """For each agent, a uniform one of the best paid, or itself if it is among them."""
    return _best(_richest_first(state), state.cumulative_payoff, chance.keys(state, "imitation"))


def _richest_first(state: SocietyState) -> Members:
    return Members(np.append(0, state.population.cumsum()), np.lexsort((-state.cumulative_payoff, state.run)))


@kernel
def _first_to_pass(ranking: Members, payoff: Floats, rule: FermiRule, keys: Keys) -> Ints:
    """Trying the others in random order until one passes picks a uniform one of those that would pass."""
    model = np.arange(len(payoff))
    for run in range(len(ranking.starts) - 1):
        ranked = ranking.rows[ranking.starts[run] : ranking.starts[run + 1]]
        pool, n_hopeful = ranked.copy(), 0
        for agent in ranked:
            # Leaving out those who can never pass keeps this from being quadratic when K is 0.
            while n_hopeful < len(ranked):
                lead = payoff[ranked[n_hopeful]] - payoff[agent]
                if not chance_to_copy(lead, rule) > 0:
                    break
                n_hopeful += 1
            for left in range(n_hopeful, 0, -1):
                other = take_one(pool, left, keys[agent])
                lead = payoff[other] - payoff[agent]
                if other != agent and uniform(keys[agent], -left) < chance_to_copy(lead, rule):
                    model[agent] = other
                    break
    return model


@kernel
def _best(ranking: Members, payoff: Floats, keys: Keys) -> Ints:
    model = np.arange(len(payoff))
    for run in range(len(ranking.starts) - 1):
        ranked, n_best = ranking.rows[ranking.starts[run] : ranking.starts[run + 1]], 0
        for agent in ranked:
            if payoff[agent] == payoff[ranked[0]]:
                n_best += 1
            else:
                model[agent] = ranked[below(keys[agent], 0, n_best)]
    return model
