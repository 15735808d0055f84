"""Edge lists as programs and people save them: each gives the right graph, or a message with the way out."""

import gzip

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from network_checks import advice, contents, expected

from gcl_env.core.errors import InputError

NAMED = [("Ann", "Bob"), ("Bob", "Zoë Li"), ("Zoë Li", "Ann"), ("Dee", "Ann")]
NUMBERED = [(1, 2), (2, 3), (3, 1), (100000, 1)]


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
        rows("{} {} 0.5", NUMBERED),
        "1 2 0,5\n2 3 0,5\n3 1 1,5\n100000 1 2,5\n",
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
RING = [(1, 2), (2, 3), (3, 4), (4, 1)]
STAR = [(1, 2), (1, 3), (1, 4)]
NOMINATED = [(1, 2), (1, 3), (2, 3), (3, 4)]


@pytest.mark.parametrize(
    ("text", "cause", "option", "edges"),
    [
        ("who,whom\nAnn,Bob\n", "may be a header", "header=false", [("who", "whom"), ("Ann", "Bob")]),
        ("0 1\n0 2\n0 3\n", "may be a header", "header=true", [(0, 2), (0, 3)]),
        ("1 2 friend\n2 3 friend\n", "which columns", "columns=[1, 2]", PATH),
        ("1 2 5\n2 3 6\n1 3 7\n", "which columns", "columns=[1, 2]", [*PATH, (1, 3)]),
        ("1 2 11\n2 1 12\n1 3 11\n", "which columns", "columns=[2, 3]", [(2, 11), (1, 12), (3, 11)]),
        ("1 2 11\n2 1 12\n1 3 13\n", "which columns", "columns=[1, 3]", [(1, 11), (2, 12), (1, 13)]),
        ("a,b,from,to\nx,y,1990,1995\ny,z,1995,1999\n", "which columns", "columns=[1, 2]", ["xy", "yz"]),
        ("who,whom\na,b\nb,c\n", "may be a header", "header=true", ["ab", "bc"]),
        ("id1,a\nid1,id2\na,b\n", "occur again", "header=false", [("id1", "a"), ("id1", "id2"), "ab"]),
        ("0,1\n1,2\n2,3\n", "may be a header", "header=true", PATH),
        ("0\t1\n1\t2\n2\t3\n", "may be a header", "header=true", PATH),
        ("0 1\n3 2\n2 1\n", "may be a header", "header=true", PATH),
        ("0 1\n1 2\n2 3\n", "may be a header", "header=true", PATH),
        ("0 1 2\n1 2 0.5\n2 3 1.5\n", "may be a header", "header=true", PATH),
        ("20 1 11\n20 2 12\n40 1 12\n", "which columns", "columns=[2, 3]", [(1, 11), (2, 12), (1, 12)]),
        ("100 120 1 2\n120 140 1 3\n140 160 1 4\n", "which columns", "columns=[3, 4]", STAR),
        ("0.5,1.5,1,2\n2.5,3.5,1,3\n1.5,2.5,1,4\n", "which columns", "columns=[3, 4]", STAR),
        ("start,end,caller,callee\n0,1,1,2\n1,2,1,3\n2,3,1,4\n", "which columns", "columns=[3, 4]", STAR),
        ("1 1 2 1 1\n2 1 3 1 1\n1 2 2 2 1\n", "which columns", "columns=[1, 3]", PATH),
        ("from,to,tie\n1,2,1\n1,3,\n2,3,1\n3,1,NA\n", "line 3 .* column 3", "weight=3", PATH),
        ("ego,alter,sex,close\n1,2,f,3\n1,3,f,0\n2,3,m,5\n3,1,f,0\n2,1,m,0\n", "column 4", "weight=4", PATH),
        ("# a\nb 2\nc 0.5\n", "LGL", "format=lgl", ["ab", "ac"]),
        ("# 1\n2 7\n3 1\n", "LGL", "format=lgl", ["12", "13"]),
        ("0,1\n1,2\n", "may be a header", "header=false", [(0, 1), (1, 2)]),
        ("0,2,1\n1,2,3\n", "which columns", "columns=[2, 3]", PATH),
        ("0,2,1\n1,3,1\n", "which columns", "columns=[2, 3]", [(2, 1), (3, 1)]),
        ("1,2,1\n2,3,1\n", "which columns", "columns=[1, 2]", PATH),
        ("0,a,b\n1,b,c\n", "which columns", "columns=[2, 3]", ["ab", "bc"]),
        ("id,a,b\n7,1,2\n9,2,3\n", "which columns", "columns=[2, 3]", PATH),
        ("from to\n1 1 2\n2 2 3\n", "more cells than the header", "columns=[2, 3]", PATH),
        ("source,target,from,to\n1,2,7,8\n2,3,7,8\n", "which columns", "columns=[1, 2]", PATH),
        ("1 2 3\n2 3\n", "line 1 .* more cells than line 2", "columns=[1, 2]", PATH),
        ("1 2 3\n2 3\n", "line 1 .* more cells than line 2", "format=adjacency_list", [*PATH, (1, 3)]),
        ("Class 7 b\n1 2\n2 3\n", "which columns", "columns=[1, 2]", PATH),
        ("Class 7\na,b,1\nb,c,2\n", "which columns", "skip=1", ["ab", "bc"]),
        ("3 3 2\n1 2\n2 3\n", "may count", "skip=1", PATH),
        ("% note\n3 2\n1 2\n2 1\n2 3\n3 2\n", "may count", "skip=2", PATH),
        ("3 2\n1 2\n2 3\n", "may count", "header=false", PATH),
        ("2\n1 2\n2 3\n", "may count", "skip=1", PATH),
        ("Friends\n1,2\n2,3\n", "line 1 .* two nodes", "skip=1", PATH),
        ("from,to\n1,2\n2,3\n3,\n", "line 4 .* two nodes", "lone_nodes=true", PATH),
        ("1 2\n#1 3\n2 3\n", "line 2 .* comment", "comments=true", PATH),
        ("#a,b\nb,#c\n", "line 1 .* comment", "comments=false", [("#a", "b"), ("b", "#c")]),
        ("from,to\na,b\n# 1 fan,b\n", "line 3 .* comment", "comments=false", ["ab", ("# 1 fan", "b")]),
        ("# 1 fan,b\na,b\nb,c\n", "line 1 .* comment", "comments=false", ["ab", "bc", ("# 1 fan", "b")]),
        ("from,to\nNA,ZA\n", "'NA' in line 2 .* missing", "verbatim=true", [("NA", "ZA")]),
        ("from,to\n1,2\n2,3\n3,NA\n", "'NA' in line 4 .* missing", "missing=NA", PATH),
        ("from,to\nab,c\nc,AB\n", "'AB' in line 3 .* nearly 'ab'", "verbatim=true", [("ab", "c"), ("c", "AB")]),
        ("from,to\n1,2\n2,x\n", "'x' in line 3", "verbatim=true", ["12", "2x"]),
        ("1;2\n2;1.000\n", "'1.000' in line 2", "verbatim=true", ["12", ("2", "1.000")]),
        ("1 2 0\n2 3 0.5\n1 3 0\n2 1 7\n", "perhaps a weight", "weight=3", PATH),
        ("2 3 0\n1 2 1\n2 1 1\n", "perhaps a weight", "weight=false", PATH),
        ("ego,alter,likes\n1,2,1\n1,3,0\n2,3,1\n", "line 3 .* column 3", "weight=3", PATH),
        ("ego,alter,tie\n1,2,1\n1,3,0\n2,3,1\n3,1,NA\n", "column 3", "weight=3", PATH),
        ("source,target,weight\n1,2,0\n2,3,0\n", "column 3", "weight=false", PATH),
    ],
)
def test_an_ambiguous_file_offers_the_option_that_settles_it(saved, text, cause, option, edges):
    (offered,) = [each for each in advice(saved(text), cause) if each.endswith(f", {option})")]
    assert contents(offered) == expected(edges)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("20 1 2\n20 2 3\n40 3 2\n", PATH),
        ("20\t1\t2\tA\tB\n20\t2\t3\tB\tB\n40\t3\t4\tB\tA\n60\t4\t1\tA\tA\n", RING),
        ("1 1 2\n1 2 3\n2 3 4\n2 4 1\n3 2 1\n", RING),
        ('"V1","V2","V3"\n20,1,2\n20,2,3\n40,3,4\n40,4,1\n', RING),
        ("time,a,b\n1,1,2\n2,2,3\n3,3,4\n4,4,1\n", RING),
        ("0,1,1,2\n1,2,2,3\n1,2,3,4\n2,3,4,1\n0,1,2,1\n", RING),
        ("start,end,caller,callee\n1,2,1,2\n2,3,2,3\n2,3,3,4\n3,4,4,1\n1,4,2,1\n", RING),
        (",best,second\na,b,c\nb,c,d\nc,a,b\n", ["ab", "ac", "bc", "bd"]),
        ("a pp b\nb pp c\n", ["ab", "bc"]),
        ("1 0.5 2\n2 0.25 3\n3 1.5 4\n4 0.5 1\n", RING),
        ("1 9 2\n2 7 3\n3 9 4\n4 8 1\n1 7 4\n", RING),
        ("a,weight,b\n1,9,2\n2,7,3\n3,9,4\n4,8,1\n", RING),
        ("respondent,best,second\n3,4,1\n1,2,3\n2,3,1\n", NOMINATED),
        ("id,friend1,friend2\n1,2,3\n2,3,\n3,4,1\n4,,\n", NOMINATED),
        ("id,age,friend1,friend2\n1,12,2,3\n2,13,3,\n3,12,4,1\n4,12,,\n", NOMINATED),
    ],
)
def test_columns_that_share_the_most_nodes_are_offered_first(saved, text, edges):
    assert contents(advice(saved(text))[0]) == expected(edges)


