"""A compiled class must play the very runs of the same class without the decorator."""

import math
import pickle
import random
from collections import Counter, defaultdict, deque
from copy import deepcopy
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

import networkx as nx
import numpy as np
import pytest
from generated_classes import source_of, strictly, verdict

import gcl_env
from gcl_env import compiled, coordination_v0, per_action, per_link
from gcl_env.agents.compiler import guard, heap

SMALL = {"network": "random(n=30, p=0.1)", "n_actions": 4, "max_cycles": 25, "runs": 3, "workers": 1}
BUSY = {"death_rate": 0.06, "birth_rate": 2, "rewiring": "leave_worst(rate=0.3)", "private_labels": True}
PAIRS = {"encounters": "pairs", "death_rate": 0.05, "successor": "child"}
ROLES = {"game": "crossing", "encounters": "pairs", "n_actions": 2}
DECAY = 0.9


def plain(kind):
    """A subclass needs the decorator anew."""
    return type(kind.__name__, (kind,), {})


def assert_same_runs(one, other, **options):
    ours, expected = (gcl_env.run(learner, **SMALL | options).records for learner in (one, other))
    for name in expected:
        np.testing.assert_array_equal(ours[name], expected[name], name)


def softmax(values, temperature=0.5):
    weights = np.exp((values - values.max()) / temperature)
    return weights / weights.sum()


@compiled
class WinStay:
    def __init__(self, rng, patience=0.5):
        self.rng, self.patience, self.content = rng, patience, True

    def act(self, me):
        if self.content or not me.links or self.rng.random() < self.patience:
            return me.behavior
        return max(me.links, key=lambda link: link.cumulative_payoff).behavior

    def learn(self, me):
        self.content = me.reward >= 0


@compiled
class Voter:
    """Memory of every kind."""

    alpha: float = 0.3
    last: int | None = None
    own = per_action()
    trust = per_link(1.0)
    heard = per_link(None)
    q = per_link(per_action(0.0))

    def act(self, me):
        if self.rng.random() < 0.1 or self.last is None:
            return self.rng.integers(me.n_actions)
        votes = self.own + 0.0
        for link in me.links:
            votes[self.q[link].argmax()] += self.trust[link]
            if self.heard[link] is not None:
                votes[self.heard[link]] += 0.5
        return max(range(me.n_actions), key=lambda action: (votes[action], action == self.last))

    def learn(self, me):
        self.last = me.played
        self.own *= DECAY
        self.own[me.played] += me.reward / me.games_played if me.games_played else 0
        for link in me.links:
            if link.played is None:
                continue
            self.q[link, me.played] += self.alpha * (link.reward - self.q[link][me.played])
            self.trust[link], self.heard[link] = self.trust[link] * DECAY + (link.played == me.played), link.played


@compiled
class Idioms(WinStay):
    mode = "bold"

    def __init__(self, rng, n_actions):
        super().__init__(rng)
        self.taste, self.bias = rng.random(n_actions), rng.uniform(-1, 1)

    @property
    def mood(self):
        return math.tanh(self.bias) if self.mode == "bold" else 0.0

    def worth(self, link):
        return link.degree * self.mood + link.id

    def act(self, me):
        links = me.links
        if len(links) < 2 or all(link.played != me.played for link in links):
            return self.rng.choice(me.n_actions, p=softmax(self.taste, temperature=2.0))
        if any(link.reward < 0 and self.rng.random() < 0.3 for link in reversed(links)):
            return sorted(links, key=self.worth, reverse=True)[1].behavior
        losing = [link for link in links[1:] if link.reward < 0]
        if losing and sum(link.reward for link in links) < 0:
            return self.rng.choice([link.behavior for link in losing])
        poorest = min((link for link in links if link is not links[-1]), key=lambda link: link.reward, default=None)
        if poorest and me.generation % 3 == 0:
            return next((link.behavior for link in links if link.degree > poorest.degree), poorest.behavior)
        return super().act(me) if me.generation % 2 else int(me.observation[13:17].argmax())


@compiled
class Mover:
    def act(self, me):
        worst = None
        for link in me.links:
            if link.reward < 0 and (worst is None or link.cumulative_payoff < worst.cumulative_payoff):
                worst = link
        if me.generation % 4 == 0:
            return me.behavior, me.reward < 0
        return (me.behavior, worst) if me.generation % 2 else me.behavior


