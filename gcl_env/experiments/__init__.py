"""Playing learners in worlds: runs, studies and their reports, the benchmark, and tuning."""
