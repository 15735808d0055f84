"""A wide random family of arenas to train on. It has no arena of the held-out suites, nor their new kinds of task.

Only the distance from floor to ceiling matters to evolution, so the floors here are rough.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from gcl_env.experiments.benchmark.arena import CONSENSUS, OWN_PAYOFF, PAYOFF, Arena, matches_pay

PARTNERS = "collective_q", "fictitious_play", "local_majority", "best_response", "naming_game", "independent_q"


def draw_arena(rng: Generator, place: float) -> Arena:
    """An arena of the kind at this `place`, from 0 to 1, in KINDS. Evenly spaced places give a balanced sample."""
    ends = np.cumsum(list(KINDS.values()))
    return list(KINDS)[int(np.searchsorted(ends, place * ends[-1], "right"))](rng)


def _between(rng: Generator, least: float, most: float) -> float:
    return round(float(rng.uniform(least, most)), 3)


def _size(rng: Generator, least: int, most: int) -> int:
    """Small sizes are the likelier, as they cost less."""
    return int(np.exp(rng.uniform(np.log(least), np.log(most + 1))))


def _one_of(rng: Generator, *choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def _regional_network(rng: Generator) -> str:
    """One on which a local majority freezes into regions."""
    ring = f"small_world(n={_size(rng, 50, 130)}, k={_one_of(rng, 4, 4, 4, 6, 8)}, p=0)"
    torus = f"lattice(side={_size(rng, 8, 14)}, neighbors={_one_of(rng, 4, 4, 4, 8)})"
    size, groups = _size(rng, 12, 30), _size(rng, 3, 5)
    inside, outside = min(_between(rng, 6, 12) / size, 1), _between(rng, 0.4, 1.2) / (size * (groups - 1))
    communities = f"communities(groups={groups}, size={size}, p_in={inside:.3f}, p_out={outside:.4f})"
    sparse = f"small_world(n={_size(rng, 40, 130)}, k={_one_of(rng, 2, 4, 6)}, p={_between(rng, 0.04, 0.15)})"
    tree = f"scale_free(n={_size(rng, 40, 160)}, m=1)"
    clique, bridges = _size(rng, 7, 24), _size(rng, 3, 14)  # Those of each clique.
    cliques = f"communities(groups={groups + 1}, size={clique}, p_in=1, p_out={bridges / (clique**2 * groups):.4f})"
    return _one_of(
        rng, ring, ring, ring, torus, torus, torus, communities, communities, cliques, cliques, sparse, tree, tree
    )


def _any_network(rng: Generator) -> str:
    n = 2 * _size(rng, 15, 45)
    small_world = f"small_world(n={n}, k={_one_of(rng, 4, 6, 6, 8, 12)}, p={_between(rng, 0.1, 0.9)})"
    return _one_of(
        rng,
        small_world,
        small_world,
        f"scale_free(n={n}, m={_size(rng, 2, 4)})",
        f"random(n={n}, p={_between(rng, 4, 10) / n:.3f})",
        f"random_regular(n={n}, k={_size(rng, 3, 8)})",
        _regional_network(rng),
        _one_of(rng, small_world, f"complete(n={_size(rng, 6, 24)})", f"star(n={n // 2})"),
    )


def _world(rng: Generator, network: str, troubles: float = 0.1, **options: Any) -> dict[str, Any]:
    """A world that has each of several complications with the chance `troubles`."""
    world = {"network": network, "private_labels": True, "reproduction": False, "imitation": "off", "max_cycles": 100}
    if rng.random() < troubles:
        world["tremble"] = _between(rng, 0.005, 0.08)
    if rng.random() < troubles:
        world |= _deaths(rng)
    if rng.random() < troubles / 2:
        world |= {"reproduction": True, "imitation": "all_neighbors", "birth_rate": _between(rng, 0.2, 1)}
    if rng.random() < troubles / 2 and "well_mixed" not in network:
        world["rewiring"] = _one_of(rng, "chosen(to=friend)", f"leave_worst(rate={_between(rng, 0.01, 0.1)})")
    return world | options


def _deaths(rng: Generator) -> dict[str, Any]:
    return {"death_rate": _between(rng, 0.005, 0.04), "successor": _one_of(rng, "stranger", "stranger", "child")}


def _for_consensus(rng: Generator, world: dict[str, Any], others: dict[str, float] | None = None) -> Arena:
    n_actions = _one_of(rng, 2, 3, 4, 4, 5, 5, 5, 6, 9)
    return Arena(world | {"n_actions": n_actions}, CONSENSUS, 0.25, 1, others or {})


def _for_payoff(world: dict[str, Any], game: Any, others: dict[str, float] | None = None) -> Arena:
    """Scaled to the game's range where the best outcome lies too close to what chance gets."""
    matrix = np.array(game, float)
    floor, best = matrix.mean(), (matrix + matrix.swapaxes(-1, -2)).max() / 2
    ceiling = max(best, floor + np.ptp(matrix) / 4)
    return Arena(world | {"game": game}, OWN_PAYOFF if others else PAYOFF, floor, ceiling, others or {})


