import errno
import json
import os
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
from gcl_env.core import locks
from gcl_env.experiments.study import api as entry
from gcl_env.experiments.study.storage import folder

LEARNER = """
import os, signal
from pathlib import Path

class Mine:
    def reset(self, spec, seeds):
        self.seed = seeds[0]

    def count(self):
        log = Path(__file__).with_name("runs.log")
        with log.open("a") as file:
            print(self.seed, file=file)
        if len(log.read_text().split()) == int(os.environ.get("DIE_AT", 0)):
            os.kill(os.getpid(), signal.SIGKILL)

    def act(self, view):
        return view.behavior

    def learn(self, view):
        if view.done:
            self.count()
"""
STUDY = 'learners = ["mine.py:Mine", "collective_q"]\nruns = 8\n[options]\nmax_cycles = 6'
COMMAND = [sys.executable, "-m", "gcl_env", "study", "study.toml", "--out", "out", "--workers", "1"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(entry, "publish", None)  # Drawing the report is tested elsewhere.
    Path("mine.py").write_text(LEARNER)
    Path("study.toml").write_text(STUDY)


def study(out="out"):
    return gcl_env.study("study.toml", out, workers=1)


def runs_played():
    return len(Path("runs.log").read_text().split())


def contents(place):
    return {path: path.read_bytes() for path in Path(place).rglob("*") if path.is_file()}


def assert_same_as_uninterrupted():
    study("fresh")
    for name in "runs", "steps", "curves":
        pd.testing.assert_frame_equal(pd.read_parquet(f"out/{name}.parquet"), pd.read_parquet(f"fresh/{name}.parquet"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_resumes_after_kill_9():
    assert subprocess.run(COMMAND, env=os.environ | {"DIE_AT": "6"}).returncode == -9
    with pytest.raises(ValueError, match="unfinished"):
        gcl_env.load("out")
    study()
    assert runs_played() == 8 + 2  # Only the run that was cut short is repeated, and one is replayed as a check.
    assert_same_as_uninterrupted()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("at_write", [1, 2, 7, 12, 13, 15])
def test_resumes_after_any_write_fails(failure, at_write, monkeypatch):
    writes = iter(range(1, 99))

    def sync(descriptor):
        if next(writes) == at_write:
            os.ftruncate(descriptor, 3)
            raise failure

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(type(failure)):
        study()
    study()
    assert runs_played() <= 8 + 2
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == [
        "curves.parquet",
        "manifest.json",
        "runs.parquet",
        "steps.parquet",
    ]
    assert_same_as_uninterrupted()


def test_two_processes_on_one_folder_do_the_work_once():
    processes = [subprocess.Popen(COMMAND, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert runs_played() == 8 + 1  # The second replays one.
    assert_same_as_uninterrupted()


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("study.toml", "runs = 8", "runs = 9", "runs was 8, and is now 9"),
        ("study.toml", "max_cycles = 6", "max_cycles = 7", "max_cycles .* was 6, and is now 7"),
        ("study.toml", "collective_q", "random", "list of learners"),
        ("mine.py", "view.behavior", "view.behavior * 0", "source or data of Mine .* has changed"),
    ],
)
def test_a_different_study_is_never_overwritten_or_mixed_in(file, old, new, reason):
    study()
    before = contents("out")
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"holds a different study .*{reason}"):
        study()
    assert contents("out") == before


def stop_at_write(number, monkeypatch):
    writes = iter(range(1, 999))

    def sync(descriptor):
        if next(writes) == number:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", sync)


READS_A_FILE = """
import networkx as nx, numpy as np

def weight():
    return int(np.load("weights.npy"))

class Agent:
    def act(self, me): return me.behavior * weight()

def policy(observations): return np.arange(len(observations)) % 2 * weight()
def network(seed): return nx.path_graph(6 + weight())
def imitation(society, rng): return society.behavior * weight()
"""


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("own.py:Agent", {}),
        ("own.py:policy", {}),
        ("mixed(learners=[own.py:Agent, follower])", {}),
        ("follower", {"network": "own.py:network"}),
        ("follower", {"imitation": "own.py:imitation"}),
    ],
)
def test_data_that_users_code_reads_counts(learner, options, finished, monkeypatch):
    def compare():
        return gcl_env.compare([learner], runs=3, max_cycles=4, baseline=False, out="out", workers=1, **options)

    Path("own.py").write_text(READS_A_FILE)
    np.save("weights.npy", 1)
    if finished:
        compare()
    else:
        stop_at_write(3, monkeypatch)
        with pytest.raises(KeyboardInterrupt):
            compare()
    before = contents("out")
    np.save("weights.npy", 0)
    with pytest.raises(ValueError, match=r"different study .* with seed 0 .* now comes out differently"):
        compare()
    assert contents("out") == before
    np.save("weights.npy", 1)
    assert len(compare().runs) == 3


def test_an_edited_rule_counts_though_the_replayed_run_is_the_same():
    Path("own.py").write_text("def keep(society, rng): return society.behavior")
    gcl_env.compare(["follower"], imitation="own.py:keep", runs=2, max_cycles=2, out="out")
    Path("own.py").write_text("def keep(society, rng): return society.behavior * (society.n_agents != 777)")
    with pytest.raises(ValueError, match="source or data of the env"):
        gcl_env.compare(["follower"], imitation="own.py:keep", runs=2, max_cycles=2, out="out")


