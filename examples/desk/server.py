"""The same tools as an MCP server."""

from desk import TOOLS
from mcp.server import MCPServer

server = MCPServer("desk")
for tool in TOOLS:
    server.add_tool(tool)

if __name__ == "__main__":
    server.run()
