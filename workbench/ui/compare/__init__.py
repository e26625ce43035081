"""The widgets of the Compare page."""
