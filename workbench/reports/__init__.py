"""Exports and reports of a selection of trajectories."""
