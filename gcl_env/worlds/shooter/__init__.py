"""A first-person shooter on ViZDoom, in which each agent has a single-player game of its own."""
