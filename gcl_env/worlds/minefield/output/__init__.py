"""What is kept and drawn of a run."""
