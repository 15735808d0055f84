"""The coordination game on a growing network: many independent societies as arrays."""
