import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import gcl_env
from gcl_env.core.errors import InputError
from gcl_env.experiments.study.study_file import read_study

STUDY = """
learners = ["rules/mine.py:Zero", "local_majority"]
runs = 3
seed = 4

[options]
max_cycles = 4

[sweep]
n_actions = [2, 3]

[[scenarios]]
name = "=ring"
network = "small_world(n=10, k=2, p=0)"

[[scenarios]]
network.n = 20
learners = ["random"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    (home / "rules").mkdir()
    (home / "rules" / "mine.py").write_text("class Zero:\n    def act(self, me): return 0")
    (home / "study.toml").write_text(STUDY.replace("\n", "\r\n"), "utf-8-sig")  # As Notepad saves it.
    return gcl_env.study(home / "study.toml", home / "out").folder


def test_scenarios_are_crossed_with_the_sweep(folder):
    runs = pd.read_parquet(folder / "runs.parquet")
    assert runs.groupby("scenario", sort=False)["learner"].unique().map(list).to_dict() == {
        "=ring, n_actions=2": ["Zero", "local_majority", "follower"],
        "=ring, n_actions=3": ["Zero", "local_majority", "follower"],
        "network.n=20, n_actions=2": ["random", "follower"],
        "network.n=20, n_actions=3": ["random", "follower"],
    }


def test_the_tables_are_tidy_and_open_without_us(folder):
    runs, steps = pd.read_parquet(folder / "runs.parquet"), pd.read_parquet(folder / "steps.parquet")
    assert (len(runs), len(steps)) == (10 * 3, 10 * 3 * 4)
    means = steps.groupby(["condition", "run"])["consensus"].mean()
    assert means.to_numpy() == pytest.approx(runs["mean_consensus"].to_numpy())
    assert steps["counts"].map(sum).tolist() == steps["population"].tolist()


def test_the_manifest_holds_every_resolved_option(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["format_version"] == 3 and manifest["versions"]["gcl-env"] == gcl_env.__version__
    assert manifest["run_seeds"]["first"] == gcl_env.run(runs=1, seed=4, max_cycles=1).seeds[0]
    options = manifest["conditions"][-1]["options"]
    assert (options["network"], options["mutation_rate"]) == ("small_world(n=20, k=12, p=0.8)", 0.01)


def test_a_name_stays_text_in_a_spreadsheet(folder):
    exported = pd.read_csv(folder / "runs.csv")
    assert exported["scenario"][0] == "'=ring, n_actions=2"
    assert exported["payoff"].to_numpy() == pytest.approx(gcl_env.load(folder).runs["payoff"].to_numpy())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "learners must be a list"),
        ("learners = 'random'", "learners must be a list"),
        ("learners = [random]", "not valid TOML.*line 1"),
        ("learner = ['random']", "did you mean 'learners'"),
        ("{L}runs = 0", "runs must be"),
        ("{L}n_actions = 3", r"n_actions .* under \[options\]"),
        ("{L}[options]\nruns = 3", "runs belongs at the top"),
        ("{L}[options]\nhabbit = 0.1", "did you mean 'habit'"),
        ("{L}[sweep]\nhabit = 0.1", "sweep.habit must be a list"),
        ("{L}[sweep]\nhabit = [0.1, 7]", "scenario 'habit=7': habit must be"),
        ("{L}[sweep]\nhabit = [0.1, 0.1]", "'habit=0.1' is taken"),
        ("{L}[sweep]\nlearner.alpha = [0.1]", "unknown random option 'alpha'"),
        ("{L}[sweep]\nnetwork.q = [0.1]", "unknown small_world option 'q'"),
        ("{L}[options]\nhabit = 0\n[sweep]\nhabit = [0.1]", "habit is set both"),
        ("learners = ['mixed(learners=[zealot(action=3)])']\n[sweep]\nn_actions = [5, 2]", "'n_actions=2': .* zealot"),
        ("{L}scenarios = [3]", "must be a table"),
        pytest.param("learners = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep lists"),
        pytest.param("{L}[options]\ngame = " + "[" * 200 + "]" * 200, "nested too deeply", id="deep game"),
        pytest.param("{L}[[scenarios]]\n" + "a." * 900 + "a = 1", "nested too deeply", id="deep keys"),
        pytest.param("{L}runs = " + "9" * 5000, "not valid TOML", id="long integer"),
        (
            "{L}[[scenarios]]\nname = 'a'\n[[scenarios]]\nname = 'b'\nlearners = ['nope']",
            "scenario 'b': unknown learner",
        ),
        ("{L}[sweep]\n" + "".join(f"{key} = {list(range(999))}\n" for key in "abcd"), "the limits are"),
    ],
)
def test_the_whole_file_is_checked_before_anything_runs(text, message, tmp_path):
    (tmp_path / "bad.toml").write_text(text.replace("{L}", "learners = ['random']\n"))
    with pytest.raises(ValueError, match=f"bad.toml: .*{message}"):
        gcl_env.study(tmp_path / "bad.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_compare_takes_scenarios_as_a_study_file_lists_them():
    listed = [{"name": "few", "n_actions": 2}, {"network": {"n": 20}, "learners": ["random"]}]
    found = gcl_env.compare(["follower"], scenarios=listed, runs=1, max_cycles=2)
    pairs = [(each["scenario"], each["learner"]) for each in found.conditions]
    assert pairs == [("few", "follower"), ("network.n=20", "random"), ("network.n=20", "follower")]
    assert found["follower", "few"].shares.shape[2] == 2 and found["random", "network.n=20"].population[0, 0] == 20


@pytest.mark.parametrize("name", ["sweep", "scenarios"])
@pytest.mark.parametrize("wrong", ["n_actions=2,5", ["n_actions"], {"n_actions": "2,5"}, {1: {2: 3}}, 3, {"a"}])
def test_a_sweep_or_scenarios_of_the_wrong_type_are_named(name, wrong):
    with pytest.raises(InputError, match=name[:-1]):
        gcl_env.compare(["follower"], **{name: wrong})


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "wide.toml").write_text("learners = ['random']", "utf-16")
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_study(tmp_path / "wide.toml")


def test_a_table_of_shares_and_a_file_named_like_a_generator(tmp_path):
    (tmp_path / "star (1).csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "study.toml").write_text(
        "learners = ['follower']\n[options]\nnetwork = 'star (1).csv'\ngame = 'donation'\n"
        "initial_behavior = {cooperate = 0.75, defect = 0.25}"
    )
    world = read_study(tmp_path / "study.toml").conditions[0].world
    assert (world.network.expected_size, world.initial_behavior) == ((3, 2), {0: 0.75, 1: 0.25})


def test_a_path_inside_a_learners_options_starts_from_the_studys_folder(tmp_path):
    (tmp_path / "mine.py").write_text("class Zero:\n    def act(self, me): return 0")
    (tmp_path / "s.toml").write_text(
        "learners = ['mixed(learners=[mine.py:Zero, follower])']\nruns = 1\nbaseline = false"
    )
    assert list(gcl_env.study(tmp_path / "s.toml").result().groups) == ["Zero", "follower"]


def test_studies_in_threads_each_read_their_own_folder(tmp_path):
    def population(size):
        folder = tmp_path / str(size)
        folder.mkdir()
        (folder / "net.txt").write_text("".join(f"{node} {node + 1}\n" for node in range(1, size)))
        (folder / "study.toml").write_text('learners = ["follower"]\n[options]\nnetwork = "net.txt"')
        return read_study(folder / "study.toml").conditions[0].world.network.expected_size[0]

    here, sizes = Path.cwd(), list(range(3, 27))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(population, sizes)) == sizes
    assert Path.cwd() == here
