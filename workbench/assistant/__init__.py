"""What a coding assistant may ask of a workspace, over MCP or in a shell."""
