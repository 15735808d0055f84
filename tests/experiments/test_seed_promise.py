"""A run is a function of its seed and options alone."""

import os
import threading
from concurrent.futures import CancelledError

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import gcl_env
from gcl_env import coordination_v0
from gcl_env.chance import Chance, fork, link_bits
from gcl_env.experiments.pool.pool import Pool

BUSY = {"birth_rate": 3, "max_agents": 130, "habit": 0.1, "private_labels": True, "max_cycles": 25}


def same_runs(one, other):
    return all(np.array_equal(one.records[name], other.records[name]) for name in one.records)


@pytest.fixture
def eager_processes(monkeypatch):
    monkeypatch.setattr(Pool, "_threads_fall_short", lambda self: True)


@pytest.mark.parametrize("options", [BUSY, {"imitation": "one_neighbor", "game": [[0.1, -0.3], [0.7, 0.2]]}])
def test_neither_batch_nor_workers_matter(options):
    together = gcl_env.run(runs=9, seed=5, workers=1, **options)
    assert same_runs(together, gcl_env.run(runs=9, seed=5, workers=4, **options))
    assert same_runs(together, gcl_env.run(seeds=together.seeds, workers=9, **options))
    assert np.array_equal(gcl_env.run(runs=4, seed=5, **options).payoff, together.payoff[:4])


def test_processes_give_the_same_runs_for_a_learner_from_a_file(tmp_path, eager_processes):
    (tmp_path / "dice.py").write_text(
        "class Dice:\n    def __init__(self, rng): self.rng = rng\n    def act(self, me): return self.rng.integers(3)"
    )
    one, two = (gcl_env.run(f"{tmp_path}/dice.py:Dice", runs=4, workers=n, max_cycles=5) for n in (1, 2))
    assert same_runs(one, two)


def test_an_error_in_a_process_keeps_its_traceback_and_seed(eager_processes):
    here = os.getpid()

    class FailsElsewhere:
        def act(self, me):
            return 1 // (os.getpid() == here)

    with pytest.raises(ZeroDivisionError) as caught:
        gcl_env.run(FailsElsewhere, seeds=[7, 8], workers=2, max_cycles=2)
    assert "seed 8" in caught.value.__notes__[0] and "in act" in str(caught.value.__cause__)


def test_a_learner_that_cannot_be_pickled_stays_here(eager_processes):
    lock = threading.Lock()

    def policy(observations):
        with lock:
            return np.zeros(len(observations), int)

    with pytest.warns(UserWarning, match="one process"):
        assert gcl_env.run(policy, runs=3, workers=2, max_cycles=2).consensus.min() == 1


def test_a_failure_stops_the_jobs_beside_it():
    started, stopped = threading.Event(), threading.Event()

    class Job:
        runs, shares_process, is_live = 1, True, False

        def __init__(self, fails):
            self.fails = fails

        def __call__(self, advance):
            if self.fails:
                started.wait()
                raise KeyError
            started.set()
            with pytest.raises(CancelledError):
                while True:
                    advance(0)
            stopped.set()

    with pytest.raises(KeyError), Pool(2, 2) as pool:
        list(pool.outputs([Job(False), Job(True)]))
    assert stopped.wait(60)


def test_different_seeds_share_no_runs():
    seeds = [gcl_env.run("follower", runs=20, seed=seed, max_cycles=1).seeds for seed in (0, 1, 2, 2**80)]
    assert len({seed for run in seeds for seed in run}) == 80
    assert {type(seed) for run in seeds for seed in run} == {int}


def test_each_run_has_its_own_graph_and_the_learner_leaves_it_alone():
    env = coordination_v0.array_env()
    env.reset([1, 2, 1])
    assert nx.utils.graphs_equal(env.graph(0), env.graph(2))
    assert set(env.graph(0).edges) != set(env.graph(1).edges)
    # With habit 1 everyone plays their behavior, however much randomness the learner uses.
    assert same_runs(*(gcl_env.run(name, runs=3, habit=1) for name in ("random", "collective_q")))


def test_a_network_function_may_give_graphs_of_any_size():
    def ring(seed):
        return nx.cycle_graph(5 + seed % 20)

    result = gcl_env.run("follower", network=ring, reproduction=False, runs=8, max_cycles=2)
    env = coordination_v0.parallel_env(network=ring, reproduction=False)
    assert [len(env.reset(seed=seed)[0]) for seed in result.seeds] == result.population[:, 0].tolist()
    assert len(set(result.population[:, 0])) > 1


def test_fork_is_splitmix64():
    assert [fork(np.uint64(0), n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_draws_are_uniform_and_unrelated_across_streams_purposes_times_and_links():
    env = coordination_v0.array_env(network=nx.complete_graph(41), reproduction=False)
    first = env.reset(range(100))
    second, ours = env.step(first.behavior), Chance(env.seeds)
    draws = [
        ours.uniform(first, "a"),
        ours.uniform(first, "b"),
        ours.uniform(second, "a"),
        Chance(env.seeds, "environment").uniform(first, "a"),
        *(link_bits(first.offsets, ours.key_source(first, "c")).reshape(-1, 40).T / 2**32),
    ]
    assert min(stats.kstest(row, "uniform").pvalue for row in draws) > 1e-4
    assert np.abs(np.corrcoef(draws) - np.eye(len(draws))).max() < 4.5 / np.sqrt(first.n_agents)
