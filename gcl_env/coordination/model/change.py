"""How a society changes. Rules return a `Change`, and `apply` is the only code that moves agents or links."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from gcl_env.coordination.model.adjacency import NO_EDGES, NO_ROWS, Adjacency, Edges
from gcl_env.coordination.model.params import Params
from gcl_env.coordination.model.splicing import lost_links, new_rows, renumber, room_for_links, spliced
from gcl_env.coordination.model.state import AGENT_COLUMNS, LINK_COLUMNS, SocietyState
from gcl_env.kernels.arrays import NONE, Ints, at
from gcl_env.kernels.compiling import kernel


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


NO_CHANGE = Change()


_IMPLIED_BY_GROWTH = [
    name for name, column in (AGENT_COLUMNS | LINK_COLUMNS).items() if column.implied and name != "link_reward"
]


def apply(state: SocietyState, change: Change) -> SocietyState:
    """The state after the change."""
    if change is NO_CHANGE:
        return state
    dead, births, cut, join, params = change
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
        after.is_relinked[n_before:] = True
    elif not n_newborns:
        after.is_relinked = state.is_relinked.copy()

    lost = NO_ROWS
    if has_losses:
        lost, after.offsets = lost_links(state.adjacency, dead, cut, after.is_relinked)
        after.free_link_ids = np.concatenate([state.free_link_ids, state.link_id[lost]])
        if not state.is_well_mixed:
            after.n_edges = _counted(2 * state.n_edges, state.run, state.neighbor[lost].astype(np.int64), -1) // 2
    gaps, new_links = _add_links(after, join) if n_joined or n_newborns else (NO_ROWS, {})
    for name in LINK_COLUMNS.keys() & stored.keys():
        stored[name] = spliced(stored[name], lost, gaps, new_links.get(name, LINK_COLUMNS[name].filler))
    if len(dead):
        _remove_agents(after, dead)
    after.adjacency = Adjacency(after.offsets, after.neighbor)
    return after


def _add_agents(state: SocietyState, births: Mapping[str, Any]) -> None:
    """The newborns get their identities, and the last rows."""
    newborns, run, stored = {**births}, births["run"], vars(state)
    if "agent_id" in stored:
        newborns["agent_id"] = state.n_born.sum() + np.arange(len(run))
        if "parent" in births:
            newborns["parent_number"] = np.where(births["parent"] == NONE, NONE, state.number[births["parent"]])
    newborns["number"], state.n_born, state.population = _enroll(run, state.n_born, state.population)
    newborns.setdefault("node", newborns["number"])

    size = len(state.run) + len(run)
    elders, young = slice(len(state.run)), slice(len(state.run), None)
    for name in AGENT_COLUMNS.keys() & stored.keys():
        old = stored[name]
        new = stored[name] = np.empty(size if old.ndim == 1 else (size, *old.shape[1:]), old.dtype)
        new[elders], new[young] = old, newborns[name] if name in newborns else AGENT_COLUMNS[name].fill


def _add_links(state: SocietyState, join: Edges) -> tuple[Ints, dict[str, Any]]:
    """Make room for the new links, and return their positions and their entries by column."""
    state.offsets, gaps, neighbor, ends = room_for_links(state.offsets, *join, state.is_relinked)
    new_links = {"neighbor": neighbor, "link_id": _take_link_ids(state, ends)}
    if not state.is_well_mixed:
        state.n_edges = _counted(state.n_edges, state.run, join.one, 1)
    if state.stores("link_number"):
        new_links["link_number"], state.links_made = _number_links(np.concatenate(join)[ends], state.links_made)
    return gaps, new_links


def _remove_agents(state: SocietyState, dead: Ints) -> None:
    """The dead have no links left, and the per-link arrays are new ones, which nobody else holds."""
    new_row, stored = new_rows(dead, len(state.run)), vars(state)
    state.population = _counted(state.population, state.run, dead, -1)
    state.offsets = spliced(state.offsets, dead, NO_ROWS, NO_ROWS)
    for name in AGENT_COLUMNS.keys() & stored.keys():
        old = stored[name]
        stored[name] = spliced(old, dead, NO_ROWS, old) if old.ndim == 1 else np.delete(old, dead, axis=0)
        if AGENT_COLUMNS[name].holds_rows:
            renumber(stored[name], new_row)
    for name in LINK_COLUMNS.keys() & stored.keys():
        if LINK_COLUMNS[name].holds_rows:
            renumber(stored[name], new_row)


def _take_link_ids(state: SocietyState, ends: Ints) -> Ints:
    """An id for each of these ends. Freed ones come first, which keeps learners' tables as small as the society."""
    first, n_reused = state.link_capacity, min(len(ends), len(state.free_link_ids))
    state.link_capacity += len(ends) - n_reused
    if n_reused == 0:
        return ends + first
    reused, state.free_link_ids = state.free_link_ids[:n_reused], state.free_link_ids[n_reused:]
    state.moment += 1
    reused_at = np.zeros(state.link_capacity, np.int32)
    reused_at[: len(state.link_id_reused_at)], reused_at[reused] = state.link_id_reused_at, state.moment
    state.link_id_reused_at, state.link_ids_last_reused = reused_at, reused
    return np.concatenate([reused, np.arange(first, state.link_capacity, dtype=np.uint32)])[ends]


@kernel
def _enroll(run: Ints, n_born: Ints, population: Ints) -> tuple[Ints, Ints, Ints]:
    number, n_born, population = np.empty(len(run), np.int32), n_born.copy(), population.copy()
    for child in range(len(run)):
        society = at(run[child])
        number[child] = n_born[society]
        n_born[society] += 1
        population[society] += 1
    return number, n_born, population


@kernel
def _number_links(owner: Ints, links_made: Ints) -> tuple[Ints, Ints]:
    number, links_made = np.empty(len(owner), np.int32), links_made.copy()
    for link in range(len(owner)):
        number[link] = links_made[at(owner[link])]
        links_made[at(owner[link])] += 1
    return number, links_made


@kernel
def _counted(by_run: Ints, run: Ints, rows: Ints, step: int) -> Ints:
    """These counts, with `step` added to the run of each row."""
    by_run = by_run.copy()
    for place in range(len(rows)):
        by_run[at(run[at(rows[place])])] += step
    return by_run
