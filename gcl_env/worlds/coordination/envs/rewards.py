"""What an env pays, and the measures that it keeps of an episode. Neither changes the dynamics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError, InputTypeError, shown, unknown
from gcl_env.core.kernels.arrays import Floats, Ints, totals_by_run, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.user_code.global_generators import SeededIfNeeded
from gcl_env.core.user_code.loading import is_reference, load_reference
from gcl_env.worlds.coordination.model.society import Society
from gcl_env.worlds.coordination.model.state import SocietyState

REWARDS = ("sum", "mean", "consensus")
MEASURES = ("final_consensus", "mean_consensus", "payoff", "population")
CONSENSUS, CONSENSUS_SUM, N_CONSENSUS, PAYOFF_SUM, N_PAYOFFS, POPULATION, N_ROWS = range(7)
Reward = str | Callable[[Society], Any]
_SEEDED = SeededIfNeeded("reward")


def checked_reward(given: Any) -> Reward:
    if isinstance(given, str) and is_reference(given):
        given = load_reference(given)
    if isinstance(given, str) and given not in REWARDS:
        raise unknown("reward", given, REWARDS)
    if not (isinstance(given, str) or callable(given)):
        raise InputTypeError(f"reward must be {', '.join(REWARDS)} or a function of the society, not {shown(given)}")
    return given


class Tally:
    """The measures of each run so far, as `gcl_env.run` defines them. It takes no room for each generation."""

    def __init__(self, n_runs: int) -> None:
        self._table = np.zeros((N_ROWS, n_runs))

    @property
    def consensus(self) -> Floats:
        return self._table[CONSENSUS]

    def add(self, played: SocietyState) -> None:
        in_pairs = played.games_played if played.in_pairs else None
        agents = played.run, played.played, played.reward
        _add_round(self._table, agents, played.played_role, in_pairs, played.n_edges, played.params.n_actions)

    def measures(self, state: SocietyState) -> dict[str, Floats]:
        """For runs that have ended in this state."""
        consensus, consensus_sum, n_consensus, payoff_sum, n_payoffs, population = self._table
        population = population * (state.population > 0)
        with np.errstate(invalid="ignore"):
            means = consensus_sum / n_consensus, payoff_sum / n_payoffs
        return dict(zip(MEASURES, (np.where(population > 1, consensus, np.nan), *means, population), strict=True))


def rewards_of(played: SocietyState, reward: Reward, tally: Tally, chance: Chance) -> Floats:
    """For each agent of the round that was played last."""
    if reward == "sum":
        return played.reward
    if reward == "mean":
        return played.reward / np.maximum(played.games_played, 1)
    if isinstance(reward, str):
        return tally.consensus[played.run]
    rewards, members, keys = np.empty(played.n_agents), played.members, chance.keys(played, "reward")
    societies = list(filter(len, np.split(members.rows.astype(np.int64), members.starts[1:-1])))
    paid = _SEEDED([(int(keys[rows[0]]), partial(reward, Society(played, rows))) for rows in societies])
    for rows, pay in zip(societies, paid, strict=True):
        rewards[rows] = _checked_pay(pay, len(rows))
    return rewards


def _checked_pay(given: Any, n_agents: int) -> Floats:
    pay = np.asarray(given)
    if pay.dtype.kind not in "biuf" or pay.shape not in ((), (n_agents,)) or not np.isfinite(pay).all():
        raise InputError(
            f"the reward function must return a finite number, or one for each of the {n_agents:,} agents, "
            f"not {shown(given)}"
        )
    return pay


@kernel
def _add_round(
    table: Floats,
    agents: tuple[Ints, Ints, Floats],
    role: Ints | None,
    games: Ints | None,
    n_edges: Ints,
    n_actions: int,
) -> None:
    run, action, reward = agents
    counts = np.zeros((len(n_edges), 2, n_actions), np.int32)
    paid, n_games = totals_by_run(reward, run, len(n_edges)), 2 * n_edges
    if games is not None:
        n_games[:] = 0
    for agent in range(len(run)):
        counts[unsigned(run[agent]), 0 if role is None else int(role[agent] == 1), unsigned(action[agent])] += 1
        if games is not None:
            n_games[unsigned(run[agent])] += games[agent]
    for society in range(len(n_edges)):
        agreeing = population = 0
        for side in range(2):
            most = 0
            for count in counts[society, side]:
                most, population = max(most, count), population + count
            agreeing += most
        table[CONSENSUS, society], table[POPULATION, society] = agreeing / max(population, 1), population
        if population > 1:
            table[CONSENSUS_SUM, society] += table[CONSENSUS, society]
            table[N_CONSENSUS, society] += 1
        if n_games[society]:
            table[PAYOFF_SUM, society] += paid[society] / n_games[society]
            table[N_PAYOFFS, society] += 1
