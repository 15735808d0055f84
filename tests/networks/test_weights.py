"""Weights and signs: kept on request, and otherwise dropped with a note or refused."""

import json
import pickle
import re

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from gcl_env.core.errors import InputError
from gcl_env.networks import NETWORKS, File
from gcl_env.networks.graph import owners

SIGNED = nx.Graph()
SIGNED.add_weighted_edges_from([("a", "b", 0.1), ("a", "c", -2.0), ("b", "c", 1.0), ("c", "d", 3.5)])
MATRIX = nx.to_numpy_array(SIGNED)


def dense(network):
    graph = network.draw(0)
    assert graph.weight.dtype == np.float64
    matrix = np.zeros((graph.n_agents, graph.n_agents))
    matrix[owners(graph.offsets), graph.neighbor] = graph.weight
    return matrix.tolist()


def offers(action, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        action()
    return [NETWORKS(each) for each in re.findall(r"(?m)^If .*, give (file\(.*\))$", str(refusal.value))]


def path_with(first, second):
    return [[0, first, 0], [first, 0, second], [0, second, 0]]


def check_signed(network, capsys):
    network = NETWORKS(network)
    assert repr(network)
    assert capsys.readouterr().err == ""
    assert dense(network.with_weights()) == MATRIX.tolist()
    for use in (lambda: network.expected_size, lambda: network.draw(0)):
        offers(use, r"negative weight(?s:.*)weighted=True(?s:.*)drop(?s:.*)ignore")


@pytest.mark.parametrize(
    "network",
    [
        SIGNED,
        SIGNED.to_directed(),
        lambda seed: SIGNED,
        MATRIX,
        nx.to_scipy_sparse_array(SIGNED),
        nx.to_pandas_adjacency(SIGNED),
        nx.to_pandas_edgelist(SIGNED),
    ],
)
def test_weights_in_memory(network, capsys):
    check_signed(network, capsys)


@pytest.mark.parametrize(
    "write",
    [
        nx.write_graphml,
        nx.write_gexf,
        nx.write_gml,
        nx.write_pajek,
        nx.write_edgelist,
        nx.write_weighted_edgelist,
        lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
        lambda graph, path: path.write_text(json.dumps(nx.cytoscape_data(graph))),
        lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
        lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, sep=";", decimal=","),
        lambda graph, path: nx.to_pandas_edgelist(graph).to_excel(path, engine="openpyxl"),
    ],
)
def test_weights_as_programs_write_them(tmp_path, capsys, write):
    write(SIGNED, path := tmp_path / "network.mtx")
    check_signed(path, capsys)


@pytest.mark.parametrize(
    "text",
    [
        "% sym weighted\n1 2 0.1 9\n1 3 -2 9\n2 3 1 9\n3 4 3.5 9\n",
        "time,from,to,liking\n1,a,b,0.1\n2,a,c,−2\n3,b,c,1\n4,c,d,3.5\n",
        "dl n=4 format=edgelist1 data:\n1 2 .1\n1 3 -2\n2 3\n3 4 3.5\n",
        "dl n=4 data:\n0 .1 -2 0\n.1 0 1 0\n-2 1 0 3.5\n0 0 3.5 0\n",
        "*Vertices 4\n*Matrix\n0 .1 -2 0\n.1 0 1 0\n-2 1 0 3.5\n0 0 3.5 0\n",
        "nodedef>name\na\nb\nc\nd\nedgedef>node1,node2,weight DOUBLE default -2\na,b,.1\na,c,\nb,c,1\nc,d,3.5\n",
        "4 4 1\n2 .1 3 -2\n1 .1 3 1\n1 -2 2 1 4 3.5\n3 3.5\n",
        "# a\nb .1\nc -2\n# b\nc\n# c\nd 3.5\n",
    ],
)
def test_weights_in_other_formats(saved, capsys, text):
    check_signed(saved(text, "x.lgl" if text[0] == "#" else "x"), capsys)


@pytest.mark.parametrize("signs", [("1", "-1"), ("+", "-"), ("like", "dislike"), ("pos", "neg")])
def test_negative_ties_are_dropped_or_ignored_on_request(saved, signs):
    network = NETWORKS(saved("from,to,sign\na,b,{}\nb,c,{}\n".format(*signs)))
    dropped, ignored = offers(lambda: network.expected_size, "between 'b' and 'c'")
    assert (dropped.expected_size, dropped.notes()) == ((3, 1), ["Left out: 1 negative tie."])
    assert (ignored.expected_size, ignored.notes()) == ((3, 2), ["Taken as positive: 1 negative tie."])
    assert dense(ignored.with_weights()) == path_with(1, 1)


