"""What each link did in the last learning round, worked out only when someone asks."""

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, links_of, unsigned, where_true
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.params import Payoffs, link_payoff
from gcl_env.worlds.coordination.model.weights import weighted


@kernel
def older_links(graph: Adjacency, played: Ints, is_relinked: Bools) -> Ints:
    """How many of each agent's links are older than the round. The rest come last, and lead to newborns."""
    (offsets, neighbor), counts = graph, np.empty(len(played), np.int32)
    for agent in range(len(played)):
        counts[agent] = offsets[agent + 1] - offsets[agent]
    for row in where_true(is_relinked):
        first, end = offsets[row], offsets[row + 1]
        while end > first and (played[row] == NONE or played[neighbor[unsigned(end - 1)]] == NONE):
            end -= 1
        counts[row] = end - first
    return counts


@kernel
def first_links(offsets: Ints, counts: Ints) -> Bools:
    """Marks so many of each agent's links."""
    is_marked = np.ones(offsets[-1], np.bool_)
    for agent in range(len(counts)):
        for link in range(unsigned(offsets[agent] + counts[agent]), unsigned(offsets[agent + 1])):
            is_marked[link] = False
    return is_marked


@kernel
def link_rewards(
    agents: Ints, graph: Adjacency, weight: Floats | None, game: Payoffs, played: Ints, was_played: Bools | None
) -> Floats:
    """What the links of these agents paid, agent after agent."""
    (offsets, neighbor), n_links = graph, 0
    for place in range(len(agents)):
        n_links += offsets[unsigned(agents[place] + 1)] - offsets[agents[place]]
    paid, filled = np.empty(n_links), unsigned(0)
    for place in range(len(agents)):
        own = played[agents[place]]
        for link in links_of(offsets, agents[place]):
            other = played[neighbor[link]]
            has_met = (own != NONE) & (other != NONE) if was_played is None else was_played[link]
            paid[filled] = weighted(link_payoff(game, own, other), weight, link) if has_met else 0.0
            filled += unsigned(1)
    return paid


@kernel
def spread_rewards(offsets: Ints, was_played: Bools, reward: Floats, n_games: Ints) -> Floats:
    """In pairs, and in a game that is no matrix, an agent's reward is spread evenly over the links that it played."""
    paid = np.empty(len(was_played))
    for agent in range(len(reward)):
        share = reward[agent] / max(n_games[agent], 1)
        for link in links_of(offsets, agent):
            paid[link] = share if was_played[link] else 0.0
    return paid
