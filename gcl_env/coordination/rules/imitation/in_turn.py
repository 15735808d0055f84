"""Rules by which agents change one after another, n times in a generation.

Each update goes by the payoffs of one round against all neighbors, as they would be at that moment.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, fork
from gcl_env.config.errors import InputError
from gcl_env.coordination.model.adjacency import Adjacency, Members
from gcl_env.coordination.model.params import Payoffs
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import in_units
from gcl_env.coordination.rules.imitation.base import Imitation
from gcl_env.coordination.rules.imitation.fermi import FermiRule, fermi_rule, passes
from gcl_env.kernels.arrays import NONE, Bools, Ints, Keys, at, links_of
from gcl_env.kernels.compiling import inlined


class Turns(NamedTuple):
    members: Members
    is_free: Bools
    """Per agent: whether it is no zealot."""
    keys: Keys
    """A run has as many turns as agents, so each turn borrows one agent's key."""

    @classmethod
    def of(cls, state: SocietyState, chance: Chance) -> "Turns":
        is_free = np.ones(state.n_agents, bool) if state.fixed_action is None else state.fixed_action == NONE
        return cls(state.members, is_free, chance.keys(state, "imitation"))


class InTurn(Imitation):
    def check_fits(self, game: Any, n_actions: int, network: Any) -> None:
        if network.is_well_mixed:
            raise InputError(f"{self.name} works out payoffs along links, which well_mixed lacks: use complete(n=...)")
        if len(game.by_role) > 1:
            raise InputError(f"{self.name} works out payoffs against all neighbors, which a game with two roles lacks")


class Sequential(InTurn):
    """Szabó and Tőke: n single updates by the Fermi rule, each on one round's payoffs as they are then."""

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        params, behavior = state.params, state.played.copy()
        rule = fermi_rule(params.imitation_noise, params.unit)
        _copy_in_turn(behavior, state.adjacency, params.payoffs, Turns.of(state, chance), rule)
        return behavior


@inlined
def _copy_in_turn(behavior: Ints, graph: Adjacency, game: Payoffs, turns: Turns, rule: FermiRule) -> None:
    (offsets, neighbor), (starts, rows) = graph, turns.members
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        for turn in range(len(members)):
            key = turns.keys[members[turn]]
            agent = members[below(key, 0, len(members))]
            degree = offsets[agent + 1] - offsets[agent]
            if degree == 0 or not turns.is_free[agent]:
                continue
            model = neighbor[offsets[agent] + below(key, 1, degree)]
            if behavior[model] != behavior[agent]:
                lead = round_payoff(graph, game, behavior, model) - round_payoff(graph, game, behavior, agent)
                if passes(lead, rule, fork(key, 2)):
                    behavior[agent] = behavior[model]


@inlined
def round_payoff(graph: Adjacency, game: Payoffs, action: Ints, agent: Any) -> Any:
    """What the agent earns against all its neighbors, in whole units."""
    total = 0.0
    for link in links_of(graph.offsets, agent):
        total += in_units(game.matrix[at(action[agent]), at(action[graph.neighbor[link]])], game.unit)
    return total
