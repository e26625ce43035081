"""The controls for reviews and saved views, and the parts of the Review page."""
