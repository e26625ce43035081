"""Figures over many trajectories: metrics, comparisons, clusters and their causes."""
