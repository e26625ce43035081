"""Causes that show only across many trajectories. None of them changes a verdict."""
