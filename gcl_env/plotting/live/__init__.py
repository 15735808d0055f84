"""`gcl-env explore`: a live view of a world, with controls for its options."""
