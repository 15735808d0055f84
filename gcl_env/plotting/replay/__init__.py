"""Replays of single runs, as pages and as GIFs."""
