"""A seeded simulation of three agents at the desk of an invented marina."""
