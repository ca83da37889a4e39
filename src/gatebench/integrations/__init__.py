"""The measured guard in production: an MCP proxy, and a hook for each of three agent frameworks."""
