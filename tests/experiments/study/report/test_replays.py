"""Results name their options, and the command that they print plays the very run again."""

import html
import io
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.recipes import changed_options
from gcl_env.core.world import world_class
from gcl_env.experiments import watch as replay

QUICK = {"network": "small_world(n=20, k=4)", "max_cycles": 4}
FORMAT_1 = Path(__file__).parents[1] / "storage" / "format_1"
RING = "source,target\na,b\nb,c\nc,d\nd,a\n"
MINE = """
class Cycles:
    def __init__(self, by=1, note=""):
        self.by, self.last = by, 0

    def act(self, me):
        self.last += self.by
        return self.last % 3

def copies(society, rng):
    return society.played[society.random_neighbor(rng)]
"""


class Stays:
    def __init__(self, action=0):
        self.action = action

    def act(self, me):
        return self.action


@pytest.fixture
def paste(tmp_path, monkeypatch):
    """Runs a command or call in the folder `where`, and gives the results that it would draw."""

    def pasted(command, where=tmp_path / "elsewhere"):
        played = []
        where.mkdir(exist_ok=True)
        with monkeypatch.context() as patch:
            patch.chdir(where)
            patch.setattr(replay, "replay_page", lambda _, runs, __: played.extend(t.result for t in runs) or "")
            if command.startswith("gcl-env "):
                assert main(shlex.split(command)[1:]) == 0
            else:
                eval(command)
        return played

    return pasted


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "Bob's project"
    folder.mkdir()
    (folder / "mine.py").write_text(MINE)
    (folder / "ring.csv").write_text(RING)
    return folder


def assert_same_run(played, result, run=0):
    assert played.seeds == [result.seeds[run]] and played.records.keys() == result.records.keys()
    assert changed_options(world_class(result.env), played.options) == result.changed_options
    for name, values in result.records.items():
        assert np.array_equal(played.records[name][0], values[run], equal_nan=True)


def last_line(shown):
    return str(shown).splitlines()[-1].strip()


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("collective_q(exploration=global)", QUICK | {"private_labels": True, "imitation": "off"}),
        ("random", QUICK | {"game": [[4, 0], [3, 2]], "initial_behavior": {0: 0.25, 1: 0.75}}),
        ("follower", {"network": "star(n=4)", "game": "stag_hunt(R=5)", "initial_behavior": [0, 1, 1, 0]}),
        ("mixed(learners=[random, zealot(action=1)])", QUICK | {"reproduction": False}),
        (
            "follower",
            QUICK | {"events": {2: {"game": "coordination(match=2)", "zealots": {"share": 0.5, "action": 1}}}},
        ),
        ("follower", QUICK | {"game": "stag_hunt", "events": {2: {"game": [[1, 0], [0, 2]], "imitation": "off"}}}),
        ("independent_q", QUICK | {"game": ([[1, 0], [0, 2]], [[2, 0], [0, 1]]), "encounters": "pairs"}),
        ("naming_game", {"network": "well_mixed(n=8)", "encounters": "pairs", "game": "crossing", "max_cycles": 4}),
        ("follower", QUICK | {"death_rate": 0.2, "successor": "child", "rewiring": "leave_worst", "tremble": 0.1}),
        (
            "follower",
            QUICK | {"imitation": "death_birth(w=0.1, payoffs=mean)"},
        ),
        ("random", {"env": "minefield", "n_agents": 2, "agent_sonar": False, "trials": 3}),
    ],
)
def test_a_results_command_replays_its_run(learner, options, paste):
    result = gcl_env.run(learner, runs=2, seed=7, workers=1, **options)
    assert last_line(result) == result.replay() and result.replay().startswith("gcl-env watch ")
    assert html.escape(result.replay()) in result._repr_html_()
    assert_same_run(*paste(result.replay(1)), result, 1)


def test_a_rule_of_ones_own_within_an_event_is_replayed(project, paste, monkeypatch):
    monkeypatch.chdir(project)
    result = gcl_env.run("follower", runs=1, events={2: {"imitation": "mine.py:copies"}}, **QUICK)
    assert_same_run(*paste(result.replay()), result)
    unnamed = gcl_env.run("follower", runs=1, events={2: {"imitation": lambda society, rng: society.behavior}}, **QUICK)
    assert unnamed.replay().startswith("gcl_env.watch(") and "events={2: {'imitation': <lambda>}}" in unnamed.replay()