@pytest.mark.parametrize(
    ("head", "pairs"),
    [
        ("user,film\n", [(1, 2), (1, 4), (2, 1), (4, 2)]),
        ("", [(1, 2), (1, 1), (2, 1), (2, 2)]),
        ("", [(1, 2), (2, 2), (2, 1), (4, 7)]),
        ("", [(1, 2), (1, 3), (2, 1), (2, 4)]),
    ],
)
def test_two_kinds_of_node_that_are_numbered_apart_are_not_merged(saved, head, pairs):
    together, apart = advice(saved(rows("{},{}", pairs, head)))
    assert contents(apart) == expected([(f"left {a}", f"right {b}") for a, b in pairs])
    assert contents(together) == expected([(a, b) for a, b in pairs if a != b])


@pytest.mark.parametrize("text", ["1 2 1\n1 3 2\n2 3 1\n3 4 2\n4 5 1\n", "1 2 -1\n1 3 1\n2 3 1\n3 4 1\n4 5 1\n"])
def test_small_counts_signs_and_unix_times_are_no_nodes(read, text):
    edges = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5)]
    assert read(text, negative="ignore") == read(rows("{} {} 170000000{i}", edges)) == expected(edges)


def test_a_survey_is_offered_its_series_of_names_and_no_traits(saved):
    head = "pupil,girl1,girl2,grade1,grade2,friend1,friend2,friend3\n"
    body = "1,0,1,2.5,3,2,3,NA\n2,1,1,3,3.5,3,NA,NA\n3,0,NA,2,2,4,1,2\n4,1,0,4,4,3,NA,3\n"
    first, *others = advice(saved(head + body))
    assert contents(first) == expected(NOMINATED)
    assert [each.partition("columns=")[2][:6] for each in others] == ["[1, 6]", "[1, 7]", "[1, 8]"]


