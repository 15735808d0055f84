"""The formats that declare their nodes, compressed files, and the limits."""

import gzip
import pickle

import networkx as nx
import pytest
import scipy.io

from gcl_env import coordination_v0
from gcl_env.cli import main
from gcl_env.config.errors import InputError
from gcl_env.networks import NETWORKS
from gcl_env.networks.files import reading


def society(network):
    env = coordination_v0.parallel_env(network=network)
    env.reset(seed=0)
    graph = env.unwrapped.graph()
    return list(graph), set(map(frozenset, graph.edges))


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="network"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("packing", ["", ".gz", ".bz2"])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek])
def test_nodes_keep_their_names_and_order(tmp_path, capsys, write, packing):
    graph = nx.MultiDiGraph([("Zoë Li", "Bob"), ("Bob", "Zoë Li"), ("Bob", "Ann"), ("Bob", "Ann"), ("Ann", "Ann")])
    graph.add_node("alone")
    write(graph, path := str(tmp_path / f"network{packing}"))
    assert society(path) == (list(graph), {frozenset(["Zoë Li", "Bob"]), frozenset(["Bob", "Ann"])})
    assert capsys.readouterr().err.count("Dropped: direction, 1 self-loop, 2 duplicate or reverse edges.") == 1


@pytest.mark.parametrize("namespace", ["gexf.net/1.3", "www.gexf.net/1.3", "www.gexf.net/1.1draft"])
def test_gexf_of_any_version_may_mix_directions(saved, capsys, namespace):
    path = saved(
        f'<gexf xmlns="http://{namespace}"><graph defaultedgetype="undirected">'
        '<nodes><node id="0" label="Ann"/><node id="1" label="Bob"/></nodes>'
        '<edges><edge source="0" target="1" type="directed"/></edges></graph></gexf>'
    )
    assert society(path) == (["Ann", "Bob"], {frozenset(["Ann", "Bob"])})
    assert "Dropped: direction." in capsys.readouterr().err


def test_gml_may_repeat_an_edge_or_a_label(saved):
    nodes = 'node [ id 5 label "a" ] node [ id 7 label "a" ]'
    path = saved(f'Creator "someone"\ngraph\n[ {nodes} edge [ source 5 target 7 ] edge [ source 7 target 5 ] ]')
    assert society(path) == ([5, 7], {frozenset([5, 7])})


@pytest.mark.parametrize(
    "edges",
    [
        "*Arcs\n*Edges\n1 2 0.5\n\n% checked\n1 3 2\n",
        "*Edgeslist\n1 2 3\n",
        '*Arcs :1 "likes"\n1 2\n*Arcs :2 "asks"\n3 1\n',
        "*Matrix\n0 1 0.5 0\n0 0 0 0\n0 0 0 0\n0 0 0 0\n",
    ],
)
@pytest.mark.parametrize("vertices", ["", '1 "a b"\n2 "a b"\n3 c\n4 d\n'])
def test_every_section_of_pajek(saved, vertices, edges):
    path = saved(f"% A comment\n*Vertices 4\n{vertices}{edges}")
    assert society(path) == ([1, 2, 3, 4], {frozenset([1, 2]), frozenset([1, 3])})


@pytest.mark.parametrize("banner", ["%%", "%"])
def test_matrix_market_counts_from_one_and_a_zero_is_no_edge(saved, banner):
    path = saved(f"{banner}MatrixMarket matrix coordinate real symmetric\n% note\n4 4 3\n2 1 1\n3 2 .5\n4 1 0")
    assert society(path) == ([1, 2, 3, 4], {frozenset([1, 2]), frozenset([2, 3])})


def test_a_dense_matrix_market_file(tmp_path):
    scipy.io.mmwrite(tmp_path / "dense.mtx", nx.to_numpy_array(nx.path_graph(3)))
    assert society(tmp_path / "dense.mtx") == ([1, 2, 3], {frozenset([1, 2]), frozenset([2, 3])})


MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MATRIX + "2 3 1\n1 3\n", "must be square"),
        (MATRIX + "3 3 2\n1 3\n", "not valid Matrix Market"),
        (MATRIX + "3 3 1\n1 4\n", "not valid Matrix Market"),
        (MATRIX + "3 3 99999999999\n1 3\n", "too short"),
        (MATRIX + "9000000000 9000000000 1\n1 3\n", "9,000,000,000 nodes"),
        ("*Vertices 9000000000\n", "9,000,000,000 nodes"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3 .* numbered 1 to 2"),
        ("*Vertices 2\n*Edges\n1\n", "line 3 .* missing"),
        ("*Vertices 2\n*Partition p\n*Vertices 2\n1\n2\n", "one network"),
        ("<graphml><graph><node id=", "not valid GraphML"),
        ("<graphml><graph></graph><graph></graph></graphml>", "several graphs"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not valid GML"),
    ],
)
def test_a_damaged_file_is_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        NETWORKS(saved(content))


def test_a_damaged_archive_is_refused(saved):
    for content in gzip.compress(b"1 2\n" * 100)[:-9], b"1 2\n":
        with pytest.raises(InputError, match="cannot read"):
            NETWORKS(saved(content, "edges.gz"))


def test_the_limit_holds_after_unpacking_too(saved, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1_000)
    assert NETWORKS(saved(gzip.compress(b"1 2\n" * 250), "fits.gz")).expected_size == (2, 1)
    for path in saved("1 2\n" * 251), saved(gzip.compress(b"1 2\n" * 251), "edges.gz"):
        with pytest.raises(InputError, match="more than 1,000 bytes"):
            NETWORKS(path)


def test_the_text_of_a_file_network_pins_its_content(saved):
    path = saved("1 2\n", "my edges (2).txt")
    first = NETWORKS(str(path))
    assert pickle.dumps(NETWORKS(repr(first)).graph) == pickle.dumps(first.graph)
    path.write_text("1 3\n")
    assert NETWORKS(path).graph.labels == [1, 3]
    with pytest.raises(InputError, match="has changed"):
        NETWORKS(repr(first))


@pytest.mark.parametrize(("network", "message"), [("gone.csv", "no such file"), ("latice", "did you mean 'lattice'")])
def test_a_missing_file_is_told_from_a_misspelled_name(capsys, network, message):
    assert main(["run", "--network", network]) == 2
    assert message in capsys.readouterr().err
