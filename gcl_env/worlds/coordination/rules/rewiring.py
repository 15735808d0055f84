"""Rewiring: an agent leaves one neighbor and links to someone else, so the number of edges stays the same."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.options import Catalog, Configured, option
from gcl_env.networks.generators.sets import add_edge, edge_set
from gcl_env.worlds.coordination.model.adjacency import NO_ROWS, Adjacency, Edges, Members, links_of_all
from gcl_env.worlds.coordination.model.change import NO_CHANGE, Change
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.weights import draw_place
from gcl_env.worlds.coordination.rules.own_rule import OwnRule

STAY, LEAVE_WORST, LEAVE_FIRST = range(3)
"""The second part of an action under `chosen`. LEAVE_FIRST + i moves the agent's link i, counted from its oldest."""
TRIES = 64
"""How often an agent looks for a stranger before it gives up and stays."""


class Moves(NamedTuple):
    """Each `agent` wants to leave the neighbor `left` for `joined`. All three are rows."""

    agent: Ints
    left: Ints
    joined: Ints


NO_MOVES = Moves(NO_ROWS, NO_ROWS, NO_ROWS)


class Rewiring(Configured, ABC):
    moves_links = True

    @abstractmethod
    def moves(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Moves:
        """The moves that agents want to make. None may lead to the agent itself, or to one of its neighbors."""

    def change(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Change:
        """All move at once. Where two would cut the same edge, or make the same one, a uniform one of them does."""
        if not self.moves_links:
            return NO_CHANGE
        agent, left, joined = self.moves(state, link_actions, chance)
        if len(agent) == 0:
            return NO_CHANGE
        if len(agent) > 1:
            allowed: Ints = np.argsort(chance.keys(state.some(agent), "first to move"), kind="stable")
            for other in left, joined:
                allowed = _first_on_each_edge(allowed, agent, other, edge_set(len(allowed)))
            agent, left, joined = agent[allowed], left[allowed], joined[allowed]
        weights = None if state.weight is None else state.weight[_links_between(state, agent, left)]
        return Change(cut=Edges(agent, left), join=Edges(agent, joined), weights=weights)


class Off(Rewiring):
    """Links stay where they are."""

    moves_links = False

    def moves(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Moves:
        return NO_MOVES


class _ToAStranger(Rewiring):
    to: Literal["friend", "anyone"] = option("friend", "where a link goes: to a neighbor's neighbor, or to anyone")

    def moves_of(self, state: SocietyState, agents: Ints, links: Ints, chance: Chance) -> Moves:
        """Find a new neighbor for each of these links."""
        if len(agents) == 0:
            return NO_MOVES
        movers = state.some(agents)
        keys, anyone = chance.keys(movers, "new neighbor"), state.members if self.to == "anyone" else None
        joined = _find_strangers(state.adjacency, state.running_size, agents, movers.run, anyone, keys)
        found = joined != NONE
        return Moves(agents[found], state.neighbor[links[found]].astype(np.int64), joined[found])

    def worst_links(self, state: SocietyState, agents: Ints, chance: Chance) -> tuple[Ints, Floats]:
        was_played = state.link_played if state.in_pairs else None
        keys = chance.keys(state.some(agents), "worst link")
        return _worst_links(state.offsets, state.link_rewards_of(agents), was_played, agents, keys)


class LeaveWorst(_ToAStranger):
    """Now and then an agent moves the link that paid it least, if that paid less than it could."""

    rate: float = option(0.1, "chance that an agent considers a move in a generation", ge=0, le=1)

    @property
    def moves_links(self) -> bool:  # type: ignore[override]
        return self.rate > 0

    def moves(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Moves:
        agents = np.flatnonzero(chance.uniform(state, "rewiring") < self.rate)
        links, paid = self.worst_links(state, agents, chance)
        least, best = state.params.ranges_by_role[0 if state.played_role is None else state.played_role[agents]].T
        if state.weight is not None and len(state.weight) and state.params.game.is_matrix:
            best = np.maximum(state.weight[links] * least, state.weight[links] * best)
        is_unhappy = paid < best
        return self.moves_of(state, agents[is_unhappy], links[is_unhappy], chance)


class Chosen(_ToAStranger):
    """The learner decides, through a second part of its action: 0 stays, 1 moves the worst link, 2 + i moves link i."""

    def moves(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Moves:
        if link_actions is None or len(agents := (link_actions != STAY).nonzero()[0]) == 0:
            return NO_MOVES
        link_actions = link_actions[agents]
        links, to_worst = state.offsets[agents] + (link_actions - LEAVE_FIRST), link_actions == LEAVE_WORST
        if np.count_nonzero(to_worst):
            links[to_worst] = self.worst_links(state, agents[to_worst], chance)[0]
        has_link = (links != NONE) & (links < state.offsets[agents + 1])
        return self.moves_of(state, agents[has_link], links[has_link], chance)


class OwnRewiring(OwnRule, Rewiring):
    """A user's function, which returns the moves of one society as rows of (agent, old neighbor, new neighbor)."""

    what = "rewiring rule"

    def moves(self, state: SocietyState, link_actions: Ints | None, chance: Chance) -> Moves:
        found: list[Ints] = [np.zeros((3, 0), np.int64)]
        for rows, _, given in self.call_for_each_run(state, chance, "rewiring"):
            with self.blamed(state):
                found.append(rows[_checked_moves(given, len(rows))])
                agent, left, _ = found[-1]
                for move in np.flatnonzero(_links_between(state, agent, left) == NONE):
                    one, other = np.searchsorted(rows, [agent[move], left[move]])
                    raise InputError(f"agent {one} cannot leave agent {other}, which is not its neighbor")
        agent, left, joined = np.concatenate(found, axis=1)
        is_new = (agent != joined) & (_links_between(state, agent, joined) == NONE)
        return Moves(agent[is_new], left[is_new], joined[is_new])


REWIRINGS = Catalog("rewiring", Rewiring, Off, LeaveWorst, Chosen, adapt=OwnRewiring.if_callable)


def _checked_moves(given: Any, n_agents: int) -> Ints:
    try:
        moves = np.array(given)
    except ValueError:  # Ragged.
        moves = np.array(None)
    if moves.size == 0:
        return np.zeros((3, 0), np.int64)
    if moves.dtype.kind not in "iu" or moves.shape[1:] != (3,) or moves.min() < 0 or moves.max() >= n_agents:
        raise InputError(
            f"expected a list of (agent, old neighbor, new neighbor), each from 0 to {n_agents - 1}, not {shown(given)}"
        )
    return moves.T


def _links_between(state: SocietyState, one: Ints, other: Ints) -> Ints:
    """The position of the link from each `one` to its `other`, or -1."""
    links, owner = links_of_all(state.offsets, np.unique(one))
    codes, wanted = np.append(owner * state.n_agents + state.neighbor[links], 2**62), one * state.n_agents + other
    order = codes.argsort()
    found = order[codes.searchsorted(wanted, sorter=order)]
    return np.where(codes[found] == wanted, np.append(links, NONE)[found], NONE)


@kernel
def _first_on_each_edge(moves: Ints, agent: Ints, other: Ints, taken: Ints) -> Ints:
    """These moves, less each that has the same two ends as an earlier one."""
    first, n_first = np.empty(len(moves), np.int64), 0
    for move in moves:
        first[unsigned(n_first)] = move
        n_first += add_edge(taken, agent[move], other[move])
    return first[:n_first]


@kernel
def _worst_links(
    offsets: Ints, rewards: Floats, was_played: Bools | None, agents: Ints, keys: Keys
) -> tuple[Ints, Floats]:
    """For each agent, a uniform one of its played links that paid least, or -1, and what that paid, or infinity.

    `rewards` are those of these agents' links alone.
    """
    worst, least, n_read = np.full(len(agents), NONE), np.full(len(agents), np.inf), 0
    for place, agent in enumerate(agents):
        n_tied = 0
        for link in links_of(offsets, agent):
            reward, n_read = rewards[unsigned(n_read)], n_read + 1
            if (was_played is None or was_played[link]) and reward <= least[place]:
                least[place], n_tied = reward, n_tied + 1 if reward == least[place] else 1
                if below(keys[place], n_tied, n_tied) == 0:
                    worst[place] = link
    return worst, least


@kernel
def _find_strangers(
    graph: Adjacency, running: Floats | None, agents: Ints, run: Ints, anyone: Members | None, keys: Keys
) -> Ints:
    """For each agent, someone that it is not linked to, or -1 if it finds nobody."""
    offsets, neighbor = graph
    found, known_to = np.full(len(agents), NONE), np.full(len(offsets) - 1, np.int32(NONE))
    for place, agent in enumerate(agents):
        known_to[agent] = agent
        for link in links_of(offsets, agent):
            known_to[neighbor[link]] = agent
        for attempt in range(TRIES):
            if anyone is None:
                friend = _any_neighbor(graph, running, agent, keys[place], 2 * attempt)
                candidate = _any_neighbor(graph, running, friend, keys[place], 2 * attempt + 1)
            else:
                first, end = anyone.starts[run[place]], anyone.starts[run[place] + 1]
                candidate = anyone.rows[first + below(keys[place], attempt, end - first)]
            if known_to[candidate] != agent:
                found[place] = candidate
                break
    return found


@inlined
def _any_neighbor(graph: Adjacency, running: Floats | None, agent: Any, key: Any, counter: Any) -> Any:
    offsets, neighbor = graph
    first, end = offsets[unsigned(agent)], offsets[unsigned(agent + 1)]
    return np.int64(neighbor[draw_place(running, first, end, uniform(key, counter))])
