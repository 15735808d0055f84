"""Whole compiled runs and remembered terms must change no result."""

import numpy as np
import pytest

import gcl_env
from gcl_env.agents.loop import play_recorded, prepare
from gcl_env.core.kernels import shortcuts
from gcl_env.worlds.minefield.world import Minefield
from learners.falcon import Attention, Falcon, whole_runs

SEEDS = [3, 4, 5]
FIELD = Minefield(size=7, mines=3, n_agents=3, trials=60, solo_trials=5)


def step_by_step(learner):
    engine = FIELD.start(SEEDS)
    return play_recorded(engine, FIELD.recorder(engine), learner, SEEDS)


@pytest.mark.parametrize(
    "name",
    [
        "falcon",
        "falcon(frozen=true, imitation=elitist)",
        "falcon(attention=fixed, imitation=elitist, contribution=[0.5, 0.4, 0.1])",
        "falcon(imitation=like_attracts_like, vigilance=[0.8, 0.2, 0.5], overwrite=same_action)",
        "falcon(attention=adaptive(period=5), imitation=bidirectional)",
    ],
)
def test_whole_runs_are_those_played_step_by_step_without_shortcuts(name, monkeypatch):
    engine, quick, plain = FIELD.start(SEEDS), gcl_env.make_learner(name), gcl_env.make_learner(name)
    engine.observers.append(recorder := FIELD.recorder(engine))
    prepare(engine, quick, SEEDS)
    quick.play_unwatched(engine)
    assert engine.done and recorder.progress == 1

    monkeypatch.setattr(shortcuts, "ENABLED", False)
    expected, found = step_by_step(plain), recorder.records() | quick.records()
    assert found.keys() == expected.keys()
    for record in expected:
        assert np.array_equal(found[record], expected[record]), record
    assert all(quick.agent(row) == plain.agent(row) for row in range(9))


class Restless(Attention):
    """Changes δ at both of its chances in every step."""

    def notice(self, team, view):
        team.nets.delta[:] = np.roll(team.nets.delta, 1, axis=1)

    def adapt(self, team, view):
        team.nets.delta[:, 0] = view.step % 3


def test_a_users_part_is_heard_at_every_step(monkeypatch):
    assert not whole_runs.can_play_whole_runs(FIELD.start(SEEDS), Restless())
    quick = step_by_step(Falcon(attention=Restless))
    monkeypatch.setattr(shortcuts, "ENABLED", False)
    assert np.array_equal(quick["moves"], step_by_step(Falcon(attention=Restless))["moves"])
