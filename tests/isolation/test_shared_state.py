import collections
import enum
import functools
import itertools
import logging
import textwrap
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from societies import STILL

import gcl_env
from gcl_env import coordination_v0
from learners import CollectiveQ, Vote

TINY = {"network": "complete(n=3)", "runs": 2, "max_cycles": 3, "workers": 1, **STILL}
HEADER = """
import collections, functools, itertools, types
import networkx as nx, numpy as np, pandas as pd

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
    ("data", "table"),
    [
        ("[0]", "self.q"), ("{0: 0}", "self.q"), ("np.zeros(3)", "self.q"), ("collections.Counter()", "self.q"),
        ("([0], 1)", "self.q[0]"), ("Box()", "self.q.table"), ("types.SimpleNamespace(a=[0])", "self.q.a"),
        ("pd.Series([0])", "self.q"),
    ],
)  # fmt: skip
def test_each_agent_gets_its_own_copy_of_inherited_class_data(tmp_path, data, table):
    source = f"class Base:\n    q = {data}\nclass Mine(Base):\n    def act(self, me):\n        return bump({table})"
    assert counts_alone(defined(tmp_path, source))


@pytest.mark.parametrize(
    "source",
    [
        """
        class Mine:
            def __init__(self, table=[0]):
                self.table = table
            def act(self, me):
                return bump(self.table)
        """,
        """
        class Mine:
            q = [-1]
            same = {"q": q}
            def __init__(self):
                bump(self.q)
            def act(self, me):
                bump(self.q)
                return self.same["q"][0]
        """,
        """
        class Mine:
            q = [0]
            def reset(self, spec, seeds): pass
            def learn(self, view): pass
            def act(self, view):
                return np.full(view.n_agents, bump(self.q))
        """,
        """
        class Policy:
            q = [0]
            def __call__(self, observations):
                return np.full(len(observations), bump(self.q))
        Mine = Policy()
        """,
        """
        from learners import CollectiveQ, Vote
        class Counting(Vote):
            q = [0]
            def decide(self, ballots, view):
                return np.full(view.n_agents, bump(self.q), np.int32)
        Mine = CollectiveQ(voting=Counting, exploration="off")
        """,
    ],
)
def test_every_form_gets_its_own_copy_also_in_a_mixed_society(tmp_path, source):
    learner = defined(tmp_path, source)
    assert counts_alone(learner) and counts_alone(f"mixed(learners=[{learner}, {learner}])")


@pytest.mark.parametrize(
    ("outside", "inside", "body", "named"),
    [
        ("Q = [0]", "", "return bump(Q)", "the global variable Q"),
        ("N = 0", "", "global N; N += 1; return N % 10", "the global variable N"),
        ("SEEN = set()", "", "SEEN.add(1); return len(SEEN)", "the global variable SEEN"),
        ("C = itertools.count()", "", "return next(C) % 10", "the global variable C"),
        ("G = nx.Graph()", "", "G.add_node(len(G)); return 0", "the global variable G"),
        ("B = Box()\ndef helper(): return bump(B.table)", "", "return helper()", "the global variable B"),
        ("", "n = 0", "type(self).n += 1; return 0", "Mine.n"),
        ("", "q = [0]", "return bump(Mine.q)", "Mine.q"),
        ("", "", "Mine.first = getattr(Mine, 'first', me.behavior); return Mine.first", "Mine.first"),
        ("", "q = np.zeros(10**6)", "return bump(self.q)", "Mine.q"),
        ("", "__slots__ = (); q = [0]", "return bump(self.q)", "Mine.q"),
        ("class Part: q = [0]", "", "return bump(Part().q)", "Part.q"),
        ("def f(q=[0]): return bump(q)", "", "return f()", "a default argument of f"),
        ("def f(): f.n += 1\nf.n = 0", "", "f(); return 0", "f.n"),
        ("f = (lambda q: lambda: bump(q))([0])", "", "return f()", "the variable q that"),
        ("@functools.cache\ndef f(): return [0]", "", "return bump(f())", "a value that f has cached"),
        ("@functools.lru_cache\ndef f(n): return [0]", "", "return bump(f(1))", "a value that f has cached"),
        ("Q = [0]", "", "Q[0] += 1; return Q[0] % 10", "the global variable Q"),
        ("Q, R = [0], [0] * 99", "", "R[Q[0]] = 1; Q[0] += 1; return 0", "the global variable Q"),
        ("Q = R = [0]", "", "Q[0] += 1; return R[0] % 10", "the global variable R"),
        ("D = collections.defaultdict(int)", "", "return D[len(D)]", "the global variable D"),
        ("D = collections.defaultdict(list)", "", "D[0].append(1); return len(D[0]) % 10", "the global variable D"),
        ("D = collections.defaultdict(itertools.count().__next__)", "", "return D[me.generation]", "variable D"),
        ("class C:\n @functools.cached_property\n def t(self): return [0]\nc = C()", "", "return bump(c.t)", "C.t"),
        ("Q = [0]", "def go(self): return bump(Q)", "return getattr(self, 'g' + str('o'))()", "variable Q"),
        ("Q = [0]", "def go(self): return bump(Q)", "return self.go()", "variable Q"),
        ("Q = [0]", "", "return bump(Q) if me.generation == 3 else 0", "the global variable Q"),
        ("class T(Box):\n def add(self): return bump(self.table)\nt = T()", "", "return t.add()", "variable t"),
    ],
)
def test_sharing_that_cannot_be_undone_is_refused_each_time(tmp_path, outside, inside, body, named):
    learner = defined(tmp_path, f"{outside}\nclass Mine:\n    {inside}\n    def act(self, me):\n        {body}")
    for given in learner, learner, f"mixed(learners=[{learner}, follower])":
        with pytest.raises(ValueError, match=f"changes .*{named}"):
            gcl_env.run(given, **TINY)
    with pytest.raises(AssertionError, match=f"^shared state: Mine changes .*{named}"):
        gcl_env.check_learner(learner)


@pytest.mark.parametrize(
    ("module", "outside", "inside"),
    [
        ("early_tables", "import early_tables; tables = early_tables", ""),
        ("late_tables", "", "import late_tables as tables;"),
    ],
)
def test_data_in_another_module_of_the_user_is_watched(tmp_path, module, outside, inside):
    (tmp_path / f"{module}.py").write_text("Q = [0]")
    source = f"{outside}\nclass Mine:\n    def act(self, me):\n        {inside} return bump(tables.Q)"
    with pytest.raises(ValueError, match="the global variable Q"):
        gcl_env.compare([defined(tmp_path, source)], out=tmp_path / "out", **TINY)


def test_a_part_and_a_policy_are_refused_too():
    steps = itertools.count()

    class Counting(Vote):
        def weights(self, view):
            return np.full(view.n_links, next(steps))

    for learner in CollectiveQ(voting=Counting), lambda observations: [next(steps) % 2] * 3:
        with pytest.raises(ValueError, match="the variable steps"):
            gcl_env.run(learner, **TINY)


def test_what_cannot_carry_information_is_left_alone():
    log, logger, frame, graph = [], logging.getLogger("mine"), pd.DataFrame({"a": [1, 2]}), nx.path_graph(3)
    Mood, double = enum.Flag("Mood", "CALM BOLD"), np.vectorize(lambda x: 2 * x, otypes=[int])

    @functools.cache
    def squares(n):
        return [i * i for i in range(n)]

    class Harmless:
        NOTHING, diary, steps = object(), [], 0

        @functools.lru_cache(3)  # noqa: B019
        def one(self):
            return 1

        def act(self, me):
            log.append(np.log(1))
            self.diary.append(Mood.CALM | Mood.BOLD)
            logger.debug("%s", (frame.a.sum(), frame.loc[0], graph.degree[0], double([1]), squares(me.generation)))
            self.steps += self.one()
            return self.steps if self.NOTHING is Harmless.NOTHING else 0

    assert counts_alone(Harmless)
    assert len(log) == len(Harmless.diary) == 2 * 3 * 3


def test_a_log_that_is_read_only_outside_the_run_is_kept():
    class Logged:
        history, counts = [], collections.Counter()

        @classmethod
        def report(cls):
            return len(cls.history), dict(cls.counts)

    class Mine(Logged):
        def act(self, me):
            self.history.append(me.generation)
            self.counts[me.generation] += 1
            return getattr(self, "action", 0)

        def last(self):
            return self.history[-1]

    gcl_env.run(Mine, **TINY)
    assert Mine.report() == (18, {1: 6, 2: 6, 3: 6}) and Mine().last() == 3


def test_a_table_that_is_written_under_one_name_and_read_under_another_is_no_log():
    class Mine:
        q = [0]  # noqa: RUF012
        same = (q,)

        def act(self, me):
            self.q[0] += 1
            return self.same[0][0]

    assert counts_alone(Mine)


def test_a_table_that_is_read_under_a_computed_name_is_no_log():
    class Mine:
        q0 = np.zeros(1, int)

        def act(self, me):
            self.q0[0] += 1
            return getattr(self, f"q{0}")[0]

    assert counts_alone(Mine)


def test_a_compiled_agent_counts_in_its_own_copy():
    @gcl_env.compiled
    class Mine:
        visits = np.zeros(1)

        def act(self, me):
            self.visits[0] += 1
            return 0

    kept = gcl_env.run(Mine, keep_learners=True, **TINY).learners[0]
    assert {agent.visits[0] for agent in kept.agents} == {3}


def test_counters_defaults_and_cached_properties_carry_nothing_between_agents():
    stats, last, bonus = collections.defaultdict(int), {}, collections.defaultdict(lambda: 0, {"one": 1})

    class Config:
        @functools.cached_property
        def steps(self):
            return [0, 1, 2, 3]

    config = Config()

    class Mine:
        def act(self, me):
            stats[min(me.generation, 2)] += 1
            last["generation"] = me.generation
            return config.steps[me.generation] * bonus["one"] + bonus[me.generation]

    assert counts_alone(Mine) and stats == {1: 6, 2: 12} and last == {"generation": 3}


def test_large_weights_are_not_copied():
    class Heavy:
        weights = np.ones(10**6)

        def act(self, me):
            return int(self.weights[5])

    gcl_env.run(Heavy, **TINY)
    tracemalloc.start()
    gcl_env.run(Heavy, **TINY)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Heavy.weights.nbytes / 2


def test_between_the_steps_of_their_own_loop_users_may_change_what_a_policy_reads():
    weights = np.zeros(1, int)
    env = coordination_v0.single_agent_env(others=lambda rows: np.full(len(rows), weights[0]), **STILL)
    env.reset(seed=0)
    for action in 1, 2, 3:
        weights[0] = action
        env.step(action)
        assert (env.society.core.view.played == action).all()


def test_a_network_and_its_optimizer_are_copied_together():
    torch = pytest.importorskip("torch")

    class Climbs:
        net = torch.nn.Linear(1, 1, bias=False)
        net.weight.data.zero_()
        optimizer = torch.optim.SGD(net.parameters(), lr=1)

        def act(self, me):
            self.optimizer.zero_grad()
            (-self.net.eval()(torch.ones(1))).sum().backward()
            self.optimizer.step()
            return round(self.net.weight.item())

    assert counts_alone(Climbs) and Climbs.net.weight.item() == 0
    with pytest.raises(ValueError, match=r"Climbs\.net"):
        gcl_env.run(lambda rows: [Climbs().act(None)] * 3, **TINY)
