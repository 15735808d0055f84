"""Loading users' own code, and seeding the global generators that it may draw from."""
