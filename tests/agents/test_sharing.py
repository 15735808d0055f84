"""Users' code does what it says, or is refused: agents and runs share nothing that changes, unless they ask to."""

import functools
import itertools
import logging
import textwrap
import threading
from argparse import Namespace
from dataclasses import dataclass
from functools import partial

import gymnasium
import networkx as nx
import numba
import numpy as np
import pandas as pd
import pytest
from societies import STILL

import gcl_env
from gcl_env import coordination_v0, per_society
from gcl_env.agents.loading import learner_source
from gcl_env.experiments.pool.pool import Pool
from learners import CollectiveQ, Vote

WORLD = {"network": "complete(n=3)", "max_cycles": 3, **STILL}
TINY = {"runs": 2, "workers": 1, **WORLD}
AGAIN = "played again"
HEADER = """
import collections, functools, itertools, types
import numpy as np

def bump(table):
    table[0] += 1
    return int(table[0]) % 10

class Box:
    def __init__(self):
        self.table = [0]
"""


def defined(tmp_path, source):
    (tmp_path / "mine.py").write_text(HEADER + textwrap.dedent(source))
    return f"{tmp_path}/mine.py:Mine"


def counts_alone(learner):
    """Whether every agent of every run plays 1, 2, 3."""
    shares = gcl_env.run(learner, **TINY).shares
    return shares.argmax(axis=2).tolist() == [[1, 2, 3]] * 2 and shares.max(axis=2).min() == 1


@pytest.mark.parametrize(
    ("outside", "inside", "body", "message"),
    [
        ("", "q = np.zeros(10**6)", "return bump(self.q)", "Mine.q changed"),
        ("", "q = Box()", "return bump(self.q.table)", "Mine.q changed"),
        ("", "q = collections.deque()", "self.q.append(1); return 0", "Mine.q changed"),
        ("", "q = None", "Mine.q = Mine.q or [0]; return 0", "Mine.q changed"),
        ("", "q = [0, 0, 0]", "return self.q.pop()", "Mine.q changed"),  # It then fails, because of the sharing.
        ("", "rng = np.random.default_rng(0)", "return self.rng.integers(9)", "Mine.rng changed"),
        ("", "n = 0", "type(self).n += 1; return self.n % 10", AGAIN),
        ("Q = [0]", "", "return bump(Q)", AGAIN),
        ("N = 0", "", "global N; N += 1; return N % 10", AGAIN),
        ("class Part: q = [0]", "", "return bump(Part().q)", AGAIN),
        ("def f(q=[0]): return bump(q)", "", "return f()", AGAIN),
        ("@functools.cache\ndef f(): return [0]", "", "return bump(f())", AGAIN),
    ],
)
def test_sharing_is_refused(tmp_path, outside, inside, body, message):
    source = f"{outside}\nclass Mine:\n    {inside}\n    def act(self, me):\n        {body}\n"
    with pytest.raises(ValueError, match=message):
        gcl_env.run(defined(tmp_path, source), **TINY)
    with pytest.raises(ValueError, match=message):
        gcl_env.run(f"mixed(learners=[{defined(tmp_path, source + '#')}, follower], shares=[0.9, 0.1])", **TINY | {
            "network": "complete(n=10)"
        })  # fmt: skip


def decaying(form):
    """A learner whose exploration decays in a global, so that each run explores less than the one before."""
    args = Namespace(eps=0.9)

    class Agent:
        def __init__(self, rng, least=0.0):
            self.rng, self.least = rng, least

        def act(self, me):
            args.eps *= 0.999
            return int(self.rng.random() < args.eps + self.least)

    class Population:
        def __init__(self, least=0.0):
            self.least = least

        def reset(self, spec, seeds):
            self.rng = np.random.default_rng(seeds[0])

        def act(self, view):
            return (self.rng.random(view.n_agents) < args.eps + self.least).astype(int)

        def learn(self, view):
            args.eps *= 0.98

    return Agent if form == "agent" else Population


