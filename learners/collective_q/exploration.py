"""Exploration: when a choice is replaced by another."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real

import numpy as np

from gcl_env.chance import link_bits
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import is_action_array
from gcl_env.core.kernels.arrays import Floats, Ints, select
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.options import Catalog, option
from gcl_env.worlds.coordination.view.population import SocietyView
from learners.base import LearnerBase
from learners.sampling import softmax_choice


class Exploration(LearnerBase):
    """Never explores.

    Subclasses change the ballots, the outcome of the vote, or both.
    """

    name = "off"
    batched = True

    def vary_ballots(self, ballots: Ints, offsets: Ints, values: Callable[[], Floats], view: SocietyView) -> Ints:
        """The ballots to vote on. Agent i cast `ballots[offsets[i]:offsets[i + 1]]`, from those rows of `values()`."""
        return ballots

    def vary_outcome(self, actions: Ints, view: SocietyView) -> Ints:
        """The actions to play, given those that won the vote."""
        return actions

    def ballot_bits(self, offsets: Ints, view: SocietyView) -> Ints:
        """32 random bits for each ballot, in a new array that the caller may write over."""
        if offsets is not view.offsets and not np.array_equal(offsets, np.arange(view.n_agents + 1)):
            raise InputError("offsets must be the view's, or give each agent one ballot")
        return link_bits(offsets, self.chance.key_source(view, "exploration"))


class _AtARate(Exploration, ABC):
    @abstractmethod
    def rate(self, generation: int) -> float: ...

    def checked_rate(self, view: SocietyView) -> float:
        rate = self.rate(view.generation)
        if not (isinstance(rate, (float, Real)) and 0 <= float(rate) <= 1):
            raise InputError(f"the rate of {self.name} must be from 0 to 1, not {rate} in generation {view.generation}")
        return float(rate)


class _Annealed(_AtARate):
    mu0: float = option(0.144, "scale of the exploration rate, mu0 / log10(1 + t)", ge=0)

    def rate(self, generation: int) -> float:
        """Eq. 5."""
        return min(1.0, self.mu0 / math.log10(1 + generation))


class _OnBallots(_AtARate):
    def vary_ballots(self, ballots: Ints, offsets: Ints, values: Callable[[], Floats], view: SocietyView) -> Ints:
        bits = np.asarray(self.ballot_bits(offsets, view), np.uint32)
        if not is_action_array(ballots, len(bits)):  # Their values are only passed on, and checked where they are used.
            ballots = self.checked_ballots(ballots, len(bits), view)
        _replace_some(ballots, bits, self.checked_rate(view), view.spec.n_actions)
        return bits.view(np.int32)


class LocalExploration(_Annealed, _OnBallots):
    """Replaces each ballot by a uniform action, at the annealed rate."""

    name = "local"
    batched = True


class GlobalExploration(_Annealed):
    """Replaces the outcome of the vote by a uniform action, at the annealed rate."""

    name = "global"
    batched = True

    def vary_outcome(self, actions: Ints, view: SocietyView) -> Ints:
        explores = self.chance.uniform(view, "exploration") < self.checked_rate(view)
        return np.where(explores, self.chance.integers(view, "explored action", view.spec.n_actions), actions)


class EpsilonGreedy(_OnBallots):
    """Replaces each ballot by a uniform action, at a constant rate."""

    batched = True

    epsilon: float = option(0.1, "the exploration rate", ge=0, le=1)

    def rate(self, generation: int) -> float:
        return self.epsilon


class Boltzmann(Exploration):
    """Draws each ballot with probability proportional to exp(Q / temperature)."""

    batched = True

    temperature: float = option(0.1, "the higher, the closer to uniform", ge=1e-30)

    def vary_ballots(self, ballots: Ints, offsets: Ints, values: Callable[[], Floats], view: SocietyView) -> Ints:
        draws = self.ballot_bits(offsets, view) * 2.0**-32
        by_action = np.asarray(values()).T
        if by_action.shape != (view.spec.n_actions, len(draws)):
            raise InputError(f"boltzmann needs a row of values for each ballot, not the shape {by_action.T.shape}")
        return softmax_choice(by_action, self.temperature, draws)


EXPLORATIONS = Catalog(
    "exploration", Exploration, LocalExploration, GlobalExploration, Exploration, EpsilonGreedy, Boltzmann
)


@kernel
def _replace_some(ballots: Ints, bits: Ints, rate: float, n_actions: int) -> None:
    """Write the ballots over `bits`, but replace each whose 31 random bits, as a fraction, fall below the rate."""
    highest, scale = np.int32(math.ceil(rate * 2**31) - 1), n_actions / max(rate, 2.0**-31) * 2.0**-31
    for link in range(len(ballots)):
        # A draw that falls below the rate is uniform below it, so it also picks the action.
        draw = np.int32(bits[link] >> np.uint32(1))
        other = min(np.int32(min(draw, highest) * scale), np.int32(n_actions - 1))
        bits[link] = select(draw <= highest, other, ballots[link])
