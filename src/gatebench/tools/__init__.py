"""The user's own tools: Python functions, MCP servers, and files of definitions."""
