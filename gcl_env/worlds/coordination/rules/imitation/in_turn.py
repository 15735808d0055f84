"""Rules by which agents change one after another, n times in a generation.

Each update goes by the payoffs of one round against all neighbors, as they would be at that moment.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency, Members
from gcl_env.worlds.coordination.model.params import Payoffs, link_payoff
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import in_units
from gcl_env.worlds.coordination.rules.imitation.base import Imitation
from gcl_env.worlds.coordination.rules.imitation.fermi import FermiRule, chance_to_copy, fermi_rule
from gcl_env.worlds.coordination.rules.shortcuts import is_settled, may_switch


class Turns(NamedTuple):
    members: Members
    is_free: Bools
    """Per agent: whether it is no zealot."""
    may_switch: Bools
    keys: Keys
    """A run has as many turns as agents, so each turn borrows one agent's key."""

    @classmethod
    def of(cls, state: SocietyState, chance: Chance) -> "Turns":
        is_free = np.ones(state.n_agents, bool) if state.fixed_action is None else state.fixed_action == NONE
        return cls(state.members, is_free, may_switch(state), chance.keys(state, "imitation"))


class LivePayoffs(NamedTuple):
    """The arrays are per agent, and `switch` keeps them up to date."""

    graph: Adjacency
    game: Payoffs
    behavior: Ints
    payoff: Floats
    """In whole units, summed over the links."""

    @classmethod
    def of(cls, state: SocietyState) -> "LivePayoffs":
        graph, game = state.adjacency, state.params.payoffs
        payoff = _round_payoffs(graph, game, state.played) if state.in_pairs else state.in_units(state.reward).copy()
        return cls(graph, game, state.played.copy(), payoff)


class InTurn(Imitation):
    def check_fits(self, game: Any, n_actions: int, network: Any) -> None:
        if network.is_well_mixed:
            raise InputError(f"{self.name} works out payoffs along links, which well_mixed lacks: use complete(n=...)")
        if len(game.by_role) > 1:
            raise InputError(f"{self.name} works out payoffs against all neighbors, which a game with two roles lacks")


class Sequential(InTurn):
    """Szabó and Tőke: n single updates by the Fermi rule, each on one round's payoffs as they are then."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        live, rule = LivePayoffs.of(state), fermi_rule(state.params.imitation_noise, state.params.unit)
        _copy_in_turn(live, Turns.of(state, chance), rule)
        return live.behavior


@inlined
def _copy_in_turn(live: LivePayoffs, turns: Turns, rule: FermiRule) -> None:
    (offsets, neighbor), (starts, rows), behavior = live.graph, turns.members, live.behavior
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        if is_settled(turns.may_switch, members):
            continue
        for turn in range(len(members)):
            key = turns.keys[unsigned(members[turn])]
            agent = members[unsigned(below(key, 0, len(members)))]
            degree = offsets[unsigned(agent + 1)] - offsets[unsigned(agent)]
            if degree == 0 or not turns.is_free[unsigned(agent)]:
                continue
            model = neighbor[unsigned(offsets[unsigned(agent)] + below(key, 1, degree))]
            lead = live.payoff[model] - live.payoff[unsigned(agent)]
            if behavior[model] != behavior[unsigned(agent)] and uniform(key, 2) < chance_to_copy(lead, rule):
                switch(live, agent, behavior[model])


@inlined
def switch(live: LivePayoffs, agent: Any, new: Any) -> None:
    """Give the agent a behavior, and it and its neighbors the payoffs that follow."""
    (offsets, neighbor), game, behavior, payoff = live
    old, total = behavior[unsigned(agent)], 0.0
    if new != old:
        for link in links_of(offsets, agent):
            other, theirs = neighbor[link], behavior[neighbor[link]]
            gained, lost = link_payoff(game, theirs, new), link_payoff(game, theirs, old)
            payoff[other] += in_units(gained, game.unit) - in_units(lost, game.unit)
            total += in_units(link_payoff(game, new, theirs), game.unit)
        behavior[unsigned(agent)], payoff[unsigned(agent)] = new, total


@kernel
def _round_payoffs(graph: Adjacency, game: Payoffs, action: Ints) -> Floats:
    """What each agent would earn against all its neighbors, in whole units."""
    (offsets, neighbor), payoff = graph, np.zeros(len(action))
    for agent in range(len(action)):
        for link in links_of(offsets, agent):
            payoff[agent] += in_units(link_payoff(game, action[agent], action[neighbor[link]]), game.unit)
    return payoff
