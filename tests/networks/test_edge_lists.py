"""Edge lists as programs and people save them: each gives the right graph, or a message with the way out."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcl_env.config.errors import InputError
from gcl_env.networks import File

NAMED = [("Ann", "Bob"), ("Bob", "Zoë Li"), ("Zoë Li", "Ann"), ("Dee", "Ann")]
NUMBERED = [(1, 2), (2, 3), (3, 1), (100000, 1)]


def contents(path, **options):
    graph = File(path=path, **options).graph
    owner = np.repeat(np.arange(graph.n_agents), np.diff(graph.offsets))
    return graph.labels, {
        frozenset([graph.labels[a], graph.labels[b]]) for a, b in zip(owner, graph.neighbor, strict=True)
    }


def expected(edges, lone=()):
    return sorted({*lone, *(node for edge in edges for node in edge)}), set(map(frozenset, edges))


def rows(template, edges, head=""):
    return head + "".join(template.format(*edge, i=i, n=i + 1) + "\n" for i, edge in enumerate(edges))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "edges.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return contents(tmp_path / "edges.csv", **options)

    return read


TABLES = {
    "no header": ("", "{},{}"),
    "gephi": ("Source,Target,Type,Id,Label,Weight\n", "{},{},Undirected,{i},,1.0"),
    "pandas with its index": (",source,target\n", "{i},{},{}"),
    "pandas with no names": (",0,1\n", "{i},{},{}"),
    "pandas as tsv": ("\tperson\tfriend\n", "{i}\t{}\t{}"),
    "write.csv": ('"","V1","V2"\n', '"{n}","{}","{}"'),
    "write.csv2": ('"";"from";"to";"weight"\n', '"{n}";"{}";"{}";0,5'),
    "write.table": ('"from" "to"\n', '"{n}" "{}" "{}"'),
    "other order": ("weight,TO , From\n", "2,{1},{0}"),
    "unknown names over a weight": ("person,friend,years\n", "{},{},1.5"),
    "title": ("Friends, 2024\n\nExported by,someone\nsource,target\n", "{},{}"),
    "spreadsheet": ("\ufeffsep=;\nSource;Target;\n;;\n", "{};{};"),
    "unnamed notes": ("source,target,\n", "{},{},checked"),
    "typed": ("source, target\n", ' {} , "{}"\n  '),
    "bars": ("node1|node2\n", "{}|{}"),
    "comments": ("# Nodes: 4\n#FromNodeId\tToNodeId\n", "{}\t{}\n% checked"),
    "note over two lines": ("source,target,note\n", '{},{},"one\ntwo"'),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("edges", [NAMED, NUMBERED], ids=["named", "numbered"])
@pytest.mark.parametrize("form", TABLES)
def test_tables_as_they_are_saved(read, form, edges, line_end):
    head, template = TABLES[form]
    assert read(rows(template, edges, head).replace("\n", line_end)) == expected(edges)


@pytest.mark.parametrize(
    "text",
    [
        "  1   2\n2\t3\n3 \t1\n100000 1",
        "person friend\n1 2\n2 3\n3 1\n1e+05 1\n",
        "source,target\n1,2.0\n2,3.0\n3,1.0\n100000,1.0\n",
        rows("{:.18e} {:.18e}", NUMBERED),
        "1 2 {'weight': 1, 'kind': \"a, b\"}\n2 3 {}\n3 1 {}\n100000 1 {}\n",
        rows("{} {} friend", NUMBERED),
        rows("{} {} 0.5 1700000000", NUMBERED),
    ],
)
def test_numbers_however_they_are_spelled(read, text):
    assert read(text) == expected(NUMBERED)


def test_names_that_only_look_alike_or_like_numbers(read):
    assert read("007,7\n7,8\n")[0] == ["007", "7", "8"]
    assert read("from,to\nZoë,Ann\nZoe\u0308,Bob\n")[0] == ["Ann", "Bob", "Zoë"]
    assert read("9007199254740993 9007199254740992\n")[0] == [2**53, 2**53 + 1]
    assert read("0,1\nAnn,Bob\nBob,Cy\n")[0] == ["Ann", "Bob", "Cy"]


PATH = [(1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("text", "cause", "option", "edges"),
    [
        ("person,friend\nAnn,Bob\n", "may be a header", {"header": False}, [("person", "friend"), ("Ann", "Bob")]),
        ("person,friend\na,b\nb,c\n", "may be a header", {"header": True}, ["ab", "bc"]),
        ("id1,a\nid1,id2\na,b\n", "occur again", {"header": False}, [("id1", "a"), ("id1", "id2"), "ab"]),
        ("0,1,2\n1,2,3\n", "row numbers", {"columns": [2, 3]}, PATH),
        ("0,1,2\n1,3,2\n", "row numbers", {"columns": [2, 3]}, PATH),
        ("0,a,b\n1,b,c\n", "more than two columns", {"columns": [2, 3]}, ["ab", "bc"]),
        ("20 1 2\n20 2 3\n40 3 2\n", "row numbers or times", {"columns": [2, 3]}, PATH),
        ("id,a,b\n7,1,2\n9,2,3\n", "same kind of thing", {"columns": ["a", "B"]}, PATH),
        ("from to\n1 1 2\n2 2 3\n", "more cells than the header", {"columns": [2, 3]}, PATH),
        ("source,target,from,to\n1,2,0,0\n2,3,0,0\n", "several pairs", {"columns": [1, 2]}, PATH),
        ("1 2 3\n2 3\n", "differ in their number", {"columns": [1, 2]}, PATH),
        ("3 3 2\n1 2\n2 3\n", "may count", {"skip": 1}, PATH),
        ("3 2\n1 2\n2 3\n", "may count", {"skip": 1}, PATH),
        ("2\n1 2\n2 3\n", "may count", {"skip": 1}, PATH),
        ("Friends\n1,2\n2,3\n", "line 1 .* two nodes", {"skip": 1}, PATH),
        ("1 2\n#1 3\n2 3\n", "line 2 .* comment", {"comments": True}, PATH),
        ("#a,b\nb,#c\n", "line 1 .* comment", {"comments": False}, [("#a", "b"), ("b", "#c")]),
        ("from,to\nNA,ZA\n", "'NA' in line 2 .* missing", {"verbatim": True}, [("NA", "ZA")]),
        ("from,to\nab,c\nc,AB\n", "'AB' in line 3 .* nearly 'ab'", {"verbatim": True}, [("ab", "c"), ("c", "AB")]),
        ("1,2\n2,x\n", "'x' in line 2", {"verbatim": True}, ["12", "2x"]),
        ("1;2\n2;1.000\n", "'1.000' in line 2", {"verbatim": True}, ["12", ("2", "1.000")]),
        ("1 2 0,5\n2 3 0,5\n", "another separator", {"separator": "space"}, PATH),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, cause, option, edges):
    with pytest.raises(InputError, match=cause) as refusal:
        read(text)
    assert next(iter(option)) in str(refusal.value)
    assert read(text, **option) == expected(edges)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("0,1,1\n1,0,0\n1,0,0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "adjacency matrix"),
        ("Id,Label\n1,Ann\n2,Bob\n", "same kind of thing"),
        ("Ann Lee Bob {}\nAnn Lee Cy {}\n", "more than two columns"),
        ("source,target\nLee, Ann,Bob\nBob,Cy\n", "line 2 .* more cells"),
        ('source,target\n"Ann,Bob\nBob,Cy\n', "quote"),
        ("source,target,n\na,b,1\nTotal,,1\n", "line 3 .* two nodes"),
        ("source,target\na,b\nsource,target\nb,c\n", "occur again"),
        ('{"nodes": [], "links": []}', "JSON"),
        ("1\x002\n", "NUL"),
    ],
)
def test_what_is_no_edge_list_is_refused(read, text, cause):
    with pytest.raises(InputError, match=f"cannot read .*edges.csv: .*{cause}"):
        read(text)


def test_isolated_nodes_stay(read):
    assert read("1 2\n3 3\n") == expected([(1, 2)], lone=[3])
    assert read("from,to\na,b\nc,\n", lone_nodes=True) == expected(["ab"], lone="c")
    assert read("% sym unweighted\n% 1 3 3\n1 2\n") == expected([(1, 2)], lone=[3])


def test_the_sides_of_a_bipartite_konect_file_are_numbered_apart(read):
    assert read("% bip unweighted\n1 1\n2 1\n") == expected([("left 1", "right 1"), ("left 2", "right 1")])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(read, tmp_path, encoding):
    assert read(rows("{},{}", NAMED), encoding=encoding) == expected(NAMED)
    with pytest.raises(InputError, match="encoding="):
        contents(tmp_path / "edges.csv")


def test_one_line_says_what_was_read_and_dropped(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(b"Title\nfrom,to,weight\na,b,1\nb,a,2\nc,c,1\n"))
    contents("e.csv.gz")
    assert tuple(capsys.readouterr()) == (
        "",
        "gcl-env read e.csv.gz (edge list, columns 'from' and 'to'): 3 nodes (1 isolated) and 1 edge. Dropped: any "
        "direction, column 'weight', 1 line above the header, 1 self-loop, 1 duplicate or reverse edge.\n",
    )


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1), st.sampled_from(",;\t "), st.booleans())
def test_whatever_pandas_writes_comes_back(tmp_path_factory, pairs, separator, index):
    path = tmp_path_factory.getbasetemp() / "pairs.txt"
    names = [(f'O"Hara, {a}', f'O"Hara, {b}') for a, b in pairs]
    pd.DataFrame(names, columns=["source", "target"]).to_csv(path, sep=separator, index=index, quoting=1)
    assert contents(path) == expected([(a, b) for a, b in names if a != b], lone=[a for a, _ in names])


@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_weighted_edgelist])
def test_whatever_networkx_writes_comes_back(tmp_path, write):
    for graph in nx.karate_club_graph(), nx.les_miserables_graph(), nx.path_graph(5), nx.star_graph(5):
        write(graph, tmp_path / "edges")
        assert contents(tmp_path / "edges") == expected(graph.edges)
