"""GraphML, GEXF, GML and node-link JSON. Only ids, names and weights are looked at, so no other attribute can fail."""

import html
import json
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.listing import Listing, attribute_weights, attributes_called, first_weights, list_pairs
from gcl_env.networks.questions import Settings, chosen_part

Record = dict[str, Any]
"""The attributes of a node, with its `id`, or those of an edge, with its `source` and `target`."""
_ENDS = ("source", "from"), ("target", "to")
# A quote after a backslash goes on with the text, unless it ends the line.
_GML_TOKEN = re.compile(r'#.*|("(?:[^"\\]|\\"(?![ \t]*\]?[ \t]*$)|\\)*+"|[\[\]"]|[^\s\[\]"]+)', re.MULTILINE)


def read_xml(text: str, settings: Settings) -> Listing:
    """GraphML and GEXF differ in little but the names under which they declare and give attributes."""
    form = "GraphML" if "<graphml" in text[:100_000] else "GEXF"
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"it is not valid {form} ({error})") from None
    for element in root.iter():  # Each version has a namespace of its own, and the same nodes and edges.
        element.tag = element.tag.rpartition("}")[2]
    graphs = root.findall("graph")
    graph = graphs[0 if len(graphs) == 1 else chosen_part([""] * len(graphs), "graphs", settings)]
    if graph.find(".//hyperedge") is not None:
        raise InputError("it holds hyperedges, and an edge here has two ends")

    def records(tag: str, elements: Iterable[Element]) -> list[Record]:
        declared = [key for key in root.iterfind("key") if key.get("for", "all") in (tag, "all")]
        declared += graph.findall(f"attributes[@class='{tag}']/attribute")
        keys = {key.get("id"): (key.get("attr.name") or key.get("title") or key.get("id", ""), key) for key in declared}
        usual = {name: text for name, key in keys.values() if tag == "edge" and (text := key.findtext("default"))}
        return [usual | dict(_attributes(element, keys)) | element.attrib for element in elements]

    lines = list(graph.iter("edge"))
    if (kinds := list(dict.fromkeys(line.get("kind", "no kind") for line in lines)))[1:] and settings.part != "all":
        kind = kinds[chosen_part(kinds, "kinds of edge", settings)]
        lines = [line for line in lines if line.get("kind", "no kind") == kind]
    directed = "directed" in (graph.get("edgedefault"), graph.get("defaultedgetype"))
    directed |= any(line.get("directed") == "true" or line.get("type") == "directed" for line in lines)
    nodes = records("node", _inner_first(graph) if form == "GEXF" else graph.iter("node"))
    return list_records(form, nodes, records("edge", lines), directed, settings)


def _attributes(element: Element, keys: dict[str | None, tuple[str, Element]]) -> Iterator[tuple[str, Any]]:
    for child in element:
        for data in child if child.tag == "attvalues" else [child] * (child.tag == "data"):
            if len(data) and (drawn := data.find(".//NodeLabel")) is not None:  # yEd
                yield "label", drawn.text
            elif not len(data) and (known := keys.get(data.get("key") or data.get("for") or data.get("id"))):
                value = _typed(data.get("value", data.text or ""), known[1].get("attr.type") or known[1].get("type"))
                # A value that holds only for a time is neither a name nor the one weight.
                yield known[0], [value] if len(data.attrib) > 2 else value


def _inner_first(parent: Element) -> list[Element]:
    return [each for node in parent.iterfind("nodes/node") for each in (*_inner_first(node), node)]


def read_gml(text: str, settings: Settings) -> Listing:
    tokens = (token for token in _GML_TOKEN.findall(text) if token)
    graphs = _blocks(_gml_block(tokens, ""), "graph")
    graph = graphs[chosen_part([""] * len(graphs), "graphs", settings)]
    nodes, edges = ([dict(block) for block in _blocks(graph, kind)] for kind in ("node", "edge"))
    listing = list_records("GML", nodes, edges, ("directed", 1) in graph, settings)
    if len(listing.labels) != len(nodes):
        raise InputError("it is not valid GML: two nodes have the same id, or there is no node")
    return listing


