"""The kernels that write observations. Agent i gets `rows[places[i]]`, which holds zeros before."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel

ALIVE, RECENCY, SOLITUDE, REWARD, PAYOFF, N_SCALARS = range(6)
"""The columns that come before the blocks with one column for each action."""
LINKED, LINK_SOLITUDE, LINK_REWARD, LINK_PAYOFF, N_LINK_SCALARS = range(5)
"""The same for the part of a row that describes one link."""
CACHED_COUNTS = 640
"""Agents times actions that are counted at a time, few enough to stay in the fastest cache."""


class Own(NamedTuple):
    """What each agent knows of itself."""

    offsets: Ints
    behavior: Ints
    played: Ints
    reward: Floats
    cumulative_payoff: Floats
    games_played: Ints
    """Empty unless links may leave, which alone can make it exceed the degree."""


class Theirs(NamedTuple):
    """What is known of the neighbor on each link."""

    degree: Ints
    behavior: Ints
    played: Ints
    link_reward: Floats
    cumulative_payoff: Floats


class Scales(NamedTuple):
    n_actions: int
    generation: int
    rounds_counted: int
    in_pairs: bool
    least: float
    most: float


@kernel
def write_summaries(
    rows: Floats, places: Ints, own_fields: Any, actions: tuple[Ints, Ints, Ints], scale_fields: Any
) -> None:
    own, scales = Own(*own_fields), Scales(*scale_fields)
    _write_own(rows, places, own, scales)
    _write_shares(rows, places, own.offsets, actions, scales)


@kernel
def write_links(rows: Floats, places: Ints, own_fields: Any, theirs: Theirs, scale_fields: Any) -> None:
    own, scales = Own(*own_fields), Scales(*scale_fields)
    _write_own(rows, places, own, scales)
    _write_links(rows, places, own.offsets, theirs, scales)


@kernel
def _write_own(rows: Floats, places: Ints, own: Own, scales: Scales) -> None:
    scalars = np.empty((N_SCALARS, len(places)), np.float32)
    _work_out_scalars(scalars, own, scales)  # Away from the rows, its divisions become vector instructions.
    _place_own(rows, places, scalars, own, scales)


@inlined
def _work_out_scalars(scalars: Floats, own: Own, scales: Scales) -> None:
    for agent in range(scalars.shape[1]):
        degree = own.offsets[agent + 1] - own.offsets[agent]
        n_games = 1 if scales.in_pairs else degree
        n_paying = max(n_games, own.games_played[agent]) if len(own.games_played) else n_games
        scalars[SOLITUDE, agent] = 1 / (1 + degree)
        scalars[REWARD, agent] = _mean(own.reward[agent], n_paying, scales)
        scalars[PAYOFF, agent] = _mean(own.cumulative_payoff[agent], n_games * scales.rounds_counted, scales)


@inlined
def _place_own(rows: Floats, places: Ints, scalars: Floats, own: Own, scales: Scales) -> None:
    for agent in range(len(places)):
        row = unsigned(places[agent])
        rows[row, ALIVE], rows[row, RECENCY] = 1, 1 / scales.generation
        for column in range(SOLITUDE, N_SCALARS):
            rows[row, column] = scalars[column, agent]
        _mark(rows, row, N_SCALARS, own.behavior[agent])
        _mark(rows, row, N_SCALARS + scales.n_actions, own.played[agent])


@kernel
def _write_shares(rows: Floats, places: Ints, offsets: Ints, actions: tuple[Ints, Ints, Ints], scales: Scales) -> None:
    """Each agent counts in cells of its own: one for each behavior, one for each last action, and one for neither."""
    (behavior, played, entry), n_actions = actions, scales.n_actions
    cells = np.empty(2 * len(behavior), np.uint32)
    for seen in range(len(behavior)):
        cells[2 * seen] = 2 * n_actions if behavior[seen] == NONE else behavior[seen]
        cells[2 * seen + 1] = 2 * n_actions if played[seen] == NONE else n_actions + played[seen]
    width, block = unsigned(2 * n_actions + 1), 1 + CACHED_COUNTS // n_actions
    counts = np.empty(block * (2 * n_actions + 1), np.int32)
    for first in range(0, len(places), block):
        agents = range(unsigned(first), unsigned(min(first + block, len(places))))
        _count_neighbors(counts, width, agents, offsets, entry, cells)
        _write_counts(rows, places, counts, width, agents, offsets, scales)


@inlined
def _count_neighbors(counts: Ints, width: Any, agents: range, offsets: Ints, entry: Ints, cells: Ints) -> None:
    for cell in range(len(counts)):
        counts[cell] = 0
    for agent in agents:
        own = (agent - agents.start) * width
        for link in links_of(offsets, agent):
            behavior, played = cells[unsigned(2) * entry[link]], cells[unsigned(2) * entry[link] + unsigned(1)]
            counts[own + behavior] += 1
            counts[own + played] += 1


@inlined
def _write_counts(
    rows: Floats, places: Ints, counts: Ints, width: Any, agents: range, offsets: Ints, scales: Scales
) -> None:
    first = unsigned(N_SCALARS + 2 * scales.n_actions)
    for agent in agents:
        n_seen = 1 if scales.in_pairs else max(offsets[agent + unsigned(1)] - offsets[agent], 1)
        row, own = unsigned(places[agent]), (agent - agents.start) * width
        for cell in range(width - unsigned(1)):
            rows[row, first + cell] = np.float32(counts[own + cell]) / np.float32(n_seen)


@inlined
def _write_links(rows: Floats, places: Ints, offsets: Ints, theirs: Theirs, scales: Scales) -> None:
    for agent in range(len(places)):
        row, first = unsigned(places[agent]), N_SCALARS + 2 * scales.n_actions
        for link in links_of(offsets, agent):
            rows[row, first + LINKED], rows[row, first + LINK_SOLITUDE] = 1, 1 / (1 + theirs.degree[link])
            rows[row, first + LINK_REWARD] = _mean(theirs.link_reward[link], 1, scales)
            n_games = theirs.degree[link] * scales.rounds_counted
            rows[row, first + LINK_PAYOFF] = _mean(theirs.cumulative_payoff[link], n_games, scales)
            _mark(rows, row, first + N_LINK_SCALARS, theirs.behavior[link])
            _mark(rows, row, first + N_LINK_SCALARS + scales.n_actions, theirs.played[link])
            first += N_LINK_SCALARS + 2 * scales.n_actions


@inlined
def _mean(payoff: float, n_games: int, scales: Scales) -> float:
    """Cut to the bounds, which a lifetime's payoff can pass once some of the links that earned it are gone."""
    return min(max(payoff / max(n_games, 1), scales.least), scales.most)


@inlined
def _mark(rows: Floats, row: Any, block: int, action: int) -> None:
    if action != NONE:
        rows[row, unsigned(block + action)] = 1
