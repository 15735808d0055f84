"""What a society is, and how it changes."""
