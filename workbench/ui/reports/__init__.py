"""Downloads, and the parts of the Reports page."""
