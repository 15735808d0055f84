import math

import networkx as nx
import numpy as np
import pytest
from societies import by_agent, shares_of, society, star

from gcl_env.chance import below, uniform
from gcl_env.core.kernels import shortcuts
from gcl_env.worlds.coordination.rules.imitation.all_at_once import BLOCK
from gcl_env.worlds.coordination.rules.imitation.fermi import fermi
from gcl_env.worlds.coordination.rules.imitation.fermi_table import chance_to_copy, chances_to_copy, fermi_rule

RUNS = 20_000


def imitated(graph, behavior, earnings, runs=RUNS, **options):
    """Behaviors after imitation, in a game where action a earns earnings[a] on each link."""
    game = np.tile(np.array(earnings)[:, None], len(earnings))
    env = society(graph, behavior, runs, game=game, **options)
    return by_agent(env, env.step(env.view.behavior).behavior)


@pytest.mark.parametrize(
    ("lead", "noise", "chance"),
    [(0, 0.1, 0.5), (0.1, 0.1, 1 / (1 + math.exp(-1))), (-2, 1, 1 / (1 + math.exp(2))), (1e9, 1e-9, 1), (-1e9, 1e-9, 0),
     (1, 0, 1), (0, 0, 0), (-1, 0, 0)],
)  # fmt: skip
def test_fermi_rule(lead, noise, chance):
    assert fermi(float(lead), float(noise)) == pytest.approx(chance)


@pytest.mark.parametrize("noise", [0.0, 0.1, 500.0])
@pytest.mark.parametrize("match", [0.3, 77.7, math.pi])
def test_the_table_decides_as_the_rule_does_between_its_entries_and_beyond(noise, match):
    world = {"game": [[match, 0.1], [0.1, match]], "imitation": "all_neighbors", "imitation_noise": noise}
    params = society(star(3), [0] * 4, 1, **world).state.params
    rule, rng, per_unit = fermi_rule(params), np.random.default_rng(0), params.unit.numerator / params.unit.denominator
    leads = np.rint(rng.normal(size=20_000) * 10 ** rng.uniform(-3, 4, 20_000) / per_unit)
    expected = np.array([fermi(lead * per_unit, noise) for lead in leads])
    assert [chance_to_copy(lead, rule) for lead in leads[:500]] == pytest.approx(expected[:500], rel=1e-12)
    draws = np.clip(expected + rng.normal(0, 0.01, len(leads)), 0, 0.999)
    np.testing.assert_array_equal(draws < chances_to_copy(leads, draws, rule), draws < expected)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("all_neighbors", [1, 1]), ("one_neighbor", [1, 1]), ("best_neighbor", [1, 1]), ("proportional", [0, 0])],
)
def test_a_rule_compares_the_payoff_that_it_says(rule, expected):
    """Agent 0 earns 0 and then 1, and agent 1 earns 5 and then 0. So E favors agent 1, and the last round agent 0."""
    game = [[1, 1, 1], [0, 0, 0], [5, 5, 5]]
    noise = {} if rule in ("best_neighbor", "proportional") else {"imitation_noise": 0}
    env = society(nx.path_graph(2), [1, 2], 200, game=game, imitation=rule, **noise)
    behavior = by_agent(env, env.step(np.tile([0, 1], 200)).behavior)
    assert (behavior.min(axis=1) if rule == "proportional" else behavior.mean(axis=1)).tolist() == expected


def test_all_neighbors_picks_uniformly_among_those_that_pass():
    # E = 0 for the hub, and 1 and -2 for the leaves.
    hub = imitated(star(2), [0, 1, 2], [0, 0.5, -1], imitation="all_neighbors", imitation_noise=1)[0]
    one, two = 1 / (1 + math.exp(-1)), 1 / (1 + math.exp(2))
    expected = [(1 - one) * (1 - two), one * (1 - two / 2), two * (1 - one / 2)]
    assert shares_of(hub, 3) == pytest.approx(expected, abs=0.012)


def test_one_neighbor_tries_a_uniform_one():
    hub = imitated(star(2), [0, 1, 2], [0, 0.5, -1], imitation="one_neighbor", imitation_noise=1)[0]
    one, two = 1 / (1 + math.exp(-1)), 1 / (1 + math.exp(2))
    assert shares_of(hub, 3) == pytest.approx([1 - one / 2 - two / 2, one / 2, two / 2], abs=0.012)


def test_everyone_imitates_at_once_from_what_was_played():
    # E = (2, 4, 6): agent 1 copies agent 2, and agent 0 copies what agent 1 played.
    behavior = imitated(nx.path_graph(3), [0, 1, 2], [1, 1, 3], 50, imitation="all_neighbors", imitation_noise=0)
    assert [set(row) for row in behavior] == [{1}, {2}, {2}]


def test_without_noise_an_equal_neighbor_is_not_copied():
    behavior = imitated(nx.path_graph(2), [0, 1], [1, 1], 50, imitation="all_neighbors", imitation_noise=0)
    assert [set(row) for row in behavior] == [{0}, {1}]


def test_off():
    assert imitated(nx.path_graph(2), [0, 1], [0, 9], 1).ravel().tolist() == [0, 1]


def test_all_neighbors_follows_the_plain_rule_across_blocks(monkeypatch):
    monkeypatch.setattr(shortcuts, "ENABLED", False)  # So that agents without links fill a block too.
    parts = nx.gnm_random_graph(300, 1500, seed=0), nx.empty_graph(BLOCK + 9), star(BLOCK + 300), nx.path_graph(5)
    env = society(nx.disjoint_union_all(parts), None, imitation="all_neighbors", imitation_noise=3)
    env.step(env.view.behavior)
    state, expected = env.played, []
    for agent, key in enumerate(env.chance.keys(state, "imitation")):
        circle = state.neighbor[state.offsets[agent] : state.offsets[agent + 1]]
        leads = state.cumulative_payoff[circle] - state.cumulative_payoff[agent]
        models = [other for place, other in enumerate(circle) if uniform(key, place) < fermi(leads[place], 3.0)]
        expected.append(state.played[models[below(key, -1, len(models))] if models else agent])
    assert state.behavior.tolist() == expected
