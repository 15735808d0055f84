"""The kernels that pick and count actions, against the plain rules."""

from types import SimpleNamespace

import numpy as np
import pytest

from gcl_env.chance import Chance, all_keys, keys_at, uniform
from gcl_env.core.kernels.arrays import along_links, where_true
from learners.collective_q.ties import BLOCK, best_actions
from learners.collective_q.voting import plurality


def plain_best(values, behavior, key):
    best = np.flatnonzero(values == values.max())
    return behavior if behavior in best else best[int(uniform(np.uint64(key), 0) * len(best))]


def key_source(n_agents):
    return Chance([0]).run_keys, 1, np.zeros(n_agents, np.int32), np.arange(n_agents, dtype=np.int32)


@pytest.mark.parametrize("n_actions", [1, 2, 11, 12, 13, 24, 25, 200])
def test_best_actions_follow_the_rule_for_any_number_of_actions(n_actions):
    rng, n_agents = np.random.default_rng(n_actions), BLOCK + 37
    # From all values tied to hardly any, and with spare columns.
    values = np.floor(rng.normal(size=(n_actions, n_agents + 5)) * rng.choice([0, 0.5, 2, 50], n_agents + 5))
    behavior, keys = rng.integers(n_actions, size=n_agents, dtype=np.int32), all_keys(key_source(n_agents))
    expected = [plain_best(values[:, agent], behavior[agent], keys[agent]) for agent in range(n_agents)]
    assert best_actions(values, behavior, key_source(n_agents)).tolist() == expected


@pytest.mark.parametrize("weighted", [False, True])
def test_plurality_is_the_best_of_a_full_count(weighted):
    rng = np.random.default_rng(0)
    degrees = np.append(rng.choice([0, 1, 2, 15, 16, 17, 40], 700), 3)
    offsets, n_agents = np.append(0, degrees.cumsum()), len(degrees)
    ballots, behavior = (rng.integers(3, size=n, dtype=np.int32) for n in (offsets[-1], n_agents))
    weights = rng.integers(4, size=len(ballots)).astype(float) if weighted else None
    counts = np.zeros((n_agents, 3))
    np.add.at(counts, (np.arange(n_agents).repeat(degrees), ballots), weights if weighted else 1)
    expected = list(map(plain_best, counts, behavior, all_keys(key_source(n_agents))))
    owner = np.arange(n_agents, dtype=np.int32).repeat(degrees)
    view = SimpleNamespace(offsets=offsets, owner=owner, spec=SimpleNamespace(n_actions=3))
    assert plurality(view, ballots, weights, behavior, key_source(n_agents)).tolist() == expected


def test_keys_made_for_some_agents_are_their_usual_keys():
    rows = np.array([7, 2], np.uint32)
    assert keys_at(key_source(9), rows).tolist() == all_keys(key_source(9))[rows].tolist()


def test_array_helpers_agree_with_numpy():
    degrees = np.array([0, 17, 3, 0, 16, 1, 0])
    values = np.arange(len(degrees), dtype=np.int32) - 1
    assert along_links(values, np.append(0, degrees.cumsum()), 0).tolist() == values.repeat(degrees).tolist()
    flags = np.isin(np.arange(1000), [0, 127, 128, 700, 999])
    assert where_true(flags).tolist() == [0, 127, 128, 700, 999]
