import linecache
import math
import runpy
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0
from gcl_env.agents.compiler import guard
from gcl_env.agents.compiler.fingerprint import Fingerprint
from gcl_env.agents.compiler.replacements import CALLS
from gcl_env.agents.loading import learner_source
from gcl_env.core.user_code.loading import pack
from gcl_env.experiments.run import Runs, world_class

SMALL = {"network": "small_world(n=12, k=4)", "n_actions": 4, "max_cycles": 3, "runs": 1, "workers": 1}
SOURCE = """\
import math, random
import numpy as np
import gcl_env

ACTION, TABLE = 1, np.zeros(1)

@gcl_env.compiled
class Mine:
    count: int = 0
    seen = {{}}
    q = gcl_env.per_action()
    trust = gcl_env.per_link()

    def helper(self, me):
        {}
        return ACTION

    def act(self, me):
        return self.helper(me)
"""


def written(tmp_path, statement):
    (tmp_path / "mine.py").write_text(SOURCE.format(statement))
    return f"{tmp_path}/mine.py:Mine"


def action_of(learner):
    return gcl_env.run(learner, **SMALL).shares[0, 0].argmax()


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("self.seen[1] = 2", "all agents share"),
        ("x = self.trust[0]", "indexed by one of me.links"),
        ("x = me.rewrd", "did you mean 'reward'"),
        ("x = open('file')", "cannot call open"),
        ("me.reward = 1", "cannot be assigned to"),
        ("global ACTION", "cannot have global"),
        ("self.helper(me)", "cannot keep calling itself"),
        ("ids = (link.id for link in me.links); next(ids); next(ids)", "can be used only once"),
        ("self.later = [lambda: link.id for link in me.links]", "cannot be stored"),
        ("x = np.squeeze(self.q)", "returns no new value"),
        ("np.clip(self.q, 0, 1, out=self.q)", "Use indexing and assignment"),
        # These show only in the run.
        ("x = np.array(np.ones((2, 3)).T)", "transposed array"),
        ("TABLE[0] = 1", "all agents share it"),
        ("self.count = (self.count + 2**30) * 2**20", "outgrown its type"),
        ("x = list({me.behavior, 9} | {17})", "in which order"),
    ],
)
def test_what_cannot_be_compiled_gets_a_short_message_with_its_line(tmp_path, statement, reason):
    with pytest.raises(ValueError, match=reason) as caught:
        gcl_env.run(written(tmp_path, statement), **SMALL)
    assert str(caught.value).endswith(f'mine.py", line 15\n    {statement}') and len(str(caught.value)) < 500


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("self.count = me.links[len(me.links)].degree", IndexError),
        ("self.q[np.full(1, 10**9)] = 1", IndexError),
        ("self.q[me.played] = 1", TypeError),
        ("[self.count for link in me.links if link.id > 9][0]", IndexError),
        ("self.q[0] = 1 / me.reward", ZeroDivisionError),
        ("self.q[0] = math.log(me.reward)", ValueError),
    ],
)
def test_an_error_at_run_time_names_the_line_and_the_agent(tmp_path, statement, kind):
    with pytest.raises(kind) as caught:
        gcl_env.run(written(tmp_path, statement), **SMALL)
    assert f"line 15\n    {statement}\nThis was the turn of agent_0" in caught.value.__notes__[0]


def test_the_variable_of_an_empty_loop_leads_to_no_other_agents_link(tmp_path):
    learner = written(tmp_path, "for link in me.links: pass\n        self.trust[link] += 1")
    assert action_of(learner) == 1
    with pytest.raises(UnboundLocalError):
        gcl_env.run(learner, **SMALL | {"network": nx.union(nx.path_graph(2), nx.empty_graph([2]))})


def test_a_link_that_was_kept_finds_its_own_memory_or_none(tmp_path):
    learner = written(tmp_path, "self.old = getattr(self, 'old', me.links[1]); self.trust[self.old] += 1")
    result = gcl_env.run(learner, **SMALL | {"reproduction": False, "keep_learners": True})
    assert {tuple(agent.trust.by_id.values())[:3] for agent in result.learners[0].agents} <= {(0, 3, 0), (0, 3)}
    with pytest.raises(ValueError, match="this link is gone"):
        gcl_env.run(learner, **SMALL | {"death_rate": 0.2, "successor": "stranger", "max_cycles": 9})


def test_a_class_that_does_not_play_as_the_plain_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(CALLS, math.tanh, CALLS[math.sin])
    learner = written(tmp_path, "if me.generation > 5: self.q[2] = math.tanh(me.generation)")
    for _ in range(2):
        with pytest.raises(ValueError, match=r"does not play as the plain class does.* in generation 8, self\.q is"):
            gcl_env.run(learner, **SMALL | {"max_cycles": 9})


