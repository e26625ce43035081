"""Failures grouped by what went wrong, named, and ranked by what fixing them would gain."""
