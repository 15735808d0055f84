"""What agents may know."""