def test_numbered_questions_over_names_are_a_header(read):
    assert read("Child,Sex,1,2\na,f,b,c\nb,m,c,a\n", columns=[1, 3]) == expected(["ab", "bc"])


def test_a_stacked_matrix_has_its_ends_in_the_unnamed_columns(saved):
    matrix = nx.to_pandas_adjacency(nx.Graph([("a", "b"), ("b", "c")]), dtype=int)
    assert contents(advice(saved(matrix.stack().to_csv()), "column 3")[0]) == expected(["ab", "bc"])


def test_questions_may_follow_each_other(saved):
    path = saved("name,pal1,pal2\na,b,c\nb,c,\nc,,a\n")
    assert contents(advice(advice(path, "may be a header")[0])[0]) == expected(["ab", "ac", "bc"])


@pytest.mark.parametrize("gap", ["0", "-1"])
def test_no_nomination_is_no_node(saved, gap):
    path = saved(f"id,friend1,friend2\n1,2,3\n2,3,{gap}\n3,4,1\n4,3,{gap}\n")
    assert contents(advice(advice(path)[0], gap)[0]) == expected(NOMINATED)


def test_a_question_shows_the_first_rows_and_keeps_earlier_options(saved):
    path = saved("title\n20 1 2\n20 2 3\n40 3 2\n")
    with pytest.raises(InputError, match=r"It starts:\n    '20 1 2'\n(?s:.*)skip=1, columns=\[2, 3\]\)"):
        contents(path, skip=1)


def test_each_reading_comes_with_the_size_of_its_graph(saved):
    with pytest.raises(InputError, match=r"2 to 3 \(3 nodes, 2 edges\).*\n.*1 to 2 \(5 nodes, 3 edges\)"):
        contents(saved("20 1 2\n20 2 3\n40 3 2\n"))
    with pytest.raises(InputError, match=r"is a header \(another question follows\)"):
        contents(saved("name,pal1,pal2\na,b,c\nb,c,\nc,,a\n"))


def test_a_zero_weight_between_the_ends_is_asked_about(saved):
    path = saved("1 9 2\n2 7 3\n3 0 1\n3 8 2\n")
    assert contents(advice(advice(path)[0], "column 2")[0]) == expected(PATH)