def _graded(rng: Generator) -> tuple[list[float], float]:
    """What matches pay, and what a mismatch pays."""
    return [_between(rng, 0.1, 1) for _ in range(_size(rng, 3, 7))], _one_of(rng, 0, 0, _between(rng, -1, 0.1))


def _agree(rng: Generator) -> Arena:
    imitation = _one_of(rng, "all_neighbors", "all_neighbors", "one_neighbor", "best_neighbor")
    world = _world(rng, _any_network(rng), reproduction=True, imitation=imitation, max_cycles=50)
    return Arena(world | {"n_actions": _size(rng, 3, 16)}, CONSENSUS, 0.2, 1)


def _unite(rng: Generator) -> Arena:
    return _for_consensus(rng, _world(rng, _regional_network(rng), 0.03, max_cycles=_one_of(rng, 100, 100, 100, 160)))


def _noise(rng: Generator) -> Arena:
    tremble = _between(rng, 0.01, 0.09) * (rng.random() < 0.75)
    others = {"random": _between(rng, 0.03, 0.12)} if rng.random() < 0.7 or not tremble else {}
    return _for_consensus(rng, _world(rng, _regional_network(rng), 0.05, tremble=tremble), others)


def _turnover(rng: Generator) -> Arena:
    return _for_consensus(rng, _world(rng, _regional_network(rng), 0.05, **_deaths(rng)))


def _pairs(rng: Generator) -> Arena:
    network = f"well_mixed(n={7 * _size(rng, 5, 20)})" if rng.random() < 0.75 else _any_network(rng)
    plain = [matches_pay([1] * _size(rng, 3, 9), -1) for _ in range(6)]
    game = _one_of(rng, *plain, matches_pay(*_graded(rng)), _dilemma(rng, "stag"))
    return _for_payoff(_world(rng, network, encounters="pairs", max_cycles=80), game)


def _roles(rng: Generator) -> Arena:
    crash, wait, both_wait = _between(rng, -2, 0.5), _between(rng, 1.5, 2.8), _between(rng, 0.5, 1.4)
    crossing = [[crash, 3], [wait, both_wait]], [[crash, wait], [3, both_wait]]
    battle = matches_pay([2, low := _between(rng, 0.8, 1.6)]), matches_pay([low, 2])
    row, column = map(np.array, _one_of(rng, crossing, crossing, crossing, battle, rng.random((2, 3, 3)).round(2)))
    network = f"well_mixed(n={7 * _size(rng, 5, 20)})" if rng.random() < 0.75 else _any_network(rng)
    world = _world(rng, network, 0.05, encounters="pairs", game=[row.tolist(), column.tolist()])
    return Arena(world, PAYOFF, 0, max(np.ptp(row + column) / 4, 0.25))


def _lottery(rng: Generator) -> Arena:
    chances = (np.array(_graded(rng)[0]) * _between(rng, 0.4, 1)).round(2).tolist()
    return Arena(_world(rng, _any_network(rng), 0.05, game=f"lottery(chances={chances})"), PAYOFF, 0, max(chances))


def _commons(rng: Generator) -> Arena:
    r = _between(rng, 1.5, 4.5)
    return Arena(_world(rng, _any_network(rng), 0.05, game=f"public_goods(r={r})", max_cycles=80), PAYOFF, 0, 0.6 * r)


def _reciprocate(rng: Generator) -> Arena:
    partner = _one_of(rng, "tit_for_tat", "tit_for_tat", "zealot(action=0)", "zealot(action=0)", "zealot(action=1)")
    game = _dilemma(rng, "prisoners") if rng.random() < 0.5 else [[1, -(c := _between(rng, 0.5, 1.2))], [1 + c, 0]]
    world = _world(rng, _any_network(rng), 0.05, game=game, max_cycles=80)
    return Arena(world, OWN_PAYOFF, 0, np.ptp(game) / 5, {partner: _between(rng, 0.6, 0.85)})


