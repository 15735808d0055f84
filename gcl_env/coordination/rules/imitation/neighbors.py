"""Imitation: after the learning round, agents take up what better-paid neighbors played."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gcl_env.chance import Chance, KeySource, below, fork, keys_at
from gcl_env.config.options import Catalog, Configured
from gcl_env.coordination.model.society import OwnRule, Society
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import Unit, as_payoff, in_units
from gcl_env.coordination.rules.imitation.fermi import passes
from gcl_env.kernels.actions import checked_actions
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, Keys, at, links_of, where_true
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.networks.graph import rows_by_run


class Imitation(Configured, ABC):
    @abstractmethod
    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        """Every agent's behavior once it has imitated."""


class AllNeighbors(Imitation):
    """Try every neighbor by the Fermi rule, and copy a uniform one of those that pass."""

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        keys, payoff = chance.key_source(state, "imitation"), state.cumulative_payoff
        return _copy_any(state.offsets, state.neighbor, state.played, payoff, noise, keys, state.met_other_action)


class OneNeighbor(Imitation):
    """Try one uniform neighbor by the Fermi rule."""

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        keys = chance.keys(state, "imitation")
        return _copy_one(state.offsets, state.neighbor, state.played, state.cumulative_payoff, noise, keys)


class BestNeighbor(Imitation):
    """Nowak and May: copy the best-paid neighbor, if it is paid strictly more than oneself."""

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        keys = chance.keys(state, "imitation")
        return _copy_best(state.offsets, state.neighbor, state.played, state.cumulative_payoff, keys)


class Sequential(Imitation):
    """Szabó and Tőke: n single updates by the Fermi rule, each on one round's payoffs as they are then."""

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        keys, (starts, rows) = chance.keys(state, "imitation"), rows_by_run(state.run, state.number, state.population)
        fixed = np.full_like(state.played, NONE) if state.fixed_action is None else state.fixed_action
        return _copy_in_turn(
            state.offsets, state.neighbor, game, state.unit, state.played, fixed, noise, keys, starts, rows
        )


class Off(Imitation):
    """Nobody imitates."""

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        return state.played


class OwnImitation(OwnRule, Imitation):
    """A user's function, which returns the new behavior of each agent of one society."""

    what, arguments = "imitation", ("society", "rng")

    def new_behavior(self, state: SocietyState, game: Floats, noise: float, chance: Chance) -> Ints:
        keys, (starts, rows) = chance.keys(state, "imitation"), rows_by_run(state.run, state.number, state.population)
        behavior = np.empty_like(state.played)
        for members in np.split(rows, starts[1:-1]):
            given = self.function(Society(state, members), np.random.default_rng(keys[members[0]]))
            with self.blamed(state):
                behavior[members] = checked_actions(given, len(members), len(game), "agent {}".format)
        return behavior


IMITATIONS = Catalog(
    "imitation", Imitation, AllNeighbors, OneNeighbor, BestNeighbor, Sequential, Off, adapt=OwnImitation.if_callable
)


@kernel
def _copy_any(
    offsets: Ints, neighbor: Ints, played: Ints, payoff: Floats, noise: float, keys: KeySource, met_other: Bools
) -> Ints:
    agents = where_true(met_other)  # For the rest, every model played the same.
    behavior, models, agent_keys = played.copy(), np.empty(len(played), np.uint32), keys_at(keys, agents)
    for place in range(len(agents)):
        agent, key = agents[place], agent_keys[place]
        first, n_models, own = at(offsets[agent]), 0, payoff[agent]
        for link in links_of(offsets, agent):
            other = neighbor[link]
            models[at(n_models)] = other
            n_models += passes(payoff[other] - own, noise, fork(key, link - first))
        models[at(n_models)] = agent  # If none passes, this is the one entry.
        behavior[agent] = played[models[at(below(key, -1, n_models))]]
    return behavior


@kernel
def _copy_one(offsets: Ints, neighbor: Ints, played: Ints, payoff: Floats, noise: float, keys: Keys) -> Ints:
    behavior = played.copy()
    for agent in range(len(played)):
        degree = offsets[agent + 1] - offsets[agent]
        if degree == 0:
            continue
        model = neighbor[offsets[agent] + below(keys[agent], 0, degree)]
        differs = played[model] != played[agent]
        if differs and passes(payoff[model] - payoff[agent], noise, fork(keys[agent], 1)):
            behavior[agent] = played[model]
    return behavior


@kernel
def _copy_best(offsets: Ints, neighbor: Ints, played: Ints, payoff: Floats, keys: Keys) -> Ints:
    behavior, models = played.copy(), np.empty(len(played), np.uint32)
    for agent in range(len(played)):
        highest, n_models = -np.inf, 0
        for link in links_of(offsets, agent):
            other = neighbor[link]
            if payoff[other] > highest:
                highest, n_models = payoff[other], 0
            models[at(n_models)] = other
            n_models += payoff[other] == highest
        if highest > payoff[agent]:
            behavior[agent] = played[models[at(below(keys[agent], 0, n_models))]]
    return behavior


@kernel
def _copy_in_turn(
    offsets: Ints, neighbor: Ints, game: Floats, unit: Unit, played: Ints, fixed_action: Ints,
    noise: float, keys: Keys, starts: Ints, rows: Ints,
) -> Ints:  # fmt: skip
    behavior = played.copy()
    for run in range(len(starts) - 1):
        members = rows[starts[run] : starts[run + 1]]
        for turn in range(len(members)):
            key = keys[members[turn]]  # A run has as many turns as agents, so each turn borrows one agent's key.
            agent = members[below(key, 0, len(members))]
            degree = offsets[agent + 1] - offsets[agent]
            if degree == 0 or fixed_action[agent] != NONE:
                continue
            model = neighbor[offsets[agent] + below(key, 1, degree)]
            if behavior[model] != behavior[agent]:
                own = _round_payoff(offsets, neighbor, game, unit, behavior, agent)
                theirs = _round_payoff(offsets, neighbor, game, unit, behavior, model)
                if passes(theirs - own, noise, fork(key, 2)):
                    behavior[agent] = behavior[model]
    return behavior


@inlined
def _round_payoff(offsets: Ints, neighbor: Ints, game: Floats, unit: Unit, action: Ints, agent: Any) -> Any:
    total = 0.0
    for link in links_of(offsets, agent):
        total += in_units(game[at(action[agent]), at(action[neighbor[link]])], unit)
    return as_payoff(total, unit)
