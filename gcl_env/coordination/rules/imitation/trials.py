"""Trying every neighbor of many agents by the Fermi rule, a block at a time.

In flat arrays, the draws of all the trials become vector instructions.
"""

from typing import NamedTuple

from gcl_env.chance import ahead, fork
from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.rules.imitation.fermi import FermiRule, passes, place_in_table
from gcl_env.kernels.arrays import Floats, Ints, Keys, at, links_of
from gcl_env.kernels.compiling import inlined

BLOCK = 1024
"""Trials in a block, few enough to stay in the fastest cache. A block holds whole agents, so its last may go beyond."""


class Trials(NamedTuple):
    """Room for one block. The trials of its i-th agent are at `starts[i]:starts[i + 1]` of the other arrays."""

    starts: Ints
    neighbor: Ints
    lead: Floats
    bits: Keys
    place: Ints
    """The lead's place in the table of the Fermi rule."""


@inlined
def try_neighbors(
    trials: Trials, models: Ints, n_before: Ints, graph: Adjacency, payoff: Floats, agents: Ints, keys: Keys,
    rule: FermiRule,
) -> int:  # fmt: skip
    """Try the neighbors of as many agents as fill a block, and return the number of those agents.

    Those who pass go to `models`, and `n_before` says for each trial how many passed before it.
    """
    n_agents = _lay_out(trials, graph, payoff, agents, keys)
    (starts, neighbor, lead, bits, place), n_models = trials, at(0)
    n_trials = at(starts[n_agents])
    for trial in range(n_trials):
        bits[trial], place[trial] = fork(bits[trial], 0), place_in_table(lead[trial])
    for trial in range(n_trials):
        has_passed = passes(lead[trial], place[trial], rule, bits[trial])
        n_before[trial], models[n_models] = n_models, neighbor[trial]
        n_models += at(has_passed)
    n_before[n_trials], models[n_models] = n_models, 0
    return n_agents


@inlined
def _lay_out(trials: Trials, graph: Adjacency, payoff: Floats, agents: Ints, keys: Keys) -> int:
    """List the neighbors and their leads. For now, `bits` gets the key of each trial."""
    (offsets, neighbor), n_trials, n_agents = graph, at(0), 0
    trials.starts[0] = 0
    while n_trials < BLOCK and n_agents < min(len(agents), BLOCK):
        agent, key = agents[at(n_agents)], keys[at(n_agents)]
        first, own = at(offsets[agent]), payoff[agent]
        for link in links_of(offsets, agent):
            other = neighbor[link]
            trials.neighbor[n_trials], trials.lead[n_trials] = other, payoff[other] - own
            trials.bits[n_trials], n_trials = ahead(key, link - first), n_trials + at(1)
        n_agents += 1
        trials.starts[at(n_agents)] = n_trials
    return n_agents
