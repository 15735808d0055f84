"""The formats that declare their nodes, compressed files, and the limits."""

import gzip
import json
import pickle
import shlex
import sys

import networkx as nx
import pytest
import scipy.io
from network_checks import advice, contents, expected

from gcl_env import coordination_v0
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.networks import NETWORKS, File
from gcl_env.networks.files import reading


def society(network):
    env = coordination_v0.parallel_env(network=network)
    env.reset(seed=0)
    graph = env.unwrapped.graph()
    return list(graph), set(map(frozenset, graph.edges))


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
        '*Arcs :1 "likes"\n1 2\n*Edges :1\n3 1\n',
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
        ("*Vertices 2\n*Edges\n1 3\n", "vertex 3, .* numbered 1 to 2"),
        ("*Vertices 2\n*Edges\n1\n", "'1' has too few"),
        ("*Vertices 2\n*Edges\n*Vertices 2\n", "one network"),
        ("*Vertices 2\n*Matrix\n0 1\n", "matrix. has too few"),
        ("dl n=3 data:\n0 1 0\n", "not valid UCINET DL"),
        ("dl n=3 format=edgelist1 data:\n1 4\n", "not valid UCINET DL"),
        ("dl n=2 format=lowerhalf data:\n0\n1 0\n", "export it as a full matrix"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "'b', which is no node"),
        ('{"nodes": [{"id": 1}, {"id": 2}, {"id": 4}], "links": [{"source": 1, "target": 0}]}', "0, which is no node"),
        (
            '{"nodes": [{"name": 2}, {"name": 1}, {"name": 0}], "links": [{"source": 1, "target": 0}]}',
            "or their places",
        ),
        ('<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>', "'b', which is no node"),
        ("nodedef>name,label\n1,a\n2,b\nedgedef>node1,node2\na,b\n", "'a', which is no node"),
        ("dl n=3 format=edgelist1 labels embedded data:\nAnn Lee Bob\n", "not valid UCINET DL"),
        ("dl n=2 labels embedded data:\nb c\na 0 1\nb 1 0\n", "in other places"),
        ("*Vertices 2\n1 a\n2 b\n1 2\n", "listed twice"),
        ("*Intra\n1 1 2 1\n*Inter\n1 2 2 1\n", "Infomap"),
        ("#TYPE\nmultiplex\n#EDGES\na,b,work\n", "multinet"),
        ("graph [ node [ id 1 ]", "not valid GML"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ("<graphml><graph><node id=", "not valid GraphML"),
        ("<graphml><graph></graph><graph></graph></graphml>", "several graphs"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not valid GML"),
    ],
)
def test_a_damaged_file_is_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        NETWORKS(saved(content))


def test_a_damaged_archive_is_refused(saved):
    with pytest.raises(InputError, match="cannot be unpacked"):
        NETWORKS(saved(gzip.compress(b"1 2\n" * 100)[:-9], "edges.gz"))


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


