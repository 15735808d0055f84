"""Votes: how an agent's ballots, one for each neighbor, become the one action that it plays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.chance import KeySource, below
from gcl_env.core.errors import InputError
from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, Keys, gathered, links_of, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.core.memory import LinkMemory
from gcl_env.core.options import Catalog, option
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.collective_q.shortcuts import ballots_of, open_votes
from learners.collective_q.ties import best_actions

Electorate = tuple[Ints, Ints, KeySource]
"""The view's `offsets` and `owner`, and the keys for breaking ties."""
BLOCK = 128
"""Agents whose votes are counted at a time, few enough to stay in the fastest cache."""


class Vote(LearnerBase):
    """Every ballot counts the same.

    Subclasses change `weights`, or `decide` as a whole.
    """

    name = "majority"
    batched = True

    def weights(self, view: SocietyView) -> Floats | Ints | None:
        """For each link, the weight of its ballot. None weighs all alike."""
        return None

    def decide(self, ballots: Ints, view: SocietyView) -> Ints:
        """For each agent, the action with the most weight."""
        ballots, weights = self.checked_ballots(ballots, view.n_links, view), self.weights(view)
        if weights is not None:
            weights = np.array(weights, np.float64)
            if weights.shape != ballots.shape or not (weights.min(initial=0) >= 0 and weights.sum() < np.inf):
                raise InputError(f"{self.name} must give one finite weight ≥ 0 for each of {len(ballots):,} links")
        keys = self.chance.key_source(view, "vote")
        return plurality(view, ballots, weights, view.behavior, keys)


class StructureVote(Vote):
    """A ballot weighs as much as its neighbor's degree."""

    name = "structure"
    batched = True

    def weights(self, view: SocietyView) -> Ints:
        return view.neighbor_degree


class PerformanceVote(Vote):
    """A ballot weighs as much as the trust in its neighbor, which follows how often that link has paid."""

    name = "performance"
    batched = True

    trust_rate: float = option(0.1, "how fast trust follows success", ge=0, le=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self._trust = LinkMemory(fill=np.nan)  # NaN until a link's first vote.

    def weights(self, view: SocietyView) -> Floats:
        return _current_trust(self._trust.padded(view), view.offsets, view.link_id)

    def learn(self, view: SocietyView) -> None:
        was_played = view.link_played if view.spec.in_pairs else None
        _update_trust(self._trust.padded(view), view.link_id, view.link_reward, was_played, self.trust_rate)


class RandomVote(Vote):
    """One uniform ballot decides: the paper's method without collective decision making."""

    name = "random"
    batched = True

    def decide(self, ballots: Ints, view: SocietyView) -> Ints:
        ballots = self.checked_ballots(ballots, view.n_links, view)
        return _one_ballot(view.offsets, ballots, view.behavior, self.chance.keys(view, "vote"))


VOTES = Catalog("voting", Vote, Vote, StructureVote, PerformanceVote, RandomVote)


def plurality(view: SocietyView, ballots: Ints, weights: Floats | None, behavior: Ints, keys: KeySource) -> Ints:
    """For each agent, the action with the most weight among the ballots on its links. No weights means 1 each."""
    winner, n_actions = behavior.copy(), view.spec.n_actions
    if shortcuts.ENABLED and weights is None and _vote_where_open(winner, view.offsets, ballots, keys, n_actions):
        return winner
    in_pieces(_vote, len(winner), len(ballots), winner, (view.offsets, view.owner, keys), ballots, weights, n_actions)
    return winner


@kernel
def _vote(
    winner: Ints, voters: Electorate, ballots: Ints, weights: Floats | None, n_actions: int, first: Any, last: int
) -> None:
    """Add up each agent's ballots, and take the action with the most. A tie goes by the rule in ties.py.

    `winner` comes in holding each agent's behavior. The shortcut assumes that over half of the ballots are enough for
    that to win, so set GCL_ENV_SHORTCUTS=0 if you edit the count. `Vote.weights` needs no such care.
    """
    offsets, owner, (run_keys, occasion, run, number) = voters
    zero = np.float32(0) if weights is None else 0.0
    for start in range(first, last, BLOCK):
        end = min(start + BLOCK, last)
        tally = np.full((n_actions, end - start), zero)
        for link in range(unsigned(offsets[start]), unsigned(offsets[end])):
            tally[unsigned(ballots[link]), unsigned(owner[link] - start)] += (
                np.float32(1) if weights is None else weights[link]
            )
        chosen = best_actions(tally, winner[start:end], (run_keys, occasion, run[start:end], number[start:end]))
        for place in range(len(chosen)):
            winner[start + place] = chosen[place]


@kernel
def _vote_where_open(winner: Ints, offsets: Ints, ballots: Ints, keys: KeySource, n_actions: int) -> bool:
    """Hold the vote only for the agents whom the shortcut picks, if those are few."""
    are_few, agents = open_votes(offsets, ballots, winner)
    if len(agents):
        chosen, (voters, their_ballots) = gathered(winner, agents), ballots_of(agents, offsets, ballots, keys)
        _vote(chosen, voters, their_ballots, None, n_actions, np.int64(0), len(agents))
        for place in range(len(agents)):
            winner[agents[place]] = chosen[place]
    return are_few


@kernel
def _current_trust(trust: Floats, offsets: Ints, link_id: Ints) -> Floats:
    """At a link's first vote, its trust starts at 1 / (the voter's degree)."""
    weights = np.empty(len(link_id))
    for agent in range(len(offsets) - 1):
        for link in links_of(offsets, agent):
            if np.isnan(trust[link_id[link]]):
                trust[link_id[link]] = 1 / (offsets[agent + 1] - offsets[agent])
            weights[link] = trust[link_id[link]]
    return weights


@kernel
def _update_trust(trust: Floats, link_id: Ints, link_reward: Floats, was_played: Bools | None, rate: float) -> None:
    """w += rate · (s - w), where s is 1 after a positive payoff and 0 otherwise."""
    for link in range(len(link_id)):
        if was_played is None or was_played[link]:
            trust[link_id[link]] += rate * ((link_reward[link] > 0) - trust[link_id[link]])


@kernel
def _one_ballot(offsets: Ints, ballots: Ints, behavior: Ints, keys: Keys) -> Ints:
    actions = behavior.copy()
    for agent in range(len(behavior)):
        degree = offsets[agent + 1] - offsets[agent]
        if degree:
            actions[agent] = ballots[offsets[agent] + below(keys[agent], 0, degree)]
    return actions
