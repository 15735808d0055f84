"""Ballots: each link's best action, by the rule for ties."""

from typing import NamedTuple

import numpy as np

from gcl_env.chance import KeySource, keys_at, uniform
from gcl_env.kernels.arrays import Floats, Ints, all_rows, along_links, at, gathered
from gcl_env.kernels.compiling import kernel
from learners.kernels.action_sets import SEVERAL
from learners.kernels.ties import best_sets, break_tie


class Voters(NamedTuple):
    offsets: Ints
    behavior: Ints
    keys: KeySource


class Ties(NamedTuple):
    """The links with several best actions."""

    link: Ints
    column: Ints
    """Where `best_sets` holds those actions."""
    voter: Ints
    """The place of the link's agent among those who are asked."""


@kernel
def cast_ballots(q: Floats, link_id: Ints, n_ids: int, voters: Voters) -> Ints:
    """For each link, the action with the highest `q[action, link id]`."""
    best, leader = best_sets(q, n_ids)
    ballots, ties = in_link_order(leader, link_id, voters.offsets)
    break_ties(ballots, ties, best, voters, all_rows(len(voters.behavior)))
    return ballots


@kernel
def in_link_order(leader: Ints, link_id: Ints, offsets: Ints) -> tuple[Ints, Ties]:
    """Each link's one best action or SEVERAL, given those by link id."""
    ballots, tied, n_tied = np.empty(len(link_id), np.int32), np.empty(len(link_id), np.uint32), 0
    for link in range(len(link_id)):
        ballots[link], tied[at(n_tied)] = leader[link_id[link]], link
        n_tied += ballots[link] == SEVERAL
    tied, owner = tied[:n_tied], along_links(all_rows(len(offsets) - 1), offsets, 0)
    return ballots, Ties(tied, gathered(link_id, tied), gathered(owner, tied))


@kernel
def break_ties(ballots: Ints, ties: Ties, best: Ints, voters: Voters, asked: Ints) -> None:
    keys = keys_at(voters.keys, asked)
    behavior, first_link = gathered(voters.behavior, asked), gathered(voters.offsets, asked)
    (link, column, voter), draws = ties, np.empty(len(ties.link))
    for tie in range(len(link)):  # Two short loops overlap their turns better than one long one.
        draws[tie] = uniform(keys[voter[tie]], link[tie] - first_link[voter[tie]])
    for tie in range(len(link)):
        ballots[link[tie]] = break_tie(best, column[tie], behavior[voter[tie]], draws[tie])
