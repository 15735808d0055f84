import hashlib

import numpy as np
import pytest

import gcl_env
from gcl_env import tasks_v0
from gcl_env.agents.advantages import knowledge_of, prior_training_of
from gcl_env.agents.loading import learner_source
from gcl_env.core.errors import InputError
from gcl_env.experiments.benchmark.family import draw_arena
from gcl_env.experiments.benchmark.names import TASKS
from gcl_env.experiments.benchmark.suite import SUITES

SUITE = SUITES["learning-v1"]


class CopyTheFirst:
    def act(self, me):
        first = me.links[0].played if me.links else None
        return me.behavior if first is None else first


class Pooled(CopyTheFirst):
    seen = gcl_env.per_society(list)


class Picky(CopyTheFirst):
    def __init__(self, spec):
        if spec.in_pairs:
            raise gcl_env.CannotPlay("it needs all its neighbors")


def scores(learner, arena, runs):
    return arena.scores_in(gcl_env.run(arena.society(learner_source(learner)), runs=runs, workers=1, **arena.options))


@pytest.mark.parametrize(
    ("name", "digest", "played"),
    [("learning-v1", "fa74e40bd4df", "3bfa779f2b09"), ("learning-test-v1", "657309b9f879", "ff55d82e2e6e")],
)
def test_the_suites_are_frozen_and_random_scores_zero(name, digest, played):
    found = np.array([scores("random", arena, 8) for arena in SUITES[name].arenas.values()])
    assert list(SUITES[name].tasks) == TASKS[name].split()
    np.testing.assert_allclose(found.mean(axis=1), 0, atol=0.06)
    assert (SUITES[name].digest, hashlib.sha256(found.round(9).tobytes()).hexdigest()[:12]) == (digest, played)


def test_the_numbers_of_the_nodes_unite_nobody():
    copying = gcl_env.compiled(type("Copying", (CopyTheFirst,), {}))
    old, new = (scores(copying, SUITES[name].arenas["unite/torus"], 20).mean() for name in ("learning-v0", SUITE.name))
    assert old > new + 0.2 and new < 0.25


def test_the_family_has_no_held_out_world():
    held_out = {
        (each.options["network"], str(each.options.get("game"))) for each in SUITES["learning-test-v1"].arenas.values()
    }
    rng = np.random.default_rng(0)
    drawn = [draw_arena(rng, place).options for place in np.arange(2000) / 2000]
    assert not held_out & {(each["network"], str(each.get("game"))) for each in drawn}


def test_all_tasks_make_one_env_whose_mask_gives_each_its_actions():
    env = tasks_v0.vector_env(societies=200)
    observations, infos = env.reset(seed=0)
    assert env.single_observation_space.shape == observations.shape[1:] and env.single_action_space.n == 6
    assert {2, 3, 5, 6} <= set(infos["action_mask"].sum(axis=1).tolist())
    with pytest.raises(InputError, match="differ in width"):
        tasks_v0.vector_env("learning-v0")


@pytest.mark.parametrize("task", ["noise", "roles", "commons", "reciprocate"])
def test_the_mean_reward_is_the_score(task):
    arena = next(iter(SUITE.tasks[task].values()))
    env, means = tasks_v0.parallel_env(task, SUITE.name), []
    env.reset(seed=3)
    while env.agents:
        behaviors = env.unwrapped.controlled.yours.behavior
        means.append(np.mean(list(env.step(dict(zip(env.agents, behaviors, strict=True)))[1].values())))
    result = gcl_env.run(arena.society(learner_source("follower")), seeds=[3], **arena.options)
    assert np.mean(means) == pytest.approx(arena.scores_in(result)[0], abs=1e-5)


@pytest.mark.parametrize(
    ("learner", "knowledge", "trained"),
    [
        (CopyTheFirst, "local by construction", "not declared"),
        (Pooled, "shares memory", "not declared"),
        (lambda observations: observations[:, 0], "sees the whole population", "not declared"),
        ("designed", "local by construction", "yes"),
        ("evolved", "local, and tested for it", "yes"),
        ("collective_q", "local, and tested for it", "no"),
    ],
)
def test_what_a_scoreboard_says_of_a_learner(learner, knowledge, trained):
    source = learner_source(learner)
    assert (knowledge_of(source), prior_training_of(source)) == (knowledge, trained)


def test_a_policy_or_its_module_can_say_whether_it_is_trained():
    policy = gcl_env.Policy(lambda observations: observations[:, 0])
    policy.arrives_trained = True
    assert prior_training_of(learner_source(policy)) == "yes"
    module = pytest.importorskip("torch").nn.Linear(39, 6)
    assert prior_training_of(learner_source(module)) == "yes"
    module.arrives_trained = False
    assert (
        prior_training_of(learner_source(module)) == prior_training_of(learner_source(gcl_env.Policy(module))) == "no"
    )


def test_an_sb3_model_is_local_only_with_stock_layers():
    sb3 = pytest.importorskip("stable_baselines3")

    class MeanField(sb3.common.torch_layers.FlattenExtractor):
        def forward(self, observations):
            return observations - observations.mean(dim=0)

    env = tasks_v0.sb3_env()
    stock, pooling = (
        learner_source(sb3.A2C("MlpPolicy", env, policy_kwargs=layers))
        for layers in ({}, {"features_extractor_class": MeanField})
    )
    assert (knowledge_of(stock), knowledge_of(pooling)) == ("local by construction", "sees the whole population")


def test_a_task_of_version_1_names_its_suite_when_asked_of_version_0():
    with pytest.raises(InputError, match="give suite='learning-v1'"):
        tasks_v0.parallel_env("tree")


def test_a_class_can_refuse_a_task_and_the_printout_states_how_scores_count():
    board = gcl_env.compare([gcl_env.compiled(Picky)], suite=SUITE.name, runs=2, baseline=False, workers=1)
    assert set(board.scores.query("refusal != ''")["task"]) == {"pairs", "roles"}
    assert all(text in repr(board) for text in ("it needs all its neighbors", "local by construction", "counts as 0"))


@pytest.mark.parametrize("task", ["pairs", "differ", "best", "trust/many hares", "commons", "reciprocate/retaliators"])
def test_the_designed_rule_is_far_above_chance(task):
    assert scores("designed", SUITE.arenas[task], 8).mean() > 0.45
