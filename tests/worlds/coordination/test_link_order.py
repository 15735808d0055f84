"""The numbers of nodes must not show in play."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from societies import society

import gcl_env
from gcl_env import coordination_v0
from gcl_env.agents.loading import built_in_learners


class FirstLink:
    """Copies the first link, or the last if that is new. Any order of the links by number would spread one action."""

    batched = handles_turnover = True

    def reset(self, spec, seeds):
        pass

    def act(self, view):
        if not view.n_links:
            return view.behavior
        first, last = np.minimum(view.offsets[:-1], view.n_links - 1), view.offsets[1:] - 1
        seen = view.neighbor_behavior[np.where(view.link_played[last], first, last)]
        return np.where((view.degree > 0) & (seen >= 0), seen, view.behavior)

    def learn(self, view):
        pass


BUILT_IN = [name for name, kind in built_in_learners() if "coordination" in kind.envs and name != "mixed"]
STILL = {"reproduction": False, "imitation": "off"}
WORLDS = [
    {"birth_rate": 8, "imitation": "off"},
    STILL | {"death_rate": 0.3, "successor": "child"},
    STILL | {"rewiring": "leave_worst(rate=0.5, to=anyone)"},
    STILL | {"encounters": "pairs"},
    *({"imitation": rule} for rule in ["best_neighbor", "sequential", "death_birth", "birth_death", "proportional"]),
]


def p_value_of_renumbering(learner, **options):
    """The same ring with the same start, numbered along it and backwards from its other side."""
    samples = []
    for seed, order in enumerate([np.arange(12), (5 - np.arange(12)) % 12]):
        ring = nx.empty_graph(order.tolist())
        ring.add_edges_from(nx.circulant_graph(12, [1, 2]).edges)
        result = gcl_env.run(
            learner, network=ring, initial_behavior=order // 4, n_actions=3, max_cycles=14, runs=300, seed=seed,
            workers=1, **options,
        )  # fmt: skip
        samples.append(np.column_stack([result.shares[:, -1], result.consensus[:, -1]]))
    return np.nanmin(stats.mannwhitneyu(*samples).pvalue)


@pytest.mark.parametrize("learner", [*BUILT_IN, "collective_q(voting=random)", FirstLink])
def test_renumbering_changes_no_learners_results(learner):
    assert p_value_of_renumbering(learner, **STILL) > 1e-4


@pytest.mark.parametrize("world", WORLDS, ids=str)
def test_nor_those_of_any_rule(world):
    assert p_value_of_renumbering(FirstLink, **world) > 1e-4


def test_the_order_of_the_nodes_does_show():
    assert p_value_of_renumbering(FirstLink, link_order="nodes", **STILL) < 1e-20


def test_every_order_of_a_founders_links_is_as_likely():
    view = society(nx.star_graph(3), [0, 1, 2, 3], runs=3000, link_order="random").view
    _, counts = np.unique(view.neighbor_behavior.reshape(3000, 6)[:, :3], axis=0, return_counts=True)
    assert len(counts) == 6 and stats.chisquare(counts).pvalue > 0.001


def test_so_is_every_order_of_links_that_are_gained_together():
    env = coordination_v0.array_env(network="star(n=4)", death_rate=1, successor="stranger", **STILL)
    env.reset(range(3000))
    state = env.step(env.view.behavior) and env.state
    hubs = np.flatnonzero(state.degree == 3)
    _, counts = np.unique(state.node[state.neighbor[state.offsets[hubs, None] + range(3)]], axis=0, return_counts=True)
    assert len(counts) == 6 and stats.chisquare(counts).pvalue > 0.001
