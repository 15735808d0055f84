"""Counting the actions on each agent's links."""

import numpy as np

from gcl_env.chance import KeySource, keys_at
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, at, gathered, links_of, padded_degree, where_true
from gcl_env.kernels.compiling import kernel
from gcl_env.kernels.pieces import in_pieces
from learners.kernels.ties import best_actions

BLOCK = 256
"""Agents whose votes are tallied at a time, few enough to stay in the fastest cache."""
ZERO_COUNT = 0x3F800000
"""The bits of 1.0. Counts from here on have the same order when read as floats, for which kernels exist already."""


@kernel
def count_actions(counts: Floats, offsets: Ints, per_link: Ints) -> None:
    """Add the actions on each agent's links to `counts[action, agent]`."""
    for agent in range(len(offsets) - 1):
        for link in links_of(offsets, agent):
            if per_link[link] != NONE:
                counts[at(per_link[link]), agent] += 1


def plurality(
    offsets: Ints, ballots: Ints, weights: Floats | None, behavior: Ints, n_actions: int, keys: KeySource
) -> Ints:
    """For each agent, the action with the most weight among the ballots on its links. No weights means 1 each."""
    winner = behavior.copy()
    in_pieces(_count_votes, len(winner), len(ballots), winner, offsets, ballots, weights, n_actions, keys)
    return winner


@kernel
def _count_votes(
    winner: Ints, offsets: Ints, ballots: Ints, weights: Floats | None, n_actions: int, keys: KeySource,
    first: int, last: int,
) -> None:  # fmt: skip
    """`winner` holds each agent's behavior before."""
    contested = where_true(_is_contested(offsets[first : last + 1], ballots, weights, winner[first:last]))
    for place in range(len(contested)):
        contested[place] += first
    contested_keys, nothing = keys_at(keys, contested), np.int32(ZERO_COUNT) if weights is None else 0.0
    for start in range(0, len(contested), BLOCK):
        voters = contested[start : start + BLOCK]
        tally = np.full((n_actions, len(voters)), nothing)
        for column in range(len(voters)):
            for link in links_of(offsets, voters[column]):
                tally[at(ballots[link]), column] += 1 if weights is None else weights[link]
        own, draws_from = gathered(winner, voters), contested_keys[start:]
        if weights is None:
            actions = best_actions(tally.view(np.float32), own, draws_from)
        else:
            actions = best_actions(tally, own, draws_from)
        for column in range(len(voters)):
            winner[voters[column]] = actions[column]


@kernel
def _is_contested(offsets: Ints, ballots: Ints, weights: Floats | None, behavior: Ints) -> Bools:
    """Who needs a full count. An agent whose own behavior has half the weight does not."""
    is_contested = np.empty(len(behavior), np.bool_)
    for agent in range(len(behavior)):
        own, first, degree = behavior[agent], at(offsets[agent]), np.int32(offsets[agent + 1] - offsets[agent])
        if weights is None:
            n_own = np.int32(0)
            for place in range(min(padded_degree(offsets, agent), at(len(ballots)) - first)):
                n_own = np.int32(n_own + ((ballots[first + place] == own) & (np.int32(place) < degree)))
            is_contested[agent] = 2 * n_own < degree
        else:
            for_own, for_others = 0.0, 0.0
            for link in links_of(offsets, agent):
                for_own += weights[link] * (ballots[link] == own)
                for_others += weights[link] * (ballots[link] != own)
            is_contested[agent] = for_own < for_others
    return is_contested
