"""Readers of rows and columns: edge lists, adjacency lists and matrices. They are imported only when needed."""