def _best(rng: Generator) -> Arena:
    return _for_payoff(_world(rng, _any_network(rng), max_cycles=60), matches_pay(*_graded(rng)))


def _shock(rng: Generator) -> Arena:
    payoffs, mismatch = _graded(rng)
    after = matches_pay(rng.permutation(payoffs).tolist(), mismatch)
    world = _world(rng, _any_network(rng), events={int(rng.integers(10, 75)): {"game": after}})
    return _for_payoff(world, matches_pay(payoffs, mismatch))


def _dilemma(rng: Generator, kind: str) -> list[list[float]]:
    """The first action pays 1 against itself."""
    if kind == "stag":
        tempting = _between(rng, 0.4, 0.95)
        return [[1, 0], [tempting, _between(rng, 0.3, tempting)]]
    low, tempting = _between(rng, 0.15, 0.6), _between(rng, 1.1, 1.8)
    return [[1, 0], [tempting, low]] if kind == "prisoners" else [[1, low], [tempting, 0]]


def _trust(rng: Generator) -> Arena:
    hares = {"zealot(action=1)": _between(rng, 0.17, 0.4)} if rng.random() < 0.6 else {}
    world = _world(rng, _any_network(rng), max_cycles=60, tremble=_between(rng, 0.01, 0.14) * (rng.random() < 0.6))
    return _for_payoff(world, _dilemma(rng, "stag"), hares)


def _differ(rng: Generator) -> Arena:
    colors, size = _one_of(rng, 2, 3, 3, 4, 4, 4, 5), _size(rng, 14, 36)
    p_out = min(_between(rng, 1.5, 2.6) * colors / (size * (colors - 1)), 1)
    planted = f"communities(groups={colors}, size={size}, p_in=0, p_out={p_out:.3f})"
    lattice = f"lattice(side={_size(rng, 6, 13)}, neighbors={4 if colors < 4 else 8})"
    network = _one_of(rng, planted, planted, lattice, lattice, _any_network(rng))
    return _for_payoff(_world(rng, network, 0.05, max_cycles=80), matches_pay([0] * colors, 1))


def _partners(rng: Generator) -> Arena:
    world = _world(
        rng, _any_network(rng), 0.05, rewiring=f"chosen(to={_one_of(rng, 'friend', 'anyone')})", max_cycles=60
    )
    game = _dilemma(rng, _one_of(rng, "prisoners", "prisoners", "prisoners", "stag"))
    return _for_payoff(world, game, {"zealot(action=1)": _between(rng, 0.17, 0.35)})


def _strangers(rng: Generator) -> Arena:
    names = rng.choice(PARTNERS, _size(rng, 1, 3), replace=False).tolist()
    others = dict.fromkeys(names, round(_between(rng, 0.3, 0.65) / len(names), 3))
    network = f"small_world(n={_size(rng, 50, 110)}, k={_one_of(rng, 4, 6, 6, 8)}, p={_between(rng, 0.1, 0.6)})"
    network = _one_of(rng, network, network, f"scale_free(n={_size(rng, 50, 110)}, m={_size(rng, 2, 4)})")
    return _for_payoff(_world(rng, network, 0.03), matches_pay([1] * _size(rng, 3, 7), -1), others)


def _any_game(rng: Generator) -> Arena:
    n_actions = _size(rng, 2, 5)
    matrix = rng.random((n_actions, n_actions)).round(2)
    games = (
        matrix.tolist(),
        np.maximum(matrix, matrix.T).tolist(),
        _dilemma(rng, _one_of(rng, "prisoners", "snowdrift")),
    )
    return _for_payoff(_world(rng, _any_network(rng), max_cycles=60), _one_of(rng, *games))


KINDS: dict[Callable[[Generator], Arena], float] = {
    _agree: 0.5,
    _unite: 3,
    _noise: 3,
    _turnover: 1.5,
    _pairs: 1,
    _roles: 1,
    _best: 0.5,
    _lottery: 1.25,
    _shock: 0.5,
    _trust: 1,
    _commons: 1,
    _reciprocate: 1.25,
    _differ: 1.5,
    _partners: 0.5,
    _strangers: 0.75,
    _any_game: 0.75,
}
"""Each kind of arena, and how often it is drawn. The hard ones get the most."""
