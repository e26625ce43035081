"""The workspace: what is stored, and how it is queried."""
