"""The rules of one generation. Each reads a state, and returns what changes."""