@pytest.mark.parametrize("text", ["sign\na,b,good\nb,c,bad", "weight\na,b,50%\nb,c,0%"])
def test_a_column_of_weights_that_holds_only_text_is_asked_about(saved, text):
    [plain] = offers(lambda: NETWORKS(saved(f"from,to,{text}\n")), "no positive number in column 3")
    assert (plain.weight, plain.expected_size) == (False, (3, 2))


def test_a_sign_beside_a_weight_is_asked_about(saved):
    offers(lambda: NETWORKS(saved("from,to,weight,sign\na,b,2,1\nb,c,3,-1\n")), "column 4")


@pytest.mark.parametrize("attribute", ["sign", "Weight"])
def test_networkx_s_signs_are_found_in_a_graph_and_in_its_edge_list(tmp_path, capsys, attribute):
    graph = nx.Graph((a, b, {attribute: weight}) for a, b, weight in SIGNED.edges(data="weight"))
    nx.write_edgelist(graph, path := tmp_path / "network")
    check_signed(graph, capsys)
    check_signed(path, capsys)


def test_networkx_s_sign_beside_a_weight_is_asked_about(tmp_path):
    graph = nx.Graph([(1, 2, {"weight": 2, "sign": 1}), (2, 3, {"weight": 3, "sign": -1})])
    nx.write_edgelist(graph, path := tmp_path / "network")
    offers(lambda: NETWORKS(graph), "weight and sign may each be the weights")
    chosen = offers(lambda: NETWORKS(path), "weight and sign")
    assert [dense(each.with_weights()) for each in chosen] == [path_with(2, 3), path_with(1, -1)]


def test_only_dropped_weights_get_a_note(capsys):
    network = NETWORKS(np.abs(MATRIX))
    weighted = network.with_weights()
    assert (weighted.notes(), capsys.readouterr().err, NETWORKS(MATRIX != 0).notes()) == ([], "", [])
    assert network.draw(0).weight is None
    assert re.fullmatch(r".* weights were dropped.* weighted=True .*", *network.notes())
    assert dense(pickle.loads(pickle.dumps(weighted))) == np.abs(MATRIX).tolist()


def test_repeats_add_up(saved):
    contacts = NETWORKS(saved("time,from,to\n1,a,b\n2,b,a\n3,a,b\n4,b,c\n")).with_weights()
    assert (dense(contacts), contacts.notes()) == (
        path_with(3, 1),
        ["Each edge weighs the number of times that it is listed."],
    )
    parallel = NETWORKS(nx.MultiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 0.5}), (1, 2)])).with_weights()
    assert (dense(parallel), parallel.notes()) == (path_with(2.5, 1), ["The weights of 1 repeated edge were added up."])


def test_beside_repeats_an_unnamed_number_may_be_a_time(saved):
    network = File(path=saved("1 2 20\n1 2 40\n2 3 40\n"), columns=[1, 2])
    summed, counted = offers(network.with_weights, "no column is named weight")
    assert (dense(summed.with_weights()), dense(counted.with_weights())) == (path_with(60, 40), path_with(2, 1))


def test_two_directions_that_differ_are_asked_about(saved):
    network = NETWORKS(saved("from,to,weight\na,b,1\nb,a,4\nb,c,2\n"))
    chosen = [each.with_weights() for each in offers(network.with_weights, "between 'a' and 'b' weigh 1 and 4")]
    assert list(map(dense, chosen)) == [path_with(5, 2), path_with(2.5, 2), path_with(4, 2)]
    assert "the mean of its two weights" in chosen[1].notes()[0]
    offers(NETWORKS(np.array([[0, 1], [4, 0]])).with_weights, r"matrix \+ matrix\.T")


def test_weights_that_cancel_leave_no_edge(saved):
    network = NETWORKS(saved("from,to,weight\na,b,1\na,b,-1\nb,c,2\n")).with_weights()
    assert network.expected_size == (3, 1)
    assert "Left out: 1 edge whose weights cancel." in network.notes()


@pytest.mark.parametrize(
    "network", ["star", "well_mixed", nx.path_graph(3), lambda seed: nx.path_graph(3), MATRIX != 0]
)
def test_a_network_without_weights_says_so(network):
    offers(NETWORKS(network).with_weights, "has no weights.* weighted=True")


@pytest.mark.parametrize("weight", ["1e999", "1,000", "1.200\nc;d;0,5\nc;c;1"])
def test_an_unclear_weight_is_refused(saved, weight):
    network = File(path=saved(f"from;to;weight\na;b;{weight}\nb;c;2\n"), weight="weight")
    assert network.draw(0).weight is None
    offers(network.with_weights, "between 'a' and 'b' is not one plain, finite number")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(-3, 3)), min_size=1))
def test_a_multigraph_s_weights_are_networkx_s_sums(edges):
    graph = nx.empty_graph(6, nx.MultiGraph)
    graph.add_weighted_edges_from(edges)
    assert dense(NETWORKS(graph).with_weights()) == (nx.to_numpy_array(graph) * (1 - np.eye(6))).tolist()
