"""Spreading jobs over cores, or over a cluster."""
