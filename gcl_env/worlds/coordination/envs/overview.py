"""A society seen from above: the state for centralized critics, and a text."""

import numpy as np
from gymnasium.spaces import Box

from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.view.observations import unit_box
from gcl_env.worlds.coordination.view.spec import SocietySpec


def state_space(spec: SocietySpec) -> Box:
    return unit_box(spec, 3 + 2 * spec.n_actions, payoffs=[2])


def states(engine: CoordinationEngine) -> Floats:
    """Per run: 1 / generation, population / cap, payoff per game, then true shares per behavior and last action."""
    state, n_actions = engine.state, engine.spec.n_actions
    n_runs, living = len(state.population), np.maximum(state.population, 1)[:, None]

    def shares(action: Ints) -> Floats:
        cells = (state.run.astype(np.int64) * n_actions + action)[action != NONE]
        return np.bincount(cells, minlength=n_runs * n_actions).reshape(n_runs, n_actions) / living

    paid, n_games = (np.bincount(state.run, column, n_runs) for column in (state.reward, state.games_played))
    scalars = (
        np.full(n_runs, 1 / state.generation),
        state.population / engine.growth.max_agents,
        paid / np.maximum(n_games, 1),
    )
    return np.column_stack([*scalars, shares(state.behavior), shares(state.played)]).astype(np.float32)


def as_text(state: SocietyState) -> str:
    """The first run's size, and a bar for each behavior."""
    counts, population = np.bincount(state.behavior[state.run == 0]), state.population[0]
    lines = [f"generation {state.generation}: {population} agents, {state.n_edges[0]} edges"]
    for action in np.flatnonzero(counts):
        share = counts[action] / population
        lines.append(f"behavior {action:>3} {share:>4.0%} {'#' * round(40 * share)}")
    return "\n".join(lines)
