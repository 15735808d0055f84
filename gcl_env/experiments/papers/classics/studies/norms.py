"""Axelrod's norms game. Action 1 is to defect. Boldness and vengefulness count in sevenths."""

from typing import Any

import numpy as np

TEMPTATION, HURT, PUNISHMENT, ENFORCEMENT = 3, -1, -9, -2


def by_boldness(observations: Any, spec: Any, rng: np.random.Generator) -> Any:
    """An agent defects if the chance of being seen, which is uniform, is below its boldness."""
    boldness = observations[:, spec.observation_parts["trait_boldness"]] / 7
    return (rng.random(len(boldness)) < boldness).astype(int)


def norms(society: Any, rng: np.random.Generator, metanorms: bool = False) -> Any:
    n, payoff = society.n_agents, np.zeros(society.n_agents)
    if society.round == "inherited":
        return payoff
    vengefulness, is_other = society.traits["vengefulness"] / 7, ~np.eye(n, dtype=bool)
    for defector in np.flatnonzero(society.played == 1):
        chance_seen = rng.random() * society.traits["boldness"][defector] / 7
        sees = is_other[defector] & (rng.random(n) < chance_seen)
        punishes = sees & (rng.random(n) < vengefulness)
        payoff += np.where(is_other[defector], HURT, TEMPTATION + PUNISHMENT * punishes.sum()) + ENFORCEMENT * punishes
        for lenient in np.flatnonzero(sees & ~punishes) if metanorms else ():
            punishes = is_other[defector] & is_other[lenient] & (rng.random(n) < chance_seen * vengefulness)
            payoff += ENFORCEMENT * punishes + PUNISHMENT * punishes.sum() * ~is_other[lenient]
    return payoff


def by_rank(society: Any, rng: np.random.Generator) -> Any:
    """Who is a standard deviation above the mean has two offspring, and who is as far below it has none."""
    lead, spread = society.cumulative_payoff - society.cumulative_payoff.mean(), society.cumulative_payoff.std()
    offspring = np.repeat(np.arange(society.n_agents), 1 + (lead > spread) - (lead < -spread))
    return np.resize(rng.permutation(offspring), society.n_agents)


by_rank.returns_models = True  # type: ignore[attr-defined]


def established(result: Any) -> bool:
    """Whether boldness ends low and vengefulness high."""
    return result.traits["boldness"][0, -1] <= 2 and result.traits["vengefulness"][0, -1] >= 5
