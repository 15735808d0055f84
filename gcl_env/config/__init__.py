"""Declared options, the text that sets them, and the errors that refuse them."""