SMALL = {"network": "small_world(n=20, k=4)", "max_cycles": 12}
DRIVERS = {
    "run": lambda learner, folder, **world: gcl_env.run(learner, runs=3, workers=1, **world),
    "workers": lambda learner, folder, **world: gcl_env.run(learner, runs=3, workers=3, **world),
    "compare": lambda learner, folder, **world: gcl_env.compare([learner], runs=3, out=folder, workers=1, **world),
    "watch": lambda learner, folder, **world: gcl_env.watch(learner, folder / "replay.html", **world),
    "train": lambda learner, folder, **world: gcl_env.train(learner, coordination_v0.parallel_env(**world), 2),
    "evolve": lambda learner, folder, **world: gcl_env.evolve(learner, steps=1, arenas=1, pairs=2, workers=1, **world),
    "check_learner": lambda learner, folder, **world: gcl_env.check_learner(learner, **world),
}


@pytest.mark.parametrize("form", ["agent", "population"])
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_leak_is_refused_whoever_drives_the_loop(driver, form, tmp_path):
    with pytest.raises((ValueError, AssertionError), match=AGAIN):
        DRIVERS[driver](decaying(form), tmp_path, **SMALL)


def test_a_leak_is_refused_in_a_worker_and_on_an_outside_env(monkeypatch):
    monkeypatch.setattr(Pool, "_threads_fall_short", lambda self: True)
    monkeypatch.setattr(Pool, "_fill_threads", lambda *arguments: None)
    with pytest.raises(ValueError, match=AGAIN):
        gcl_env.run(decaying("agent"), runs=2, workers=2, **SMALL)
    with pytest.raises(ValueError, match=AGAIN):
        gcl_env.train(decaying("agent"), gymnasium.make("CartPole-v1"), 20)


def keeping_count(option):
    calls = itertools.count()

    def imitation(society, rng):
        return np.full(society.n_agents, min(next(calls), 9))

    def attachment(society, parent, rng):
        return [min(next(calls), 19)]

    def rewiring(society, rng):
        agent = min(next(calls), 9)
        return [(agent, society.neighbors_of(agent)[0], agent + 10)] if society.degree[agent] else []

    def network(seed):
        return nx.watts_strogatz_graph(20, 4, 0.5, seed=next(calls))

    rules = {rule.__name__: rule for rule in (imitation, attachment, rewiring, network)}
    return SMALL | {option: rules.get(option, {2: {"imitation": imitation}})}


@pytest.mark.parametrize(
    ("option", "driver"),
    [("imitation", driver) for driver in DRIVERS]
    + [(option, "run") for option in ("attachment", "rewiring", "network", "events")],
)
def test_a_rule_that_keeps_something_is_refused(option, driver, tmp_path):
    with pytest.raises((ValueError, AssertionError), match=f"{AGAIN}.* {option.replace('events', 'imitation')} "):
        DRIVERS[driver]("local_majority" if driver != "evolve" else "collective_q", tmp_path, **keeping_count(option))


def test_a_rule_that_starts_afresh_with_each_run_is_refused_where_runs_take_turns():
    first = {}

    def back_to_the_start(society, rng):
        if society.generation == 1:
            first["behavior"] = society.behavior
        return first["behavior"]

    with pytest.raises(ValueError, match=AGAIN):
        gcl_env.run("follower", imitation=back_to_the_start, reproduction=False, runs=3, workers=1, **SMALL)


def test_a_reward_function_that_keeps_something_is_refused():
    calls = itertools.count()
    env = coordination_v0.parallel_env(reward=lambda society: 1 / (1 + next(calls)), **WORLD)
    with pytest.raises(ValueError, match=AGAIN):
        gcl_env.train("random", env, 2)


def test_options_and_parts_are_watched_too():
    class Takes:
        def __init__(self, table):
            self.table = table

        def act(self, me):
            self.table.append(0)
            return 0

    class Counting(Vote):
        seen = []  # noqa: RUF012

        def learn(self, view):
            self.seen.append(0)

    with pytest.raises(ValueError, match="the argument table of Takes changed"):
        gcl_env.run(partial(Takes, table=[]), **TINY)
    with pytest.raises(ValueError, match=r"Counting\.seen changed"):
        gcl_env.run(CollectiveQ(voting=Counting), **TINY)


