"""`apply` against the same changes made to a networkx graph."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from societies import society

from gcl_env.networks.graph import owners
from gcl_env.worlds.coordination.model import change, state
from gcl_env.worlds.coordination.model.adjacency import Edges
from gcl_env.worlds.coordination.model.change import Change, apply
from gcl_env.worlds.coordination.model.columns import per_agent, per_link


def edges(pairs):
    return Edges(*np.array(pairs, np.int64).reshape(-1, 2).T.copy())


def links_of(state):
    """By the identities of its two ends: a link's id, number and reward."""
    ends = zip(state.agent_id[owners(state.offsets)].tolist(), state.agent_id[state.neighbor].tolist(), strict=True)
    return dict(zip(ends, zip(state.link_id, state.link_number, state.link_reward, strict=True), strict=True))


def test_a_death_moves_later_rows_up_and_keeps_identities():
    env = society(nx.path_graph(4), [0, 1, 2, 3])
    after = apply(env.state, Change(deaths=np.array([1])))
    assert after.number.tolist() == after.behavior.tolist() == [0, 2, 3]
    assert (after.offsets.tolist(), after.neighbor.tolist()) == ([0, 0, 1, 2], [2, 1])
    assert (after.population.tolist(), after.n_born.tolist(), after.n_edges.tolist()) == ([3], [4], [1])
    assert env.state.number.tolist() == [0, 1, 2, 3]


def test_a_newborn_gets_a_new_number_and_its_parent_follows_the_rows():
    births = {"run": np.zeros(2, np.int32), "parent": np.array([0, 2]), "behavior": 7}
    after = apply(society(nx.path_graph(3), [0] * 3).state, Change(np.array([0]), births, join=edges([(2, 4)])))
    assert after.number.tolist() == [1, 2, 3, 4]
    assert (after.parent.tolist(), after.parent_number.tolist()) == ([-1, -1, -1, 1], [-1, -1, 0, 2])
    assert (after.behavior.tolist(), after.played.tolist()) == ([0, 0, 7, 7], [-1] * 4)


def test_a_new_column_is_one_declaration(monkeypatch):
    monkeypatch.setitem(state.AGENT_COLUMNS, "age", per_agent(np.int16, 5))
    monkeypatch.setitem(state.LINK_COLUMNS, "weight", per_link(np.float32, 1))
    before = society(nx.path_graph(3), [0] * 3).state
    assert (before.age.tolist(), before.weight.tolist()) == ([5] * 3, [1] * 4)
    before.age, before.weight = before.age + np.int16([1, 2, 3]), np.float32([2, 2, 3, 3])
    after = change.apply(before, Change(np.array([0]), {"run": np.zeros(1, np.int32)}, join=edges([(1, 3)])))
    assert (after.age.tolist(), after.weight.tolist()) == ([7, 8, 5], [3, 1, 3, 1])


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(n=st.integers(1, 10), density=st.sampled_from([0, 0.3, 1]), seed=st.integers(0, 999))
def test_any_changes_keep_a_simple_graph_and_each_link_its_own(n, density, seed):
    rng = np.random.default_rng(seed)
    env = society(nx.gnp_random_graph(n, density, seed), None, runs=2, game=rng.integers(1, 99, (9, 9)))
    env.step(env.view.behavior)
    now, used = env.state, set()
    for _ in range(6):
        known, graph = links_of(now), nx.Graph(zip(owners(now.offsets).tolist(), now.neighbor.tolist(), strict=True))
        used |= {(one, number) for (one, _), (_, number, _) in known.items()}
        some = rng.random(4) * (rng.random(4) < 0.6)
        dead = np.flatnonzero(rng.random(now.n_agents) < some[0] / 2)
        run = np.append(now.run, rng.integers(2, size=int(4 * some[1]))).astype(np.int32)
        ids = np.append(now.agent_id, now.n_born.sum() + np.arange(len(run) - now.n_agents))
        cut = [edge for edge in graph.edges if rng.random() < some[2]]
        alive = np.setdiff1d(np.arange(len(run)), dead).tolist()
        strangers = [(a, b) for a in alive for b in alive if a < b and run[a] == run[b] and not graph.has_edge(a, b)]
        join = [pair for pair in strangers if rng.random() < some[3] / 2]
        now = apply(now, Change(dead, {"run": run[now.n_agents :]}, edges(cut), edges(join)))

        graph.remove_edges_from(cut)
        graph.remove_nodes_from(dead.tolist())
        graph.add_edges_from(join)
        links = links_of(now)
        assert now.agent_id.tolist() == ids[alive].tolist()
        assert sorted(links) == sorted((ids[a], ids[b]) for a, b in graph.to_directed().edges)
        assert len(links) == len(now.neighbor) == len(set(now.link_id)) == now.link_capacity - len(now.free_link_ids)
        assert set(now.link_id) | set(now.free_link_ids) == set(range(now.link_capacity))
        for ends, (link_id, number, reward) in links.items():
            is_new = reward == 0 and (ends[0], number) not in used
            assert known[ends] == (link_id, number, reward) if ends in known else is_new
        assert now.link_played.tolist() == (now.link_reward > 0).tolist()
        assert now.population.tolist() == np.bincount(now.run, minlength=2).tolist()
        assert (2 * now.n_edges).tolist() == np.bincount(now.run[now.neighbor], minlength=2).tolist()


def test_reused_ids_are_known_however_long_ago_a_learner_looked():
    env, reused = society(nx.cycle_graph(40), [0] * 40), []
    now, rng = env.state, np.random.default_rng(0)
    for _ in range(3 * state.RECENT_REUSES + 2):
        agent = rng.choice(np.flatnonzero(now.degree))
        circle = now.neighbor[now.offsets[agent] : now.offsets[agent + 1]]
        stranger = rng.choice(np.setdiff1d(np.arange(40), [agent, *circle]))
        now = apply(now, Change(cut=edges([(agent, circle[0])]), join=edges([(agent, stranger)])))
        reused.append(set(now.link_id[now.offsets[[agent + 1, stranger + 1]] - 1]))
        for moment in range(now.moment + 1):
            assert sorted(now.link_ids_reused_since(moment)) == sorted(set().union(*reused[moment:]))


def test_nobody_leaves_a_world_whose_learners_were_not_warned():
    with pytest.raises(ValueError, match="nobody dies"):
        society(nx.path_graph(2), [0, 0]).set_options(death_rate=0.5)
