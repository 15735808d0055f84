"""The kernels that write observations. Agent i gets `rows[places[i]]`, which holds zeros before."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.kernels.arrays import NONE, Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined, kernel

ALIVE, RECENCY, SOLITUDE, REWARD, PAYOFF, N_SCALARS = range(6)
"""The columns that come before the blocks with one column for each action."""
LINKED, LINK_SOLITUDE, LINK_REWARD, LINK_PAYOFF, N_LINK_SCALARS = range(5)
"""The same for the part of a row that describes one link."""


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
def write_summaries(rows: Floats, places: Ints, own: Own, actions: tuple[Ints, Ints, Ints], scales: Scales) -> None:
    _write_own(rows, places, own, scales)
    _write_shares(rows, places, own.offsets, actions, scales)


@kernel
def write_links(rows: Floats, places: Ints, own: Own, theirs: Theirs, scales: Scales) -> None:
    _write_own(rows, places, own, scales)
    _write_links(rows, places, own.offsets, theirs, scales)


@inlined
def _write_own(rows: Floats, places: Ints, own: Own, scales: Scales) -> None:
    for agent in range(len(places)):
        row, degree = at(places[agent]), own.offsets[agent + 1] - own.offsets[agent]
        n_games = 1 if scales.in_pairs else degree
        n_paying = max(n_games, own.games_played[agent]) if len(own.games_played) else n_games
        rows[row, ALIVE], rows[row, RECENCY], rows[row, SOLITUDE] = 1, 1 / scales.generation, 1 / (1 + degree)
        rows[row, REWARD] = _mean(own.reward[agent], n_paying, scales)
        rows[row, PAYOFF] = _mean(own.cumulative_payoff[agent], n_games * scales.rounds_counted, scales)
        _count(rows, row, N_SCALARS, own.behavior[agent])
        _count(rows, row, N_SCALARS + scales.n_actions, own.played[agent])


@inlined
def _write_shares(rows: Floats, places: Ints, offsets: Ints, actions: tuple[Ints, Ints, Ints], scales: Scales) -> None:
    (behavior, played, entry), n_actions = actions, scales.n_actions
    first = N_SCALARS + 2 * n_actions
    for agent in range(len(places)):
        row = at(places[agent])
        for link in links_of(offsets, agent):
            _count(rows, row, first, behavior[entry[link]])
            _count(rows, row, first + n_actions, played[entry[link]])
    if scales.in_pairs:  # Only the partner was counted.
        return
    for agent in range(len(places)):  # Apart from the counting, whose single writes would stall these wide reads.
        row, degree = at(places[agent]), np.float32(max(offsets[agent + 1] - offsets[agent], 1))
        for column in range(at(first), at(rows.shape[1])):
            rows[row, column] /= degree


@inlined
def _write_links(rows: Floats, places: Ints, offsets: Ints, theirs: Theirs, scales: Scales) -> None:
    for agent in range(len(places)):
        row, first = at(places[agent]), N_SCALARS + 2 * scales.n_actions
        for link in links_of(offsets, agent):
            rows[row, first + LINKED], rows[row, first + LINK_SOLITUDE] = 1, 1 / (1 + theirs.degree[link])
            rows[row, first + LINK_REWARD] = _mean(theirs.link_reward[link], 1, scales)
            n_games = theirs.degree[link] * scales.rounds_counted
            rows[row, first + LINK_PAYOFF] = _mean(theirs.cumulative_payoff[link], n_games, scales)
            _count(rows, row, first + N_LINK_SCALARS, theirs.behavior[link])
            _count(rows, row, first + N_LINK_SCALARS + scales.n_actions, theirs.played[link])
            first += N_LINK_SCALARS + 2 * scales.n_actions


@inlined
def _mean(payoff: float, n_games: int, scales: Scales) -> float:
    """Cut to the bounds, which a lifetime's payoff can pass once some of the links that earned it are gone."""
    return min(max(payoff / max(n_games, 1), scales.least), scales.most)


@inlined
def _count(rows: Floats, row: Any, block: int, action: int) -> None:
    if action != NONE:
        rows[row, at(block + action)] += np.float32(1)
