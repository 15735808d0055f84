"""Whole trajectories from explicit seeds, pinned for every learner, rule and generator.

A digest that changes means that published numbers have lost their meaning. `python tests/test_digests.py` pins the
cases that have no digest yet, and never replaces one.
"""

import hashlib
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0, minefield_v0

PINNED = Path(__file__).with_name("digests.json")
SEEDS = [0, 7, 2**61 + 5]
SOCIETY = {"network": "small_world(n=40, k=6, p=0.2)", "n_actions": 4, "max_cycles": 40}
BUSY = {"private_labels": True, "birth_rate": 3, "max_agents": 90, "habit": 0.05, "mutation_rate": 0.2}
FIELD = {"size": 8, "mines": 4, "trials": 40, "solo_trials": 3}
SEEN_IN_SOCIETIES = [
    "run", "number", "parent", "offsets", "link_id", "behavior", "played", "reward", "cumulative_payoff",
    "neighbor_behavior", "neighbor_played", "neighbor_degree", "neighbor_cumulative_payoff", "link_reward",
    "observations",
]  # fmt: skip
SEEN_IN_FIELDS = ["trial", "step", "acts", "played", "reward", "terminated", "truncated", "observations", "action_mask"]


class Dabbler:
    def __init__(self, rng):
        self.rng, self.earned = rng, {}

    def act(self, me):
        if not me.links or self.rng.random() < 0.1:
            return self.rng.integers(me.n_actions)
        return max(me.links, key=lambda link: self.earned.get(link.id, 0)).behavior

    def learn(self, me):
        for link in me.links:
            self.earned[link.id] = self.earned.get(link.id, 0) + link.reward


class Restless(Dabbler):
    def act(self, me):
        return super().act(me), me.reward < 0


def noisy_policy(observations, rng):
    return (observations[:, 13:17] + rng.random((len(observations), 4))).argmax(axis=1)


def copy_a_richer(society, rng):
    model = society.random_neighbor(rng)
    return np.where(society.reward[model] > society.reward, society.played[model], society.played)


def link_anywhere(society, parent, rng):
    return rng.choice(society.n_agents, 2, replace=False)


def ring_of_some_size(seed):
    return nx.cycle_graph(10 + seed % 7)


V1 = "evolved(weights=v1)"
LEARNERS = [
    "best_response", "cascade", "cascade(warmup=2, initiative=0.2)", "collective_q", "falcon", "fictitious_play",
    "follower", "generalized_majority", "highest_cumulative_reward", "independent_q", "local_majority", "random",
    "wolf_phc", V1, "collective_q(discount=0.5, alpha=0.3)",
    *(f"collective_q(voting={vote})" for vote in ["structure", "performance", "random"]),
    *(f"collective_q(exploration={kind})" for kind in ["global", "off", "epsilon_greedy", "boltzmann"]),
    *(f"independent_q(exploration={kind})" for kind in ["local", "global", "boltzmann"]),
    "mixed(learners=[collective_q, cascade, zealot(action=1)], shares=[0.5, 0.4, 0.1])",
    "mixed(learners=[collective_q(voting=performance), wolf_phc, zealot(action=2)], placement=hubs)",
    Dabbler, noisy_policy,
]  # fmt: skip
NAMED_GAMES = ["prisoners_dilemma", "stag_hunt", "donation", "snowdrift", "rock_paper_scissors"]
RULES = [
    *({"imitation": rule} for rule in ["one_neighbor", "best_neighbor", "sequential", "off", copy_a_richer]),
    *({"attachment": rule} for rule in ["parent", "inherit", link_anywhere]),
    *({"game": game, "n_actions": None} for game in [*NAMED_GAMES, [[2, -1], [0.5, 1]]]),
    *({"imitation_noise": noise} for noise in [0, 5]),
    *({"n_actions": n} for n in [1, 2, 13, 130]),
    {"game": "coordination(match=1, mismatch=0)"}, {"payoff_memory": "lifetime"}, {"reproduction": False},
    {"max_edges": 150}, {"initial_behavior": {0: 0.75, 2: 0.25}}, {"initial_behavior": [0, 1, 2, 3] * 10},
    {"observation": "neighbors"}, {"max_cycles": 200, "imitation": "off"},
]  # fmt: skip
LIVING = [
    {"tremble": 0.1}, {"death_rate": 0.05}, {"death_rate": 0.05, "successor": "stranger"},
    {"death_rate": 0.05, "successor": "child", "private_labels": True}, {"encounters": "pairs"},
    {"encounters": "pairs", "network": "well_mixed(n=31)", "death_rate": 0.05, "successor": "child"},
    {"game": "crossing", "encounters": "pairs", "n_actions": 2}, {"rewiring": "leave_worst(rate=0.5)"},
    {"rewiring": "leave_worst(rate=0.5, to=anyone)", "imitation": "off"}, {"imitation": "proportional"},
    {"imitation": "death_birth(w=0.03)"}, {"imitation": "birth_death(w=0.4, payoffs=mean)"},
    {"events": {5: {"game": "coordination(match=-1, mismatch=0.5)"}, 9: {"zealots": {"share": 0.2, "action": 1}}}},
]  # fmt: skip
RIVALS = "mixed(learners=[collective_q, local_majority, always(action=1)])"
TAGS = {"tag": {"values": [0, 1], "public": True}, "size": {"between": [0, 1], "step": 0.1}}
SELECTION = [
    {"transmission": "strategy", "traits": TAGS, "mutation_rate": 0.1},
    {"transmission": "strategy", "imitation": "death_birth(updates=5)", "selection_every": 2},
    {"game": "public_goods", "n_actions": 2}, {"weighted": True, "network": nx.karate_club_graph()},
]  # fmt: skip
NETWORKS = [
    "small_world", "small_world(n=30, k=5, p=0)", "small_world(n=12, k=10, p=0.7)", "small_world(n=9, k=9, p=1)",
    "small_world(n=600, k=6, p=0.05)", "scale_free", "scale_free(n=500, m=3)", "scale_free(n=60, m=12)",
    "lattice(side=5)", "lattice(side=6, neighbors=8)", "communities",
    "communities(groups=3, size=9, p_in=1, p_out=0.1)", "communities(groups=2, size=12, p_in=0.4, p_out=0)",
    "random", "random(n=40, p=0.03)", "random(n=9, p=1)",
    "random_regular", "random_regular(n=30, k=9)", "random_regular(n=12, k=9)", "complete(n=12)", "star(n=15)",
    ring_of_some_size,
]  # fmt: skip
FIELD_LEARNERS = ["falcon", "random", "steer_and_avoid", "tabular_q", "falcon(rule=plain)", "falcon(rule=direct)"]
TEAM_LEARNERS = [
    *FIELD_LEARNERS[:4], "falcon(attention=fixed)", "falcon(attention=adaptive(period=5))",
    "falcon(imitation=bidirectional)", "falcon(imitation=elitist)", "falcon(imitation=like_attracts_like)",
]  # fmt: skip