@compiled
@dataclass
class ByRole:
    shift: int = 0

    def act(self, me):
        seen = [link.behavior for link in me.links if link.behavior is not None]
        return (me.role + (me.played or self.shift)) % 2 if me.played_role == me.role or not seen else seen[0]


class Mood(Enum):
    CONTENT, RESTLESS = range(2)


@dataclass
class Arm:
    pulls: int = 0
    rewards: list = field(default_factory=list)


@compiled
class Hoarder:
    """Memory that grows and changes its type, with two names for one thing."""

    def __init__(self, n_actions):
        self.q, self.arms = defaultdict(lambda: np.zeros(n_actions)), [Arm() for _ in range(n_actions)]
        self.heard, self.mood, self.policy, self.first_arm = deque(maxlen=5), Mood.RESTLESS, None, self.arms[0]

    def act(self, me):
        seen = [link.played for link in me.links]
        self.state = Counter(seen).most_common(1)[0][0] if seen else "alone", tuple(self.heard)[:1]
        self.policy = softmax(self.q[self.state])
        if self.mood is Mood.CONTENT and self.heard:
            return max(set(self.heard), key=self.heard.count)
        return random.choices(range(me.n_actions), self.policy)[0]

    def learn(self, me):
        self.q[self.state][me.played] += (me.reward - len(self.first_arm.rewards)) / 4
        self.arms[me.played].rewards.append(me.reward)
        self.heard.extend(link.played for link in me.links if link.played is not None)
        self.mood = Mood(me.reward < 0)


@compiled
class Sampler:
    """Its constructor draws, and each of its draws depends on all before it."""

    def __init__(self, n_actions, seed):
        self.dice = np.random.default_rng(seed)
        self.wins = self.dice.random(n_actions) + np.random.rand()

    def act(self, me):
        self.noise = self.dice.normal(size=500).sum() + self.dice.gamma(1.2, size=200).sum() + np.random.randn(99).sum()
        self.large = [self.dice.integers(bound) for bound in (2**31 - 1, 3 * 2**30, 2**32, 2**32 + 1, 3 * 2**61)]
        return np.argmax(self.dice.beta(self.wins, 0.9) + self.noise % 1 * np.arange(me.n_actions) / 9)

    def learn(self, me):
        self.wins[me.played] += me.reward > 0


@compiled
class InPlace:
    def act(self, me):
        table = self.rng.random((me.n_actions, 3))
        np.fill_diagonal(table, me.behavior / 2)
        np.fill_diagonal(table.transpose()[1:], 0.7)
        np.transpose(table)[0].sort()
        return (table @ np.eye(3)[me.generation % 3]).argmin()


@compiled
class Tagged:
    """Its constructor cannot be compiled, so it runs in Python."""

    def __init__(self, rng):
        self.rng, self.tag = rng, f"{rng.integers(2):03}"

    def act(self, me):
        return self.rng.integers(3) if self.tag == "001" else me.behavior


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (WinStay, {}), (WinStay, BUSY),
        (Voter, {}), (Voter, BUSY), (Voter, PAIRS), (Idioms, BUSY),
        (Mover, {"rewiring": "chosen", "observation": "neighbors"}), (ByRole, ROLES),
        (Hoarder, BUSY), (Sampler, {"max_cycles": 6, "death_rate": 0.1}), (Tagged, BUSY), (InPlace, {}),
    ],
)  # fmt: skip
def test_the_decorator_changes_no_run(kind, options, monkeypatch):
    monkeypatch.setattr(heap, "LEAST_GARBAGE_WORDS", 0)  # So that objects are moved often, and run out of room.
    monkeypatch.setattr(heap, "CHUNK_WORDS", 32)
    assert_same_runs(kind, plain(kind), **options)


def test_generated_classes_play_alike_without_the_help_of_the_checks(monkeypatch):
    monkeypatch.setattr(guard, "TURNS_PER_CHECK", 0)
    verdicts = {seed: verdict(source_of(seed)) for seed in range(4)}
    assert set(verdicts.values()) <= {"plays", "fails", "is refused"} and [*verdicts.values()].count("plays") >= 3


def test_python_calls_what_has_no_translation_and_says_so():
    @compiled
    class Median:
        def act(self, me):
            return int(np.median([me.behavior, *self.rng.multinomial(3, [0.5, 0.5])]))

    with pytest.warns(match="Python has to call (median|multinomial)"):
        assert_same_runs(Median, plain(Median), max_cycles=3)