def test_without_out_the_command_never_reuses_a_folder():
    Path("own.py").write_text(READS_A_FILE)
    for weight in 1, 0:
        np.save("weights.npy", weight)
        assert main(["compare", "own.py:Agent", "--runs", "2", "--max-cycles", "2", "--no-private-labels"]) == 0
    first, second = (gcl_env.load(each).values("mean_consensus", "Agent") for each in sorted(Path("results").iterdir()))
    assert first.max() < 0.5 and second.min() == 1


def test_a_new_folder_that_gets_no_results_is_removed():
    Path("mine.py").write_text(LEARNER.replace("view.behavior", "1 // 0"))
    with pytest.raises(ZeroDivisionError):
        main(["study", "study.toml", "--workers", "1"])
    assert not any(Path("results").iterdir())


def test_stopping_resuming_and_reusing_are_announced(monkeypatch, capsys):
    stop_at_write(4, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        study("my out")
    assert "To resume" in (said := capsys.readouterr().err) and "--out 'my out'" in said
    study("my out")
    assert "Resuming the study in my out with 9 saved runs" in capsys.readouterr().err
    study("my out")
    assert "Reusing the finished study in my out" in capsys.readouterr().err


@pytest.mark.parametrize("finished", [True, False])
def test_a_folder_of_an_earlier_release_gets_no_new_runs(finished):
    shutil.copytree(Path(__file__).with_name("format_1"), "out")
    manifest = json.loads(Path("out/manifest.json").read_text())
    if not finished:
        Path("out/manifest.json").write_text(json.dumps(manifest | {"complete": False}))
        folder.Parts(Path("out")).save(0, range(1), {"counts": np.zeros((1, 3, 2))})
    Path("study.toml").write_text(manifest["study_file"])
    Path("ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    before = contents("out")
    with pytest.raises(ValueError, match="the version of gcl-env was"):
        study()
    assert contents("out") == before


@pytest.mark.parametrize("keep", [0, 3, 200, -1])
def test_a_truncated_part_is_run_again(keep, monkeypatch):
    stop_at_write(6, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        study()
    part = Path("out/unfinished/0-0-1.npz")
    part.write_bytes(part.read_bytes()[:keep])
    study()
    assert_same_as_uninterrupted()


@pytest.mark.parametrize(("name", "keep"), [("runs", 0), ("steps", 500), ("curves", -1)])
def test_a_truncated_table_is_named_and_run_again(name, keep):
    table = study().folder / f"{name}.parquet"
    table.write_bytes(table.read_bytes()[:keep])
    with pytest.raises(ValueError, match=f"{name}.parquet is damaged"):
        gcl_env.load("out")
    study()
    assert_same_as_uninterrupted()


@pytest.mark.skipif(sys.platform == "win32", reason="replaces flock")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_killed_study_resumes_on_a_file_system_without_locks(number, monkeypatch):
    script = f"""
import fcntl, gcl_env
def flock(*arguments): raise OSError({number}, "no locks")
fcntl.flock = flock
from gcl_env.experiments.study.storage import folder
folder.LEASE_SECONDS = 0.5
gcl_env.study("study.toml", "out", workers=1)
"""

    def flock(*arguments):
        raise OSError(number, "no locks")

    if number == errno.ENOSYS:  # Once is enough for a lease that its holder has left behind.
        assert subprocess.run([sys.executable, "-c", script], env=os.environ | {"DIE_AT": "6"}).returncode == -9
        assert Path("out/.lease").exists()
    monkeypatch.setattr("fcntl.flock", flock)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.5)
    study()
    assert_same_as_uninterrupted()


@pytest.mark.parametrize("other", [nx.star_graph(3), nx.path_graph("abcd")])
def test_another_graph_of_the_same_size_counts(other):
    gcl_env.compare(["follower"], network=nx.path_graph(4), runs=1, out="out")
    with pytest.raises(ValueError, match="source or data of the env"):
        gcl_env.compare(["follower"], network=other, runs=1, out="out")


def test_a_policys_weights_count():
    def compare(weight):
        gcl_env.compare([lambda seen: np.arange(len(seen)) % weight], runs=1, max_cycles=2, out="out")

    compare(2)
    compare(2)
    with pytest.raises(ValueError, match="comes out differently"):
        compare(3)


def test_the_minefield_is_replayed_too():
    first, again = (gcl_env.compare(["falcon"], env="minefield", runs=3, trials=4, out="out") for _ in range(2))
    pd.testing.assert_frame_equal(first.runs, again.runs)


@pytest.mark.parametrize("name", ["report.html", "runs.csv", "manifest.json"])
def test_someone_elses_files_are_left_alone(name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(ValueError, match=name):
        study()
    assert contents("out") == {Path("out", name): b"mine"}


def test_a_newer_format_is_refused():
    manifest = study().manifest
    Path("out/manifest.json").write_text(json.dumps(manifest | {"format_version": 4}))
    with pytest.raises(ValueError, match="format 4"):
        gcl_env.load("out")


def test_a_sweep_over_graphs_resumes():
    for _ in range(2):
        found = gcl_env.compare(
            ["follower"], sweep={"network": [nx.path_graph(4), nx.star_graph(3)]}, runs=1, out="out"
        )
    assert found.scenarios == ["network=Graph with 4 nodes and 3 edges", "network=Graph with 4 nodes and 3 edges #2"]


def test_a_study_that_failed_at_once_does_not_block_its_correction():
    Path("mine.py").write_text(LEARNER.replace("view.behavior", "1 // 0"))
    with pytest.raises(ZeroDivisionError):
        study()
    Path("mine.py").write_text(LEARNER)
    assert study().learners == ["Mine", "collective_q", "follower"]
