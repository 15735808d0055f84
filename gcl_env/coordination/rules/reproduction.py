"""Reproduction: who has a child, which children fit under the caps, and what they inherit."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, all_keys, below, uniform
from gcl_env.coordination.model.labels import draw_labels
from gcl_env.coordination.model.state import SocietyState, unless_fixed
from gcl_env.coordination.model.units import all_in_units
from gcl_env.coordination.rules.attachment import Parents
from gcl_env.kernels.arrays import NONE, Array, Bools, Floats, Ints, at, totals_by_run
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.networks.graph import with_children

if TYPE_CHECKING:
    from gcl_env.coordination.world import Coordination


class Growth(NamedTuple):
    """For each run, what its first graph settles about its growth."""

    max_agents: Ints
    links_per_child: Ints


@inlined
def fitness(payoff: Any, total: Any, population: Any) -> Any:
    """θ_i of Eq. 2 and 3, from E_i, S = Σ E_j and n."""
    if total == 0:
        return 0.0
    share = payoff / total  # P_i, Eq. 1
    if payoff >= 0:
        return share if total > 0 else 1 / population - share
    return share if total < 0 and abs(payoff) <= abs(total) else 0.0


def reproduce(state: SocietyState, world: "Coordination", growth: Growth, chance: Chance) -> None:
    """Add this generation's children to `state`."""
    keys = chance.key_source(state, "birth")
    payoff = all_in_units(state.cumulative_payoff, state.unit)
    rows = _choose_parents(state.run, payoff, state.population, world.birth_rate, keys)
    if len(rows) == 0:
        return
    parents = Parents(state.generation, rows, state.run[rows], state.number[rows])
    starts, partners = world.attachment.partners(state, parents, growth.links_per_child[parents.run], chance)

    caps = state.population, growth.max_agents, state.n_edges, world.max_edges
    fits, n_edges, n_refused = _admit(np.arange(len(rows)), parents.run, starts, *caps)
    if n_refused:  # Only now does the order matter, and it is random.
        fits, n_edges, _ = _admit(chance.keys(parents, "queue").argsort(), parents.run, starts, *caps)
        state.births_refused = state.births_refused + np.bincount(parents.run[~fits], minlength=len(n_edges))
        if not fits.any():
            return
        parents = Parents(state.generation, rows[fits], parents.run[fits], parents.number[fits])
        n_links = np.diff(starts)
        starts, partners = np.append(0, n_links[fits].cumsum()), partners[fits.repeat(n_links)]

    state.n_edges = n_edges
    state.offsets, state.neighbor, state.link_id, state.link_reward = with_children(
        state.offsets, state.neighbor, state.link_id, state.link_reward, starts, partners
    )
    _add_children(state, parents, world, chance)


def _add_children(state: SocietyState, parents: Parents, world: "Coordination", chance: Chance) -> None:
    state.population, state.run, state.number, state.parent = _enroll(
        parents.row, state.population, state.run, state.number, state.parent
    )
    state.behavior, state.played, state.met_other_action, state.reward, state.cumulative_payoff = _inherit(
        parents.row, state.behavior, state.played, state.met_other_action, state.reward, state.cumulative_payoff,
        world.mutation_rate, world.n_actions, chance.key_source(parents, "mutation"),
    )  # fmt: skip
    if state.fixed_action is not None:
        state.fixed_action = np.concatenate([state.fixed_action, state.fixed_action[parents.row]])
        state.behavior = unless_fixed(state, state.behavior)
    if state.true_action is not None and state.own_label is not None:
        true_action, own_label = draw_labels(chance.keys(parents, "labels of child"), world.n_actions)
        state.true_action = np.concatenate([state.true_action, true_action])
        state.own_label = np.concatenate([state.own_label, own_label])


@kernel
def _choose_parents(run: Ints, payoff: Floats, population: Ints, birth_rate: float, source: KeySource) -> Ints:
    keys, total = all_keys(source), totals_by_run(payoff, run, len(population))
    parents, n_parents = np.empty(len(run), np.int64), 0
    for agent in range(len(run)):
        theta = fitness(payoff[agent], total[at(run[agent])], population[at(run[agent])])
        if uniform(keys[agent], 0) < birth_rate * theta:
            parents[n_parents] = agent
            n_parents += 1
    return parents[:n_parents]


@kernel
def _admit(
    queue: Ints, run: Ints, starts: Ints, population: Ints, max_agents: Ints, n_edges: Ints, max_edges: int
) -> tuple[Bools, Ints, int]:
    """Take the children in the order of `queue`, each if it still fits under both caps. Also counts the others."""
    fits, population, n_edges, n_refused = np.zeros(len(queue), np.bool_), population.copy(), n_edges.copy(), 0
    for child in queue:
        society, n_links = run[child], starts[child + 1] - starts[child]
        if population[society] < max_agents[society] and n_edges[society] + n_links <= max_edges:
            fits[child] = True
            population[society] += 1
            n_edges[society] += n_links
        else:
            n_refused += 1
    return fits, n_edges, n_refused


@kernel
def _enroll(parents: Ints, population: Ints, run: Ints, number: Ints, parent: Ints) -> tuple[Ints, ...]:
    first, born, population = len(run), len(parents), population.copy()
    run, number, parent = _longer(run, born, 0), _longer(number, born, 0), _longer(parent, born, 0)
    for child in range(born):
        society = run[parents[child]]
        run[first + child], parent[first + child] = society, parents[child]
        number[first + child] = population[society]
        population[society] += 1
    return population, run, number, parent


@kernel
def _inherit(
    parents: Ints, behavior: Ints, played: Ints, met_other: Bools, reward: Floats, payoff: Floats,
    mutation_rate: float, n_actions: int, source: KeySource,
) -> tuple[Ints, Ints, Bools, Floats, Floats]:  # fmt: skip
    """A child has its parent's behavior or, if it mutates, a uniform one. It has not played or earned."""
    first, born, keys = len(behavior), len(parents), all_keys(source)
    behavior = _longer(behavior, born, 0)
    for child in range(born):
        mutates = uniform(keys[child], 0) < mutation_rate
        behavior[first + child] = below(keys[child], 1, n_actions) if mutates else behavior[parents[child]]
    played, met_other = _longer(played, born, NONE), _longer(met_other, born, False)
    return behavior, played, met_other, _longer(reward, born, 0), _longer(payoff, born, 0)


@kernel
def _longer(per_agent: Array, born: int, fill: int) -> Array:
    longer: Any = np.empty(len(per_agent) + born, per_agent.dtype)
    for agent in range(len(per_agent)):
        longer[agent] = per_agent[agent]
    for child in range(born):
        longer[len(per_agent) + child] = fill
    return longer