def test_logs_counters_caches_and_constants_are_left_alone():
    log, stats = [], {"steps": 0}
    loaded = functools.cache(lambda: np.random.random(3))

    class Config:
        @functools.cached_property
        def one(self):
            return [1]

    class Harmless:
        logger, lock, config, calls, steps = logging.getLogger("mine"), threading.Lock(), Config(), 0, 0
        ids = itertools.count()
        frame, graph = pd.DataFrame({"a": [1, 2]}), nx.path_graph(3)
        helpers = (np.vectorize(lambda x: 2 * x, otypes=[int]), numba.njit(lambda x: x), functools.cache(abs))

        def __init__(self):
            self.id, self.table = next(self.ids), loaded()

        def act(self, me):
            log.append([helper(me.generation) for helper in self.helpers])
            stats["steps"] += 1
            Harmless.calls += 1
            self.logger.debug("%s", (self.frame.a.sum(), self.frame.loc[0], nx.diameter(self.graph), self.graph.degree))
            self.steps += self.config.one[0]
            return self.steps

    assert counts_alone(Harmless) and len(log) == stats["steps"] == Harmless.calls >= 2 * 3 * 3


def test_the_replay_is_a_small_part_of_the_work():
    steps = []

    class Counts:
        def act(self, me):
            steps.append(0)
            return 0

    gcl_env.run(Counts, runs=4, workers=1, **STILL)
    assert 1 < len(steps) / (4 * 100 * 100) < 1.06


def test_a_live_client_is_not_asked_twice():
    class Asks:
        live_client, requests = True, []

        def act(self, me):
            self.requests.append(0)
            return len(self.requests) % 10

    gcl_env.run(Asks, **TINY | {"workers": 2})
    assert len(Asks.requests) == 2 * 3 * 3
    gcl_env.check_learner(Asks, max_cycles=2)


def test_a_table_that_is_only_read_is_not_copied():
    class Reads:
        def __init__(self, table):
            self.table, self.own = table, []

        def act(self, me):
            self.own.append(self.table[0])
            return len(self.own)

    table = np.ones(10)
    table.flags.writeable = False
    for learner in partial(Reads, table=np.ones(10)), Reads(table):
        assert counts_alone(learner)
        agents = gcl_env.run(learner, keep_learners=True, **TINY).learners[0].agents
        assert len({id(agent.table) for agent in agents}) == 1


class Pooled:
    """The three agents of a run count to 9 together."""

    calls = per_society(lambda: 0)

    def act(self, me):
        self.calls += 1
        return self.calls


@dataclass
class PooledFields:
    step: int = 1
    log: list = per_society(list)  # noqa: RUF009
    both = per_society(lambda log, n_actions: (log, n_actions))

    def act(self, me):
        assert self.both[0] is self.log and self.both[1] == me.n_actions
        self.log.append(0)
        return len(self.log)


class TakesAPool:
    def __init__(self, pool):
        self.pool = pool

    def act(self, me):
        return next(self.pool)


@pytest.mark.parametrize(
    ("learner", "names"),
    [
        (Pooled, ("calls",)), (Pooled(), ("calls",)), (PooledFields, ("log", "both")),
        (partial(TakesAPool, pool=per_society(lambda: itertools.count(1))), ("pool",)),
    ],
)  # fmt: skip
def test_the_agents_of_a_run_share_what_is_made_per_society(learner, names):
    result = gcl_env.run(learner, **TINY)
    assert [np.flatnonzero(step).tolist() for step in result.shares.mean(axis=0)] == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert result.shared == names and f"share {' and '.join(names)} within" in repr(result)
    assert learner_source(gcl_env.Mixed(learners=[learner, "follower"])).shared == names


def test_a_comparison_says_who_shares_also_from_its_folder(tmp_path):
    for comparison in gcl_env.compare([Pooled], out=tmp_path, **TINY), gcl_env.load(tmp_path):
        assert "The agents of Pooled share calls" in repr(comparison) and "of follower share" not in repr(comparison)
        assert comparison["Pooled"].shared == ("calls",) and comparison["follower"].shared == ()
    assert "The agents of Pooled share calls" in (tmp_path / "report.html").read_text("utf-8")


def test_per_society_is_refused_where_it_cannot_work():
    class Population(decaying("population")):
        table = per_society(list)

    for learner, message in (Population, "in reset"), (gcl_env.compiled(type("Fast", (Pooled,), {})), "decorator"):
        with pytest.raises(ValueError, match=message):
            gcl_env.run(learner, **TINY)
    with pytest.raises(TypeError, match="takes a function"):
        per_society([])
