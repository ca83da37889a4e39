"""One server behind the proxy. Whatever goes wrong with it ends here, as a Failure of its own requests."""

import asyncio
import contextlib
import logging
import os
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

import anyio
import anyio.abc
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_from_wire
from pydantic import ValidationError

from gatebench.errors import Failure, describe
from gatebench.integrations.proxy.config import Entry
from gatebench.integrations.proxy.downstream import Job, current_job

# Each list that a server offers, with the capability that it belongs to.
LISTS = {"tools": "tools", "prompts": "prompts", "resources": "resources", "resource_templates": "resources"}
_MOST_PAGES = 1000
_PROMPTS = 5.0  # seconds

logging.getLogger("mcp.client").addHandler(logging.NullHandler())  # it would print a traceback for each line of junk


class Upstream:
    """`lists` holds what the server last offered. `on_event` is told when it says that something has changed."""

    on_event: Callable[["Upstream", ServerEvent], Awaitable[None]] | None = None

    def __init__(
        self, name: str, entry: Entry, timeout: float, warn: Callable[[str], None], redact: Callable[[str], str]
    ) -> None:
        self.name, self._entry, self._timeout, self._warn, self._redact = name, entry, timeout, warn, redact
        self.lists: dict[str, list[Any]] = {kind: [] for kind in LISTS}
        self.capabilities = types.ServerCapabilities()
        self.instructions = ""
        self.problem = ""  # why it is not running
        self.started = asyncio.Event()  # or has failed to
        self._client: Client | None = None
        self._tasks: anyio.abc.TaskGroup | None = None
        self._jobs: list[Job] = []
        self._watched: set[str] = set()
        self._wrote_junk = False

    async def run(self, newest_first: bool, patience: float) -> None:
        """Until cancelled. It is spoken to as the client would have, since some features work in one protocol only."""
        for mode in ("auto", "legacy") if newest_first else ("legacy", "auto"):
            with anyio.move_on_after(patience) as starting:
                try:
                    await self._connect(mode, starting)
                except Exception as error:
                    self.problem = self._redact(_cause(error))
            if starting.cancel_called:
                self.problem = f"no answer within {patience:g} s"
            if self.started.is_set() or starting.cancel_called:
                break
        self._client = None
        self.started.set()

    async def _connect(self, mode: str, starting: anyio.CancelScope) -> None:
        callbacks: dict[str, Any] = {"message_handler": self._hear, "elicitation_callback": self._elicit}
        async with (
            Client(self._transport(), mode=mode, cache=None, validate_tool_results=False, **callbacks) as client,
            anyio.create_task_group() as self._tasks,
        ):
            self.capabilities, self.instructions = client.server_capabilities, client.instructions or ""
            if client.session.discover_result:
                changes = {f"{kind}_list_changed": True for kind in LISTS.values()}
                await self._tasks.start(self._listen, client, changes)
            self.lists["tools"] = await self._all_pages(client, "tools")
            self._client, self.problem, starting.deadline = client, "", float("inf")
            with anyio.move_on_after(_PROMPTS):  # now, so that which names collide does not depend on timing
                await self.refresh("prompts")
            self.started.set()
            await anyio.sleep_forever()

    @contextlib.asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        entry = self._entry
        async with contextlib.AsyncExitStack() as stack:
            if entry.command:
                transport = stdio_client(_process(entry), sys.stderr)
            elif entry.type == "sse":
                transport = sse_client(entry.url, entry.headers, sse_read_timeout=float("inf"))
            else:
                http = httpx2.AsyncClient(headers=entry.headers, timeout=httpx2.Timeout(10, read=None))
                await stack.enter_async_context(http)
                transport = streamable_http_client(entry.url, http_client=http, keep_open_on_network_error=True)
            yield await stack.enter_async_context(transport)

    async def request[T](self, send: Callable[[Client], Awaitable[T]]) -> T:
        """Raises MCPError with the server's own refusal, and Failure where it gave no answer."""
        job = current_job.get()
        self._jobs.append(job)
        try:
            with job.waiting(), self._connected() as client:
                return await send(client)
        finally:
            self._jobs.remove(job)
        raise Failure(f'the server "{self.name}" failed: {job.why_unanswered}')

    async def refresh(self, kind: str) -> None:
        """On a fault the last list stands, so that its tools give errors and do not vanish."""
        with contextlib.suppress(Failure, MCPError), anyio.move_on_after(self._timeout), self._connected() as client:
            self.lists[kind] = await self._all_pages(client, kind)

    async def watch(self, uri: str) -> None:
        """From now on, hear of this resource's changes if the server tells them."""
        if uri in self._watched or not (self.capabilities.resources and self.capabilities.resources.subscribe):
            return
        with contextlib.suppress(Failure, MCPError), anyio.move_on_after(self._timeout), self._connected() as client:
            if client.session.discover_result and self._tasks:
                await self._tasks.start(self._listen, client, {"resource_subscriptions": [uri]})
            else:
                request = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
                await client.session.send_request(request, types.EmptyResult)
            self._watched.add(uri)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Client]:
        if not self._client:
            raise Failure(f'the server "{self.name}" is not running: {self.problem}')
        try:
            yield self._client
        except Exception as error:
            if type(error) is MCPError:
                raise
            raise Failure(f'the server "{self.name}" failed: {self._redact(_cause(error))}') from None

    async def _all_pages(self, client: Client, kind: str) -> list[Any]:
        found: list[Any] = []
        cursor = None
        for _ in range(_MOST_PAGES if getattr(self.capabilities, LISTS[kind]) else 0):
            page = await getattr(client, f"list_{kind}")(cursor=cursor)
            found += getattr(page, kind)
            if not (cursor := page.next_cursor):
                break
        return found

    async def _listen(self, client: Client, wanted: dict[str, Any], *, task_status: anyio.abc.TaskStatus[None]) -> None:
        """The newest protocol tells changes only on request. They reach `_hear`, as in the older one."""
        async with contextlib.AsyncExitStack() as stack:
            try:
                events = await stack.enter_async_context(client.listen(**wanted))
            except Exception:  # it tells no changes
                return
            finally:
                task_status.started()
            with contextlib.suppress(Exception):
                async for _ in events:
                    pass

    async def _hear(self, message: Any) -> None:
        if isinstance(message, Exception):
            if not self._wrote_junk:
                self._warn(f'the server "{self.name}" sent something that is not MCP, which is passed over')
            self._wrote_junk = True
        elif isinstance(message, types.LoggingMessageNotification):
            self._warn(f"{self.name}: {message.params.level}: {message.params.data}")
        elif self.on_event:
            updated = isinstance(message, types.ResourceUpdatedNotification)
            if event := ResourceUpdated(message.params.uri) if updated else event_from_wire(message.method, None):
                await self.on_event(self, event)

    async def _elicit(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        """The older protocol does not say which request a question belongs to, and any open one can carry it."""
        job = current_job.get(None) or next(reversed(self._jobs), None)
        return await job.ask(params) if job else types.ElicitResult(action="cancel")


def _process(entry: Entry) -> StdioServerParameters:
    program = sys.executable if entry.command in ("python", "python3") else entry.command
    sought = Path(entry.cwd or "", program).absolute() if os.sep in program else program
    if not shutil.which(sought, path=entry.env.get("PATH")):
        raise Failure(f"{program}: no such program")
    command = [program, *entry.args]
    if sys.platform != "win32":  # where the SDK ties a server to our life itself
        command = [
            sys.executable,
            "-I",
            "-S",
            str(Path(__file__).parents[2] / "processes/keeper.py"),
            str(os.getpid()),
            *command,
        ]
    return StdioServerParameters(command=command[0], args=command[1:], env=entry.env, cwd=entry.cwd)


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, ValidationError):
        return "its answer is not valid MCP"
    if isinstance(error, ConnectionClosedError):
        return describe(error.__cause__) if error.__cause__ else "it has ended, or closed the connection"
    return describe(error)
