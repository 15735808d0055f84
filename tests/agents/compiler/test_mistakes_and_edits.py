import linecache
import subprocess
import sys

import numpy as np
import pytest

import gcl_env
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
        ("self.count += me.reward", "self.count holds int, and cannot take float64"),
        ("self.other = 1", "declare other on the class"),
        ("self.seen[1] = 2", "self.seen is a dict"),
        ("x = np.random.rand()", "draw from self.rng"),
        ("x = random.choice([1])", "draw from self.rng"),
        ("x = self.rng.normal()", "has only random, uniform"),
        ("x = self.trust[0]", "indexed by one of me.links"),
        ("x = me.rewrd", "'rewrd'"),
        ("x = open('file')", "Numba does not know"),
        ("me.reward = 1", "only the agent's own"),
        ("TABLE[0] = 1", "that array is shared"),
        ("x = {}", "cannot have a dict"),
        ("global ACTION", "cannot have global"),
    ],
)
def test_what_cannot_be_compiled_gets_a_short_message_with_its_line(tmp_path, statement, reason):
    with pytest.raises(ValueError, match=reason) as caught:
        gcl_env.run(written(tmp_path, statement), **SMALL)
    assert str(caught.value).endswith(f'mine.py", line 15\n    {statement}') and len(str(caught.value)) < 500


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("self.q[10**9] = 1", IndexError),
        ("self.count = me.links[len(me.links)].degree", IndexError),
        ("self.q[np.full(1, 10**9)] = 1", IndexError),
        ("self.q[me.played] = 1", TypeError),
        ("self.q[0] = 1 / self.count", ZeroDivisionError),
        ("self.q[0] = math.log(self.count)", ValueError),
    ],
)
def test_an_error_at_run_time_names_the_line_and_the_agent(tmp_path, statement, kind):
    with pytest.raises(kind) as caught:
        gcl_env.run(written(tmp_path, statement), **SMALL)
    assert f"line 15\n    {statement}\nThis was the turn of agent_0" in caught.value.__notes__[0]


def test_a_variable_without_a_value_is_an_error_and_not_zero(tmp_path):
    lines = "for link in me.links:\n            if link.degree > {}: best = 3\n        return best"
    assert action_of(written(tmp_path, lines.format(0))) == 3
    with pytest.raises(UnboundLocalError):
        action_of(written(tmp_path, lines.format(99)))


def test_an_edit_takes_effect(tmp_path):
    assert [action_of(written(tmp_path, f"return {action}")) for action in (2, 3)] == [2, 3]


def test_a_notebook_cell_and_its_edited_globals(monkeypatch):
    cell, namespace = SOURCE.format("pass"), {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>"))
    exec(compile(cell, "<cell 1>", "exec"), namespace)
    assert action_of(namespace["Mine"]) == 1
    namespace["ACTION"] = 2
    assert action_of(namespace["Mine"]) == 2 and learner_source(namespace["Mine"]).batched


def test_a_class_without_source_plays_as_a_plain_one():
    with pytest.warns(match="no source"):
        exec(compile(SOURCE.format("pass"), "<stdin>", "exec"), namespace := {"__name__": "__main__"})
    assert action_of(namespace["Mine"]) == 1


def test_a_worker_plays_the_class_as_it_was_loaded(tmp_path):
    source = learner_source(written(tmp_path, "return 2"))
    job = pack(Runs(world_class("coordination")(n_actions=4, max_cycles=2), source, [0]))
    written(tmp_path, "return 3")
    work = "import pickle, sys, gcl_env.experiments.pool.processes as p\n"
    work += "print(pickle.loads(p.run_packed(sys.stdin.buffer.read()))['counts'][0, 0, 2])"
    assert subprocess.run([sys.executable, "-c", work], input=job, stdout=subprocess.PIPE).stdout == b"100\n"


def test_a_constructor_may_not_draw_from_a_global_generator():
    @gcl_env.compiled
    class Dice:
        def __init__(self):
            self.action = np.random.randint(4)

        def act(self, me):
            return self.action

    with pytest.raises(ValueError, match=r"Use self\.rng"):
        gcl_env.run(Dice, **SMALL)
