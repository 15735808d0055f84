"""Rules from the literature on conventions."""
