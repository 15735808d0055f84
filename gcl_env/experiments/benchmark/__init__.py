"""Suites of scored tasks, and the random family of worlds that `evolve` trains on."""
