"""What a run keeps of each group of a mixed society, and of each trait."""

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints, totals_by_run, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.records import Records
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.output.meanings import TRAIT, group_record

MEASURES = "agents", "payoff", "agreement"
AGENTS, PAYOFF, AGREEMENT = range(3)


class StrategyRecorder:
    """Each group's agents, payoff per game and share on the most played action, and each trait's mean."""

    def __init__(self, state: SocietyState, generations: int) -> None:
        n_runs, self._labels, self._declared = len(state.population), state.group_labels, state.declared_traits
        self._groups = np.full((len(MEASURES), len(self._labels), n_runs, generations), np.nan)
        self._groups[AGENTS] = 0
        self._traits = np.full((len(self._declared), n_runs, generations), np.nan)

    def add(self, played: SocietyState) -> None:
        self._measure(played, played.played, self._groups, self._traits, played.generation - 1)

    def hold(self, state: SocietyState, runs: Ints, payoff: Floats) -> None:
        """These runs stop here. If `payoff` is NaN, only their strategies are known to stay as they are."""
        groups, traits, now = self._groups[..., :1].copy(), self._traits[..., :1].copy(), state.generation - 1
        self._measure(state, state.behavior, groups, traits, 0)
        groups, traits = groups[:, :, runs], traits[:, runs]
        groups[PAYOFF] = np.where(groups[AGENTS] > 0, payoff[:, None], np.nan)
        groups[AGREEMENT] *= np.nan if state.passes_strategies else 1
        traits[[not (trait.heritable and state.passes_strategies) for trait in self._declared.values()]] = np.nan
        self._groups[:, :, runs, now:], self._traits[:, runs, now:] = groups, traits

    def records(self) -> Records:
        return {
            group_record(measure, label): self._groups[row, group]
            for group, label in enumerate(self._labels)
            for row, measure in enumerate(MEASURES)
        } | {TRAIT + name: means for name, means in zip(self._declared, self._traits, strict=True)}

    def _measure(self, state: SocietyState, action: Ints, groups: Floats, traits: Floats, now: int) -> None:
        if self._labels and state.group is not None:
            agents = state.run, state.group, action, state.reward, state.games_played
            _measure_groups(groups, now, agents, state.played_role, state.population, state.params.n_actions)
        if state.traits is not None:
            _measure_traits(traits, now, state.traits, state.run, state.population)


@kernel
def _measure_groups(
    table: Floats, now: int, agents: tuple[Ints, Ints, Ints, Floats, Ints], role: Ints | None, population: Ints,
    n_actions: int,
) -> None:  # fmt: skip
    """With two roles, each role has a most played action of its own. Actions that tie for that count in part."""
    (run, group, action, reward, n_games), (_, n_groups, n_runs, _) = agents, table.shape
    counts, sums = np.zeros((n_runs, 2, n_actions)), np.zeros((n_runs, n_groups, 4))
    for agent in range(len(run)):
        counts[unsigned(run[agent]), 0 if role is None else int(role[agent] == 1), unsigned(action[agent])] += 1
    for of_role in counts.reshape(2 * n_runs, n_actions):
        most, n_most = 0.0, 0
        for count in of_role:
            most, n_most = max(most, count), 1 if count > most else n_most + (count == most)
        for each in range(n_actions):
            of_role[each] = (of_role[each] == most) / n_most
    for agent in range(len(run)):
        society, own, side = unsigned(run[agent]), unsigned(group[agent]), 0 if role is None else int(role[agent] == 1)
        sums[society, own, 0] += 1
        sums[society, own, 1] += reward[agent]
        sums[society, own, 2] += n_games[agent]
        sums[society, own, 3] += counts[society, side, unsigned(action[agent])]
    for society in range(n_runs):
        for each in range(n_groups if population[society] else 0):
            size, paid, games, agreeing = sums[society, each]
            table[AGENTS, each, society, now], table[AGREEMENT, each, society, now] = size, agreeing / size
            table[PAYOFF, each, society, now] = paid / games if games else np.nan


@kernel
def _measure_traits(means: Floats, now: int, traits: Floats, run: Ints, population: Ints) -> None:
    for trait in range(len(means)):
        totals = totals_by_run(traits[:, trait].copy(), run, len(population))
        for society in range(len(population)):
            if population[society]:
                means[trait, society, now] = totals[society] / population[society]
