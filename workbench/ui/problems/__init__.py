"""Widgets for clusters, the fix-first list and causes across trajectories."""
