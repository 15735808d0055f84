"""Fixation of one mutant among ten, against the solutions of the whole Markov chains."""

import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from societies import by_agent, society, star

import gcl_env
from gcl_env import coordination_v0

RUNS = 12_000
TWICE_AS_FIT = [[2, 2], [1, 1]]


def assert_fixes(chance, mutant, **options):
    result = gcl_env.run(
        "follower", runs=RUNS, initial_behavior={mutant: 0.1, 1 - mutant: 0.9}, reproduction=False, until="absorbed",
        max_cycles=600, record_nodes=False, **options,
    )  # fmt: skip
    assert result.consensus[:, -1].min() == 1
    assert result.shares[:, -1, mutant].mean() == pytest.approx(
        chance, abs=3.5 * math.sqrt(chance * (1 - chance) / RUNS)
    )


@pytest.mark.parametrize(
    ("graph", "rule", "b", "mutant", "chance"),
    [
        (nx.cycle_graph(10), "death_birth(w=0.05)", 1.5, 1, 0.118646),
        (nx.cycle_graph(10), "death_birth(w=0.05)", 8, 0, 0.162989),
        (nx.cycle_graph(10), "birth_death(w=0.05)", 8, 0, 0.046074),
        (nx.petersen_graph(), "birth_death(w=0.01)", 12, 0, 0.074169),
    ],
)
def test_the_donation_game(graph, rule, b, mutant, chance):
    assert_fixes(chance, mutant, network=graph, game=f"donation(b={b})", imitation=rule)


@pytest.mark.parametrize(
    ("graph", "rule", "chance"),
    [
        ("complete(n=10)", "birth_death", 0.500489),
        ("star(n=10)", "birth_death", 0.653118),
        ("complete(n=10)", "death_birth", 0.450881),
        ("star(n=10)", "death_birth", 0.168889),
    ],
)
def test_constant_fitness(graph, rule, chance):
    assert_fixes(chance, 0, network=graph, game=TWICE_AS_FIT, imitation=f"{rule}(w=1, payoffs=mean)")


def after_turns_of_birth_death(graph, game, start):
    """The exact chance of each list of behaviors after one generation, with w = 1 and summed payoffs."""
    chances = {start: 1.0}
    for _ in graph:
        before, chances = chances, Counter()
        for state, chance in before.items():
            fitness = np.array([sum(game[state[one]][state[other]] for other in graph[one]) for one in graph])
            for parent, share in enumerate(fitness / fitness.sum() if fitness.any() else [1 / len(graph)] * len(graph)):
                for child in graph[parent]:
                    after = (*state[:child], state[parent], *state[child + 1 :])
                    chances[after] += chance * share / len(graph[parent])
    return chances


@pytest.mark.parametrize(
    "game", [[[3, 1], [2, 4]], [[0, 0], [0, 5]], [[0.01, 0.01], [0.01, 90]], [[0, 7], [0, 0]], [[0, 0], [0, 0]]]
)
@pytest.mark.parametrize("start", [(0, 1, 0, 1, 0), (0, 0, 1, 1, 0)])
def test_birth_death_draws_by_a_fitness_that_leaps_or_vanishes(game, start):
    graph = nx.bull_graph()
    env = society(graph, list(start), RUNS, game=game, imitation="birth_death(w=1)")
    seen = Counter(map(tuple, by_agent(env, env.step(env.view.behavior).behavior).T.tolist()))
    exact = after_turns_of_birth_death(graph, game, start)
    for state in seen | exact:
        assert seen[state] == pytest.approx(RUNS * exact[state], abs=4 * math.sqrt(RUNS * exact[state]) + 0.9)


def test_a_negative_fitness_is_refused_with_the_largest_w():
    options = {"network": star(4), "game": "donation", "reproduction": False}
    with pytest.raises(ValueError, match=r"as low as -4: w may be 0.2 at most"):
        coordination_v0.array_env(imitation="death_birth(w=0.21)", **options)
    for rule in "death_birth(w=0.2)", "birth_death(w=0.5, payoffs=mean)":
        assert gcl_env.run("follower", imitation=rule, runs=2, **options).population.min() == 5


def test_and_so_is_one_that_births_make_possible():
    with pytest.raises(ValueError, match="negative fitness in generation"):
        gcl_env.run("follower", network=star(4), game="donation", imitation="death_birth(w=0.2)", birth_rate=9, runs=4)


@pytest.mark.parametrize("rule", ["death_birth", "birth_death"])
def test_zealots_are_copied_and_never_copy(rule):
    mixed = gcl_env.Mixed(learners=["follower", "zealot(action=1)"], nodes=[None, [0]])
    options = {"network": nx.cycle_graph(5), "initial_behavior": [0] * 5, "game": TWICE_AS_FIT, "reproduction": False}
    assert gcl_env.run(mixed, imitation=rule, runs=20, max_cycles=400, **options).shares[:, -1, 1].min() == 1


def test_proportional_imitation():
    # The hub earns 2 · 1 and its leaves 4 and 0, in a range of 4.
    game = np.tile(np.array([1, 4, 0])[:, None], 3)
    env = society(star(2), [0, 1, 2], 8000, game=game, imitation="proportional")
    hub, rich, poor = by_agent(env, env.step(env.view.behavior).behavior)
    assert (hub == 1).mean() == pytest.approx(1 / 2 * (4 - 2) / (4 * 2), abs=0.015) and 2 not in hub
    assert set(rich) == {1} and (poor == 0).mean() == pytest.approx(2 / (4 * 2), abs=0.015)


def test_an_own_rule_sees_the_game_as_it_is_now():
    def best_against_itself(society, rng):
        return np.full(society.n_agents, society.game.diagonal().argmax())

    env = society(
        star(2), [0] * 3, game=np.diag([1, 2]), imitation=best_against_itself, events={2: {"game": np.diag([2, 1])}}
    )
    assert [env.step([0] * 3).behavior[0] for _ in range(2)] == [1, 0]
