"""Thin views of a world: PettingZoo, Gymnasium, and the libraries that people train with."""
