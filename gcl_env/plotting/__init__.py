"""Figures, reports and replays."""
