"""Many runs of many learners in many scenarios: planned, stored, and compared."""
