"""Turn log files of any known format into trajectories."""
