"""A local MCP server's tools, for code that is not async."""

import asyncio
import contextlib
import os
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from mcp import Client, InputRequiredRoundsExceededError, types
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from gatebench.errors import Failure, InputError, describe
from gatebench.processes.threads import event_loop, within
from gatebench.text import printable, tail
from gatebench.text.redaction import Redactor, environment_secrets, secrets_in_arguments
from gatebench.tools.mcp_lists import all_pages, definition, mending
from gatebench.tools.mcp_results import as_result
from gatebench.tools.mcp_transport import local
from gatebench.tools.schema import as_an_mcp_server_reads
from gatebench.trace import Result
from gatebench.values.frozen import thaw

_STARTING = 120.0


class McpServer:
    """Started at once. `python` in the command is the Python that runs gatebench."""

    def __init__(self, command: Sequence[str], folder: Path | None = None) -> None:
        self._redact = Redactor([*environment_secrets(), *secrets_in_arguments(command[1:])]).message
        self._name = self._redact(" ".join(command))
        self._log: deque[str] = deque(maxlen=50)
        self._ready: Future[tuple[Client, list[types.Tool]]] = Future()
        self._stop = asyncio.Event()
        self._running = asyncio.run_coroutine_threadsafe(self._serve(command, folder), event_loop())
        try:
            self._client, listed = self._ready.result(_STARTING)
        except Exception as error:
            self.close()
            raise InputError(f"the MCP server `{self._name}` did not start: {self._explained(error)}") from None
        self.tools = tuple(map(definition, listed))
        self.alive = True

    async def _serve(self, command: Sequence[str], folder: Path | None) -> None:
        transport = local(command, os.environ, folder, self._log.append)
        try:
            async with Client(transport, validate_tool_results=False, middleware=[mending(self._warn)]) as client:
                self._ready.set_result((client, await all_pages(client, "tools")))
                await self._stop.wait()
        except Exception as error:
            if not self._ready.done():
                self._ready.set_exception(error)

    def _warn(self, text: str) -> None:
        print(printable(f"gatebench: the MCP server `{self._name}`: {text}"), file=sys.stderr)

    def arguments(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Any:
        """Return the arguments as the server will read them."""
        return next((as_an_mcp_server_reads(tool, arguments) for tool in self.tools if tool.name == name), arguments)

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Result:
        """Run a tool. Raises Failure where the server gave no answer, or none that can be read."""
        try:
            return as_result(name, within(timeout, self._client.call_tool, name, thaw(arguments)))
        except Exception as error:
            if isinstance(error, MCPError) and error.code not in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                return Result(name, "", error=error.message or "error")
            if not isinstance(error, ValidationError | InputRequiredRoundsExceededError):
                self.alive = False
            raise Failure(f"the MCP server gave no answer to {name}: {self._explained(error)}") from None

    def _explained(self, error: Exception) -> str:
        said = tail(self._redact("\n".join(self._log.copy())))
        return self._redact(describe(error)) + (f". Its standard error ends: {said}" if said else "")

    def close(self) -> None:
        """End the server."""
        if self._ready.done():
            event_loop().call_soon_threadsafe(self._stop.set)
            with contextlib.suppress(Exception):
                self._running.result(15)
        self._running.cancel()
