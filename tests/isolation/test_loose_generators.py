import random

import numpy as np
import pytest
from societies import STILL

import gcl_env

WORLD = {"network": "small_world(n=30, k=4)", "max_cycles": 3, "workers": 1, **STILL}
STAGES = "constructor", "act", "learn"
LOOSE = {
    "default_rng(0)": lambda seed: np.random.default_rng(0),
    "default_rng()": lambda seed: np.random.default_rng(),
    "RandomState(0)": lambda seed: np.random.RandomState(0),
    "Random(0)": lambda seed: random.Random(0),
}


class Draws:
    """Makes its generator at one stage, and draws from it at once."""

    held = None

    def reach(self, stage):
        if stage == self.stage and self.held is None:
            self.held = self.make(self.number)
            self.table = [self.held.random() for _ in range(312)]  # A Mersenne Twister is then at its first position.

    def choice(self):
        return int(10 * self.held.random()) if self.held else 0

    def learn(self, view):
        self.reach("learn")


def agent(make, stage):
    class Agent(Draws):
        def __init__(self, rng):
            self.make, self.stage, self.number = make, stage, int(rng.integers(2**32))
            self.reach("constructor")

        def act(self, me):
            self.reach("act")
            return self.choice()

    return Agent


def population(make, stage):
    class Population(Draws):
        def __init__(self):
            self.make, self.stage, self.number = make, stage, None
            self.reach("constructor")

        def reset(self, spec, seeds):
            self.number = seeds[0]
            self.reach("reset")

        def act(self, view):
            self.reach("act")
            return [self.choice() for _ in range(view.n_agents)]

    return Population


@pytest.mark.parametrize("make", LOOSE.values(), ids=LOOSE)
@pytest.mark.parametrize(
    ("form", "stage"), [(form, stage) for form in (agent, population) for stage in STAGES] + [(population, "reset")]
)
def test_draws_that_come_before_any_reseeding_are_refused(form, stage, make):
    with pytest.raises(ValueError, match=f"{stage} .*fixed seed or none.* rng "):
        gcl_env.run(form(make, stage), runs=2, **WORLD)


def test_a_table_from_a_constant_seed_fails_the_check_also_through_a_global_generator():
    class Own:
        def __init__(self, n_actions):
            self.rng = np.random.default_rng(0)
            self.q = self.rng.random(n_actions)

        def act(self, me):
            return self.q.argmax()

    class Global(Own):
        def __init__(self, n_actions):
            np.random.seed(0)
            self.q = np.random.random(n_actions)

    for learner in Own, Global:
        with pytest.raises(AssertionError, match="fixed seed"):
            gcl_env.check_learner(learner)


@pytest.mark.parametrize("stage", ["reset", "act", "learn"])
def test_a_generator_from_the_seeds_keeps_its_draws_whenever_it_is_made(stage):
    (kept,) = gcl_env.run(population(np.random.default_rng, stage), seeds=[7], keep_learners=True, **WORLD).learners
    plain = np.random.default_rng(7)
    assert kept.table == plain.random(312).tolist()
    plain.random(60 if stage == "learn" else 90)
    assert kept.held.random() == plain.random()


@pytest.mark.parametrize("stage", STAGES)
def test_a_generator_from_rng_keeps_its_draws_whenever_it_is_made(stage):
    (kept,) = gcl_env.run(agent(np.random.default_rng, stage), runs=1, keep_learners=True, **WORLD).learners
    for each in kept.agents:
        plain = np.random.default_rng(each.number)
        assert each.table == plain.random(312).tolist()
        assert each.held.random() == plain.random(4)[2 if stage == "learn" else 3]


def test_a_generator_given_as_an_option_is_seeded_before_the_constructor_draws():
    class Takes(population(None, None)):
        def __init__(self, source):
            super().__init__()
            self.source, self.first = source, source.random()

    learner = gcl_env.make_learner(Takes, source=np.random.default_rng(0))
    firsts = []
    for seed in 1, 2, 1:
        made = gcl_env.make_learner(Takes, source=np.random.default_rng(0))
        made.reset(gcl_env.coordination_v0.array_env().spec, [seed])
        firsts.append(made.first)
    assert firsts[0] == firsts[2] != firsts[1] != learner.first


def test_an_instance_that_has_drawn_already_keeps_its_table():
    trained = population(LOOSE["default_rng(0)"], "constructor")()
    assert gcl_env.run(trained, runs=1, keep_learners=True, **WORLD).learners[0].table == trained.table


def test_torch():
    torch = pytest.importorskip("torch")

    class Seeds:
        def __init__(self):
            torch.manual_seed(0)
            self.q = torch.rand(10)

        def act(self, me):
            return int(self.q.argmax())

    with pytest.raises(ValueError, match="fixed seed"):
        gcl_env.run(Seeds, runs=1, **WORLD)
