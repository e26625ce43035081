"""Runs set side by side on the tasks that they share."""
