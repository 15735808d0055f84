"""Formats that are recognized but not read, each with the line that converts it."""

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
        f"{_LINES}; g = nx.empty_graph(range(1, next(int(r[2]) for r in rows if r[0] == 'p') + 1)); "
        "g.add_edges_from((int(r[1]), int(r[2])) for r in rows if r[0] in ('e', 'a'))",
    ),
    "Trivial Graph Format": (
        r"(?:\d+(?: +[^\d\s].*)? *\n)++# *\n\d+ +\d+",
        f"{_LINES}; end = rows.index(['#']); g = nx.empty_graph([r[0] for r in rows[:end]]); "
        "g.add_edges_from(r[:2] for r in rows[end + 1 :])",
    ),
}
_NO_NETWORKS = {
    r"\s*<([?!]|html)": "XML or HTML, but neither GraphML nor GEXF. If it is a web page, download the raw file",
    r"version \S+git-lfs": "a Git LFS pointer, not the file itself: run git lfs pull",
    r"(?i)\s*\*(node|tie) (data|properties)": "NetDraw's VNA: open it in Gephi, and export it as GraphML",
}


def refuse_foreign(top: str, name: str, is_packed: bool) -> None:
    for form, (mark, reading) in _CONVERSIONS.items():
        if re.match(mark, top):
            program = f"import sys, networkx as nx; _, path, new = sys.argv; {reading}; "
            program += "nx.write_gml(nx.Graph(nx.to_dict_of_lists(g)), new)"
            raise InputError(
                f"it is {form}. {'Unpack it, run' if is_packed else 'Run'} this line, and give {name}.gml instead:\n"
                f'python -c "{program}" {shlex.join([name, f"{name}.gml"])}'
            )
    for mark, form in _NO_NETWORKS.items():
        if re.match(mark, top) and not re.search(r"<(graphml|gexf)\b", top):
            raise InputError(f"it is {form}")
