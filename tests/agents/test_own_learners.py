import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
import pytest
from societies import STILL

import gcl_env
from gcl_env.core.user_code.loading import load_reference
from gcl_env.worlds.coordination.view.agent import Link

SMALL = {"runs": 2, "max_cycles": 8, "workers": 1}
SOURCE = """
class Fixed:
    def __init__(self, action=None):
        self.action = action

    def act(self, me):
        return me.behavior if self.action is None else self.action

class Broken:
    def act(self, me):
        return 1 // 0
"""


class Follows:
    def act(self, me):
        return me.behavior


class AllFollow:
    def reset(self, spec, seeds):
        assert len(seeds) == 1

    def act(self, view):
        return view.behavior

    def learn(self, view):
        pass


@dataclass
class Plays:
    action: int = 0

    def act(self, me):
        return self.action


def follows(observations):
    return observations[:, 5:15].argmax(axis=1)


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("learner", [Follows, Follows(), AllFollow, AllFollow(), follows])
def test_every_form_plays_the_same_run(learner):
    options = SMALL | {"private_labels": True}
    assert np.array_equal(gcl_env.run(learner, **options).shares, gcl_env.run("follower", **options).shares)


@pytest.mark.parametrize("learner", [Plays(3), partial(Plays, action=3)])
def test_an_object_keeps_its_options(learner):
    assert (gcl_env.run(learner, **SMALL).shares[..., 3] == 1).all()


def test_an_agent_is_built_at_birth_and_sees_its_own_part():
    log = []

    class Diarist:
        def __init__(self, n_actions):
            log.append(("born", self, n_actions))

        def act(self, me):
            log.append(("act", self, me.generation, me.played))
            return 1

        def learn(self, me):
            log.append(("learn", self, me.played, me.reward, me.cumulative_payoff, me.links))

    options = {"network": nx.path_graph(2), "initial_behavior": [0, 0], "n_actions": 2, "mutation_rate": 0}
    gcl_env.run(Diarist, birth_rate=99, runs=1, max_cycles=2, **options)
    links = [Link(0, 2, 1, 1, 1.0, 1.0), Link(1, 1, 1, None, 0.0, 0.0)]
    agents = [entry[1] for entry in log if entry[0] == "born"]
    assert [(event, agents.index(agent), *rest) for event, agent, *rest in log[:12]] == [
        ("born", 0, 2), ("born", 1, 2), ("act", 0, 1, None), ("act", 1, 1, None),
        ("learn", 0, 1, 1.0, 1.0, links), ("learn", 1, 1, 1.0, 1.0, links),
        ("born", 2, 2), ("born", 3, 2),
        ("act", 0, 2, 1), ("act", 1, 2, 1), ("act", 2, 2, None), ("act", 3, 2, None),
    ]  # fmt: skip


def test_runs_share_nothing_and_leave_the_given_object_alone():
    class Counts(AllFollow):
        steps = 0

        def act(self, view):
            self.steps += 1
            return np.full(view.n_agents, self.steps)

    given = Counts()
    assert gcl_env.run(given, runs=3, max_cycles=2, **STILL).shares.argmax(axis=2).tolist() == [[1, 2]] * 3
    assert given.steps == 0


def test_a_frozen_policy_gets_a_generator_from_the_run():
    def dice(observations, rng):
        return rng.integers(10, size=len(observations))

    result = gcl_env.run(dice, **SMALL)
    assert np.array_equal(result.shares, gcl_env.run(dice, **SMALL).shares)
    assert not np.array_equal(*result.shares[:, 0])


def test_an_agent_may_have_a_reset_and_records_of_its_own():
    class Tidy(Follows):
        def reset(self, seed=None):
            pass

    class Notes(AllFollow):
        def __init__(self):
            self.records = []

    assert np.array_equal(gcl_env.run(Tidy, **SMALL).shares, gcl_env.run(Notes, **SMALL).shares)


def test_a_learners_record_cannot_replace_the_worlds():
    class Boasts(AllFollow):
        def records(self):
            return {"payoff": np.ones((1, 8))}

    with pytest.raises(ValueError, match="record 'payoff' needs a name of its own"):
        gcl_env.run(Boasts, **SMALL)


