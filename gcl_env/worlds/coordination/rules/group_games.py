"""Games that no matrix describes. They pay each agent for a whole round."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np

from gcl_env.chance import Chance, link_draws
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats, Ints, links_of
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.options import option
from gcl_env.core.user_code.parameters import declared
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.games import MAX_PAYOFF, Game, parameter
from gcl_env.worlds.coordination.model.society import SocietyAtPlay
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import LARGEST, Trait
from gcl_env.worlds.coordination.rules.own_rule import OwnRule


class GroupGame(Game):
    is_matrix = False

    @abstractmethod
    def pay(self, state: SocietyState, purpose: str, chance: Chance) -> Floats:
        """Each agent's payoff for the actions `state.played`. It may set `traits` and `link_reward` there."""

    def payoffs(self, n_actions: int) -> Floats:
        raise InputError(f"the game {self!r} has no payoff matrix")

    def entries(self, n_actions: int) -> Floats:
        return np.array([np.nan])

    def treats_actions_alike(self, n_actions: int) -> bool:
        return False


class PublicGoods(GroupGame):
    """Each agent and its neighbors form a group. Cooperators pay into its pot, which is multiplied by r and shared."""

    action_names = ("cooperate", "defect")
    n_actions = 2
    r: float = option(3.0, "factor on each pot", ge=0, le=1e6)
    cost: float = parameter(1.0, "what a cooperator pays")
    per: Literal["game", "agent"] = option("game", "whether it pays that into each of its groups, or splits it")

    def check(self) -> None:
        if self.cost <= 0:
            raise InputError(f"cost must be above 0, not {self.cost:g}")

    def pay(self, state: SocietyState, purpose: str, chance: Chance) -> Floats:
        return _public_goods(state.adjacency, state.played, self.r, self.cost, self.per == "agent")

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        """An agent with k links is in k + 1 groups, which is at most two for each link."""
        stake = self.cost * (2 if self.per == "game" else 1)
        return -stake, self.r * stake


@kernel
def _public_goods(graph: Adjacency, played: Ints, r: float, cost: float, splits_cost: bool) -> Floats:
    """Santos, Santos and Pacheco (2008)."""
    (offsets, neighbor), n = graph, len(played)
    stake, share, payoff = np.empty(n), np.empty(n), np.empty(n)
    for agent in range(n):  # What it pays into each of its groups, in units of the cost.
        n_groups = offsets[agent + 1] - offsets[agent] + 1
        stake[agent] = (played[agent] == 0) * (1 / n_groups if splits_cost else 1.0)
    for host in range(n):
        pot = stake[host]
        for link in links_of(offsets, host):
            pot += stake[neighbor[link]]
        share[host] = r * pot / (offsets[host + 1] - offsets[host] + 1)
    for agent in range(n):
        total = share[agent] - stake[agent] * (offsets[agent + 1] - offsets[agent] + 1)
        for link in links_of(offsets, agent):
            total += share[neighbor[link]]
        payoff[agent] = cost * (np.rint(total * 1e10) / 1e10)  # Sums that differ only in their order must tie.
    return payoff


class Lottery(GroupGame):
    """A match on action i pays 1 with the chance `chances[i]`, drawn for each end of a link. All else pays 0."""

    chances: list[float] = option([0.4, 0.6], "for each action, the chance that a match on it pays")

    def check(self) -> None:
        if not self.chances or not all(0 <= chance <= 1 for chance in self.chances):
            raise InputError(f"chances must be a list of numbers from 0 to 1, not {shown(self.chances)}")

    @property
    def n_actions(self) -> int:
        return len(self.chances)

    def pay(self, state: SocietyState, purpose: str, chance: Chance) -> Floats:
        own = state.played.take(state.owner)
        other = state.played.take(state.neighbor) if state.partner_played is None else state.partner_played[state.owner]
        is_lucky = link_draws(state.offsets, chance.keys(state, purpose)) < np.take(self.chances, own)
        state.link_reward = (state.link_played & (own == other) & is_lucky).astype(np.float64)
        return np.bincount(state.owner, state.link_reward, state.n_agents).astype(np.float64)

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        return 0.0, 1.0


class OwnGame(OwnRule, GroupGame):
    """A user's function, which returns the payoffs of one society, and may write traits that are not heritable."""

    what = "game"
    n_actions = None

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        given = declared(self.function, "payoff_range", (-np.inf, np.inf))
        bounds = np.array(given)
        if bounds.dtype.kind not in "iuf" or bounds.shape != (2,) or not bounds[0] <= bounds[1]:
            raise InputError(f"the payoff_range of {self!r} must be the least and the most, not {shown(given)}")
        return float(bounds[0]), float(bounds[1])

    def pay(self, state: SocietyState, purpose: str, chance: Chance) -> Floats:
        answers = self.call_for_each_run(state, chance, purpose, SocietyAtPlay)
        rows = [rows for rows, _, _ in answers]
        with self.blamed(state):
            payoff = _joined([given for _, _, given in answers], rows, "it must return", MAX_PAYOFF)
            _check_range(payoff, state)
            if state.traits is not None:
                table = state.traits.copy()
                for place, (name, trait) in enumerate(state.declared_traits.items()):
                    if not trait.heritable:
                        written = _joined([each.traits[name] for _, each, _ in answers], rows, f"{name} needs", LARGEST)
                        table[:, place] = _checked_values(written, name, trait)
                state.traits = table
        return payoff


def _joined(answers: list[Any], rows_by_run: list[Ints], need: str, largest: float) -> Floats:
    """One array for the batch."""

    def refusal(run: int, fault: str) -> InputError:
        return InputError(f"{need} a finite number for each of the {len(rows_by_run[run]):,} agents, {fault}")

    values = np.empty(sum(map(len, rows_by_run)))
    for run, rows in enumerate(rows_by_run):
        try:
            array = np.asarray(answers[run])
        except ValueError:  # Ragged.
            array = np.asarray(None)
        if array.dtype.kind not in "biuf" or array.ndim == 0:
            raise refusal(run, f"not {shown(answers[run])}")
        if array.shape != rows.shape:
            raise refusal(run, f"not an array of the shape {array.shape}")
        values[rows] = array
    if not (is_fine := np.abs(values) <= largest).all():
        for run, rows in enumerate(rows_by_run):
            for agent in np.flatnonzero(~is_fine[rows]):
                raise refusal(run, f"within ±{largest:g}, but agent {agent} has {values[rows[agent]]:g}")
    return values


def _check_range(payoff: Floats, state: SocietyState) -> None:
    (least, most), n_games = state.params.game_range, state.games_played
    per_game, slack = payoff[n_games > 0] / n_games[n_games > 0], 1e-9 * (most - least)
    for paid in per_game[(per_game < least - slack) | (per_game > most + slack)]:
        raise InputError(f"it paid {paid:g} per link, outside its payoff_range of {least:g} to {most:g}")


def _checked_values(values: Floats, name: str, trait: Trait) -> Floats:
    low, high = trait.bounds
    for value in values[(values < low) | (values > high)]:
        raise InputError(f"the trait {name} must stay between {low:g} and {high:g}, but was given {value:g}")
    if trait.dtype is np.int64 and (values % 1).any():
        raise InputError(f"the trait {name} holds whole numbers: for fractions, declare its values as in [0.0]")
    return values