ABC = ["a", "b", "c", "d"], {frozenset("ab"), frozenset("bc")}
NUMBERED = expected([(1, 2), (2, 3)], lone=[4])
VERTICES = '*Vertices 4\n1 "a"\n2 "b"\n3 "c"\n4 "d"\n'
NODES = '<node id="b"/><node id="c"/><node id="d"/>'
EDGES = '<edge source="a" target="b"/><edge source="b" target="c"/>'
FORMS = {
    "graphml with odd keys": '<graphml><key id="k"/><key id="t" attr.name="tags" attr.type="string[]"/>'
    '<key id="n" attr.name="age" attr.type="int"/><graph><node id="a"><data key="k"/><data key="t">x</data>'
    f'<data key="n">NA</data><data key="undeclared"/></node>{NODES}{EDGES}</graph></graphml>',
    "graphml with a group": f'<graphml><graph><node id="a"><graph>{NODES}</graph></node>{EDGES}</graph></graphml>',
    "gexf with odd attributes": '<gexf><graph><attributes class="node"><attribute id="0" title="age" type="long">'
    '<default/></attribute></attributes><nodes><node id="a"><attvalues><attvalue for="0" value="unknown"/>'
    f'<attvalue for="9"/></attvalues></node>{NODES}</nodes><edges>{EDGES}</edges></graph></gexf>',
    "gml with odd values": 'graph [ # note\n node [ id 1 label "a" _x NaN 2nd "] \\"so\\" [\n#" ] '
    'node [ id 2 label "b" ]\n'
    'node [ id 3 label "c" dir "C:\\"\n] node [ id 4 label "&#100;" ] edge [ source 1 target 2 weight -Inf ]\n'
    "edge [ source 2 target 3 graphics [ w 1e-3 ] ] ]",
    "d3": '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}],'
    '"links": [{"source": 0, "target": 1},'
    '{"source": 1, "target": 2}]}',
    "pajek project": f"*Network n\n{VERTICES}*Edges\n1 2\n2 3\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n*Vector v\n0.5\n",
    "pajek relations": f"{VERTICES}*Edges\n1: 1 2\n2: 2 3 1 c Red\n2: 3 4 0\n",
    "pajek wrapped matrix": f"{VERTICES}*Matrix\n0 1\n0 0\n0 0 1 0\n0 0 0 0\n0 0 0 0\n",
    "dl matrix": 'DL\nN=4\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\n"a"\nb\nc\nd\n'
    "COLUMN LABELS:\na\nb\nc\nd\nDATA:\n0 2.5 0 0\n0 0 1 0\n0 0 0 0\n0 0 0 0\n",
    "dl embedded matrix": "dl n=4 labels embedded\ndata:\n a b c d\na 0 1 0 0\nb 1 0 1 0\nc 0 1 0 0\nd 0 0 0 0\n",
    "dl edge list": "dl n=4 format=edgelist1\nlabels:\na,b,c,d\ndata:\n1 2 4\n2 3\n3 4 0\n",
    "dl node list": "dl n = 4, format = nodelist1\nlabels embedded:\ndata:\na\nb a c\nd\n",
    "gdf": "nodedef> name VARCHAR,label VARCHAR,note\n1,a,'x, y'\n2,b\n3,c\n4,d\n"
    "edgedef> node1 VARCHAR,node2 VARCHAR,weight DOUBLE\n1,2,1\n2,3,2\n3,4,0\n",
    "gdf with two kinds of quote": 'nodedef>name,label,color\n"1","a",\'1,2\'\n"2","b",\'3,4\'\n"3",c,it\'s\n4,"d"\n'
    "edgedef>node1,node2,color\n1,2,'1,2'\n2,3,'3,4'\n",
    "dl with moved columns": "dl n=4 labels embedded data:\nD C B A\na 0 0 1 0\nb 0 1 0 0\nc 0 0 0 0\nd 0 0 0 0",
    "dl with listed columns in another order": "dl nr=4 nc=4\nrow labels:\na b c d\ncol labels:\nb a d c\n"
    "data:\n1 0 0 0\n0 0 0 1\n0 0 0 0\n0 0 0 1E38\n",
    "dl in any case": "DL N=4 FORMAT=EDGELIST1 DIAGONAL ABSENT\nLABELS EMBEDDED\nDATA:\na b\nB c\nd A 0\n!\n",
    "gml on one line": 'Creator "me" Version 1 graph [ node [ id 1 label "a" ] node [ id 2 label "b" ] '
    'node [ id 3 label "c" ] node [ id 4 label "d" ] edge [ source 1 target 2 ] edge [ source 3 target 2 ] ]',
    "json with a plain data": '{"nodes": [{"id": "a", "data": 1}, {"id": "b", "data": "x"}, {"id": "c"}, {"id": "d"}],'
    '"edges": [{"source": "a", "target": "b", "data": []}, {"source": "b", "target": "c"}]}',
    "graphml with truth values": '<graphml><key id="w" for="edge" attr.name="weight" attr.type="boolean"/><graph>'
    f'<node id="a"/>{NODES}{EDGES}<edge source="a" target="d"><data key="w">False</data></edge></graph></graphml>',
    "lgl": "# a\nb\n# b\nc\n# d\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_with_names(saved, form):
    labels, edges = contents(saved(FORMS[form], form.replace("lgl", "x.lgl")))
    assert (sorted(labels), edges) == ABC


@pytest.mark.parametrize(
    "text",
    [
        "%MatrixMarket matrix coordinate pattern symmetric \n% 4 4 2\n2 1\n3 2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n4 4 2\n2 1\n3 2\n",
        "% METIS\n4 2\n2\n1 3\n2\n\n",
        "4 2 011\n7 2 9\n7 1 9 3 5\n7 2 5\n7\n",
    ],
)
def test_forms_with_numbers(saved, text):
    assert contents(saved(text)) == NUMBERED


def write_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


@pytest.mark.parametrize(
    "write",
    [
        nx.write_graphml,
        nx.write_gexf,
        nx.write_gml,
        nx.write_pajek,
        *map(write_json, [nx.node_link_data, nx.cytoscape_data]),
    ],
)
def test_a_zero_weight_is_no_edge_in_any_format(tmp_path, write):
    graph = nx.Graph([("a", "b", {"weight": 2.0}), ("b", "c"), ("c", "d", {"weight": 0.0})])
    write(graph, tmp_path / "network")
    assert contents(tmp_path / "network") == contents(graph) == contents(lambda seed: graph) == ABC
    assert len(contents(tmp_path / "network", weight=False)[1]) == 3


def test_json_keeps_tuples_as_labels(saved):
    grid = nx.grid_2d_graph(2, 3)
    assert contents(saved(json.dumps(nx.node_link_data(grid)))) == contents(grid)


@pytest.mark.parametrize(
    "text",
    [
        '*Vertices 4 1\n1 "b"\n2 "a"\n3 "c"\n4 "d"\n*Matrix\n1 1 0\n',
        "DL NR=1, NC=3\nROW LABELS:\nb\nCOLUMN LABELS:\na c d\nDATA:\n1 1 0\n",
        "dl nr=1 nc=3 format=edgelist2 labels embedded data:\nb a\nb c\nb d 0\n",
    ],
)
def test_two_modes(saved, text):
    assert contents(saved(text)) == (["b", "a", "c", "d"], ABC[1])


def test_an_oblong_matrix_market_file_may_have_two_modes(saved):
    (offered,) = advice(saved(MATRIX + "1 2 1\n1 2\n"))
    assert contents(offered) == expected([("left 1", "right 2")], lone=["right 1"])


@pytest.mark.parametrize(
    "text",
    [
        "*Network work\n*Vertices 2\n*Edges\n1 2\n*Network old friends\n*Vertices 2\n*Edges\n",
        "dl n=2 nm=2\nlevel labels:\nwork\nplay\ndata:\n0 1\n1 0\n0 0\n0 0\n",
        "dl n=2 nm=2 format=edgelist1 data:\n1 2\n!\n1 1\n",
        "dl n=2 nrel=2 format=edgelist1 data:\n1 2\n!\n1 1\n",
        '*Vertices 2\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "dislikes"\n1 1\n',
        '*Vertices 2\n*Arcs :1 "likes"\n*Arcs :2 "dislikes"\n*Arcs\n1: 1 2\n2: 1 1\n',
        '*Vertices 2\n*Arcs "likes"\n1 2\n*Arcs "dislikes"\n1 1\n',
        "*Vertices 2\n*Matrix\n0 1\n0 0\n*Matrix\n1 0\n0 0\n",
        '<gexf><graph><edges><edge source="a" target="b" kind="likes"/><edge source="a" target="a" kind="x"/>'
        '<edge source="b" target="b" kind="x"/></edges></graph></gexf>',
        '<graphml><graph><edge source="a" target="b"/></graph><graph><node id="a"/><node id="b"/></graph></graphml>',
    ],
)
def test_one_of_several_networks_is_chosen(saved, text):
    assert [NETWORKS(each).expected_size for each in advice(saved(text), "several")] == [(2, 1), (2, 0)]


def test_relations_are_merged_on_request_and_with_a_note(saved):
    network = File(path=saved('*Vertices 4\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "asks"\n2 3\n'), part="all")
    assert contents(network) == NUMBERED
    assert network.notes() == ["The file's 2 relations were merged: choose one with part."]


def test_namesakes_in_json_stay_apart(saved):
    text = '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "a"}], "links": [{"source": 1, "target": 2}]}'
    assert contents(saved(text)) == expected([(1, 2)], lone=[0])


def test_lgl_without_its_suffix_is_asked_about(saved):
    as_lgl, as_edges = advice(saved("# 7\n1 2\n# 8\n2 3\n"), "LGL")
    assert contents(as_lgl) == (["7", "8", "1", "2"], {frozenset("71"), frozenset("82")})
    assert contents(as_edges) == expected([(1, 2), (2, 3)])


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("DOT", '# made up\n/* so */ digraph "g" {\n node [shape=box]; 1 -> {2}; subgraph s { 2 -> 3 } 4 }\n'),
        ("multiline adjacency list", "#\n# GMT now\n#\n1 1\n2 {}\n2 1\n3 {}\n3 0\n4 0\n"),
        ("LEDA", "LEDA.GRAPH\nstring\nint\n-2\n4\n|{a}|\n|{b}|\n|{c}|\n|{d}|\n2\n1 2 0 |{1}|\n2 3 0 |{1}|\n"),
        ("DIMACS", "c made up\np edge 4 2\ne 1 2\ne 2 3\n"),
        ("Trivial Graph Format", "1 Ann Lee\n2 Bob\n3 Cy\n4\n#\n1 2 likes\n2 3\n"),
    ],
)
def test_another_format_is_named_with_the_line_that_converts_it(saved, monkeypatch, form, text):
    assert converted(saved(text, "my network"), form, monkeypatch).expected_size == (4, 2)


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("DOT", "graph { 1 -- 2 [weight=2.5]; 2 -- 3 [weight=-1] }\n"),
        ("multiline adjacency list", "1 1\n2 {'weight': 2.5}\n2 1\n3 {'weight': -1}\n3 0\n"),
        ("DIMACS", "p sp 3 3\na 1 2 2.5\na 2 1 2.5\na 2 3 -1\n"),
    ],
)
def test_converting_keeps_weights_and_signs(saved, monkeypatch, form, text):
    assert converted(saved(text), form, monkeypatch).with_weights().draw(0).weight.tolist() == [2.5, 2.5, -1, -1]


def converted(path, form, monkeypatch):
    with pytest.raises(InputError, match=form) as refusal:
        NETWORKS(path)
    if form == "DOT":
        pytest.importorskip("pygraphviz")
    _, _, program, *paths = shlex.split(str(refusal.value).split("\n")[-1])
    monkeypatch.setattr(sys, "argv", ["-c", *paths])
    exec(program, {})
    return NETWORKS(f"{path}.gml")
