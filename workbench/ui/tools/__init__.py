"""Widgets of the Tools page."""
