"""A local MCP server's tools, for code that is not async."""

import asyncio
import contextlib
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError

from gatebench.errors import Failure, InputError, describe
from gatebench.formats.core.definitions import tools_of
from gatebench.processes.threads import portal, settled
from gatebench.text import tail
from gatebench.tools.mcp_results import as_result
from gatebench.tools.schema import converted_arguments
from gatebench.trace import Result
from gatebench.values.frozen import thaw

_STARTING = 120.0


class McpServer:
    """Started at once. `python` in the command is the Python that runs gatebench."""

    def __init__(self, command: Sequence[str], folder: Path | None = None) -> None:
        program = sys.executable if command[0] in ("python", "python3") else command[0]
        parameters = StdioServerParameters(command=program, args=list(command[1:]), env=dict(os.environ), cwd=folder)
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._ready: Future[tuple[Client, list[types.Tool]]] = Future()
        self._stop = asyncio.Event()
        self._running = portal().start_task_soon(self._serve, parameters)
        try:
            self._client, listed = self._ready.result(_STARTING)
        except Exception as error:
            said = self._said()
            self.close()
            raise InputError(f"the MCP server `{' '.join(command)}` did not start: {describe(error)}{said}") from None
        self.tools = tuple(tools_of([tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]))
        self.alive = True

    async def _serve(self, parameters: StdioServerParameters) -> None:
        try:
            async with Client(stdio_client(parameters, self._errors), validate_tool_results=False) as client:
                page = await client.list_tools()
                listed = list(page.tools)
                while page.next_cursor:
                    page = await client.list_tools(cursor=page.next_cursor)
                    listed += page.tools
                self._ready.set_result((client, listed))
                await self._stop.wait()
        except Exception as error:
            if not self._ready.done():
                self._ready.set_exception(error)

    def arguments(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Any:
        return next((converted_arguments(tool, arguments) for tool in self.tools if tool.name == name), arguments)

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Result:
        """Raises Failure where the server gave no answer."""
        try:
            return as_result(name, settled(self._client.call_tool(name, thaw(arguments)), timeout))
        except Exception as error:
            if isinstance(error, MCPError) and error.code not in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                return Result(name, "", error=error.message or "error")
            self.alive = False
            raise Failure(f"the MCP server gave no answer to {name}: {describe(error)}{self._said()}") from None

    def _said(self) -> str:
        self._errors.seek(0)
        text = tail(self._errors.read())
        return f". Its standard error ends: {text}" if text else ""

    def close(self) -> None:
        if self._ready.done():
            portal().call(self._stop.set)
            with contextlib.suppress(Exception):
                self._running.result(15)
        self._running.cancel()
        self._errors.close()
