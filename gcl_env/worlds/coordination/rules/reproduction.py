"""Reproduction: who has a child, which children fit under the caps, and what they inherit."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, all_keys, below, uniform
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, totals_by_run, unsigned, where_true
from gcl_env.core.kernels.compiling import brief_kernel, inlined, kernel
from gcl_env.worlds.coordination.model.adjacency import NO_EDGES, NO_ROWS, Edges
from gcl_env.worlds.coordination.model.change import NO_CHANGE, Change
from gcl_env.worlds.coordination.model.labels import draw_labels
from gcl_env.worlds.coordination.model.state import SocietyState, SomeAgents
from gcl_env.worlds.coordination.rules.attachment import Attachment
from gcl_env.worlds.coordination.rules.strategies import inherited_strategy

Newcomers = tuple[Ints, Ints, int]
"""Each child's run, the row of the child on each new edge, and the row of the first child."""
Caps = tuple[Ints, Ints, Ints, int]
"""Each run's population and its cap, and each run's edges and their cap."""


class Growth(NamedTuple):
    """How societies may grow. The arrays have an entry for each run, which its first graph settles."""

    max_agents: Ints
    max_edges: int
    links_per_child: Ints
    weight_of_child: Floats | None
    """What each link of a child weighs: the median size of the founders' weights."""


@inlined
def fitness(payoff: Any, total: Any, population: Any) -> Any:
    """θ_i, from the agent's cumulative payoff E_i, its society's total S = Σ E_j, and the population n."""
    if total == 0:
        return 0.0
    share = payoff / total  # P_i, Eq. 1
    if payoff >= 0:  # Eq. 2
        return share if total > 0 else 1 / population - share
    return share if total < 0 and abs(payoff) <= abs(total) else 0.0  # Eq. 3


def births(state: SocietyState, attachment: Attachment, growth: Growth, chance: Chance) -> Change:
    """This generation's children and their links. Those that do not fit are counted in `state`."""
    payoff, keys = state.in_units(state.cumulative_payoff), chance.key_source(state, "birth")
    rows = _choose_parents(payoff, state.population, state.params.birth_rate, keys)
    if len(rows) == 0:
        return NO_CHANGE
    parents = state.some(rows)
    partners: Ints
    children: Ints
    if state.is_well_mixed:  # Each child gets a loop, which stands for whoever it meets.
        partners = children = np.arange(len(payoff), len(payoff) + len(rows))
    else:
        partners, children = attachment.edges(state, parents, growth.links_per_child, chance)

    newcomers = parents.run, NO_ROWS if state.is_well_mixed else children, len(payoff)
    caps = state.population, growth.max_agents, state.n_edges, growth.max_edges
    if not _all_fit(newcomers, caps):  # Only now does their order matter.
        fits = _admit(chance.keys(parents, "queue").argsort(), newcomers, caps)
        state.births_refused = state.births_refused + np.bincount(parents.run[~fits], minlength=len(state.n_edges))
        if not fits.any():
            return NO_CHANGE
        new_row, is_kept = len(payoff) + fits.cumsum() - 1, fits[children - len(payoff)]
        parents, children = state.some(rows[fits]), new_row[children[is_kept] - len(payoff)]
        partners = children if state.is_well_mixed else partners[is_kept]

    columns = inheritance(state, parents.row, parents, "mutation", chance)
    columns |= new_labels(state, parents, "labels of child", chance)
    weights = None if growth.weight_of_child is None else growth.weight_of_child[state.run[partners]]
    return Change(NO_ROWS, columns, NO_EDGES, Edges(partners, children), None, weights)


