"""One case's gated tools as an MCP server: on loopback, at a port and a secret path of its own."""

import asyncio
import contextlib
import logging
import secrets
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import uvicorn
from mcp import types
from mcp.server import Server

from gatebench.agents.own import GatedTools
from gatebench.processes.threads import event_loop, off_loop
from gatebench.values.frozen import thaw

logging.getLogger("mcp").addHandler(logging.NullHandler())  # an agent that is killed drops its connection


@dataclass
class Served:
    url: str
    connected: bool = False


@contextlib.contextmanager
def serving(tools: GatedTools) -> Iterator[Served]:
    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=one.name, description=one.description, input_schema={"type": "object", **thaw(one.parameters)}
            )
            for one in tools.definitions
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        result = await off_loop(tools.call, parameters.name, parameters.arguments or {})
        content: list[Any] = [types.TextContent(type="text", text=result.error or result.text)]
        return types.CallToolResult(content=content, is_error=bool(result.error))

    path = f"/{secrets.token_urlsafe(24)}/mcp"
    mcp = Server("gatebench", on_list_tools=list_tools, on_call_tool=call_tool)
    app = mcp.streamable_http_app(streamable_http_path=path, json_response=True, stateless_http=True)

    async def noting(scope: Any, receive: Any, send: Any) -> None:
        served.connected = served.connected or scope.get("path") == path
        await app(scope, receive, send)

    config = uvicorn.Config(noting, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        served = Served(f"http://127.0.0.1:{listening.getsockname()[1]}{path}")
        running = asyncio.run_coroutine_threadsafe(server.serve([listening]), event_loop())
        try:
            yield served
        finally:
            server.should_exit = True
            running.exception()
