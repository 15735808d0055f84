"""The minefield behind the standard interfaces."""
