"""Games that no matrix describes. They pay each agent for a whole round."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats, Ints, links_of
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.options import option
from gcl_env.core.user_code.parameters import declared
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.games import MAX_PAYOFF, Game, parameter
from gcl_env.worlds.coordination.model.society import Society, SocietyAtPlay
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import LARGEST
from gcl_env.worlds.coordination.rules.own_rule import OwnRule


class GroupGame(Game):
    is_matrix = False

    @abstractmethod
    def pay(self, state: SocietyState, purpose: str, chance: Chance) -> Floats:
        """Each agent's payoff for the actions `state.played`. It may replace `state.traits`."""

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
        payoff, traits = np.empty(state.n_agents), None if state.traits is None else state.traits.copy()
        for rows, society, given in self.call_for_each_run(state, chance, purpose, SocietyAtPlay):
            with self.blamed(state):
                payoff[rows] = _numbers(given, len(rows), "it must return", MAX_PAYOFF)
                if traits is not None:
                    _keep_written(society, state, traits, rows)
        least, most = state.params.game_range
        per_game, slack = payoff / np.maximum(state.games_played, 1), 1e-9 * (most - least)
        for row in np.flatnonzero((state.games_played > 0) & ((per_game < least - slack) | (per_game > most + slack))):
            with self.blamed(state):
                raise InputError(
                    f"it paid {per_game[row]:g} per link, outside its payoff_range of {least:g} to {most:g}"
                )
        if traits is not None:
            state.traits = traits
        return payoff


def _keep_written(society: Society, state: SocietyState, table: Floats, rows: Ints) -> None:
    for place, (name, trait) in enumerate(state.declared_traits.items()):
        if not trait.heritable:
            values, (low, high) = _numbers(society.traits[name], len(rows), f"{name} needs", LARGEST), trait.bounds
            if values.min() < low or values.max() > high:
                raise InputError(f"the trait {name} must stay between {low:g} and {high:g}, not {shown(values)}")
            if trait.dtype is np.int64 and (values % 1).any():
                raise InputError(f"the trait {name} holds whole numbers: for fractions, declare its values as in [0.0]")
            table[rows, place] = values


def _numbers(given: Any, count: int, need: str, largest: float) -> Floats:
    try:
        array = np.asarray(given)
    except ValueError:  # Ragged.
        array = np.array(None)
    if array.dtype.kind not in "biuf" or array.shape != (count,) or not (np.abs(array * 1.0) <= largest).all():
        raise InputError(f"{need} a finite number for each of the {count:,} agents, not {shown(given)}")
    return array.astype(np.float64)