@pytest.mark.parametrize(
    "text",
    [
        '"ego","alter","tie"\n1,2,1\n1,3,0\n2,3,1\n4,1,0\n',
        "Source;Target;Id;Weight\n1;2;0;0,5\n1;3;1;0,0\n2;3;2;2\n4;1;3;0\n",
        "from,to,tie\n1,2,TRUE\n1,3,FALSE\n2,3,TRUE\n4,1,FALSE\n",
        "from,to,tie\n1,2,yes\n1,3,no\n2,3,yes\n4,1,no\n",
        "1 2 1\n1 3 0\n2 3 1\n4 1 0\n",
        "1 2 {'weight': 0.5}\n1 3 {'weight': 0}\n2 3 {'t': 0}\n4 1 {'t': 1, 'weight': 0.0}\n",
        "% sym weighted\n1 2 5\n1 3 0\n2 3 2\n4 1 0\n",
        "% sym dynamic\n1 2 +1 1\n1 3 +1 2\n3 1 -1 3\n2 3 +1 10\n2 3 +1 4\n2 3 -1 9\n4 1 +1 7\n4 1 -1 7\n",
        "% asym unweighted\n1 2 1 1\n2 1 1 2\n2 1 -1 3\n2 3 1 4\n4 1 1 5\n4 1 -1 6\n",
    ],
)
def test_a_zero_weight_or_a_removal_leaves_nodes_and_no_edge(read, text):
    assert read(text) == expected(PATH, lone=[4])
    assert frozenset([4, 1]) in read(text, weight=False)[1]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,time\n1,2,0\n2,3,1\n",
        "Source,Target,Type,Id\n1,2,Directed,0\n2,3,Directed,1\n",
        "source,target,weight,mutual\n1,2,3,0\n2,3,4,1\n",
        "onset,terminus,tail,head\n0,1,1,2\n1,2,2,3\n",
        "start_time,end_time,send_col,receive_col\n0.5,0.5,1,2\n1.5,1.5,2,3\n",
        "Vertex 1,Vertex 2,Reciprocated?\n1,2,No\n2,3,Yes\n",
        'from,to,text\n1,2,"so long\n#tag\n\n"\n2,3,ok\n',
    ],
)
def test_other_zeros_and_times_change_nothing(read, text):
    assert read(text) == expected(PATH)


@pytest.mark.parametrize("text", ["0 1 {}\n1 2 {}\n", "# SNAP\n0\t1\n1\t2\n"])
def test_a_list_may_start_with_the_edge_0_1(read, text):
    assert read(text) == expected([(0, 1), (1, 2)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("Id,Label\n1,Ann\n2,Bob\n", "which columns"),
        ("id,club\n1,2\n2,3\n3,2\n", "which columns, if any"),
        ("1,2\n2,1\n3,2\n4,3\n5,2\n", "which columns, if any"),
        ("1,red\n2,blue\n3,red\n", "which columns, if any"),
        ("id,age\n11,12\n12,13\n13,12\n", "which columns, if any"),
        ("Ann Lee Bob {}\nAnn Lee Cy {}\n", "which columns"),
        ("source,target\nLee, Ann,Bob\nBob,Cy\n", "line 2 .* more cells"),
        ('source,target\n"Ann,Bob\nBob,Cy\n', "quote"),
        ("source,target,n\na,b,1\nTotal,,1\n", "line 3 .* two nodes"),
        ("source,target\na,b\nsource,target\nb,c\n", "occur again"),
        ('{"a": ["b"]}', "JSON"),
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


def test_konect_s_mark_sets_two_kinds_of_node_apart_in_any_table(read):
    assert read("% bip\n1,1\n") == expected([("left 1", "right 1")])


def test_the_sides_of_a_bipartite_konect_file_are_numbered_apart(read):
    assert read("% bip unweighted\n1 1\n2 1\n") == expected([("left 1", "right 1"), ("left 2", "right 1")])
    assert read("% bip\n% 1 1 2\n1 1\n") == expected([("left 1", "right 1")], lone=["right 2"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(read, tmp_path, encoding):
    assert read(rows("{},{}", NAMED), encoding=encoding) == expected(NAMED)
    assert contents(advice(tmp_path / "edges.csv", "not utf-8")[0]) == expected(NAMED)


def test_one_line_says_what_was_read_and_dropped(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(b"Title\nfrom,to,weight\na,b,1\nb,a,2\nc,c,1\n"))
    contents("e.csv.gz")
    assert tuple(capsys.readouterr()) == (
        "",
        "gcl-env read e.csv.gz (edge list, columns 'from' and 'to', weights in column 'weight'): 3 nodes (1 isolated) "
        "and 1 edge. Dropped: any direction, weights, 1 line above the header, 1 self-loop, 1 duplicate or reverse "
        "edge.\n",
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
    for graph in nx.karate_club_graph(), nx.les_miserables_graph(), nx.cycle_graph(range(1, 6)):
        write(graph, tmp_path / "edges")
        assert contents(tmp_path / "edges") == expected(graph.edges)
