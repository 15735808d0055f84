"""How a society changes. Rules return a `Change`, and `apply` is the only code that moves agents or links."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from gcl_env.coordination.model.adjacency import NO_EDGES, NO_ROWS, Edges
from gcl_env.coordination.model.params import Params
from gcl_env.coordination.model.splicing import lost_links, room_for_links, spliced
from gcl_env.coordination.model.state import AGENT_COLUMNS, LINK_COLUMNS, SocietyState
from gcl_env.kernels.arrays import NONE, Ints, gathered
from gcl_env.kernels.compiling import kernel


class Change(NamedTuple):
    """Agents are given by their rows before the change. Newborn c counts as the row `state.n_agents + c`."""

    deaths: Ints = NO_ROWS
    """Their links go with them."""
    births: Mapping[str, Any] = MappingProxyType({"run": NO_ROWS})
    """The newborns' entries, by column. `run` is needed, and other columns default to their declared fill."""
    cut: Edges = NO_EDGES
    join: Edges = NO_EDGES
    """Edges that do not exist yet, between agents of one run who outlive the change."""
    params: Params | None = None


NO_CHANGE = Change()


def apply(state: SocietyState, change: Change) -> SocietyState:
    """The state after the change."""
    if change is NO_CHANGE:
        return state
    after = state.copy()
    after.params = change.params or state.params
    has_losses = len(change.deaths) or len(change.cut.one)
    if not (has_losses or len(change.births["run"]) or len(change.join.one)):
        return after
    joined = change.join.other
    if has_losses or (len(joined) and joined[joined.argmin()] < state.n_agents):  # It is more than growth.
        after.store_implied_columns()
        after.paid_under = None

    newborns, lost, join, survivors, new_row = _newborns(after, change.births), NO_ROWS, change.join, None, None
    if has_losses:
        is_dead = np.zeros(state.n_agents, bool)
        is_dead[change.deaths] = True
        lost, after.offsets = lost_links(state.adjacency, is_dead, change.cut)
        if not state.is_well_mixed:
            lost_ends = np.bincount(state.run[state.neighbor[lost]], minlength=len(state.n_edges))
            after.n_edges = state.n_edges - lost_ends // 2
        after.free_link_ids = np.concatenate([after.free_link_ids, state.link_id[lost]])
    if len(change.deaths):
        survivors = np.flatnonzero(~is_dead)
        after.population = after.population - np.bincount(state.run[is_dead], minlength=len(after.population))
        new_row = _new_rows(survivors, state.n_agents, len(newborns["run"]))
        join = Edges(new_row[join.one].astype(np.int64), new_row[join.other].astype(np.int64))
    _move_agents(after, survivors, newborns, new_row)
    _move_links(after, lost, join, new_row)
    return after


def _newborns(state: SocietyState, births: Mapping[str, Any]) -> dict[str, Any]:
    """Their entries, completed by their identities. They are counted in `state`."""
    newborns, run = dict(births), births["run"]
    if len(run):
        if state.stores("agent_id"):
            newborns["agent_id"] = state.n_born.sum() + np.arange(len(run))
            if "parent" in births:
                newborns["parent_number"] = np.where(births["parent"] == NONE, NONE, state.number[births["parent"]])
        newborns["number"], state.n_born, state.population = _enroll(run, state.n_born, state.population)
        newborns.setdefault("node", newborns["number"])
    return newborns


def _new_rows(survivors: Ints, n_agents: int, n_newborns: int) -> Ints:
    """By old row, the new one. The dead get -1, and so does -1, which reads the spare last entry."""
    new_row = np.full(n_agents + n_newborns + 1, NONE, np.int32)
    new_row[survivors] = np.arange(len(survivors))
    new_row[n_agents:-1] = len(survivors) + np.arange(n_newborns)
    return new_row


def _move_agents(state: SocietyState, survivors: Ints | None, newborns: dict[str, Any], new_row: Ints | None) -> None:
    n_newborns = len(newborns["run"])
    if survivors is None and not n_newborns:
        return
    n_kept, stored = state.n_agents if survivors is None else len(survivors), vars(state)
    size = n_kept + n_newborns
    for name in AGENT_COLUMNS.keys() & stored.keys():
        column, old = AGENT_COLUMNS[name], stored[name]
        new = np.empty(size if old.ndim == 1 else (size, *old.shape[1:]), old.dtype)
        new[:n_kept] = old if survivors is None else old.take(survivors, axis=0)
        new[n_kept:] = newborns.get(name, column.fill)
        stored[name] = new_row[new] if new_row is not None and column.holds_rows else new


def _move_links(state: SocietyState, lost: Ints, join: Edges, new_row: Ints | None) -> None:
    state.offsets, gaps, neighbor, ends = room_for_links(state.offsets, state.n_agents, join)
    new_links = {"neighbor": neighbor, "link_id": _take_link_ids(state, ends)}
    if not state.is_well_mixed:
        state.n_edges = state.n_edges + np.bincount(state.run[join.one], minlength=len(state.n_edges))
    if state.stores("link_number"):
        owner = np.concatenate(join)[ends]
        state.links_made = state.links_made + np.bincount(owner, minlength=state.n_agents).astype(np.int32)
        new_links["link_number"] = (state.links_made[owner] - (state.offsets[owner + 1] - gaps)).astype(np.int32)

    stored = vars(state)
    for name in LINK_COLUMNS.keys() & stored.keys():
        column, old = LINK_COLUMNS[name], stored[name]
        if new_row is not None and column.holds_rows:
            old = gathered(new_row.view(old.dtype), old)
        stored[name] = spliced(old, lost, gaps, new_links.get(name, column.filler))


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
    state.link_id_reused_at = reused_at
    return np.concatenate([reused, np.arange(first, state.link_capacity, dtype=np.uint32)])[ends]


@kernel
def _enroll(run: Ints, n_born: Ints, population: Ints) -> tuple[Ints, Ints, Ints]:
    number, n_born, population = np.empty(len(run), np.int32), n_born.copy(), population.copy()
    for child, society in enumerate(run):
        number[child] = n_born[society]
        n_born[society] += 1
        population[society] += 1
    return number, n_born, population
