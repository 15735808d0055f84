"""`@compiled`: a class for one agent, translated into a kernel for whole populations."""
