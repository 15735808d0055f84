"""Formats that are recognized but not read, each with the way to convert it."""

import re
import shlex

from gcl_env.core.errors import InputError

_LINES = "rows = [line.split() for line in open(path, encoding='utf-8') if line.strip()]"
_CONVERSIONS = {
    "DOT (pip install pygraphviz)": (
        r'(?:\s|#.*|//.*|/\*(?s:.*?)\*/)*+(?i:(strict\s+)?(di)?graph)\b\s*("[^"]*"|\w*)\s*\{(?![\'}])',
        "g = nx.nx_agraph.read_dot(path)",
    ),
    "a multiline adjacency list": (
        r"(?:#.*\n)*+(?:\S+ 0\n)*+\S+ \d+\n\S+ \{.*\}\n",
        "g = nx.read_multiline_adjlist(path)",
    ),
    "LEDA": (r"(?:#.*\n)*+LEDA\.GRAPH", "g = nx.read_leda(path)"),
    "DIMACS": (
        r"(?:c\b.*\n|\n)*+p +[a-z]+ +\d+ +\d+ *\n(?:[cn]\b.*\n|\n)*+[ea] ",
        f"{_LINES}; n = next(int(r[2]) for r in rows if r[0] == 'p'); "
        "g = nx.empty_graph(range(1, n + 1), nx.MultiDiGraph); "
        "g.add_weighted_edges_from((int(r[1]), int(r[2]), r[3] if len(r) == 4 else 1) for r in rows if r[0] in 'ea')",
    ),
    "Trivial Graph Format": (
        r"(?:\d+(?: +[^\d\s].*)? *\n)++# *\n\d+ +\d+",
        f"{_LINES}; end = rows.index(['#']); g = nx.empty_graph([r[0] for r in rows[:end]]); "
        "g.add_edges_from(r[:2] for r in rows[end + 1 :])",
    ),
}
_TEXT = {
    r"\A\s*<([?!]|html|graph\b)": "XML, but neither GraphML nor GEXF. If it is a web page, download the raw file",
    r"\Aversion \S+git-lfs": "a Git LFS pointer, not the file itself: run git lfs pull",
    r"\A\s*(\*(node|tie) (data|properties)|\(tlp\b)": "NetDraw's VNA or Tulip's TLP: have Gephi export it as GraphML",
    r"^\*(intra|multilayer|multiplex)\b": "Infomap's multilayer format: save the lines under *Intra as a file of their "
    "own and give columns=[2, 3], or those under *Multilayer and give columns=[2, 4]",
    r"^#(type|layers|actors|edges)([ \t]+multi\w+)?[ \t]*\n(?s:.*)^#edges[ \t]*$": "multinet's format (.mpx): save the "
    "lines under #EDGES, for the layers that you want, as a file of their own, below a header source,target,layer",
}
_BINARY = {
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook: save it as .xlsx or CSV",
    rb"PAR1": "a Parquet file: pass pandas.read_parquet(path) as the network",
    rb"ARROW1": "a Feather file: pass pandas.read_feather(path) as the network",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "Stata data: export it as CSV, or pass pandas.read_stata(path)",
    rb"\$FL[23]|\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "SPSS or SAS data: export it as CSV",
    rb"\x93NUMPY": "a NumPy file: pass the matrix from numpy.load(path) or scipy.sparse.load_npz(path) as the network",
    rb"MATLAB \d": "a MATLAB file: pass the matrix from scipy.io.loadmat(path) as the network",
    rb"RD[XA]\d\n|X\n\0\0\0|A\n[23]\n\d{6}\n": "R data: in R, export it with write.csv or write_graph(g, path, 'gml')",
    rb"\x80[\x02-\x05]": "a Python pickle: if you trust it, load it and pass the graph as the network",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "packed with 7-Zip, RAR or Zstandard: unpack it first",
}


def refuse_binary(start: bytes) -> None:
    for mark, form in _BINARY.items():
        if re.match(mark, start):
            raise InputError(f"it is {form}")


def refuse_foreign(top: str, name: str, is_packed: bool) -> None:
    for form, (mark, reading) in _CONVERSIONS.items():
        if re.match(mark, top):
            program = f"import sys, networkx as nx; _, path, new = sys.argv; {reading}; "
            program += "h = nx.empty_graph(list(g), type(g)); "
            program += "h.add_weighted_edges_from(g.edges(data='weight', default=1)); nx.write_gml(h, new)"
            raise InputError(
                f"it is {form}. {'Unpack it, run' if is_packed else 'Run'} this line, and give {name}.gml instead:\n"
                f'python -c "{program}" {shlex.join([name, f"{name}.gml"])}'
            )
    for mark, form in _TEXT.items():
        if re.search(mark, top, re.IGNORECASE | re.MULTILINE) and not re.search(r"<(graphml|gexf)\b", top):
            raise InputError(f"it is {form}")