def test_only_what_differs_from_the_defaults_is_named(capsys):
    assert main(["run", "--runs", "2", "--n-actions", "10", "--network", "small_world(n=100, k=4)", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["changed_options"] == {"network": "small_world(k=4)"}
    assert summary["replay"] == "gcl-env watch collective_q --network 'small_world(k=4)' --seed 0"
    assert "Every option has its default" in repr(gcl_env.run("follower", runs=1))


def test_a_comparison_says_that_labels_are_private(tmp_path, paste):
    found = gcl_env.compare(["random"], runs=2, seed=3, workers=1, out=tmp_path / "out", **QUICK)
    report = (tmp_path / "out" / "report.html").read_text()
    assert all("private_labels=True" in text for text in (repr(found), found._repr_html_(), report))
    assert html.escape(found.replay("follower")) in report
    for played, learner in zip(paste(last_line(found)), found, strict=True):
        assert_same_run(played, found[learner])


def test_a_study_files_paths_are_found_from_anywhere(project, paste):
    (project / "study.toml").write_text(
        """learners = ["mine.py:Cycles(note='$HOME, `x`')"]\nruns = 2\n"""
        '[options]\nnetwork = "ring.csv"\nimitation = "mine.py:copies"\nmax_cycles = 4\n[sweep]\nlearner.by = [1, 2]\n'
    )
    found = gcl_env.study(project / "study.toml", workers=1)
    for learner in found:
        assert_same_run(*paste(found.replay(learner, run=1)), found[learner], 1)
    if sys.platform != "win32":  # A real shell reads the same words.
        words = subprocess.check_output(f"printf '%s\\n' {last_line(found)}", shell=True, text=True)
        assert words.splitlines() == shlex.split(last_line(found))


def test_objects_get_a_python_call_that_cannot_play_something_else(paste):
    result = gcl_env.run(Stays, runs=1, workers=1, **QUICK)
    assert result.replay().startswith("gcl_env.watch(Stays, ")
    assert_same_run(*paste(result.replay()), result)

    def small_world(seed):
        return nx.path_graph(5)

    others = [(Stays(2), {}), ("random", {"network": nx.path_graph(5)}), ("random", {"network": small_world})]
    for learner, options in others:
        result = gcl_env.run(learner, runs=1, workers=1, max_cycles=2, **options)
        assert "your own object for each <...>" in repr(result)
        with pytest.raises(SyntaxError):
            paste(result.replay())


def test_many_scenarios_and_long_values_keep_the_printout_short():
    options = {"network": "star(n=1000)", "initial_behavior": [0] * 1000, "max_cycles": 1}
    found = gcl_env.compare(["follower"], runs=1, workers=1, sweep={"n_actions": range(11, 31)}, **options)
    about_options = repr(found).partition("Options that differ")[2]
    assert len(about_options) < 800 and "the other 12" in about_options
    assert found.changed_options["n_actions=30"]["n_actions"] == 30


def test_format_1_replays(project, paste):
    found = gcl_env.load(FORMAT_1)
    assert "private_labels=True" in repr(found)
    for learner in found:
        assert_same_run(*paste(found.replay(learner, "n_actions=3", 1), project), found[learner, "n_actions=3"], 1)


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("gcl-env compare lib/mine.py:Mine", "gcl-env watch lib/mine.py:Mine "),
        ("gcl-env compare a.py:Mine b.py:Mine", "gcl_env.watch(<Mine>, "),
        ("gcl-env compare 'my lib/mine.py:Mine'", "gcl-env watch 'my lib/mine.py:Mine' "),
        ("gcl_env.compare([Mine])", "gcl_env.watch(<Mine>, "),
    ],
)
def test_format_1_finds_a_learners_file_in_the_command_or_gives_none(command, start, tmp_path):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "old") / "manifest.json"
    stored = json.loads(manifest.read_text().replace('"learner": "follower"', '"learner": "Mine"'))
    manifest.write_text(json.dumps(stored | {"command": command, "study_file": ""}))
    assert gcl_env.load(manifest.parent).replay("Mine", "n_actions=2").startswith(start)


def test_long_seeds_stay_exact(tmp_path):
    seed, found = 4168080389706896693, gcl_env.load(FORMAT_1)
    found.to_csv(tmp_path)
    tables = [found.runs, found.runs[["seed", "payoff"]], found["follower", "n_actions=2"].table()]
    tables += [pd.read_csv(tmp_path / "runs.csv"), gcl_env.run("follower", seeds=[seed, 2**64 + 1], **QUICK).table()]
    assert [int(table.loc[0].seed) for table in tables] == [seed] * 5
    assert last_line(found).endswith(f"--seed {seed}")


def test_printing_under_cp1252(monkeypatch):
    found = gcl_env.compare(["random"], scenarios={"δ ≥ 1": {}, "café": {}}, runs=2, workers=1, **QUICK)
    result = gcl_env.run(type("Δ", (Stays,), {}), runs=1, workers=1, **QUICK)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    print(found, result, flush=True)
    assert rb"\u03b4 \u2265 1" in written.getvalue() and b"caf\xe9" in written.getvalue()
