"""Deaths, and the successors who take the places of the dead."""

from typing import Any

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.core.kernels.arrays import NONE, Floats, Ints, Keys
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.adjacency import Edges, links_of_all
from gcl_env.worlds.coordination.model.change import NO_CHANGE, Change
from gcl_env.worlds.coordination.model.state import SocietyState, SomeAgents
from gcl_env.worlds.coordination.rules.reproduction import all_fitness, inheritance, new_labels
from gcl_env.worlds.coordination.rules.strategies import fresh_traits


def deaths(state: SocietyState, successor: str, chance: Chance) -> Change:
    """Each agent dies with the chance `death_rate`."""
    if not state.params.death_rate:
        return NO_CHANGE
    dead = state.some(np.flatnonzero(chance.uniform(state, "death") < state.params.death_rate))
    if len(dead.row) == 0:
        return NO_CHANGE
    if successor == "none":
        return Change(deaths=dead.row)
    columns = _strangers(state, dead, chance)
    if successor == "child":
        parents = _parents(state, dead, chance)
        children = inheritance(state, parents, dead, "mutation of heir", chance)
        columns = {name: np.where(parents == NONE, held.T, children[name].T).T for name, held in columns.items()}
    columns |= {"node": state.node[dead.row]} | new_labels(state, dead, "labels of heir", chance)
    join, weights = _links_of_heirs(state, dead.row)
    return Change(deaths=dead.row, births=columns, join=join, weights=weights)


def _strangers(state: SocietyState, dead: SomeAgents, chance: Chance) -> dict[str, Any]:
    """A stranger has a uniform behavior and new traits. In a mixed society it joins the dead agent's group."""
    behavior = chance.integers(dead, "behavior of heir", state.params.n_actions)
    columns = {"run": dead.run, "parent": np.full(len(dead.row), NONE), "behavior": behavior}
    fixed = np.full(len(dead.row), NONE)
    if state.group is not None and state.group_action is not None:
        columns["group"] = state.group[dead.row]
        fixed = state.group_action[columns["group"]]
    if state.fixed_action is not None:
        columns |= {"fixed_action": fixed, "behavior": np.where(fixed == NONE, behavior, fixed)}
    return columns | fresh_traits(state, dead, "trait of heir", chance)


def _parents(state: SocietyState, dead: SomeAgents, chance: Chance) -> Ints:
    """For each of the dead, a neighbor drawn by its fitness θ and its weight, or -1 if it has no neighbor."""
    keys = chance.keys(dead, "parent of heir")
    theta = all_fitness(state.in_units(state.cumulative_payoff), state.run, state.population)
    if not state.is_well_mixed:
        return _draw_neighbors(state.offsets, state.neighbor, state.weight, dead.row, theta, keys)
    members = state.members
    return _draw_others(members.starts, members.rows, dead.run, dead.row, theta, keys)


def _links_of_heirs(state: SocietyState, dead: Ints) -> tuple[Edges, Floats | None]:
    holder = np.arange(state.n_agents)
    holder[dead] = state.n_agents + np.arange(len(dead))
    links, owner = links_of_all(state.offsets, dead)
    other = state.neighbor[links]
    once = (holder[other] == other) | (owner <= other)  # An edge between two of the dead is listed by both.
    return Edges(holder[other[once]], holder[owner[once]]), None if state.weight is None else state.weight[links[once]]


@kernel
def _draw_neighbors(
    offsets: Ints, neighbor: Ints, weight: Floats | None, dead: Ints, theta: Floats, keys: Keys
) -> Ints:
    parents = np.empty(len(dead), np.int64)
    for place, agent in enumerate(dead):
        circle = neighbor[offsets[agent] : offsets[agent + 1]]
        sizes = np.ones(len(circle)) if weight is None else np.abs(weight[offsets[agent] : offsets[agent + 1]])
        running = np.cumsum(sizes * theta[circle])
        drawn = _draw(running if len(circle) and running[-1] else np.cumsum(sizes), NONE, keys[place])
        parents[place] = NONE if drawn == NONE else circle[drawn]
    return parents


@kernel
def _draw_others(starts: Ints, rows: Ints, run: Ints, dead: Ints, theta: Floats, keys: Keys) -> Ints:
    """In a well-mixed society, everyone else is a neighbor."""
    parents, running = np.empty(len(dead), np.int64), theta[rows]
    for society in range(len(starts) - 1):
        for place in range(starts[society] + 1, starts[society + 1]):
            running[place] += running[place - 1]
    for place, agent in enumerate(dead):
        first, end = starts[run[place]], starts[run[place] + 1]
        drawn = _draw(running[first:end], np.searchsorted(rows[first:end], agent), keys[place])
        parents[place] = NONE if drawn == NONE else rows[first + drawn]
    return parents


@kernel
def _draw(running: Floats, skipped: int, key: Any) -> int:
    """A place other than `skipped`, by the weights with this running sum. If all those are 0, a uniform one."""
    n_places = len(running) - (skipped != NONE)
    if n_places == 0:
        return NONE
    gap_start = running[skipped - 1] if skipped > 0 else 0.0
    gap_end = running[skipped] if skipped != NONE else 0.0
    total = gap_start + (running[-1] - gap_end)
    if total == 0:
        place = below(key, 0, n_places)
        return place + (0 <= skipped <= place)
    point = uniform(key, 0) * total
    point = point if point < gap_start else gap_end + (point - gap_start)
    return min(np.searchsorted(running, point, "right"), len(running) - 1)
