"""`record`, `target` and `burn_in`."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env import coordination_v0

LIVELY = {
    "network": "small_world(n=16, k=4)", "n_actions": 3, "max_cycles": 12, "death_rate": 0.1, "successor": "child",
    "rewiring": "leave_worst(rate=0.3)",
}  # fmt: skip
BOTH = {"record": ["agents", "edges"], "workers": 1}


@pytest.mark.parametrize("more", [{}, {"successor": "none", "death_rate": 0.3}, {"encounters": "pairs"}])
def test_the_tables_agree_with_the_curves_and_with_each_other(more):
    result = gcl_env.run("follower", runs=4, **LIVELY | more, **BOTH)
    agents, edges = result.agents, result.edges
    counts = np.zeros_like(result.records["counts"])
    np.add.at(counts, (agents["run"], agents["generation"] - 1, agents["played"]), 1)
    assert np.array_equal(counts, result.records["counts"])
    life = agents.groupby(["run", "agent"])["generation"]
    first, last = life.transform("min"), life.transform("max")
    assert agents["born"].equals((agents["generation"] == first) & (first > 1)) and agents["born"].any()
    assert agents["died"].equals((agents["generation"] == last) & (last < 12)) and agents["died"].any()
    assert (agents["parent"] < agents["agent"]).all()
    ends = edges.melt(["run", "generation", "played"], value_name="end").groupby(["run", "generation", "end"])["played"]
    linked = agents.query("degree > 0").sort_values(["run", "generation", "agent"])
    assert linked["degree"].tolist() == ends.size().tolist() and linked["games"].tolist() == ends.sum().tolist()


def test_the_edges_are_those_of_the_replayed_run():
    edges = gcl_env.run("follower", runs=3, **LIVELY, **BOTH).edges.query("run == 2 and generation == 9")
    env = coordination_v0.array_env(**LIVELY)
    view = env.reset([2])
    for _ in range(8):
        view = env.step(view.behavior)
    graph = nx.relabel_nodes(env.graph(), {n: int(name[6:]) for n, name in env.graph().nodes(data="agent")})
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, edges[["agent", "other"]].to_numpy().tolist()))


def test_stopping_a_run_is_no_death_and_nodes_have_their_labels():
    options = {"network": nx.path_graph("abcd"), "n_actions": 2, "reproduction": False, "until": "absorbed"}
    result = gcl_env.run("follower", runs=6, **options, **BOTH)
    assert not result.agents["died"].any() and result.agents["label"][:4].tolist() == list("abcd")
    assert result.agents.groupby("run")["generation"].max().tolist() == result.records["generations_played"].tolist()


def test_a_study_keeps_them_as_parquet(tmp_path, monkeypatch):
    monkeypatch.setattr("gcl_env.experiments.study.execution.PIECE_BYTES", 1)
    monkeypatch.setattr("gcl_env.worlds.coordination.world.BATCH_CELLS", 200)
    monkeypatch.setattr("gcl_env.experiments.study.api.publish", None)
    scenarios = {"kept": {"record": "agents,edges"}, "not": {}, "alone": {"record": "edges", "network": "random(p=0)"}}
    for _ in range(2):  # The second time replays a run, and reuses the rest.
        found = gcl_env.compare(["follower"], scenarios=scenarios, runs=5, out=tmp_path, workers=1, **LIVELY)
    direct, stored = gcl_env.run("follower", runs=5, private_labels=True, **LIVELY, **BOTH), found["follower", "kept"]
    pd.testing.assert_frame_equal(stored.agents, direct.agents)
    pd.testing.assert_frame_equal(stored.edges, direct.edges)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "agents.parquet").drop(columns="condition"), direct.agents)
    assert "record" not in stored.replay() and found["follower", "alone"].edges.shape[1] == 5
    with pytest.raises(ValueError, match=r"record=\['agents'\]"):
        _ = found["follower", "not"].agents
    (tmp_path / "edges.parquet").unlink()
    with pytest.raises(ValueError, match=r"edges\.parquet is damaged"):
        gcl_env.load(tmp_path)


def test_time_to_a_target_and_means_after_a_burn_in():
    # Everyone hunts hare, until a half and then all are committed to the stag.
    events = {3: {"zealots": {"share": 0.5, "action": "stag"}}, 5: {"zealots": {"share": 0.5, "action": "stag"}}}
    options = {"network": "complete(n=4)", "game": "stag_hunt", "initial_behavior": {"hare": 1}, "events": events}
    options |= {"reproduction": False, "imitation": "off", "max_cycles": 6, "runs": 1}
    result = gcl_env.run("follower", target={"action": "stag", "share": 0.75}, burn_in=2, **options)
    found = result.table().iloc[0]
    assert (found["time_to_target"], found["time_to_90"], result.time_to(0.5, action=0)) == (5, 1, 3)
    assert (found["mean_share_stag"], found["mean_consensus"]) == (0.75, 0.75)
    assert found["payoff"] == pytest.approx((2 + 4) / 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"record": "agent"}, "did you mean 'agents'"),
        ({"record": "edges", "network": "well_mixed", "encounters": "pairs"}, "no edges"),
        ({"record": "edges", "network": "small_world(n=50000)", "max_cycles": 10_000}, "the limit is 16 GB"),
        ({"target": {"action": 0, "share": 75}}, "up to 1"),
        ({"target": {"action": 10, "share": 1}}, "target"),
        ({"burn_in": 100}, "leaves none"),
    ],
)
def test_what_cannot_be_measured_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run("follower", runs=1, **options)
