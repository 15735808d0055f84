"""GraphML, GEXF, GML and node-link JSON. Only ids, names and weights are looked at, so no other attribute can fail."""

import html
import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.listing import Listing, as_weights, list_pairs
from gcl_env.networks.settings import Settings, chosen_part

Record = dict[str, Any]
"""The attributes of a node, with its `id`, or those of an edge, with its `source` and `target`."""

# A quote after a backslash goes on with the text, unless it ends the line.
_GML_TOKEN = re.compile(r'#.*|("(?:[^"\\]|\\"(?![ \t]*\]?[ \t]*$)|\\)*+"|[\[\]"]|[^\s\[\]"]+)', re.MULTILINE)


def read_graphml(text: str, settings: Settings) -> Listing:
    root = _parse_xml(text, "GraphML")
    graphs = root.findall("graph")
    graph = graphs[_chosen_graph(len(graphs), settings)]
    if graph.find(".//hyperedge") is not None:
        raise InputError("it holds hyperedges, and an edge here has two ends")
    keys = {key.get("id"): key for key in root.iter("key")}

    def record(element: Element, **defaults: Any) -> Record:
        found = defaults
        for data in element.iterfind("data"):
            if (key := keys.get(data.get("key"))) is not None and not len(data):
                found[key.get("attr.name", "")] = _typed(data.text or "", key.get("attr.type"))
            elif (drawn := data.find(".//NodeLabel")) is not None:  # yEd
                found["label"] = drawn.text
        return found | element.attrib

    usual = [
        key.findtext("default")
        for key in keys.values()
        if key.get("attr.name") == "weight" and key.get("for") != "node"
    ]
    edges = [record(edge, weight=usual[0] if usual else None) for edge in graph.iter("edge")]
    directed = graph.get("edgedefault") == "directed" or any(edge.get("directed") == "true" for edge in edges)
    return _listing("GraphML", [record(node) for node in graph.iter("node")], edges, directed, settings)


def read_gexf(text: str, settings: Settings) -> Listing:
    graph = _parse_xml(text, "GEXF").find("graph")
    if graph is None:
        raise InputError("it is not valid GEXF: it has no graph")
    groups = graph.iterfind("attributes")
    keys = {(group.get("class"), key.get("id")): key for group in groups for key in group.iter("attribute")}

    def record(element: Element) -> Record:
        found = {}
        for value in element.iterfind("attvalues/attvalue"):
            # A value that holds only for a time is neither a name nor the weight.
            if (key := keys.get((element.tag, value.get("for")))) is not None and len(value.attrib) == 2:
                found[key.get("title", "")] = _typed(value.get("value", ""), key.get("type"))
        return found | element.attrib

    def nodes(parent: Element) -> Iterator[Record]:
        for node in parent.iterfind("nodes/node"):
            yield from nodes(node)
            yield record(node)

    edges = [record(edge) for edge in graph.iter("edge")]
    directed = graph.get("defaultedgetype") == "directed" or any(edge.get("type") == "directed" for edge in edges)
    return _listing("GEXF", list(nodes(graph)), edges, directed, settings)


def read_gml(text: str, settings: Settings) -> Listing:
    tokens = (token for token in _GML_TOKEN.findall(text) if token)
    graphs = _blocks(_gml_block(tokens, ""), "graph")
    graph = graphs[_chosen_graph(len(graphs), settings)]
    nodes, edges = ([dict(block) for block in _blocks(graph, kind)] for kind in ("node", "edge"))
    listing = _listing("GML", nodes, edges, ("directed", 1) in graph, settings)
    if len(listing.labels) != len(nodes):
        raise InputError("it is not valid GML: two nodes have the same id, or an edge leads to no node")
    return listing


def read_json(text: str, settings: Settings) -> Listing:
    """As networkx, D3, Cytoscape, sigma.js and vis.js write it."""
    try:
        graph = json.loads(text)
        for wrapper in "elements", "graph":
            graph = graph[wrapper] if "nodes" not in graph and wrapper in graph else graph
        nodes, edges = (
            [
                each.get("data", {}) | each.get("attributes", {}) | each if isinstance(each, dict) else {"id": each}
                for each in listed
            ]
            for listed in (graph["nodes"], graph["links"] if "links" in graph else graph["edges"])
        )
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    except (KeyError, TypeError):
        raise InputError('it is JSON, but not of the node-link form, {"nodes": [...], "links": [...]}') from None
    for place, node in enumerate(nodes):
        node["id"] = _hashable(node.get("id", node.get("key", node.get("name", place))))
    for edge in edges:
        edge.update(
            {end: _hashable(edge.get(end, edge.get(other))) for end, other in [("source", "from"), ("target", "to")]}
        )
    ids, ends = [node["id"] for node in nodes], {edge[end] for edge in edges for end in ("source", "target")}
    if strangers := ends - set(ids):
        # Cytoscape's ids are text even where its ends are numbers. D3's ends count the nodes from 0.
        meant = {end: str(end) for end in ends} if set(map(str, ends)) <= set(ids) else dict(enumerate(ids))
        if not ends <= meant.keys():
            raise InputError(f"a link leads to {shown(min(strangers, key=str))}, which is no node")
        for edge in edges:
            edge.update(source=meant[edge["source"]], target=meant[edge["target"]])
    return _listing("node-link JSON", nodes, edges, graph.get("directed") is True, settings)


def _listing(form: str, nodes: list[Record], edges: list[Record], directed: bool, settings: Settings) -> Listing:
    try:
        by_id = {node["id"]: node for node in nodes}
        listing = list_pairs(form, by_id, [edge[end] for edge in edges for end in ("source", "target")], directed)
    except (KeyError, TypeError):
        raise InputError(f"it is not valid {form}: a node lacks its id, or an edge its source or target") from None
    # Gephi and igraph number the nodes themselves, and keep the user's names in an attribute.
    for attribute in "label", "name":
        names = [name for node in by_id.values() if isinstance(name := node.get(attribute), str | int)]
        if len(set(names)) == len(listing.labels):
            listing = replace(listing, labels=names, form=f"{form}, nodes by {attribute}")
            break
    wanted = [settings.weight] if isinstance(settings.weight, str) else ["weight", "Weight", "value"]
    name = next((name for name in wanted if any(edge.get(name) is not None for edge in edges)), None)
    if name is None and settings.weight:
        raise InputError(f"no edge has the attribute {shown(settings.weight)}")
    return listing.weighed(as_weights(edge.get(name) for edge in edges), settings.weight is False) if name else listing


def _chosen_graph(count: int, settings: Settings) -> int:
    return chosen_part([str(number + 1) for number in range(count)], "graphs", settings)


def _parse_xml(text: str, form: str) -> Element:
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"it is not valid {form} ({error})") from None
    for element in root.iter():  # Each version has a namespace of its own, and the same nodes and edges.
        element.tag = element.tag.rpartition("}")[2]
    return root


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
