"""The largest society that is accepted. Anything larger is refused before memory is taken for it."""

MAX_AGENTS = 50_000_000
MAX_EDGES = 200_000_000
MAX_GENERATED = 60_000_000
"""Nodes plus edges of a named network, each of which takes networkx about 250 bytes."""
MAX_ACTIONS = 100_000
MAX_GENERATIONS = 100_000_000
MAX_TABLE_CELLS = 4_000_000_000
"""For tables with a cell per action and agent or link, such as private labels and Q-values."""