def name_of(value):
    if isinstance(value, dict):
        return ", ".join(f"{key}={name_of(held)}" for key, held in value.items())
    return getattr(value, "__name__", str(value))[:90]


def cases():
    def case(world, learner, options, label):
        return f"{name_of(learner)} | {label}", (world, learner, options)

    for learner in LEARNERS:
        yield case(coordination_v0, learner, SOCIETY, "plain")
        yield case(coordination_v0, learner, SOCIETY | BUSY, "busy")
    for learner in "best_response", "fictitious_play", "highest_cumulative_reward", "independent_q", "wolf_phc":
        yield case(coordination_v0, learner, SOCIETY | {"game": "snowdrift", "n_actions": 2}, "snowdrift")
    for rule in RULES:
        for learner in "collective_q", "follower":
            yield case(coordination_v0, learner, SOCIETY | rule, name_of(rule))
    for rule in LIVING:
        for learner in "collective_q", "naming_game", "bounded_memory", V1:
            yield case(coordination_v0, learner, SOCIETY | rule, name_of(rule))
    for rule in SELECTION:
        yield case(coordination_v0, RIVALS, SOCIETY | rule, name_of(rule))
    yield case(coordination_v0, Restless, SOCIETY | {"rewiring": "chosen"}, "chosen")
    dilemma = {"game": "prisoners_dilemma", "n_actions": 2, "rewiring": "chosen"}
    yield case(coordination_v0, V1, SOCIETY | dilemma, "chosen")
    for network in NETWORKS:
        yield case(coordination_v0, "collective_q", {"network": network, "max_cycles": 5}, name_of(network))
    yield case(coordination_v0, "collective_q", {}, "the defaults")
    for rule in {}, *LIVING[2:4], LIVING[7]:
        yield case(coordination_v0, "collective_q", SOCIETY | rule | {"link_order": "random"}, f"random links {rule}")
    for learner in "designed", "tit_for_tat", "evolved(weights=starter)", "evolved(weights=v2)":
        yield case(coordination_v0, learner, SOCIETY | BUSY, "busy")
    for rule in {"game": "lottery(chances=[0.2, 0.7])", "n_actions": 2}, {"observation": "padded(actions=12)"}:
        yield case(coordination_v0, "independent_q", SOCIETY | rule, name_of(rule))
    for learner in FIELD_LEARNERS:
        yield case(minefield_v0, learner, FIELD, "alone")
    for learner in TEAM_LEARNERS:
        yield case(minefield_v0, learner, FIELD | {"n_agents": 3}, "team")
    for rule in {"reward": "delayed"}, {"paid_timeout": True, "max_cycles": 5}:
        yield case(minefield_v0, "falcon", FIELD | rule, name_of(rule))


def digest(world, learner, options):
    total, fields = hashlib.sha256(), SEEN_IN_SOCIETIES if world is coordination_v0 else SEEN_IN_FIELDS
    options = {"link_order": "nodes"} | options if world is coordination_v0 else options
    env, learner = world.array_env(**options), gcl_env.make_learner(learner)
    env.reset(SEEDS)
    if hasattr(learner, "seat"):
        learner.seat(env)
    learner.reset(env.spec, SEEDS)
    while True:
        for field in fields:
            total.update((np.asarray(getattr(env.view, field), "<f8") + 0.0).tobytes())  # Adding 0 unsigns a zero.
        if env.done:
            return total.hexdigest()[:16]
        learner.learn(env.step(learner.act(env.view)))


CASES = dict(cases())


@pytest.mark.parametrize("name", CASES)
def test_the_trajectory_is_the_pinned_one(name):
    assert digest(*CASES[name]) == json.loads(PINNED.read_text())[name]


def test_every_built_in_learner_and_part_has_a_case():
    from gcl_env.agents.loading import built_in_learners
    from gcl_env.cli.listings import catalogs

    defaults = {"all_neighbors", "summary", "neighbor_q", "majority", "none", "file"}
    kinds = {name for kinds in catalogs().values() for name in kinds} | set(dict(built_in_learners()))
    kinds.remove("aim_and_fire")  # Its trajectories depend on the version of ViZDoom.
    assert [kind for kind in kinds - defaults if not any(kind in name for name in CASES)] == []


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    PINNED.write_text(json.dumps({name: pinned.get(name) or digest(*CASES[name]) for name in CASES}, indent=1) + "\n")
