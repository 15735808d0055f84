"""Keeping users' code from carrying anything from one agent or run to another."""
