import errno
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env.studies import entry
from gcl_env.studies.fingerprints import Fingerprints

LEARNER = """
import os, signal
from pathlib import Path

class Mine:
    def reset(self, spec, seeds):
        log = Path(__file__).with_name("runs.log")
        with log.open("a") as file:
            print(seeds[0], file=file)
        if len(log.read_text().split()) == int(os.environ.get("DIE_AT", 0)):
            os.kill(os.getpid(), signal.SIGKILL)

    def act(self, view):
        return view.behavior

    def learn(self, view):
        pass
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


def runs_begun():
    return len(Path("runs.log").read_text().split())


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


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
    assert runs_begun() == 8 + 1  # Only the run that was cut short is repeated.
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
    assert runs_begun() <= 8 + 1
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
    assert runs_begun() == 8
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


def test_a_change_in_a_module_that_the_learner_imports_counts():
    Path("mine.py").write_text(f"import my_helpers\n{LEARNER}")
    Path("my_helpers.py").write_text("RATE = 1")
    study()
    Path("my_helpers.py").write_text("RATE = 2")
    with pytest.raises(ValueError, match="source or data of Mine"):
        study()


def test_another_graph_of_the_same_size_counts():
    gcl_env.compare(["follower"], network=nx.path_graph(4), runs=1, out="out")
    with pytest.raises(ValueError, match="source or data of the env"):
        gcl_env.compare(["follower"], network=nx.star_graph(3), runs=1, out="out")


def test_a_policys_weights_count_and_a_lock_does_not():
    def policy_with(weights):
        lock = threading.Lock()
        return lambda observations: lock and observations @ weights

    one, same, other = (Fingerprints().of(policy_with(np.full(3, value))) for value in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize("name", ["report.html", "runs.csv", "manifest.json"])
def test_someone_elses_files_are_left_alone(name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(ValueError, match=name):
        study()
    assert contents("out") == {Path("out", name): b"mine"}


def test_a_newer_format_is_refused():
    manifest = study().manifest
    Path("out/manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(ValueError, match="format 2"):
        gcl_env.load("out")


def test_a_class_is_known_by_its_data_and_the_globals_that_it_reads():
    def fingerprint(rate=0.1, table=(1, 2), keep=True):
        namespace = {"__name__": "__main__", "KEEP": keep, "np": np}
        source = "class A:\n    def __init__(self): self.rng = np.random.default_rng()\n"
        exec(source + "    def act(self, me): return [KEEP for _ in me.links]", namespace)
        namespace["A"].rate, namespace["A"].table = rate, np.array(table)
        return Fingerprints().of(namespace["A"]())

    assert fingerprint() == fingerprint()
    assert len({fingerprint(), fingerprint(rate=0.2), fingerprint(table=(1, 3)), fingerprint(keep=False)}) == 4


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
