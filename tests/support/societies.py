"""Small societies to work through by hand."""

import networkx as nx
import numpy as np

import gcl_env
from gcl_env import coordination_v0

STILL = {"reproduction": False, "imitation": "off"}


def society(graph, behavior, runs=1, **options):
    """The array API on one graph, reset, with links by node, and births and imitation off unless asked for."""
    env = coordination_v0.array_env(
        network=graph, initial_behavior=behavior, **STILL | {"link_order": "nodes"} | options
    )
    env.reset(range(runs))
    return env


def learner_in(env, learner, **options):
    built = gcl_env.make_learner(learner, **options)
    if hasattr(built, "seat"):
        built.seat(env)
    built.reset(env.spec, env.seeds)
    return built


def teach(env, learner, *rounds):
    """Play given actions, the same in every run, whatever the learner would choose, and let it learn."""
    for actions in rounds:
        learner.act(env.view)
        learner.learn(env.step(np.tile(actions, len(env.seeds))))


def shares_of(values, n_actions):
    return np.bincount(values, minlength=n_actions) / len(values)


def by_agent(env, values):
    """Founders' values as (agents, runs)."""
    return np.reshape(values, (len(env.seeds), -1)).T


def star(leaves):
    return nx.star_graph(leaves)
