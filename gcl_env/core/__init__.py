"""What all worlds have in common."""
