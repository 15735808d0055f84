"""The minefield: agents with sonars look for a target on a grid, trial after trial."""
