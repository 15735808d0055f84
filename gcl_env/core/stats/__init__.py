"""Estimates, intervals and tests, and how they are written out."""
