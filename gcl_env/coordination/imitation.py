"""Imitation: after the learning round, agents take up what better-paid neighbors played."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gcl_env.arrays import Floats, Ints, Keys, at, links_of
from gcl_env.chance import Chance, below, take_one, uniform
from gcl_env.compiling import inlined, kernel
from gcl_env.coordination.state import State
from gcl_env.options import Catalog, Configured

HOPELESS = 37.0
"""A neighbor this many K behind passes with a probability under 2^-53, less than a draw can resolve."""


class Imitation(Configured, ABC):
    @abstractmethod
    def new_behavior(self, state: State, game: Floats, noise: float, chance: Chance) -> Ints:
        """Every agent's behavior once it has imitated."""


class AllNeighbors(Imitation):
    """Try every neighbor by the Fermi rule, and copy a uniform one of those that pass."""

    def new_behavior(self, state: State, game: Floats, noise: float, chance: Chance) -> Ints:
        keys = chance.keys(state, "imitation")
        return _copy_any(state.offsets, state.neighbor, state.played, state.cumulative_payoff, noise, keys)


class OneNeighbor(Imitation):
    """Try one uniform neighbor by the Fermi rule."""

    def new_behavior(self, state: State, game: Floats, noise: float, chance: Chance) -> Ints:
        keys = chance.keys(state, "imitation")
        return _copy_one(state.offsets, state.neighbor, state.played, state.cumulative_payoff, noise, keys)


class Off(Imitation):
    """Nobody imitates."""

    def new_behavior(self, state: State, game: Floats, noise: float, chance: Chance) -> Ints:
        return state.played


IMITATIONS = Catalog("imitation", Imitation, AllNeighbors, OneNeighbor, Off)


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.


@kernel
def _copy_any(offsets: Ints, neighbor: Ints, played: Ints, payoff: Floats, noise: float, keys: Keys) -> Ints:
    behavior = played.copy()
    hopeful = np.empty(len(played), np.uint32)
    for agent in range(len(played)):
        disagreement = 0
        for link in links_of(offsets, agent):
            disagreement |= played[neighbor[link]] ^ played[agent]
        if not disagreement:
            continue
        n_hopeful, least = 0, payoff[agent] - HOPELESS * noise
        for link in links_of(offsets, agent):
            hopeful[at(n_hopeful)] = neighbor[link]
            n_hopeful += payoff[neighbor[link]] >= least
        # In a random order, the first neighbor to pass is a uniform pick among all that would.
        for left in range(n_hopeful, 0, -1):
            model = take_one(hopeful, left, keys[agent])
            if uniform(keys[agent], -left) < fermi(payoff[model] - payoff[agent], noise):
                behavior[agent] = played[model]
                break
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
        if differs and uniform(keys[agent], 1) < fermi(payoff[model] - payoff[agent], noise):
            behavior[agent] = played[model]
    return behavior
