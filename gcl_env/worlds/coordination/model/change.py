"""How a society changes. Rules return a `Change`, and `apply` is the only code that moves agents or links."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import brief_kernel
from gcl_env.worlds.coordination.model.adjacency import NO_EDGES, NO_ROWS, Edges
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.model.splicing import (
    EdgeCounts,
    lost_links,
    new_rows,
    renumber,
    room_for_links,
    spliced,
)
from gcl_env.worlds.coordination.model.state import AGENT_COLUMNS, LINK_COLUMNS, SocietyState


class Change(NamedTuple):
    """Agents are given by their rows before the change. Newborn c counts as the row `state.n_agents + c`."""

    deaths: Ints = NO_ROWS
    """In rising order. Their links go with them."""
    births: Mapping[str, Any] = MappingProxyType({"run": NO_ROWS})
    """The newborns' entries, by column. `run` is needed, and other columns default to their declared fill."""
    cut: Edges = NO_EDGES
    join: Edges = NO_EDGES
    """Edges that do not exist yet, between agents of one run who outlive the change."""
    params: Params | None = None
    weights: Floats | None = None
    """Those of the edges in `join`, if the world has weights."""


NO_CHANGE = Change()


_IMPLIED_BY_GROWTH = [
    name for name, column in (AGENT_COLUMNS | LINK_COLUMNS).items() if column.implied and name != "link_reward"
]


def apply(state: SocietyState, change: Change) -> SocietyState:
    """The state after the change."""
    if change is NO_CHANGE:
        return state
    dead, births, cut, join, params, weights = change
    after, n_before, n_newborns, n_joined = state.copy(), len(state.run), len(births["run"]), len(join.one)
    after.params, stored = params or state.params, vars(after)
    has_losses = len(dead) or len(cut.one)
    if not (has_losses or n_newborns or n_joined):
        return after
    if has_losses or (n_joined and join.other[join.other.argmin()] < n_before):  # It is more than growth.
        stored |= {name: getattr(state, name) for name in _IMPLIED_BY_GROWTH if name not in stored}

    if n_newborns:
        _add_agents(after, births)
    if state.is_relinked is None:
        after.is_relinked = np.zeros(n_before + n_newborns, bool)
    elif not n_newborns:
        after.is_relinked = state.is_relinked.copy()
    after.n_edges = state.n_edges.copy()
    counts, lost = (after.run, after.n_edges, after.is_relinked), NO_ROWS

    if has_losses:
        lost, after.offsets = lost_links(state.adjacency, dead, *cut, counts)
        after.free_link_ids = np.concatenate([state.free_link_ids, state.link_id[lost]])
    gaps, new_links = _add_links(after, join, weights, counts) if n_joined or n_newborns else (NO_ROWS, {})
    for name in LINK_COLUMNS.keys() & stored.keys():
        stored[name] = spliced(stored[name], lost, gaps, new_links.get(name, LINK_COLUMNS[name].filler))
    if len(dead):
        _remove_agents(after, dead)
    return after


def _add_agents(state: SocietyState, births: Mapping[str, Any]) -> None:
    """The newborns get their identities, and the last rows."""
    newborns, run, stored = {**births}, births["run"], vars(state)
    if "agent_id" in stored:
        newborns["agent_id"] = state.n_born.sum() + np.arange(len(run))
        if "parent" in births:
            newborns["parent_number"] = np.where(births["parent"] == NONE, NONE, state.number[births["parent"]])
    state.n_born, state.population = state.n_born.copy(), state.population.copy()
    newborns["number"] = _enroll(run, state.n_born, state.population)
    newborns.setdefault("node", newborns["number"])
    newborns["joined"] = state.acted.generation if state.acted else 0

    size, elders, young = len(state.run) + len(run), slice(len(state.run)), slice(len(state.run), None)
    for name in AGENT_COLUMNS.keys() & stored.keys():
        old = stored[name]
        new = stored[name] = np.empty(size if old.ndim == 1 else (size, old.shape[1]), old.dtype)
        new[elders], new[young] = old, newborns[name] if name in newborns else AGENT_COLUMNS[name].filler


def _add_links(
    state: SocietyState, join: Edges, weights: Floats | None, counts: EdgeCounts
) -> tuple[Ints, dict[str, Any]]:
    """Make room for the new links, and return their positions and their entries by column."""
    reused_ids, first_new_id = state.take_link_ids(len(join.one) * (1 if state.is_well_mixed else 2))
    room = room_for_links(state.offsets, *join, counts, reused_ids, first_new_id)
    state.offsets, gaps, owner, neighbor, link_id, edge = room
    new_links = {"neighbor": neighbor, "link_id": link_id} | ({} if weights is None else {"weight": weights[edge]})
    state.order_new_links(owner, neighbor, new_links.get("weight"))
    if state.stores("link_number"):
        state.links_made = state.links_made.copy()
        new_links["link_number"] = _number_links(owner, state.links_made)
    return gaps, new_links


def _remove_agents(state: SocietyState, dead: Ints) -> None:
    """The dead have no links left, and the per-link arrays are new ones, which nobody else holds."""
    new_row, stored = new_rows(dead, len(state.run)), vars(state)
    state.population = state.population - np.bincount(state.run[dead], minlength=len(state.population))
    state.offsets = spliced(state.offsets, dead, NO_ROWS, NO_ROWS)
    for name in AGENT_COLUMNS.keys() & stored.keys():
        old = stored[name]
        stored[name] = spliced(old, dead, NO_ROWS, old) if old.ndim == 1 else np.delete(old, dead, axis=0)
        if AGENT_COLUMNS[name].holds_rows:
            renumber(stored[name], new_row)
    for name in LINK_COLUMNS.keys() & stored.keys():
        if LINK_COLUMNS[name].holds_rows:
            renumber(stored[name], new_row)


@brief_kernel
def _enroll(run: Ints, n_born: Ints, population: Ints) -> Ints:
    """Count the newborns into the last two arrays, and return their numbers."""
    number = np.empty(len(run), np.int32)
    for child in range(len(run)):
        society = unsigned(run[child])
        number[child] = n_born[society]
        n_born[society] += 1
        population[society] += 1
    return number


@brief_kernel
def _number_links(owner: Ints, links_made: Ints) -> Ints:
    """Count the new links of these owners into `links_made`, and return their numbers."""
    number = np.empty(len(owner), np.int32)
    for link in range(len(owner)):
        number[link] = links_made[unsigned(owner[link])]
        links_made[unsigned(owner[link])] += 1
    return number
