"""Learners for tasks of many trials."""
