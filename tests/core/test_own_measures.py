import json
import random

import numpy as np
import pytest

import gcl_env
from gcl_env.cli import main

SMALL = {"network": "small_world(n=12, k=4)", "n_actions": 2, "max_cycles": 8, "runs": 12, "workers": 1}


def last_consensus(result):
    assert result.consensus.shape[0] == len(result.seeds) == 1
    return result.consensus[:, -1]


AS_OURS = {"last": {"function": last_consensus, "better": 1, "within": [0.5, 1]}}


def test_a_copy_of_one_of_ours_gets_the_same_intervals_and_tests(tmp_path):
    result = gcl_env.run("follower", measures=AS_OURS, **SMALL)
    assert result.estimates()["last"] == result.estimates()["final_consensus"] and "last " in repr(result)
    assert "measures" not in result.replay()
    gcl_env.compare(["random"], measures=AS_OURS, out=tmp_path, **SMALL)
    found = gcl_env.load(tmp_path)
    assert found.headline[0] == "last" and "follower has the best last" in repr(found)
    mine, ours = (
        found.summary.query("measure == @name")[["value", "low", "high"]] for name in ("last", "final_consensus")
    )
    assert mine.to_numpy().tolist() == ours.to_numpy().tolist()
    assert found["random"].estimates()["last"] == found["random"].estimates()["final_consensus"]


def test_measures_come_from_files_and_loading_needs_none(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (code := tmp_path / "mine.py").write_text("def grew(result):\n    return result.population[0, -1] - 100\n")
    assert main(["run", "--runs", "3", "--max-cycles", "5", "--measures", "mine.py:grew", "--json"]) == 0
    measures = json.loads(capsys.readouterr().out)["measures"]
    assert measures["grew"]["value"] == pytest.approx(measures["population"]["value"] - 100)
    (tmp_path / "s.toml").write_text(
        'learners = ["follower"]\nruns = 3\n[options]\nmax_cycles = 5\nmeasures.growth = "mine.py:grew"\n'
    )
    gcl_env.study("s.toml", "out", workers=1)
    code.write_text(code.read_text().replace("100", "99"))
    with pytest.raises(ValueError, match="different study"):
        gcl_env.study("s.toml", "out", workers=1)
    code.unlink()
    found = gcl_env.load("out")
    assert (found.values("growth") == found.values("population") - 100).all()


def test_a_measure_that_draws_follows_the_runs_seed():
    options = SMALL | {"measures": {"noise": lambda result: random.random()}}
    together = gcl_env.run("follower", **options).measures()["noise"]
    assert gcl_env.run("follower", seeds=[5], **options).measures()["noise"] == together[5] and len(set(together)) == 12


def test_a_time_may_never_come_and_nan_is_reported():
    measures = {
        "odd": lambda r: np.nan if r.seeds[0] == 1 else 1,
        "wait": {"function": lambda r: np.inf, "is_time": True},
    }
    found = gcl_env.compare(["follower"], measures=measures, **SMALL)
    assert found.headline[0] == "odd" and "odd is NaN in 1 run," in repr(found)
    assert found["follower"].estimates()["wait"]["reached"] == 0 and "odd is NaN in 1 run," in repr(found["follower"])


def test_scenarios_may_each_have_their_own():
    scenarios = {"a": {"measures": {"one": lambda r: 1}}, "b": {"measures": {"two": lambda r: 2}}}
    found = gcl_env.compare(["random"], scenarios=scenarios, **SMALL)
    assert found.values("two", "random", "b").tolist() == [2] * 12 and "mean consensus" in repr(found)


def test_a_learner_declares_which_of_its_records_are_measures():
    class Counts:
        record_meanings = {"calls": {"label": "calls made", "within": [0, np.inf], "unit": 1}}  # noqa: RUF012

        def reset(self, spec, seeds):
            self.calls = 0

        def act(self, view):
            self.calls += 1
            return view.behavior

        def learn(self, view):
            pass

        def records(self):
            return {"calls": [self.calls], "other": [0]}

    assert gcl_env.run(Counts, **SMALL).table().columns[-1] == "calls"
    assert "Counts: calls made 8.000" in repr(gcl_env.compare([Counts], measure="calls", baseline=False, **SMALL))


def spoils(result):
    result.regions[:] = 0


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        ({"payoff": len}, "already have"),
        ({"counts": len}, "already have"),
        ({"a/b": len}, "must be a word"),
        ({"x": 3}, "needs a function"),
        ({"x": {"function": len, "beter": 1}}, "did you mean 'better'"),
        ({"x": lambda r: r.consensus}, "must give one number"),
        ({"x": lambda r: None}, "must give one number"),
        ({"x": lambda r: np.inf}, "declare is_time"),
        ({"x": {"function": lambda r: 2, "within": [0, 1]}}, "not within 0 and 1"),
        ({"x": spoils}, "read-only"),
    ],
)
def test_bad_measures_are_refused(measures, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run("follower", measures=measures, **SMALL)
