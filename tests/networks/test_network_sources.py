"""Named generators, graphs and matrices, and the way back from results to the user's labels."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gcl_env
from gcl_env import coordination_v0
from gcl_env.core.errors import InputError
from gcl_env.core.options import option
from gcl_env.experiments.study.execution import execute
from gcl_env.experiments.study.study_file import read_study
from gcl_env.networks import NETWORKS
from gcl_env.networks.generators.named import Generated

QUICK = {"runs": 3, "max_cycles": 4, "workers": 1}


def degrees(network, seed=0):
    return np.diff(NETWORKS(network).draw(seed).offsets).tolist()


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        ("complete(n=5)", [4] * 5),
        ("star(n=5)", [4, 1, 1, 1, 1]),
        ("star(n=1)", [0]),
        ("random_regular(n=10, k=3)", [3] * 10),
        ("random_regular(n=60, k=57)", [57] * 60),
        ("random_regular(n=4, k=3)", [3] * 4),
        ("random(n=4, p=0)", [0] * 4),
        ("random(n=4, p=1)", [3] * 4),
        ("communities(groups=2, size=3, p_in=1, p_out=0)", [2] * 6),
    ],
)
def test_degrees_of_generators(network, expected):
    assert degrees(network) == expected
    assert NETWORKS(network).expected_size == (len(expected), sum(expected) // 2)


def test_a_random_graph_has_its_mean_degree_and_follows_its_seed():
    drawn = [degrees("random(n=50, p=0.2)", seed) for seed in range(60)]
    assert np.mean(drawn) == pytest.approx(0.2 * 49, abs=0.3)
    assert drawn[0] != drawn[1]


@pytest.mark.parametrize(("neighbors", "of_corner"), [(4, [1, 4, 5, 20]), (8, [1, 4, 5, 6, 9, 20, 21, 24])])
def test_a_lattice_is_a_torus_in_row_order(neighbors, of_corner):
    graph = NETWORKS(f"lattice(side=5, neighbors={neighbors})").draw(0)
    assert graph.neighbor[: graph.offsets[1]].tolist() == of_corner


def test_an_impossible_regular_graph_is_refused():
    with pytest.raises(InputError, match="even n · k"):
        NETWORKS("random_regular(n=5, k=3)")


def test_a_graph_is_simplified_with_a_word_and_left_as_it_was(capsys):
    graph = nx.MultiDiGraph([("a", "b", {"weight": 2}), ("b", "a"), ("c", "c")])
    before = graph.copy()
    gcl_env.run("follower", network=graph, birth_rate=5, **QUICK)
    assert nx.utils.graphs_equal(graph, before)
    assert "Dropped: direction, weights, 1 self-loop, 1 duplicate" in capsys.readouterr().err
    assert degrees(nx.path_graph(3)) == [1, 2, 1]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.csr_array, sparse.csc_matrix])
def test_a_sparse_matrix_links_where_it_is_not_zero(kind):
    matrix = kind(([2.0, 3.0, 0.0, 1.0, 1.0], ([0, 1, 0, 2, 3], [1, 0, 3, 1, 3])), shape=(4, 4))
    assert degrees(matrix) == [1, 2, 1, 0]
    assert matrix.nnz == 5


@pytest.mark.parametrize(("rows", "cause"), [([[0, 1]], "square"), ([[0, np.nan], [1, 0]], "NaN")])
def test_a_matrix_that_is_no_graph_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        NETWORKS(sparse.csr_array(rows))


def test_final_actions_are_those_of_the_replayed_run():
    options = {"network": nx.florentine_families_graph(), "max_cycles": 4, "birth_rate": 3, "private_labels": True}
    result = gcl_env.run("random", runs=3, **options)
    assert result.population[:, -1].min() > 15
    for run, seed in enumerate(result.seeds):
        env, learner = coordination_v0.parallel_env(**options), gcl_env.make_learner("random")
        env.reset(seed=seed)
        core = env.unwrapped.core
        learner.reset(core.spec, [seed])
        while not core.done:
            core.step(learner.act(core.view))
        played = core.graph().nodes(data="played")
        assert result.final_actions.loc[run].to_dict() == {node: played[node] for node in options["network"]}


def test_generated_networks_record_nodes_only_on_request():
    with pytest.raises(InputError, match="record_nodes=True"):
        _ = gcl_env.run("follower", **QUICK).final_actions
    options = {"network": "star(n=2)", "n_actions": 300, "initial_behavior": [299, 128], "imitation": "off"}
    result = gcl_env.run("follower", record_nodes=True, **options, **QUICK)
    assert result.final_actions.to_numpy().tolist() == [[299, 128]] * 3


def test_nodes_are_followed_by_label_when_a_function_reorders_them():
    def shuffled(seed):
        return nx.empty_graph(np.random.default_rng(seed).permutation(list("abcd")).tolist())

    result = gcl_env.run("follower", network=shuffled, initial_behavior=[0, 1, 2, 3], record_nodes=True, **QUICK)
    for run, seed in enumerate(result.seeds):
        env = coordination_v0.parallel_env(network=shuffled)
        env.reset(seed=seed)
        assert list(result.final_actions.loc[run].sort_values().index) == list(env.unwrapped.graph())
    with pytest.raises(InputError, match="same nodes"):
        gcl_env.run("follower", network=lambda seed: nx.empty_graph([seed]), record_nodes=True, **QUICK)


def test_labels_and_final_actions_survive_a_study(monkeypatch):
    monkeypatch.setattr("gcl_env.experiments.study.execution.PIECE_BYTES", 1)
    monkeypatch.setattr("gcl_env.worlds.coordination.world.BATCH_CELLS", 1)
    graphs = {"mixed": nx.path_graph([7, "7", (7, (0, "a")), 0.5]), "grid": nx.grid_2d_graph(2, 3)}
    scenarios = {"generated": {}} | {name: {"network": graph} for name, graph in graphs.items()}
    comparison = gcl_env.compare(["random"], scenarios=scenarios, private_labels=False, **QUICK)
    assert comparison["random", "generated"].nodes is None
    for name, graph in graphs.items():
        stored = comparison["random", name].final_actions
        assert list(stored.columns) == list(graph)
        pd.testing.assert_frame_equal(stored, gcl_env.run("random", network=graph, **QUICK).final_actions)


def test_a_study_reads_its_file_once_and_notices_a_change(tmp_path, capsys):
    (tmp_path / "edges.csv").write_text("from,to\na,b\nb,c\n")
    (tmp_path / "study.toml").write_text(
        'learners = ["follower"]\nruns = 2\n[sweep]\nmax_cycles = [2, 3]\n[[scenarios]]\nnetwork = "edges.csv"\n'
    )

    def study():
        return execute(read_study(tmp_path / "study.toml"), tmp_path / "out", workers=1)

    assert "path=edges.csv" in study().conditions[0]["options"]["network"]
    assert capsys.readouterr().err.count("gcl-env read") == 1
    assert len(study().runs) == 4
    (tmp_path / "edges.csv").write_text("from,to\na,b\na,c\n")
    with pytest.raises(InputError, match="different study"):
        study()


def test_what_a_network_function_loses_is_said_once(capsys):
    def weighted(seed):
        return nx.DiGraph([(0, 1, {"weight": 2}), (1, 2, {})])

    gcl_env.run("follower", network=weighted, runs=5, max_cycles=2, workers=1)
    assert capsys.readouterr().err.count("3 nodes and 2 edges. Dropped: direction, weights.") == 1


def test_a_generator_of_ones_own_may_have_a_list_option():
    class Circulant(Generated):
        jumps: list[int] = option([1, 2], "distances around the ring")
        expected_size = 7, 14

        def edges(self, seed):
            return np.array(nx.circulant_graph(7, self.jumps).edges).T

    assert (degrees(Circulant()), degrees(Circulant(jumps=[1]))) == ([4] * 7, [2] * 7)
