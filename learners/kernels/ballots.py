"""Ballots: each link's best action, by the rule for ties."""

from typing import NamedTuple

import numpy as np

from gcl_env.chance import KeySource, ahead, first_draws, keys_at
from gcl_env.kernels.arrays import Floats, Ints, along_links, at
from gcl_env.kernels.compiling import kernel
from gcl_env.kernels.pieces import in_pieces
from learners.kernels.action_sets import SEVERAL
from learners.kernels.ties import Best, break_tie, find_best, room_for_best

Voters = tuple[Ints, Ints, Ints, KeySource]
"""The view's `offsets`, `link_id` and `behavior`, and the keys for breaking ties."""


class Ties(NamedTuple):
    """The links with several best actions."""

    link: Ints
    column: Ints
    """Where the sets of best actions have that link."""
    voter: Ints
    """The place of the link's agent among those who are asked."""


def cast_ballots(q: Floats, n_ids: int, voters: Voters) -> tuple[Ints, Ints]:
    """For each link, the action with the highest `q[action, link id]`. Also, by id, that action or SEVERAL."""
    _, link_id, behavior, _ = voters
    best, ballots = room_for_best(len(q), n_ids), np.empty(len(link_id), np.int32)
    in_pieces(find_best, n_ids, n_ids, q, best)
    in_pieces(_cast, len(behavior), n_ids, ballots, best, voters)
    return ballots, best[1]


@kernel
def _cast(ballots: Ints, best: Best, voters: Voters, first: int, last: int) -> None:
    (sets, leader), (offsets, link_id, _, _) = best, voters
    offsets = offsets[first : last + 1]
    tied, n_tied = np.empty(offsets[-1] - offsets[0], np.uint32), 0
    for link in range(at(offsets[0]), at(offsets[-1])):
        action = leader[link_id[link]]
        ballots[link], tied[at(n_tied)] = action, link
        n_tied += action == SEVERAL

    asked, places = np.empty(last - first, np.uint32), np.empty(last - first, np.uint32)
    for place in range(last - first):
        asked[place], places[place] = first + place, place
    owner, first_link = along_links(places, offsets, np.int64(0)), at(offsets[0])
    column, voter = np.empty(n_tied, np.uint32), np.empty(n_tied, np.uint32)
    for tie in range(n_tied):
        link = tied[tie]
        column[tie], voter[tie] = link_id[link], owner[link - first_link]
    break_ties(ballots, Ties(tied[:n_tied], column, voter), sets, voters, asked)


@kernel
def break_ties(ballots: Ints, ties: Ties, sets: Ints, voters: Voters, asked: Ints) -> None:
    (link, column, voter), (offsets, _, behavior, source) = ties, voters
    keys, tie_keys, own = keys_at(source, asked), np.empty(len(link), np.uint64), np.empty(len(link), np.int32)
    for tie in range(len(link)):
        agent = asked[voter[tie]]
        tie_keys[tie], own[tie] = ahead(keys[voter[tie]], link[tie] - offsets[agent]), behavior[agent]
    draws = first_draws(tie_keys)
    for tie in range(len(link)):
        ballots[link[tie]] = break_tie(sets, column[tie], own[tie], draws[tie])
