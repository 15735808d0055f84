"""What the tests of network files share: reading a graph, and following the advice of a refusal."""

import re

import numpy as np
import pytest

from gcl_env.core.errors import InputError
from gcl_env.networks import NETWORKS, File


def contents(network, **options):
    """The labels in order, and the edges."""
    graph = (File(path=network, **options) if options else NETWORKS(network)).draw(0)
    owner = np.repeat(np.arange(graph.n_agents), np.diff(graph.offsets))
    pairs = zip(owner, graph.neighbor, strict=True)
    return list(graph.labels), {frozenset([graph.labels[a], graph.labels[b]]) for a, b in pairs}


def expected(edges, lone=()):
    return sorted({*lone, *(node for edge in edges for node in edge)}), set(map(frozenset, edges))


def advice(network, cause=None):
    """Each `file(...)` that the refusal offers, in order."""
    with pytest.raises(InputError, match=cause) as refusal:
        NETWORKS(network)
    return re.findall(r"^If .*, give (file\(.*\))$", str(refusal.value), re.MULTILINE)