def read_json(text: str, settings: Settings) -> Listing:
    """As networkx, D3, Cytoscape, sigma.js and vis.js write it."""
    try:
        graph = json.loads(text)
        for wrapper in "elements", "graph":
            graph = graph[wrapper] if "nodes" not in graph and wrapper in graph else graph
        links = graph.get("links") or graph.get("edges", graph.get("links"))
        nodes, edges = (list(map(_flat, listed)) for listed in (graph["nodes"], links))
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError('it is JSON, but not of the node-link form, {"nodes": [...], "links": [...]}') from None
    ids = [_hashable(node.get("id", node.get("key", node.get("name", place)))) for place, node in enumerate(nodes)]
    ends: list[Any] = [_hashable(edge.get(end, edge.get(other))) for edge in edges for end, other in _ENDS]
    by_text, has_ids = {str(each): each for each in ids}, any("id" in node or "key" in node for node in nodes)
    # D3's ends count the nodes from 0, which is certain unless ids are numbers. Cytoscape's are ids, even as numbers.
    if not (has_ids and any(map(str.isdigit, by_text))) and all(
        type(end) is int and 0 <= end < len(ids) for end in ends
    ):
        if all(str(end) in by_text for end in ends) and any(str(ids[end]) != str(end) for end in ends):
            raise InputError("its links may give the names of nodes or their places: give each node an id")
        ids = ids if len(set(ids)) == len(ids) else list(range(len(ids)))
        ends = [ids[end] for end in ends]
    elif not set(ends) <= set(ids):
        ends = [by_text.get(str(end), end) for end in ends]
    nodes, directed = [node | {"id": each} for node, each in zip(nodes, ids, strict=True)], graph.get("directed")
    return list_records("node-link JSON", nodes, edges, directed if type(directed) is bool else None, settings, ends)


def list_records(
    form: str,
    nodes: list[Record],
    edges: list[Record],
    directed: bool | None,
    settings: Settings,
    ends: Sequence[Hashable] = (),
) -> Listing:
    try:
        by_id = {node["id"]: node for node in nodes}
        listing = list_pairs(form, by_id, ends or [edge[end] for edge in edges for end, _ in _ENDS], directed)
    except (KeyError, TypeError):
        raise InputError(f"it is not valid {form}: a node lacks its id, or an edge its source or target") from None
    if 0 < len(by_id) < len(listing.labels):
        raise InputError(
            f"it is not valid {form}: an edge leads to {shown(listing.labels[len(by_id)])}, which is no node"
        )
    # Gephi and igraph number the nodes themselves, and keep the user's names in an attribute.
    for attribute in "label", "name":
        names = [name for node in by_id.values() if isinstance(name := node.get(attribute), str | int)]
        if len(set(names)) == len(listing.labels):
            listing = replace(listing, labels=names, form=f"{form}, nodes by {attribute}")
            break
    wanted = [str(settings.weight)] if settings.weight else attributes_called(edges, "weight", "value", "sign")
    weights = attribute_weights(edges, wanted[:1] if settings.weight is False else wanted)
    if settings.weight and not weights:
        raise InputError(f"no edge has the attribute {shown(settings.weight)}")
    return replace(listing, weights=first_weights(weights))


def _flat(item: Any) -> Record:
    """Cytoscape and sigma.js keep attributes in an object of their own."""
    if not isinstance(item, dict):
        return {"id": item}
    for key in "attributes", "data":
        item = item[key] | item if isinstance(item.get(key), dict) else item
    return item


def _typed(text: str, kind: str | None) -> Any:
    try:
        return int(text) if kind in ("int", "integer", "long") else float(text) if kind in ("float", "double") else text
    except ValueError:
        return text


def _gml_block(tokens: Iterator[str], end: str) -> list[tuple[str, Any]]:
    block: list[tuple[str, Any]] = []
    while (key := next(tokens, "")) != end:
        value = next(tokens, "]")
        if value in ("]", '"') or key[0] in '[]"':
            raise InputError(f"it is not valid GML: a value or a bracket is missing near {shown(key or 'the end')}")
        if value == "[":
            block.append((key, _gml_block(tokens, "]")))
        elif value[0] == '"':
            block.append((key, re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), value[1:-1])))
        else:
            block.append((key, _typed(value, "int" if value.lstrip("+-").isdigit() else "float")))
    return block


def _blocks(block: list[tuple[str, Any]], kind: str) -> list[Any]:
    return [value for key, value in block if key.lower() == kind and isinstance(value, list)]


def _hashable(value: Any) -> Hashable:
    """JSON has made lists of tuples, and D3 may have put a whole node at the end of a link."""
    if isinstance(value, dict):
        return _hashable(value.get("id", value.get("index")))
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