def test_by_file_and_by_module(tmp_path, monkeypatch):
    (tmp_path / "my_rules.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    for text in "my_rules.py:Fixed(action=2)", f"{tmp_path}/my_rules.py:Fixed(action=2)", "my_rules:Fixed(action=2)":
        result = gcl_env.run(text, **SMALL)
        assert result.learner == "Fixed(action=2)" and (result.shares[..., 2] == 1).all()


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_may_name_what_is_not_defined(tmp_path):
    (tmp_path / "typed.py").write_text("""
class Typed:
    action: int = 1
    helper: Missing | None = None
    def act(self, me: Missing) -> int: return self.action
class Built(Typed):
    def __init__(self, spec: Missing): pass
def policy(observations: Missing): return [1] * len(observations)
def stay(society: Missing, rng): return society.behavior
""")
    for name in "Typed(action=1)", "Built", "policy":
        result = gcl_env.run(f"{tmp_path}/typed.py:{name}", imitation=f"{tmp_path}/typed.py:stay", **SMALL)
        assert (result.shares[..., 1] == 1).all()


def test_by_entry_point(tmp_path):
    (tmp_path / "plug.py").write_text(SOURCE)
    (info := tmp_path / "plug-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[gcl_env.learners]\nfixed = plug:Fixed\n")
    done = python("-m", "gcl_env", "run", "fixed(action=1)", "--runs", "1", "--max-cycles", "2", cwd=tmp_path)
    assert "fixed(action=1) in coordination" in done.stdout


def test_an_error_shows_the_users_traceback_and_the_seed(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    done = python("-m", "gcl_env", "run", "mine.py:Broken", "--runs", "1", cwd=tmp_path)
    seed = gcl_env.run("follower", runs=1, max_cycles=1).seeds[0]
    assert done.returncode == 1
    assert "return 1 // 0" in done.stderr and "mine.py" in done.stderr and f"seed {seed}" in done.stderr


@pytest.mark.parametrize("files", [["learners.py"], ["learners/__init__.py", "learners/collective_q.py"]])
def test_a_users_own_learners_are_checked_and_the_clash_is_named(tmp_path, files):
    source = """
import numpy as np
class CollectiveQ:
    q = np.zeros(1)
    def reset(self, spec, seeds): pass
    def learn(self, view): self.q += 1
    def act(self, view): return view.behavior
"""
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(source)
    script = """
import gcl_env, learners
for given, rate in [("collective_q", 0), (learners.CollectiveQ, 0), (learners.CollectiveQ, 0.1)]:
    try:
        gcl_env.run(given, runs=1, max_cycles=2, death_rate=rate)
    except ValueError as error:
        print(str(error).splitlines()[0])
"""
    clash, shares, turnover = python("-c", script, cwd=tmp_path).stdout.splitlines()
    assert f"{files[0]} shadows" in clash and "CollectiveQ.q changed" in shares and "handles_turnover" in turnover


def test_a_folder_that_our_learners_hide_is_named(tmp_path, monkeypatch):
    (tmp_path / "learners").mkdir()
    (tmp_path / "learners" / "mine.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"hides your folder: write learners/mine\.py"):
        gcl_env.run("learners.mine:Fixed", **SMALL)
    assert gcl_env.run("learners/mine.py:Fixed(action=1)", **SMALL).consensus.min() == 1


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("colective_q", "did you mean 'collective_q'"),
        ("collective_q(votin=random)", "did you mean 'voting'"),
        ("collective_q(alpha=2)", "alpha must be a number > 0 and ≤ 1"),
        ("collective_q(exploration=off, mu0=1)", "unknown collective_q option 'mu0'"),
        ("nowhere.py:Class", "no file 'nowhere.py'"),
        ("nowhere:Class", "no module 'nowhere'"),
        ("learners:Folower", "unknown name in learners"),
        (42, "42 is not a learner"),
        (dict, "is not a learner"),
        (lambda observation: 0, "rows of one matrix"),
    ],
)
def test_bad_learners(learner, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run(learner, **SMALL)


@pytest.mark.parametrize("folder", ["my (copy)", "star (k=1)", "it's (1)"])
def test_a_path_may_have_parentheses(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / folder).mkdir()
    rule = "def stay(society, rng):\n    return society.behavior"
    (tmp_path / folder / "mine (2).py").write_text(SOURCE + rule)
    (tmp_path / folder / "edges").write_text("1 2\n2 3\n")
    file = f"{folder}/mine (2).py"
    options = SMALL | {"network": f"{folder}/edges", "imitation": f"{file}:stay", "reproduction": False}
    assert gcl_env.run(f"{file}:Fixed", **options).population.max() == 3
    for learner in f"{file}:Fixed(action=2)", f"mixed(learners=[{file}:Fixed(action=2)])":
        assert (gcl_env.run(learner, **options).shares[..., 2] == 1).all()


def test_threads_load_a_file_once(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ntime.sleep(0.05)" + SOURCE)
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(load_reference, [f"{tmp_path}/slow.py:Fixed"] * 4))) == 1


def test_loading_a_file_leaves_its_numba_cache_usable(tmp_path):
    (tmp_path / "fast.py").write_text("import numba\n@numba.njit(cache=True)\ndef two():\n    return 2\ntwo()")
    by_path = "from gcl_env.core.user_code.loading import load_reference\ntwo = load_reference('fast.py:two')"
    loads = by_path, "from fast import two", by_path
    hits = [python("-c", f"{load}\nprint(len(two.stats.cache_hits))", cwd=tmp_path).stdout for load in loads]
    assert hits == ["0\n", "0\n", "1\n"]
