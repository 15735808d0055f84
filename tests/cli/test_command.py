import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import gcl_env
from gcl_env.cli import COMMANDS, main


def test_run_prints_what_python_computes(capsys):
    flags = ["--runs", "5", "--seed", "3", "--n-actions", "4", "--no-reproduction", "--network", "scale_free(n=30)"]
    assert main(["run", *flags, "collective_q(voting=structure)", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    result = gcl_env.run(
        "collective_q(voting=structure)", runs=5, seed=3, n_actions=4, reproduction=False, network="scale_free(n=30)"
    )
    assert printed["measures"]["mean_consensus"]["value"] == pytest.approx(result.consensus.mean())
    assert printed["seeds"] == result.seeds
    assert printed["options"]["network"] == "scale_free(n=30, m=1)"


def test_json_gives_a_censored_time_as_null(capsys):
    assert main(["run", "random", "--runs", "2", "--max-cycles", "3", "--json"]) == 0
    censored = {"value": None, "low": None, "high": None, "reached": 0}
    assert json.loads(capsys.readouterr().out)["measures"]["time_to_90"] == censored


def test_run_saves_results_that_load_back(tmp_path, capsys):
    assert main(["run", "--runs", "3", "--max-cycles", "5", "--out", str(tmp_path)]) == 0
    assert "mean consensus" in capsys.readouterr().out
    assert np.array_equal(gcl_env.load(tmp_path).result().shares, gcl_env.run(runs=3, max_cycles=5).shares)


def test_compare_ranks_and_names_its_folder_after_the_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["compare", "random", "local_majority", "--runs", "20", "--max-cycles", "10", "--sweep", "n-actions=2,3"]
    assert main(command) == 0
    assert capsys.readouterr().out.startswith("local_majority has the best mean consensus overall")
    [folder] = (tmp_path / "results").iterdir()
    assert gcl_env.load(folder).scenarios == ["n_actions=2", "n_actions=3"]
    assert "gcl-env compare random local_majority --runs 20" in (folder / "report.html").read_text()


def test_list(capsys):
    assert main(["list"]) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("collective_q", "small_world(n=100", "mutation_rate=0.01", "norms"))


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [("compare --help", 0, ">= 1"), ("list", 0, "Erdos-Rényi"), ("run --runs 0", 2, ">= 1"), ("αβ", 2, "'alphabeta'")],
)
def test_signs_that_the_terminal_lacks_are_spelled_out(arguments, code, words):
    command = [sys.executable, "-m", "gcl_env", *arguments.split()]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == code and words in (done.stdout + done.stderr).decode("cp1252")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe in another way")
@pytest.mark.parametrize("argument", ["list", "--help"])
def test_a_reader_that_leaves_early_causes_no_message(argument):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "gcl_env", argument], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--help"])
    assert "usage: gcl-env" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu", "did you mean 'run'"),
        ("run --n-action 4", "did you mean '--n-actions'"),
        ("run --runs 0", "runs must be an integer ≥ 1"),
        ("run --runs many", "not 'many'"),
        ("run --seed -1", "seed must be"),
        ("run --runs", "expected one argument"),
        ("run one two", "unexpected 'two'"),
        ("run --env mars", "unknown env 'mars'"),
        ("run folower", "did you mean 'follower'"),
        ("compare", "required"),
        ("compare random --suite norm", "did you mean 'norms'"),
        ("compare random --suite norms --network lattice", "network is set both"),
        ("compare random --measure speed", "unknown measure"),
        ("study missing.toml", "no such file"),
        ("reproduce everything", "unknown paper"),
        ("watch --out film.avi", ".gif or .html"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_stops_a_run(tmp_path, workers):
    (tmp_path / "loud.py").write_text(
        "import learners\nclass Loud(learners.Follower):\n    batched = True\n"
        "    def learn(self, view):\n        if view.generation == 3: print('begun', flush=True)"
    )
    command = ["run", "loud.py:Loud", "--runs", "20", "--max-cycles", "5000000", "--no-reproduction"]
    with subprocess.Popen(
        [sys.executable, "-m", "gcl_env", *command, "--workers", workers],
        cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        assert process.stdout.readline().startswith("begun")
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and "Traceback" not in errors


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_is_clean_while_a_kernel_hands_back_its_result():
    script = """
import signal, gcl_env, learners
from numba.core import serialize

signal.signal(signal.SIGINT, signal.default_int_handler)

class Pressing(dict):
    def __getitem__(self, key):
        if armed:
            import sys
            armed.clear()
            signal.getsignal(signal.SIGINT)(signal.SIGINT, sys._getframe(1))
        return super().__getitem__(key)

class Arming(learners.Follower):
    def act(self, view):
        armed.extend([1] * (view.generation == 5))
        return view.behavior

armed, serialize._unpickled_memo = [], Pressing()
try:
    gcl_env.run(Arming, runs=1)
except KeyboardInterrupt:
    print("stopped")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "stopped\n"
