"""Rules by which agents change one after another, n times in a generation.

Each update goes by the payoffs of one round against all neighbors, as they would be at that moment. Where behaviors
do not settle those, because strategies are passed on or the game is no matrix, it goes by what agents have earned.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, below, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency, Members
from gcl_env.worlds.coordination.model.games import Matrix
from gcl_env.worlds.coordination.model.params import Params, Payoffs, link_payoff
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import in_units
from gcl_env.worlds.coordination.model.weights import draw_place, weighted
from gcl_env.worlds.coordination.rules.imitation.base import Imitation
from gcl_env.worlds.coordination.rules.imitation.fermi_table import FermiRule, chance_to_copy, fermi_rule
from gcl_env.worlds.coordination.rules.shortcuts import is_settled, may_switch
from gcl_env.worlds.coordination.rules.strategies import Copies

_NO_MATRIX = Matrix([[0]]).rows


class Turns(NamedTuple):
    members: Members
    is_free: Bools
    """Per agent: whether it is no zealot."""
    may_switch: Bools
    keys: Keys
    """A run has at most as many turns as agents, so each turn borrows one agent's key."""
    running: Floats | None
    """For drawing neighbors by weight."""

    @classmethod
    def of(cls, state: SocietyState, chance: Chance) -> "Turns":
        keys = chance.keys(state, "imitation")
        return cls(state.members, ~state.is_zealot, may_switch(state), keys, state.running_size)


class LivePayoffs(NamedTuple):
    """`copy` keeps `behavior` and `payoff` up to date or, if payoffs are what was earned, only fills in `copies`."""

    graph: Adjacency
    weight: Floats | None
    game: Payoffs
    behavior: Ints
    payoff: Floats
    """In units, summed over the links."""
    copies: Ints
    """Who copied whom in the turn that borrowed each agent's key, as two rows. It is empty while payoffs are live."""

    @classmethod
    def of(cls, state: SocietyState) -> "LivePayoffs":
        graph, weight, game = state.adjacency, state.weight, state.params.payoffs
        if state.in_pairs:
            payoff = _round_payoffs(graph, weight, game, state.played)
        else:
            payoff = state.in_units(state.reward).copy()
        return cls(graph, weight, game, state.played.copy(), payoff, np.empty((2, 0), np.int64))

    @classmethod
    def as_earned(cls, state: SocietyState) -> "LivePayoffs":
        """Every agent counts as unlike every other, so that no copy is skipped."""
        game, rows = Payoffs(_NO_MATRIX, state.params.kernel_unit), np.arange(state.n_agents, dtype=np.int32)
        return cls(state.adjacency, state.weight, game, rows, state.mean_earned(), np.full((2, len(rows)), NONE))


class InTurn(Imitation):
    @abstractmethod
    def take_turns(self, live: LivePayoffs, turns: Turns, state: SocietyState) -> None: ...

    def check_fits(self, world: Any, params: Params) -> None:
        if world.network.is_well_mixed:
            raise InputError(f"{self.name} works along links, which well_mixed lacks: use complete(n=...)")
        if len(params.game.by_role) > 1 and world.transmission == "action":
            raise InputError(f"{self.name} works out payoffs against all neighbors, which a game with two roles lacks")

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        if not state.params.game.is_matrix:
            return self.copies(state, chance).of(state.played).astype(np.int32)
        self.take_turns(live := LivePayoffs.of(state), Turns.of(state, chance), state)
        return live.behavior

    def copies(self, state: SocietyState, chance: Chance) -> Copies:
        self.take_turns(live := LivePayoffs.as_earned(state), Turns.of(state, chance), state)
        turns = np.flatnonzero(live.copies[0] != NONE)
        return Copies(live.copies[0, turns], live.copies[1, turns], turns, in_turn=True)


class Sequential(InTurn):
    """Szabó and Tőke: n single updates by the Fermi rule, each on one round's payoffs as they are then."""

    def take_turns(self, live: LivePayoffs, turns: Turns, state: SocietyState) -> None:
        _copy_in_turn(live, turns, fermi_rule(state.params))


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
            first, end = offsets[unsigned(agent)], offsets[unsigned(agent + 1)]
            if first == end or not turns.is_free[unsigned(agent)]:
                continue
            model = neighbor[draw_place(turns.running, first, end, uniform(key, 1))]
            lead = live.payoff[model] - live.payoff[unsigned(agent)]
            if behavior[model] != behavior[unsigned(agent)] and uniform(key, 2) < chance_to_copy(lead, rule):
                copy(live, agent, model, members[turn])


@inlined
def copy(live: LivePayoffs, agent: Any, model: Any, turn: Any) -> None:
    """Give the agent its model's behavior, and it and its neighbors the payoffs that follow."""
    (offsets, neighbor), weight, game, behavior, payoff, copies = live
    old, new, total = behavior[unsigned(agent)], behavior[unsigned(model)], 0.0
    if copies.shape[1]:
        copies[0, unsigned(turn)], copies[1, unsigned(turn)] = agent, model
    elif new != old:
        for link in links_of(offsets, agent):
            other, theirs = neighbor[link], behavior[neighbor[link]]
            gained, lost = _paid(game, weight, link, theirs, new), _paid(game, weight, link, theirs, old)
            payoff[other] += gained - lost
            total += _paid(game, weight, link, new, theirs)
        behavior[unsigned(agent)], payoff[unsigned(agent)] = new, total


@inlined
def _paid(game: Payoffs, weight: Floats | None, link: Any, own: Any, other: Any) -> Any:
    return in_units(weighted(link_payoff(game, own, other), weight, link), game.unit)


@kernel
def _round_payoffs(graph: Adjacency, weight: Floats | None, game: Payoffs, action: Ints) -> Floats:
    """What each agent would earn against all its neighbors, in units."""
    (offsets, neighbor), payoff = graph, np.zeros(len(action))
    for agent in range(len(action)):
        for link in links_of(offsets, agent):
            payoff[agent] += _paid(game, weight, link, action[agent], action[neighbor[link]])
    return payoff
