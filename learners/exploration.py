"""Exploration: when a choice is replaced by another."""

import math
from collections.abc import Callable

import numpy as np

from gcl_env.arrays import Floats, Ints, Keys
from gcl_env.chance import link_bits
from gcl_env.compiling import kernel
from gcl_env.coordination.view import View
from gcl_env.options import Catalog, option
from learners.base import Rule


class Exploration(Rule):
    """Never explores. Subclasses change the ballots, the outcome of the vote, or both."""

    name = "off"
    batched = True

    def vary_ballots(self, ballots: Ints, offsets: Ints, values: Callable[[], Floats], view: View) -> Ints:
        """The ballots to vote on. Agent i cast `ballots[offsets[i]:offsets[i + 1]]`, from those rows of `values()`."""
        return ballots

    def vary_outcome(self, actions: Ints, view: View) -> Ints:
        """The actions to play, given those that won the vote."""
        return actions


class Annealed(Exploration):
    mu0: float = option(0.144, "scale of the exploration rate, mu0 / log10(1 + t)", ge=0)

    def rate(self, generation: int) -> float:
        """Eq. 5."""
        return min(1.0, self.mu0 / math.log10(1 + generation))


class LocalExploration(Annealed):
    """Replaces each ballot by a uniform action, at the annealed rate."""

    name = "local"
    batched = True

    def vary_ballots(self, ballots: Ints, offsets: Ints, values: Callable[[], Floats], view: View) -> Ints:
        keys = self.chance.keys(view, "exploration")
        return _replace_some(ballots, offsets, min(float(self.rate(view.generation)), 1.0), view.spec.n_actions, keys)


class GlobalExploration(Annealed):
    """Replaces the outcome of the vote by a uniform action, at the annealed rate."""

    name = "global"
    batched = True

    def vary_outcome(self, actions: Ints, view: View) -> Ints:
        explores = self.chance.uniform(view, "exploration") < self.rate(view.generation)
        return np.where(explores, self.chance.integers(view, "explored action", view.spec.n_actions), actions)


EXPLORATIONS = Catalog("exploration", Exploration, LocalExploration, GlobalExploration, Exploration)


@kernel
def _replace_some(ballots: Ints, offsets: Ints, rate: float, n_actions: int, keys: Keys) -> Ints:
    varied, bits = np.empty(len(ballots), np.int32), link_bits(offsets, keys)
    for link in range(len(ballots)):
        # A draw that falls below the rate is uniform below it, so it also picks the action.
        draw, kept = np.int32(bits[link] >> np.uint32(1)) * 2.0**-31, ballots[link]
        other = np.int32(draw * (n_actions / rate))
        varied[link] = min(other, np.int32(n_actions - 1)) if draw < rate else kept
    return varied
