"""A coding agent's patch, held against the accepted one."""
