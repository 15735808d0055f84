"""Readers of network files. They are imported only when a file is given."""
