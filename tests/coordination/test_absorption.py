"""`until="absorbed"`."""

import numpy as np
import pytest

import gcl_env

SMALL = {"network": "small_world(n=12, k=4)", "n_actions": 3, "max_cycles": 60, "reproduction": False, "workers": 1}


class KeepsArrays:
    batched = True

    def reset(self, spec, seeds):
        self.first = None

    def act(self, view):
        self.first = view.behavior if self.first is None else self.first
        return np.where(view.generation == 3, self.first, view.behavior)

    def learn(self, view):
        pass


@pytest.mark.parametrize("learner", ["follower", "local_majority", "mixed(learners=[follower, local_majority])"])
def test_where_agreement_lasts_stopping_changes_no_record(learner):
    options = SMALL | {"imitation": "death_birth", "record_nodes": True, "runs": 30}
    stopped, whole = gcl_env.run(learner, until="absorbed", **options), gcl_env.run(learner, **options)
    assert len(set(stopped.records["generations_played"])) > 1 and stopped.records["generations_played"].min() < 20
    for name, values in whole.records.items():
        assert np.array_equal(stopped.records[name], values), name


@pytest.mark.parametrize("learner", ["collective_q", "wolf_phc", "falcon", KeepsArrays])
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
    result = gcl_env.run("follower", runs=6, until="absorbed", tremble=0.05, **SMALL)
    stopped = result.records["generations_played"] < SMALL["max_cycles"]
    assert stopped.any() and result.measures()["absorbed"].tolist() == stopped.tolist()
    assert f"{stopped.sum()} of 6 runs stopped" in repr(result)


def test_a_society_that_dies_out_is_not_absorbed():
    result = gcl_env.run("random", runs=2, until="absorbed", death_rate=1, **SMALL)
    assert result.records["generations_played"].tolist() == [1, 1] and not result.measures()["absorbed"].any()
