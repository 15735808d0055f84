"""Reproduction: who has a child, which children fit under the caps, and what they inherit."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, all_keys, below, uniform
from gcl_env.coordination.model.adjacency import Edges
from gcl_env.coordination.model.change import NO_CHANGE, Change
from gcl_env.coordination.model.labels import draw_labels
from gcl_env.coordination.model.state import SocietyState, SomeAgents
from gcl_env.coordination.rules.attachment import Attachment
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, gathered, totals_by_run, where_true
from gcl_env.kernels.compiling import inlined, kernel


class Growth(NamedTuple):
    """How societies may grow. The arrays have an entry for each run, which its first graph settles."""

    max_agents: Ints
    max_edges: int
    links_per_child: Ints


@inlined
def fitness(payoff: Any, total: Any, population: Any) -> Any:
    """θ_i, from E_i, S = Σ E_j and n."""
    if total == 0:
        return 0.0
    share = payoff / total  # P_i, Eq. 1
    if payoff >= 0:  # Eq. 2
        return share if total > 0 else 1 / population - share
    return share if total < 0 and abs(payoff) <= abs(total) else 0.0  # Eq. 3


def births(state: SocietyState, attachment: Attachment, growth: Growth, chance: Chance) -> Change:
    """This generation's children and their links. Those that do not fit are counted in `state`."""
    payoff, keys = state.in_units(state.cumulative_payoff), chance.key_source(state, "birth")
    rows = _choose_parents(state.run, payoff, state.population, state.params.birth_rate, keys)
    if len(rows) == 0:
        return NO_CHANGE
    parents = state.some(rows)
    n_links: Ints
    if state.is_well_mixed:
        n_links, partners = np.zeros(len(rows), np.int64), rows[:0]
    else:
        n_links, partners = attachment.partners(state, parents, growth.links_per_child[parents.run], chance)

    children, sizes = (parents.run, n_links), (state.population, state.n_edges)
    if not _all_fit(children, sizes, growth.max_agents, growth.max_edges):  # Only now does their order matter.
        fits = _admit(chance.keys(parents, "queue").argsort(), children, sizes, growth.max_agents, growth.max_edges)
        state.births_refused = state.births_refused + np.bincount(parents.run[~fits], minlength=len(state.n_edges))
        if not fits.any():
            return NO_CHANGE
        parents, n_links, partners = state.some(rows[fits]), n_links[fits], partners[fits.repeat(n_links)]

    child = np.arange(state.n_agents, state.n_agents + len(parents.row))
    join = Edges(child, child) if state.is_well_mixed else Edges(partners, child.repeat(n_links))
    traits = inheritance(state, parents.row, chance.key_source(parents, "mutation"))
    return Change(births=traits | new_labels(state, parents, "labels of child", chance), join=join)


def inheritance(state: SocietyState, parents: Ints, keys: KeySource) -> dict[str, Any]:
    """A child has its parent's run, group and zeal, and its parent's behavior unless it mutates."""
    behavior = _mutated(state.behavior[parents], state.params.mutation_rate, state.params.n_actions, keys)
    traits = {"run": state.run[parents], "parent": parents, "behavior": behavior}
    if state.group is not None:
        traits["group"] = state.group[parents]
    if state.fixed_action is not None:
        fixed = traits["fixed_action"] = state.fixed_action[parents]
        traits["behavior"] = np.where(fixed == NONE, behavior, fixed)
    return traits


def new_labels(state: SocietyState, agents: SomeAgents, purpose: str, chance: Chance) -> dict[str, Any]:
    """Private labels for one newborn of each of these agents, if the world has them."""
    if state.true_action is None:
        return {}
    true_action, own_label = draw_labels(chance.keys(agents, purpose), state.params.n_actions)
    return {"true_action": true_action, "own_label": own_label}


@kernel
def _choose_parents(run: Ints, payoff: Floats, population: Ints, birth_rate: float, source: KeySource) -> Ints:
    keys, theta = all_keys(source), all_fitness(payoff, run, population)
    has_child = np.empty(len(run), np.bool_)
    for agent in range(len(run)):
        has_child[agent] = uniform(keys[agent], 0) < birth_rate * theta[agent]
    return where_true(has_child).astype(np.int64)


@kernel
def all_fitness(payoff: Floats, run: Ints, population: Ints) -> Floats:
    totals, theta = totals_by_run(payoff, run, len(population)), np.empty(len(run))
    total, n = gathered(totals, run.view(np.uint32)), gathered(population.astype(np.float64), run.view(np.uint32))
    for agent in range(len(run)):  # With the lookups done, this loop becomes vector instructions.
        theta[agent] = fitness(payoff[agent], total[agent], n[agent])
    return theta


@kernel
def _all_fit(children: tuple[Ints, Ints], sizes: tuple[Ints, Ints], max_agents: Ints, max_edges: int) -> bool:
    return _admit(np.arange(len(children[0])), children, sizes, max_agents, max_edges).all()


@kernel
def _admit(
    queue: Ints, children: tuple[Ints, Ints], sizes: tuple[Ints, Ints], max_agents: Ints, max_edges: int
) -> Bools:
    """Take the children in the order of `queue`, each if it still fits under both caps."""
    (run, n_links), population, n_edges = children, sizes[0].copy(), sizes[1].copy()
    fits = np.zeros(len(queue), np.bool_)
    for child in queue:
        society = run[child]
        if population[society] < max_agents[society] and n_edges[society] + n_links[child] <= max_edges:
            fits[child] = True
            population[society] += 1
            n_edges[society] += n_links[child]
    return fits


@kernel
def _mutated(behavior: Ints, mutation_rate: float, n_actions: int, source: KeySource) -> Ints:
    keys = all_keys(source)
    for child in range(len(behavior)):
        if uniform(keys[child], 0) < mutation_rate:
            behavior[child] = below(keys[child], 1, n_actions)
    return behavior
