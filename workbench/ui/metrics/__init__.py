"""The widgets of the Metrics page."""
