"""`until="absorbed"`."""

import numpy as np
import pytest

import gcl_env

SMALL = {"network": "small_world(n=12, k=4)", "n_actions": 3, "max_cycles": 60, "reproduction": False, "workers": 1}


class KeepsArrays:
    batched = keeps_consensus = True

    def reset(self, spec, seeds):
        self.first = None

    def act(self, view):
        self.first = view.behavior if self.first is None else self.first
        return np.where(self.first >= 0, view.behavior, 0)

    def learn(self, view):
        pass


@pytest.mark.parametrize("learner", ["follower", "local_majority", "mixed(learners=[follower, local_majority])"])
def test_where_agreement_lasts_stopping_changes_no_record(learner):
    options = SMALL | {"imitation": "death_birth", "record_nodes": True, "runs": 30}
    stopped, whole = gcl_env.run(learner, until="absorbed", **options), gcl_env.run(learner, **options)
    assert len(set(stopped.records["generations_played"])) > 1 and stopped.records["generations_played"].min() < 20
    for name, values in whole.records.items():
        assert np.array_equal(stopped.records[name], values), name


@pytest.mark.parametrize("learner", ["local_majority", KeepsArrays])
def test_a_run_stops_the_same_in_any_batch(learner):
    together = gcl_env.run(learner, until="absorbed", runs=6, **SMALL)
    for run, seed in enumerate(together.seeds):
        alone = gcl_env.run(learner, until="absorbed", seeds=[seed], **SMALL)
        assert all(np.array_equal(values[0], together.records[name][run]) for name, values in alone.records.items())


def test_no_run_stops_before_its_last_event():
    events = {20: {"zealots": {"share": 0.5, "action": 1}}}
    result = gcl_env.run("follower", until="absorbed", initial_behavior={0: 1}, events=events, runs=5, **SMALL)
    assert (result.shares[:, 18, 0] == 1).all() and (result.shares[:, -1, 1] == 1).all()


def test_a_result_says_which_runs_were_stopped():
    result = gcl_env.run("follower", runs=6, until="absorbed", **SMALL)
    stopped = result.records["generations_played"] < SMALL["max_cycles"]
    assert stopped.any() and result.measures()["absorbed"].tolist() == stopped.tolist()
    assert f"{stopped.sum()} of 6 runs stopped" in repr(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tremble": 0.05}, "tremble"),
        ({"events": {9: {"tremble": 0.05}}}, "tremble"),
        ({"death_rate": 0.05, "successor": "stranger"}, "die"),
        ({"reproduction": True}, "mutate"),
        ({"imitation": lambda society, rng: society.played}, "keeps_consensus"),
    ],
)
def test_a_world_that_can_leave_consensus_is_refused(options, cause):
    with pytest.raises(ValueError, match=f"cannot leave consensus.*{cause}"):
        gcl_env.run("follower", runs=2, until="absorbed", **SMALL | options)


@pytest.mark.parametrize("learner", ["random", "collective_q", "cascade", "mixed(learners=[follower, naming_game])"])
def test_so_is_a_learner_that_might(learner):
    with pytest.raises(ValueError, match="set keeps_consensus = True on its class"):
        gcl_env.run(learner, runs=2, until="absorbed", **SMALL)


def test_in_pairs_a_run_goes_on_until_nobody_remembers_another_action():
    options = SMALL | {"encounters": "pairs", "runs": 100}
    stopped, whole = (gcl_env.run("local_majority", until=until, **options) for until in ("absorbed", "end"))
    assert stopped.measures()["absorbed"].any() and np.array_equal(stopped.shares, whole.shares)


def test_measures_that_would_have_gone_on_changing_are_not_reported():
    options = SMALL | {"reproduction": True, "mutation_rate": 0, "runs": 6}
    stopped, whole = (gcl_env.compare(["follower"], until=until, **options) for until in ("absorbed", "end"))
    reported = set(stopped.summary["measure"]) - {"absorbed"}
    assert reported == set(whole.summary["measure"]) - {"population", "births_refused", "regions"}
    assert all(np.array_equal(stopped.values(name), whole.values(name)) for name in reported)
    assert "population" not in {*stopped["follower"].table(), *stopped.curves["curve"]}