@pytest.mark.parametrize("copied", [deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))])
def test_a_copy_goes_on_as_the_original_does(copied):
    env, learner = coordination_v0.parallel_env(n_actions=4, max_cycles=9), gcl_env.make_learner(Hoarder)
    env.reset(seed=1)
    learner.reset(env.view().spec, [1])
    while env.agents:
        twin, actions = copied(learner), learner.act(env.view())
        assert np.array_equal(twin.act(env.view()), actions)
        env.step(dict(zip(env.agents, actions, strict=True)))
        learner.learn(env.view())
    one, other = learner.agents[0], copied(learner).agents[0]
    assert strictly(one.q) == strictly(other.q) and other.first_arm is other.arms[0]


def test_options_and_instances():
    assert_same_runs(partial(Voter, alpha=0.9), partial(plain(Voter), alpha=0.9))
    assert_same_runs(WinStay(None, 0.1), partial(plain(WinStay), patience=0.1))
    assert_same_runs(Voter(), plain(Voter)())
    with pytest.raises(ValueError, match="draw the same numbers"):
        gcl_env.run(WinStay(np.random.default_rng()), **SMALL)
    bold, usual = (gcl_env.run(learner, **SMALL).shares for learner in (partial(Voter, alpha=0.9), Voter))
    assert not np.array_equal(bold, usual)
    with pytest.raises(ValueError, match="did you mean 'alpha'"):
        gcl_env.make_learner(Voter, alpa=1)


@pytest.mark.parametrize(
    "more", [{}, {"transmission": "strategy", "imitation": "one_neighbor", "private_labels": False}]
)
def test_in_a_mixed_society(more):
    ours, expected = (gcl_env.Mixed(learners=[kind, "follower", plain(WinStay)]) for kind in (Voter, plain(Voter)))
    ours, expected = (gcl_env.run(learner, **SMALL | BUSY | more).shares for learner in (ours, expected))
    assert np.array_equal(ours, expected)


@compiled
class Clannish:
    def act(self, me):
        kin = sum(link.weight for link in me.links if link.traits.tag == me.traits.tag)
        return (int(kin * me.traits.size) + int(self.rng.integers(2))) % me.n_actions


@compiled
class Choosy:
    def act(self, me):
        return 2 if me.partner is None else int(me.partner.traits.tag == me.traits.tag or self.rng.random() < 0.2)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Clannish, {"network": nx.karate_club_graph(), "weighted": True}),
        (Choosy, {"network": "well_mixed(n=21)", "encounters": "pairs", "sees_partner": True, "imitation": "off"}),
        (Choosy, {"encounters": "pairs", "sees_partner": True}),
    ],
)
def test_among_traits_weights_and_strategies_that_are_passed_on(kind, options):
    traits = {"tag": {"values": [0, 1], "public": True}, "size": {"between": [0, 1], "step": 0.1}}
    societies = (gcl_env.make_learner("mixed", learners=[each, "follower"]) for each in (kind, plain(kind)))
    assert_same_runs(*societies, traits=traits, transmission="strategy", mutation_rate=0.1, **options)


@compiled
class Asking:
    def act(self, me):
        paid = [link for link in me.links if link.reward > 0]
        return self.rng.choice(paid).played if paid else self.rng.choice(me.links).behavior if me.links else 0


@pytest.mark.parametrize("options", [{}, {"network": nx.karate_club_graph(), "weighted": True}])
def test_numpy_draws_a_link_as_a_link(options):
    assert_same_runs(Asking, plain(Asking), **options)


def test_in_threads():
    assert np.array_equal(*(gcl_env.run(Voter, **SMALL | {"runs": 8, "workers": count}).shares for count in (1, 2)))


def test_it_passes_the_checks():
    gcl_env.check_learner(Voter, n_actions=4, max_cycles=10)


def test_what_agents_have_learned_is_handed_back():
    options = SMALL | {"runs": 1, "death_rate": 0.05, "keep_learners": True}
    ours, expected = (gcl_env.run(kind, **options).learners[0].agents for kind in (Voter, plain(Voter)))
    assert len(ours) > 5
    for one, other in zip(ours, expected, strict=True):
        assert one.last == other.last and np.array_equal(one.own, other.own) and one.rng.random() == other.rng.random()
        assert one.trust.by_id.items() <= other.trust.by_id.items()