def test_the_checks_thin_out_and_other_floats_need_no_new_translation(monkeypatch):
    @gcl_env.compiled
    class Tired:
        rate: float = 0.5

        def act(self, me):
            return int(self.rate * 4)

    checks = []
    monkeypatch.setattr(guard, "_check", lambda machine, method, row, turn, newborn: checks.append(method) or turn())
    assert [action_of(partial(Tired, rate=rate)) for rate in (0.0, 0.3, 0.6, 0.9, 0.5)] == [0, 1, 2, 3, 2]
    assert checks.count("act") == 4 * guard.TURNS_PER_CHECK  # In steps 1, 2, 4 and 8 of the 15.


def test_an_edit_takes_effect(tmp_path):
    assert [action_of(written(tmp_path, f"return {action}")) for action in (2, 3)] == [2, 3]


def test_a_notebook_cell_and_its_edited_globals(monkeypatch):
    cell, namespace = SOURCE.format("pass"), {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>"))
    exec(compile(cell, "<cell 1>", "exec"), namespace)
    assert action_of(namespace["Mine"]) == 1
    namespace["ACTION"] = 2
    assert action_of(namespace["Mine"]) == 2 and learner_source(namespace["Mine"]).batched


SETTINGS = {"action": 1, "steps": 0}


@gcl_env.compiled
class Told:
    shift = 0

    def __init__(self):
        self.own = 0

    def act(self, me):
        return SETTINGS["action"] + self.shift + self.own


def own_loop(between_steps):
    """The first action of each of two episodes."""
    env, learner = coordination_v0.parallel_env(max_cycles=1), gcl_env.make_learner(Told)
    for episode in range(2):
        env.reset(seed=0)
        if not episode:
            learner.reset(spec := env.view().spec, [0])
        yield learner.act(env.view())[0]
        between_steps(learner, spec)


def test_an_edit_between_steps_takes_effect_at_reset_and_is_refused_before(monkeypatch):
    def anew(learner, spec):
        monkeypatch.setitem(SETTINGS, "action", 2)
        learner.reset(spec, [0])

    assert [*own_loop(lambda learner, _: monkeypatch.setitem(SETTINGS, "steps", len(learner.agents)))] == [1, 1]
    assert [*own_loop(anew)] == [1, 2]
    for edit, reason in [
        (lambda *_: monkeypatch.setitem(SETTINGS, "action", 3), "has changed since reset"),
        (lambda *_: monkeypatch.setattr(Told, "shift", 1), "has changed since reset"),
        (lambda learner, _: setattr(learner.agents[5], "own", 1), "only copies"),
    ]:
        with pytest.raises(ValueError, match=reason):
            list(own_loop(edit))


def test_a_global_that_only_shares_its_name_with_an_attribute_is_no_edit(monkeypatch):
    before = Fingerprint(Told).digest
    monkeypatch.setitem(globals(), "own", 5)
    assert before and Fingerprint(Told).digest == before


def test_a_constructor_that_lists_its_agents_is_refused():
    everyone = []

    @gcl_env.compiled
    class Listed(Told):
        def __init__(self):
            super().__init__()
            everyone.append(self)

    with pytest.raises(ValueError, match="its constructor changes a global value"):
        gcl_env.run(Listed, **SMALL)


def test_a_class_without_source_plays_as_a_plain_one():
    with pytest.warns(match="no source"):
        exec(compile(SOURCE.format("pass"), "<stdin>", "exec"), namespace := {"__name__": "__main__"})
    assert action_of(namespace["Mine"]) == 1


@pytest.mark.parametrize("is_script", [False, True])
def test_a_worker_plays_the_class_as_it_was_loaded(tmp_path, is_script):
    name = written(tmp_path, "return max(range(3), key=lambda action: action)")
    source = learner_source(runpy.run_path(name.rpartition(":")[0])["Mine"] if is_script else name)
    job = pack(Runs(world_class("coordination")(n_actions=4, max_cycles=2), source, [0]))
    written(tmp_path, "return 3")
    work = "import pickle, sys, gcl_env.experiments.pool.processes as p\n"
    work += "print(pickle.loads(p.run_packed(sys.stdin.buffer.read()))['counts'][0, 0, 2])"
    assert subprocess.run([sys.executable, "-c", work], input=job, stdout=subprocess.PIPE).stdout == b"100\n"


def test_generators_that_would_not_follow_the_seed_are_refused(tmp_path):
    @gcl_env.compiled
    class Dice:
        def __init__(self):
            self.dice = np.random.default_rng()

        def act(self, me):
            return self.dice.integers(4)

    with pytest.raises(ValueError, match="does not follow from the run's seed"):
        gcl_env.run(Dice, **SMALL)
    with pytest.raises(ValueError, match="for a mixed society"):
        gcl_env.run(gcl_env.Mixed(learners=[written(tmp_path, "random.random()"), "follower"]), **SMALL)
