import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numba
import numpy as np
import pytest
from gymnasium import spaces
from societies import STILL

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.config.user_code.global_generators import GlobalGenerators
from gcl_env.config.user_code.loading import pack
from gcl_env.core.world import world_class
from gcl_env.learning.loading import learner_source
from gcl_env.running.runs import Runs

WORLD = {"network": "small_world(n=30, k=4)", "max_cycles": 4, **STILL}
SEEDS = [0, 1, 2]
AT_IMPORT = np.random.default_rng(0)


def shares(learner, seeds=SEEDS):
    return gcl_env.run(learner, seeds=seeds, workers=1, **WORLD).shares


def agent(draw, make=lambda: None):
    class Agent:
        def __init__(self):
            self.held = make()

        def act(self, me):
            return int(10 * draw(self.held))

    return Agent


def population(draw, in_init=lambda: None, in_reset=None):
    class Population:
        batched = True

        def __init__(self):
            self.held = in_init()

        def reset(self, spec, seeds):
            self.held = in_reset(seeds) if in_reset else self.held

        def act(self, view):
            return [int(10 * draw(self.held)) for _ in range(view.n_agents)]

        def learn(self, view):
            pass

    return Population


def draw(held):
    return held.random()


class BesideItsOwn:
    def __init__(self, rng):
        self.rng, self.other = rng, random.Random(0)

    def act(self, me):
        return self.other.randrange(10)


class OnTheClass:
    rng = np.random.default_rng(0)

    def __init__(self):
        self.action = self.rng.integers(10)

    def act(self, me):
        return self.action


class SamplesTheSpace:
    def __init__(self, spec):
        self.space = spec.action_space

    def act(self, me):
        return self.space.sample()


SPACE = spaces.Discrete(10)


@numba.njit
def jitted_draw():
    # One normal deviate leaves a second in reserve, which is part of the generator's state.
    return (np.random.random() + random.random() + np.random.normal()) % 1


@numba.njit
def jitted_seed():
    np.random.seed(0)
    random.seed(0)


LEARNERS = {
    "a space of its own": agent(lambda held: held.sample() / 10, lambda: spaces.Discrete(10)),
    "a nested space": agent(lambda held: held.sample()["a"] / 10, lambda: spaces.Dict(a=spaces.Discrete(10), seed=0)),
    "a space in the module": agent(lambda _: SPACE.sample() / 10),
    "a batched space": population(lambda held: held.sample() / 10, lambda: spaces.Discrete(10)),
    "jitted": agent(lambda _: jitted_draw()),
    "batched and jitted": population(lambda _: jitted_draw()),
    "jitted seed(0) at birth": agent(lambda _: jitted_draw(), lambda: jitted_seed()),
    "np.random": agent(lambda _: np.random.random()),
    "random": agent(lambda _: random.random()),
    "a generator in the module": agent(lambda _: AT_IMPORT.random()),
    "default_rng(0)": agent(draw, lambda: np.random.default_rng(0)),
    "default_rng()": agent(draw, np.random.default_rng),
    "a nested RandomState(0)": agent(lambda held: held["a"][0].random(), lambda: {"a": [np.random.RandomState(0)]}),
    "seed(0) at birth": agent(lambda _: random.random(), lambda: random.seed(0)),
    "Random(0) beside rng": BesideItsOwn,
    "a generator on the class": OnTheClass,
    "the action space": SamplesTheSpace,
    "batched np.random": population(lambda _: np.random.random()),
    "batched Random(0)": population(draw, lambda: random.Random(0)),
    "default_rng(1) in reset": population(draw, in_reset=lambda seeds: np.random.default_rng(1)),
    "seed(0) in reset": population(lambda _: np.random.random(), in_reset=lambda seeds: np.random.seed(0)),
    "drawn in the constructor": population(list.pop, lambda: np.random.random(500).tolist()),
    "a policy": lambda observations: np.random.randint(10, size=len(observations)),
}
each_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def assert_draws_follow_the_run(learner):
    together = shares(learner)
    assert len({run.tobytes() for run in together}) == len(SEEDS) and together.max() < 0.5
    assert np.array_equal(together[::-1], [shares(learner, [seed])[0] for seed in SEEDS[::-1]])


@each_learner
def test_runs_and_agents_differ_and_replay_and_the_users_streams_go_on(learner):
    def next_draws(between):
        random.seed(5), np.random.seed(5), np.random.normal()
        state = AT_IMPORT.bit_generator.state
        between()
        return random.random(), np.random.normal(), AT_IMPORT.bit_generator.state == state

    assert next_draws(lambda: assert_draws_follow_the_run(learner)) == next_draws(lambda: None)


@each_learner
def test_your_own_loop_repeats_the_run_whatever_else_it_draws(learner):
    env, made = coordination_v0.array_env(**WORLD), gcl_env.make_learner(learner)
    env.reset([2])
    made.reset(env.spec, [2])
    for expected in shares(learner, [2])[0]:
        random.random(), np.random.random(), AT_IMPORT.random()
        made.learn(env.step(made.act(env.view)))
        assert np.bincount(env.view.played, minlength=10) / 30 == pytest.approx(expected)


def test_the_users_jitted_stream_goes_on():
    def next_draws(between):
        jitted_seed(), jitted_draw(), between()
        return jitted_draw(), jitted_draw()

    assert next_draws(lambda: shares(LEARNERS["jitted"])) == next_draws(lambda: None)


