"""The worlds. Each has its options, an engine, its rules, its envs and what it records."""
