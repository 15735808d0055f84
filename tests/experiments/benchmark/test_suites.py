import hashlib

import numpy as np
import pettingzoo
import pytest

import gcl_env
from gcl_env import coordination_v0, tasks_v0
from gcl_env.agents.loading import learner_source
from gcl_env.core.errors import InputError
from gcl_env.experiments.benchmark.family import draw_arena
from gcl_env.experiments.benchmark.names import QUESTIONS, TASKS
from gcl_env.experiments.benchmark.suite import SUITES
from gcl_env.worlds.coordination.world import Coordination


class ByRow:
    """Keeps nothing, but does not say so."""

    def reset(self, spec, seeds):
        pass

    def act(self, view):
        return view.behavior

    def learn(self, view):
        pass


def scores_of_random(arena, runs):
    return arena.scores_in(gcl_env.run(arena.society(learner_source("random")), runs=runs, workers=1, **arena.options))


@pytest.mark.parametrize(
    ("name", "digest", "played"),
    [("learning-v0", "3af4c7809176", "0aab54577672"), ("learning-test-v0", "13fa4a34b6fc", "66ef7bfdd0a7")],
)
def test_suites_are_frozen_and_random_scores_zero(name, digest, played):
    """The second digest catches a change in a default, a rule or a partner. Either change needs a new version."""
    scores = np.array([scores_of_random(arena, 4) for arena in SUITES[name].arenas.values()])
    assert list(SUITES[name].tasks) == TASKS[name].split() and set(SUITES[name].tasks) <= set(QUESTIONS)
    assert (SUITES[name].digest, hashlib.sha256(scores.round(9).tobytes()).hexdigest()[:12]) == (digest, played)
    np.testing.assert_allclose(scores.mean(axis=1), 0, atol=0.025)


def test_the_family_gives_valid_worlds_and_none_that_is_held_out():
    held_out = SUITES["learning-test-v0"].arenas.values()
    networks, partners = {each.options["network"] for each in held_out}, {n for each in held_out for n in each.others}
    rng = np.random.default_rng(0)
    for place in np.arange(400) / 400:
        arena = draw_arena(rng, place)
        Coordination(**arena.options)
        assert arena.ceiling > arena.floor and arena.options["network"] not in networks
        assert partners & set(arena.others) <= {"random", "zealot(action=1)"}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    learners = {"<b>": ByRow, "cascade": "cascade", "seeds": ["local_majority", "naming_game"]}
    out = tmp_path_factory.mktemp("scores")
    return gcl_env.compare(learners, suite="learning-v0", runs=2, baseline=False, workers=1, out=out)


def test_a_refused_task_scores_zero_with_its_reason(board):
    refused = board.scores[board.scores["refusal"] != ""]
    assert set(zip(refused["learner"], refused["task"], strict=True)) == {
        ("cascade", "pairs"), ("<b>", "turnover"), ("<b>", "partners"),
    }  # fmt: skip
    assert (refused["score"] == 0).all()
    page = (board.folder / "report.html").read_text()
    for text in repr(board), page:
        assert "cascade scores 0 on pairs: cascade cannot play" in text and "handles_turnover" in text
    assert "&lt;b&gt; scores 0 on turnover, partners" in page


def test_scores_are_those_of_plain_runs_with_the_same_seeds(board):
    scores = board.scores.set_index(["learner", "task"])["score"]["cascade"]
    rings = [gcl_env.run("cascade", runs=2, **arena.options) for arena in SUITES["learning-v0"].tasks["unite"].values()]
    floors = np.array([0.244, 0.253, 0.253])
    assert scores["unite"] == pytest.approx(
        (([each.consensus.mean() for each in rings] - floors) / (1 - floors)).mean()
    )
    assert scores["differ"] < 0
    assert scores["overall"] == pytest.approx(scores.drop("overall").clip(0).sum() / 11)


def test_a_scoreboard_opens_again_and_replays_among_its_others(board):
    assert gcl_env.load(board.folder).scores.equals(board.scores)
    assert "mixed(learners=[cascade, zealot(action=1)], shares=[0.8, 0.2])" in board.replay("cascade", "partners")
    assert set(board.score_differences.query("learner == 'seeds'")["unit"]) == {"training"}


@pytest.mark.parametrize("extra", [{"n_actions": 3}, {"sweep": {"tremble": [0, 1]}}, {"measure": "payoff"}])
def test_a_suite_takes_no_options(extra):
    with pytest.raises(InputError, match="fixes its worlds"):
        gcl_env.compare(["cascade"], suite="learning-v0", **extra)


@pytest.mark.parametrize("task", ["noise", "pairs", "trust", "partners", "strangers"])
def test_the_mean_reward_of_a_task_is_its_measure(task):
    arena = next(iter(SUITES["learning-v0"].tasks[task].values()))
    env, means = tasks_v0.parallel_env(task), []
    env.reset(seed=3)
    while env.agents:
        behaviors = env.unwrapped.controlled.yours.behavior
        means.append(np.mean(list(env.step(dict(zip(env.agents, behaviors, strict=True)))[1].values())))
    result = gcl_env.run(arena.society(learner_source("follower")), seeds=[3], **arena.options)
    assert np.mean(means) == pytest.approx(result.measures()[arena.measure][0])


def test_tasks_are_registered_and_batch():
    env = pettingzoo.make("parallel", "gcl_env/Learning-Unite-v0", arena="ring")
    assert len(env.reset(seed=0)[0]) == 100
    societies = coordination_v0.vector_env(societies=3, worlds=tasks_v0.worlds("noise"))
    societies.reset(seed=0)
    assert societies.step(societies.action_space.sample())[1].max() > 0


def test_the_report_states_each_tasks_scale_and_each_gap_to_the_leader(board):
    page = (board.folder / "report.html").read_text()
    assert "20% zealot(action=1)" in page and "scores 0" in page and "Look up any test" in page
    assert all(f"{other}: " in repr(board) for other in board.scores["learner"].unique()[1:])
