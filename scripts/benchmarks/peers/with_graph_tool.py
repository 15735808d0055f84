"""Synchronous majority dynamics in graph-tool, the nearest match for `local_majority` without births or imitation.

It works out no payoffs and records nothing, so a generation is less work than ours. Its best thread count counts.

    python with_graph_tool.py AGENTS
"""

import json
import os
import sys
import time

import graph_tool
import networkx as nx
import numpy as np
from graph_tool.dynamics import MajorityVoterState

N_ACTIONS, MAX_CYCLES, RUNS = 10, 100, 4

if __name__ == "__main__":
    graph = graph_tool.Graph(list(nx.watts_strogatz_graph(int(sys.argv[1]), 12, 0.8, seed=0).edges), directed=False)
    rates, finals = [], []
    for threads in {1, os.cpu_count()}:
        graph_tool.openmp_set_num_threads(threads)
        for _ in range(RUNS):
            began = time.perf_counter()
            dynamics = MajorityVoterState(graph, q=N_ACTIONS)
            dynamics.iterate_sync(niter=MAX_CYCLES)
            rates.append(1 / (time.perf_counter() - began))
            finals.append(np.bincount(dynamics.get_state().a).max() / graph.num_vertices())
    print(json.dumps({"runs_per_second": max(rates), "consensus": finals}))
