"""Adjacency matrices and lists as files, and arrays and data frames."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from network_checks import advice, contents, expected

from gcl_env.core.errors import InputError

NAMES = ["Cy", "Ann Lee", "Bob", "Dee", "Eve"]
PAIRS = [(0, 1), (0, 2), (0, 3), (1, 2)]


def graph_of(labels):
    return list(labels), {frozenset([labels[a], labels[b]]) for a, b in PAIRS}


def adjacency(labels=NAMES, weight=1):
    entries = np.zeros((5, 5), type(weight))
    entries[tuple(zip(*PAIRS, strict=True))] = weight
    return pd.DataFrame(entries + entries.T, labels, labels)


V, IDS, COUNT = [f"V{n}" for n in range(1, 6)], [f"id{n}" for n in range(1, 6)], range(1, 6)
WRITERS = {
    "pandas": (lambda m: m.to_csv(), NAMES),
    "named corner": (lambda m: m.to_csv(index_label="name", sep=";", decimal=","), NAMES),
    "write.table": (lambda m: m.to_csv(index_label=False, sep=" ", quoting=2), NAMES),
    "R's column names": (lambda m: m.rename(columns={"Ann Lee": "Ann.Lee"}).to_csv(), NAMES),
    "columns in another order": (lambda m: m[sorted(NAMES)].to_csv(), NAMES),
    "names above": (lambda m: m.to_csv(index=False), NAMES),
    "names beside": (lambda m: m.to_csv(header=False, sep="\t"), NAMES),
    "no names": (lambda m: m.to_csv(header=False, index=False, sep=" ", float_format="%.18e"), COUNT),
    "Excel's exponents": (lambda m: m.to_csv(float_format="%.2E"), NAMES),
    "V1": (lambda m: m.to_csv(header=V, index=False), V),
    "id1": (lambda m: m.to_csv(header=IDS, index=False), IDS),
    "write.csv": (lambda m: m.set_axis(COUNT).to_csv(header=V), COUNT),
    "numbered": (lambda m: pd.DataFrame(m.to_numpy()).to_csv(), range(5)),
    "numbered above": (lambda m: pd.DataFrame(m.to_numpy()).to_csv(index=False), range(5)),
    "empty for zero": (lambda m: m.mask(m == 0).to_csv(), NAMES),
    "lower half": (lambda m: m.where(np.tri(5, dtype=bool)).to_csv(), NAMES),
    "no diagonal": (lambda m: m.mask(np.eye(5, dtype=bool)).to_csv(na_rep="NA"), NAMES),
}


@pytest.mark.parametrize("weight", [1, 2.5, True])
@pytest.mark.parametrize("writer", WRITERS)
def test_matrices_as_they_are_saved(saved, writer, weight):
    write, labels = WRITERS[writer]
    assert contents(saved(write(adjacency(weight=weight)))) == graph_of(labels)


@pytest.mark.parametrize(
    ("text", "graph"),
    [
        ("Who likes whom\n" + adjacency().to_csv(), graph_of(NAMES)),
        ("5\n" + adjacency().to_csv(header=False, index=False), graph_of(COUNT)),
        (",a,b,c\na,0,1,NA\nb,1,0,1\nc,NA,1,0\n", expected(["ab", "bc"])),
        ("0 3 0\n0 0 5\n0 0 0\n", expected([(1, 2), (2, 3)])),
        ("from,2,3,4\n1,1,0,0\n2,0,1,0\n3,0,0,1\n", expected([(1, 2), (2, 3), (3, 4)])),
        ("from,c,b\na,0,1\nb,1,0\n", (list("abc"), set(map(frozenset, ["ab", "bc"])))),
        (",x,y,z\na,1,1,0\nb,0,1,0\n", (list("abxyz"), set(map(frozenset, ["ax", "ay", "by"])))),
        (",x,y,z\na,0,1,0\nb,0,0,0\nc,1,0,0\n", (list("abcxyz"), set(map(frozenset, ["ay", "cx"])))),
        (
            "1 0 0\n0 0 1\n0 0 0\n0 0 0\n0 0 0\n",
            expected([("left 1", "right 1"), ("left 2", "right 3")], ["left 3", "left 4", "left 5", "right 2"]),
        ),
    ],
)
def test_a_doubtful_matrix_is_asked_about(saved, text, graph):
    assert contents(advice(saved(text))[0]) == graph


@pytest.mark.parametrize("extra", [{"note": "checked"}, {"total": 3}])
def test_a_matrix_with_more_columns_is_offered_no_reading(saved, extra):
    frame = adjacency().assign(**extra)
    assert advice(frame) == advice(saved(frame.to_csv())) == []


def test_the_margins_of_a_crosstab_are_no_node(saved):
    frame = pd.crosstab(pd.Series(list("abcc")), pd.Series(list("bcab")), margins=True)
    assert advice(frame, "totals") == advice(saved(frame.to_csv()), "totals") == []


@pytest.mark.parametrize("text", ["1 2 0.5\n2 3 6\n1 3 7\n", "source,target,weight\n1,2,1\n2,3,1\n3,1,1\n"])
def test_a_square_edge_list_is_no_matrix(saved, text):
    assert contents(saved(text)) == expected([(1, 2), (2, 3), (1, 3)])


@pytest.mark.parametrize(
    "text",
    [
        "1: 2 3 4\n2: 1 3\n3: 1 2\n4: 1\n5:\n",
        "1: 2, 3, 4\n2: 3\n5:\n",
        "1\t2,3,4\n2\t3\n5\n",
    ],
)
def test_adjacency_lists(saved, text):
    assert contents(saved(text)) == graph_of(COUNT)


@pytest.mark.parametrize(
    "text", ["1 2 3 4\n2 3\n3\n4\n5\n", "1,2,3,4\n2,3,,\n3,,,\n5,,,\n", "2,1\n1,2,3,4\n3,1,2\n4,1\n5\n"]
)
def test_an_adjacency_list_without_a_mark_is_asked_about(saved, text):
    assert contents(advice(saved(text))[0]) == graph_of(COUNT)


def test_networkx_marks_its_adjacency_lists(tmp_path):
    for graph in nx.path_graph(5), nx.star_graph(4), nx.complete_graph(4), nx.florentine_families_graph():
        nx.write_adjlist(graph, tmp_path / "network")
        assert contents(tmp_path / "network") == expected(graph.edges)


@pytest.mark.parametrize("top", ["5", "node neighbors"])
def test_a_row_above_an_adjacency_list_is_no_node(saved, top):
    assert contents(advice(saved(f"{top}\n0 1 2 3\n1 2\n2\n3\n4\n", "x.adjlist"))[0]) == graph_of(range(5))


@pytest.mark.parametrize("kind", [bool, np.int8, np.float16, object])
def test_a_dense_array(kind):
    assert contents(adjacency().to_numpy().astype(kind)) == graph_of(range(5))


@pytest.mark.parametrize(("rows", "cause"), [([[0, np.nan], [1, 0]], "NaN"), ([["a", "b"], ["c", "d"]], "numbers")])
def test_an_array_that_is_no_graph_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        contents(np.array(rows))


def test_an_array_of_edges_goes_into_a_frame():
    with pytest.raises(InputError, match=r"pandas.DataFrame\(rows\)"):
        contents(np.array(PAIRS))
    assert contents(pd.DataFrame(np.array(PAIRS))) == expected(PAIRS)


@pytest.mark.parametrize("labels", [NAMES, range(5), ["1", "2", "3", "4", "5"], [9, 7, 5, 3, 1]])
def test_a_frame_as_a_matrix_keeps_its_labels(labels):
    frame = adjacency(labels)
    assert contents(frame) == contents(frame.iloc[:, ::-1].rename(columns=str)) == graph_of(labels)


def test_a_frame_of_edges():
    frame = pd.DataFrame({"weight": [1, 0, 2], "to": ["b", "d", "#c"], "from": ["a", "a", "b"]})
    graph = expected(["ab", ("b", "#c")], lone="d")
    assert contents(frame) == contents(frame[::-1]) == contents(frame.set_index(["from", "to"])) == graph
    assert contents(pd.DataFrame([(1, 2), (2, 3)])) == expected([(1, 2), (2, 3)])


def test_advice_on_a_frame_leads_to_its_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"time": [20, 40], "a": [1, 2], "b": [2, 3]})
    offered = advice(frame, r"source and target, or save it with to_csv\('network.csv', index=False\)")[0]
    frame.to_csv("network.csv", index=False)
    renamed = frame.rename(columns={"a": "source", "b": "target"})
    assert contents(offered) == contents(renamed) == expected([(1, 2), (2, 3)])


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [2, 0, 4, 1, 3]], ids=["rows in order", "rows moved too"])
def test_numbered_columns_find_their_rows_in_any_order(saved, rows, index):
    graph = nx.Graph([(1, 2), (2, 3), (3, 4), (4, 5), (2, 4)])
    table = nx.to_pandas_adjacency(graph, dtype=int).add_prefix("V").iloc[rows, [2, 0, 4, 1, 3]]
    edges = graph.edges if index else [(f"V{a}", f"V{b}") for a, b in graph.edges]
    assert contents(saved(table.to_csv(index=index)))[1] == expected(edges)[1]


def test_a_matrix_is_refused_if_either_order_of_its_columns_may_be_meant(saved):
    with pytest.raises(InputError, match="another order than its rows"):
        contents(saved("V2,V1,V3,V4\n0,0,1,0\n0,0,0,1\n1,0,0,0\n0,0,1,0\n"))
