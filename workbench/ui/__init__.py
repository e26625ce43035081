"""The browser interface: the entry script, shared widgets and charts."""