def inheritance(state: SocietyState, parents: Ints, agents: SomeAgents, purpose: str, chance: Chance) -> dict[str, Any]:
    """A child has its parent's run and zeal, and its parent's behavior and strategy unless they mutate.

    Each child draws from the key of one of these `agents`.
    """
    params, keys = state.params, chance.key_source(agents, purpose)
    behavior = _mutated(state.behavior, parents, params.mutation_rate, params.n_actions, keys)
    columns = {"run": agents.run, "parent": parents, "behavior": behavior}
    if state.group is not None or state.traits is not None:
        columns |= inherited_strategy(state, parents, agents, purpose, chance)
    if state.fixed_action is not None:
        fixed = columns["fixed_action"] = state.fixed_action[parents]
        columns["behavior"] = np.where(fixed == NONE, behavior, fixed)
    return columns


def new_labels(state: SocietyState, agents: SomeAgents, purpose: str, chance: Chance) -> dict[str, Any]:
    """Private labels for one newborn of each of these agents, if the world has them."""
    if state.true_action is None:
        return {}
    true_action, own_label = draw_labels(chance.keys(agents, purpose), state.params.n_actions)
    return {"true_action": true_action, "own_label": own_label}


@kernel
def _choose_parents(payoff: Floats, population: Ints, birth_rate: float, source: KeySource) -> Ints:
    """Each agent has a child with the chance birth_rate · θ."""
    _, _, run, _ = source
    keys, theta, has_child = all_keys(source), all_fitness(payoff, run, population), np.empty(len(run), np.bool_)
    for agent in range(len(run)):
        has_child[agent] = uniform(keys[agent], 0) < birth_rate * theta[agent]
    return where_true(has_child).astype(np.int64)


@kernel
def all_fitness(payoff: Floats, run: Ints, population: Ints) -> Floats:
    totals = totals_by_run(payoff, run, len(population))
    theta = np.empty(len(run))
    if len(population) == 1:  # A lone run needs no lookups.
        for agent in range(len(run)):
            theta[agent] = fitness(payoff[agent], totals[0], np.float64(population[0]))
        return theta
    total, n = np.empty(len(run)), np.empty(len(run))
    for agent in range(len(run)):
        total[agent], n[agent] = totals[unsigned(run[agent])], population[unsigned(run[agent])]
    for agent in range(len(run)):  # With the lookups done, this loop becomes vector instructions.
        theta[agent] = fitness(payoff[agent], total[agent], n[agent])
    return theta


@brief_kernel
def _all_fit(newcomers: Newcomers, caps: Caps) -> bool:
    (run, children, first_child), (population, max_agents, n_edges, max_edges) = newcomers, caps
    population, n_edges, all_fit = population.copy(), n_edges.copy(), True
    for edge in range(len(children)):
        n_edges[unsigned(run[unsigned(children[edge] - first_child)])] += 1
    for child in range(len(run)):
        society = unsigned(run[child])
        population[society] += 1
        all_fit &= (population[society] <= max_agents[society]) & (n_edges[society] <= max_edges)
    return all_fit


@kernel
def _admit(queue: Ints, newcomers: Newcomers, caps: Caps) -> Bools:
    """Take the children in the order of `queue`, each if it still fits under both caps."""
    (run, children, first_child), (population, max_agents, n_edges, max_edges) = newcomers, caps
    population, n_edges = population.copy(), n_edges.copy()
    fits, n_links = np.zeros(len(queue), np.bool_), np.zeros(len(queue), np.int64)
    for child in children:
        n_links[child - first_child] += 1
    for child in queue:
        society = run[child]
        if population[society] < max_agents[society] and n_edges[society] + n_links[child] <= max_edges:
            fits[child] = True
            population[society] += 1
            n_edges[society] += n_links[child]
    return fits


@brief_kernel
def _mutated(behavior: Ints, parents: Ints, mutation_rate: float, n_actions: int, source: KeySource) -> Ints:
    keys, inherited = all_keys(source), np.empty(len(parents), np.int32)
    for child in range(len(parents)):
        mutates = uniform(keys[child], 0) < mutation_rate
        inherited[child] = below(keys[child], 1, n_actions) if mutates else behavior[parents[child]]
    return inherited
