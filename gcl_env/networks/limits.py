"""The largest society that is accepted. Anything larger is refused before memory is taken for it."""

MAX_AGENTS = 50_000_000
MAX_EDGES = 200_000_000
MAX_GENERATED = 60_000_000
"""Nodes plus edges of a named network, each of which takes about 65 bytes to draw."""
