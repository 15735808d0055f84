"""Whatever users' code draws from either follows from the run's seed, or is refused."""

import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numba
import numpy as np
import pytest
from gymnasium import spaces
from societies import STILL

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.agents.loading import learner_source
from gcl_env.core.user_code.global_generators import GlobalGenerators
from gcl_env.core.user_code.loading import pack
from gcl_env.core.world import world_class
from gcl_env.experiments.run import Runs

WORLD = {"network": "small_world(n=30, k=4)", "max_cycles": 4, **STILL}
SEEDS = [0, 1, 2]
AT_IMPORT = np.random.default_rng(0)


def shares(learner, seeds=SEEDS):
    return gcl_env.run(learner, seeds=seeds, workers=1, **WORLD).shares


def agent(draw=lambda held: held.random(), make=lambda seed, spec: None):
    class Agent:
        def __init__(self, spec, seed=0):
            self.held = make(seed, spec)

        def act(self, me):
            return int(10 * draw(self.held))

    return Agent


def population(draw=lambda held: held.random(), in_init=lambda: None, in_reset=None, is_batched=False):
    class Population:
        batched = is_batched

        def __init__(self):
            self.held = in_init()

        def reset(self, spec, seeds):
            self.held = in_reset(seeds) if in_reset else self.held

        def act(self, view):
            return [int(10 * draw(self.held)) for _ in range(view.n_agents)]

        def learn(self, view):
            pass

    return Population


class TakesASeed(population(is_batched=True)):
    def __init__(self, seed=0):
        self.held = random.Random(seed)


class FindsItsRng:
    def act(self, me):
        return self.rng.integers(10)


class MakesOneLate:
    held = None

    def act(self, me):
        self.held = self.held or np.random.default_rng(0)
        return self.held.integers(10)


@numba.njit
def jitted_draw(_):
    return (np.random.random() + random.random() + np.random.normal()) % 1


SOUND = {
    "np.random": agent(lambda _: np.random.random()),
    "random": agent(lambda _: random.random()),
    "jitted": agent(jitted_draw),
    "from seed": agent(make=lambda seed, spec: np.random.RandomState(seed)),
    "seeds globally from seed": agent(lambda _: random.random(), lambda seed, spec: random.seed(seed)),
    "the action space": agent(lambda space: space.sample() / 10, lambda seed, spec: spec.action_space),
    "self.rng": FindsItsRng,
    "self.rng of an instance": FindsItsRng(),
    "batched np.random": population(lambda _: np.random.random(), is_batched=True),
    "from seeds": population(in_reset=lambda seeds: random.Random(seeds[0])),
    "a population's seed": TakesASeed,
    "drawn in the constructor": population(list.pop, lambda: np.random.random(500).tolist()),
    "a policy": lambda observations: np.random.randint(10, size=len(observations)),
}
each_learner = pytest.mark.parametrize("learner", SOUND.values(), ids=SOUND)
SAME, AGAIN = "draw the same numbers", "played again"
UNSOUND = {
    "default_rng(0)": (agent(make=lambda seed, spec: np.random.default_rng(0)), SAME),
    "a nested one": (agent(lambda held: held["a"][0].random(), lambda *_: {"a": [random.Random(0)]}), SAME),
    "seed=1": (partial(SOUND["from seed"], seed=1), SAME),
    "seed=1, globally": (partial(SOUND["seeds globally from seed"], seed=1), SAME),
    "an instance with a seed": (SOUND["np.random"](None, seed=1), SAME),
    "made in act": (MakesOneLate, SAME),
    "default_rng()": (agent(make=lambda seed, spec: np.random.default_rng()), AGAIN),
    "one in the module": (agent(lambda _: AT_IMPORT.random()), AGAIN),
    "a space of its own": (agent(lambda space: space.sample() / 10, lambda *_: spaces.Discrete(10)), AGAIN),
    "a population's Random(0)": (population(in_init=lambda: random.Random(0)), SAME),
    "a population's instance": (TakesASeed(seed=1), SAME),
    "seed(0) in reset": (population(lambda _: np.random.random(), in_reset=lambda seeds: np.random.seed(0)), SAME),
    "one for a batch": (population(in_reset=lambda seeds: np.random.default_rng(seeds), is_batched=True), AGAIN),
}


def assert_draws_follow_the_run(learner):
    together = shares(learner)
    assert len({run.tobytes() for run in together}) == len(SEEDS) and together.max() < 0.5
    assert np.array_equal(together[::-1], [shares(learner, [seed])[0] for seed in SEEDS[::-1]])


