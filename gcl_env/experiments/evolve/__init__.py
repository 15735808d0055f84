"""Tuning a learner's numbers by evolution strategies."""
