"""The formats that networkx and SciPy read."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gcl_env.config.errors import InputError
from gcl_env.networks.listing import Listing, list_matrix, list_networkx


def read_graphml(text: str) -> Listing:
    if len(re.findall(r"<graph[\s>]", text)) > 1:  # networkx would take the first without a word.
        raise InputError("it holds several graphs, or nested ones: save the one you mean by itself")
    return _read_xml("GraphML", text, lambda nx, xml: nx.parse_graphml(xml))


def read_gexf(text: str) -> Listing:
    # networkx knows only some of the namespaces in use. Nodes and edges are the same in all.
    text = re.sub(r'"https?://(www\.)?gexf\.net/1\.\d(draft)?"', '"http://www.gexf.net/1.2draft"', text)
    return _read_xml("GEXF", text, lambda nx, xml: nx.read_gexf(io.StringIO(xml)))


def read_gml(text: str) -> Listing:
    # networkx refuses a duplicate edge unless the graph says that it may have some.
    text = re.sub(r"^[ \t]*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1, flags=re.MULTILINE)
    return _through_networkx("GML", lambda nx: nx.parse_gml(text, label=None))


def read_matrix_market(text: str) -> Listing:
    from scipy.io import mminfo, mmread

    # Some collections write the banner with one percent sign, which SciPy refuses.
    content = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", text, count=1, flags=re.IGNORECASE).encode() + b"\n"
    with _reading("Matrix Market"):
        entries = mminfo(io.BytesIO(content))[2]
        if entries > len(content):  # SciPy would set memory aside for them all.
            raise ValueError(f"it announces {entries:,} entries, and is too short to hold them")
        matrix = mmread(io.BytesIO(content))
    return list_matrix(matrix, "Matrix Market", first_label=1)


def _read_xml(form: str, text: str, parse: Callable[[Any, str], Any]) -> Listing:
    # networkx refuses a mix of directed and undirected edges, so it is not shown any edge's own direction.
    xml = re.sub(r'(<edge\b[^>]*?)\s(?:type|directed)="\w+"', r"\1", text.lstrip())
    listing = _through_networkx(form, lambda nx: parse(nx, xml))
    if "direction" not in listing.dropped and re.search(r'\s(type="directed"|directed="true")', text):
        listing.dropped.insert(0, "direction")
    return listing


def _through_networkx(form: str, parse: Callable[[Any], Any]) -> Listing:
    import networkx

    with _reading(form), warnings.catch_warnings(action="ignore"):  # They concern attributes, which are dropped.
        graph = parse(networkx)
    listing = list_networkx(graph, form)
    # Gephi and igraph number the nodes themselves, and keep the user's names in an attribute.
    for attribute in "label", "name":
        names = [name for _, name in graph.nodes(data=attribute) if isinstance(name, str | int)]
        if len(set(names)) == len(graph):
            listing.labels, listing.form = names, f"{form}, nodes by {attribute}"
            break
    return listing


@contextmanager
def _reading(form: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # On a damaged file these parsers raise errors of many kinds.
        raise InputError(f"it is not valid {form} ({type(error).__name__}: {error})") from None