@each_learner
def test_runs_and_agents_differ_and_replay_and_the_users_streams_go_on(learner):
    def next_draws(between):
        random.seed(5), np.random.seed(5), np.random.normal()
        between()
        return random.random(), np.random.normal()

    assert next_draws(lambda: assert_draws_follow_the_run(learner)) == next_draws(lambda: None)


@each_learner
def test_your_own_loop_repeats_the_run_whatever_else_it_draws(learner):
    env, made, played = coordination_v0.array_env(**WORLD), gcl_env.make_learner(learner), shares(learner, [2])[0]
    env.reset([2])
    made.reset(env.spec, [2])
    for expected in played:
        random.random(), np.random.random(), env.spec.action_space.sample()
        made.learn(env.step(made.act(env.view)))
        assert np.bincount(env.view.played, minlength=10) / 30 == pytest.approx(expected)


@pytest.mark.parametrize(("learner", "message"), UNSOUND.values(), ids=UNSOUND)
def test_numbers_that_do_not_follow_from_the_run_are_refused(learner, message):
    with pytest.raises(ValueError, match=message):
        shares(learner)
    with pytest.raises(ValueError, match=message):
        shares(gcl_env.Mixed(learners=[learner, "follower"]))


def test_threads_do_not_mix_their_runs():
    learners = list(SOUND.values()) * 2
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            threaded = list(threads.map(shares, learners))
    finally:
        sys.setswitchinterval(interval)
    assert np.array_equal(threaded, list(map(shares, learners)))


def test_another_process_plays_the_same_runs_in_its_threads():
    from random import choice

    randint = np.random.randint

    class Borrows:
        def act(self, me):
            return choice([randint(10), 0])

    world, source = world_class("coordination")(**WORLD), learner_source(Borrows)
    script = """
import pickle, sys
from concurrent.futures import ThreadPoolExecutor
from gcl_env.experiments.pool.processes import run_packed
pickle.dump(list(ThreadPoolExecutor(3).map(run_packed, pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
"""
    jobs = [Runs(world, source, [seed]) for seed in SEEDS]
    packed = pickle.dumps(list(map(pack, jobs)))
    done = subprocess.run([sys.executable, "-c", script], input=packed, stdout=subprocess.PIPE, check=True)
    np.testing.assert_equal([*map(pickle.loads, pickle.loads(done.stdout))], [job(lambda runs: None) for job in jobs])


@pytest.mark.parametrize("name", ["np.random", "batched np.random", "a population's seed"])
def test_the_groups_of_a_mixed_society_do_not_repeat_each_other(name):
    mixed = gcl_env.make_learner("mixed", learners=[SOUND[name]] * 2)
    assert_draws_follow_the_run(mixed)
    assert (np.round(shares(mixed) * 30) % 2).any()  # Two groups with the same draws would make every count even.


def test_a_batched_learner_that_draws_nothing_global_keeps_its_batch():
    batches = []
    shares(population(lambda _: 0, in_reset=batches.append, is_batched=True))
    assert batches == [SEEDS, SEEDS[:1]]  # The second is the replay.


def test_training_and_the_others_of_a_single_agent_replay():
    def policy(observations):
        return np.random.randint(5, size=len(observations))

    def episode(seed):
        env = coordination_v0.single_agent_env(others=policy, reward=lambda society: random.random(), **WORLD)
        env.reset(seed=seed)
        return [(seen.tolist(), reward) for seen, reward, *_ in map(env.step, [0] * 4)]

    def training(seed):
        return gcl_env.train(policy, minefield_v0.parallel_env(size=4, mines=1), 30, seed).returns.tolist()

    for play in episode, training:
        assert play(0) == play(0) != play(1)


def test_a_made_learner_shows_its_own_class_and_attributes_once_they_are_final():
    made = gcl_env.make_learner(kind := SOUND["from seeds"])
    made.held = 3
    assert isinstance(made, kind) and vars(made) == {"held": 3}
    with pytest.raises(ValueError, match="made only at reset"):
        gcl_env.make_learner(SOUND["drawn in the constructor"]).held.clear()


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
    for make in lambda *_: torch.Generator().manual_seed(0), lambda *_: [torch.manual_seed(0), torch.rand(9)]:
        with pytest.raises(ValueError, match=SAME):
            shares(agent(lambda _: 0, make))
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
