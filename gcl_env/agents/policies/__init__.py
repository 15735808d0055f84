"""Trained models and live clients as learners that never learn."""