def test_numba_still_knows_random_if_it_was_first_used_during_a_run():
    script = """
import random, numba
from gcl_env.config.user_code.global_generators import GlobalGenerators
with GlobalGenerators(0, "a"):
    numba.njit(lambda: random.random() + random.getrandbits(3))()
numba.njit(lambda: random.random() + random.getrandbits(3))()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_do_not_mix_their_runs():
    learners = list(LEARNERS.values()) * 2
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            threaded = list(threads.map(lambda each: gcl_env.run(each, seeds=SEEDS, workers=1, **WORLD), learners))
    finally:
        sys.setswitchinterval(interval)
    assert np.array_equal([result.shares for result in threaded], list(map(shares, learners)))


def test_another_thread_may_draw_from_random_during_a_run():
    def policy(disturbs):
        def choose(observations):
            with ThreadPoolExecutor(1) as thread:
                drawn.extend(
                    thread.submit(lambda: [random.random(), random.randrange(99)] if disturbs else []).result()
                )
            return [random.randrange(5) + int(5 * random.random()) for _ in observations]

        return choose

    drawn, plain = [], random.Random(3)
    random.seed(3)
    assert np.array_equal(shares(policy(True)), shares(policy(False)))
    assert drawn == [draw() for _ in range(12) for draw in (plain.random, lambda: plain.randrange(99))]
    assert random.random() == plain.random()


def test_another_process_plays_the_same_runs_in_its_threads():
    from random import choice

    randint, own = np.random.randint, np.random.default_rng(0)

    class Borrows:
        def act(self, me):
            return choice([randint(10), own.integers(10)])

    world, source = world_class("coordination")(**WORLD), learner_source(Borrows)
    script = """
import pickle, sys
from concurrent.futures import ThreadPoolExecutor
from gcl_env.config.user_code.loading import unpack
play = lambda job: unpack(job)(lambda runs: None)
pickle.dump(list(ThreadPoolExecutor(3).map(play, pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
"""
    jobs = [Runs(world, source, [seed]) for seed in SEEDS]
    packed = pickle.dumps(list(map(pack, jobs)))
    done = subprocess.run([sys.executable, "-c", script], input=packed, stdout=subprocess.PIPE, check=True)
    np.testing.assert_equal(pickle.loads(done.stdout), [job(lambda runs: None) for job in jobs])


@pytest.mark.parametrize("name", ["np.random", "default_rng(0)", "batched np.random", "batched Random(0)"])
def test_the_groups_of_a_mixed_society_do_not_repeat_each_other(name):
    mixed = gcl_env.make_learner("mixed", learners=[LEARNERS[name]] * 2)
    assert_draws_follow_the_run(mixed)
    assert (np.round(shares(mixed) * 30) % 2).any()  # Two groups with the same draws would make every count even.


@pytest.mark.parametrize("make", [np.random.default_rng, random.Random, lambda seed: np.random.default_rng([seed, 1])])
def test_a_generator_made_from_the_seed_is_left_alone(make):
    env = coordination_v0.array_env(**WORLD)
    learner, plain = gcl_env.make_learner(population(draw, in_reset=lambda seeds: make(seeds[0]))), make(7)
    env.reset([7])
    learner.reset(env.spec, [7])
    assert learner.act(env.view) == [int(10 * plain.random()) for _ in range(30)]


def test_a_batched_learner_that_draws_from_its_seeds_keeps_its_batch():
    batches = []
    learner = population(lambda _: 0, in_reset=lambda seeds: batches.append(seeds))
    shares(learner)
    assert batches == [SEEDS]


def test_training_and_the_others_of_a_single_agent_replay():
    def policy(observations):
        return np.random.randint(5, size=len(observations))

    def episode(seed):
        env = coordination_v0.single_agent_env(others=policy, **WORLD)
        env.reset(seed=seed)
        return [env.step(0)[0].tolist() for _ in range(4)]

    def training(seed):
        return gcl_env.train(policy, minefield_v0.parallel_env(size=4, mines=1), 30, seed).returns.tolist()

    for play in episode, training:
        assert play(0) == play(0) != play(1)


def test_a_made_learner_shows_its_own_class_and_attributes():
    kind = LEARNERS["batched Random(0)"]
    made = gcl_env.make_learner(kind)
    made.held = 3
    assert isinstance(made, kind) and vars(made) == {"held": 3}


def test_a_stream_goes_on_where_it_was_left_also_around_an_error_in_another():
    with GlobalGenerators(1, "a"):
        expected = [random.random(), random.random()]
    stream = GlobalGenerators(1, "a")
    with stream:
        with pytest.raises(ZeroDivisionError), GlobalGenerators(1, "b"):
            assert random.random() / (random.random() in expected)
        first = random.random()
    with stream:
        assert [first, random.random()] == expected


def test_torch():
    torch = pytest.importorskip("torch")
    before = torch.get_rng_state()
    assert_draws_follow_the_run(agent(lambda _: torch.rand(1)))
    own = agent(lambda held: torch.rand(1, generator=held), lambda: torch.Generator().manual_seed(0))
    assert_draws_follow_the_run(own)
    assert torch.equal(before, torch.get_rng_state())


def test_own_rules_and_networks_that_draw_from_global_generators_follow_the_seed():
    def whim(society, rng):
        return np.random.randint(10, size=society.n_agents) if society.generation > 1 else society.played

    options = {"imitation": whim, "network": lambda seed: nx.gnp_random_graph(12, 0.4), "max_cycles": 5}
    together = gcl_env.run("follower", runs=4, workers=2, **options)
    before = np.random.get_state()[1].copy(), random.getstate()
    alone = gcl_env.run("follower", seeds=[3], **options)
    assert np.array_equal(alone.payoff[0], together.payoff[3]) and len({*map(tuple, together.payoff)}) == 4
    assert np.array_equal(np.random.get_state()[1], before[0]) and random.getstate() == before[1]
