"""One server behind the proxy. Whatever goes wrong with it ends here, as a Failure of its own requests."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from functools import cache
from typing import Any

import anyio
import anyio.abc
from mcp import Client, MCPError, types
from mcp.client.stdio import get_default_environment
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, event_from_wire
from pydantic import ValidationError

from gatebench.errors import Failure, describe
from gatebench.integrations.proxy.config import Entry
from gatebench.integrations.proxy.downstream import Job, current_job
from gatebench.text.redaction import Redactor, secrets_in_url
from gatebench.tools.mcp_lists import all_pages, mending
from gatebench.tools.mcp_transport import local, remote
from gatebench.values.frozen import too_deep

# Each list that a server offers, with the capability that it belongs to.
LISTS = {"tools": "tools", "prompts": "prompts", "resources": "resources", "resource_templates": "resources"}
_PROMPTS = 5.0  # seconds
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0  # seconds before a new start; it doubles until the server answers a request
_SHORT_PAUSE = 1.0  # requests wait for the end of such a pause, and fail at once during a longer one


class _SessionLost(Failure):
    """The server has forgotten our session, so it did not act on the request."""


class Upstream:
    """`lists` holds what the server last offered, without the tools that the configuration switches off.

    `on_event` is told when it says that something has changed, and `on_return` when it has been started again.
    """

    on_event: Callable[["Upstream", ServerEvent], Awaitable[None]] | None = None
    on_return: Callable[[], Awaitable[None]] | None = None

    def __init__(self, name: str, entry: Entry, timeout: float, warn: Callable[[str], None], secrets: Redactor) -> None:
        self.name, self._entry, self._timeout, self._warn, self._secrets = name, entry, timeout, warn, secrets
        self.lists: dict[str, list[Any]] = {kind: [] for kind in LISTS}
        self.capabilities = types.ServerCapabilities()
        self.instructions = ""
        self._has_listed = False
        self.doubts: dict[str, str] = {}  # why a tool is left out that a restriction nearly names
        self.problem = ""  # why it is not running
        self.started = asyncio.Event()  # or has failed to
        self._settled = asyncio.Event()  # it is running, or will not be soon
        self._lost = asyncio.Event()  # the latest connection has ended
        self._pause = _FIRST_PAUSE
        self._client: Client | None = None
        self._tasks: anyio.abc.TaskGroup | None = None
        self._jobs: list[Job] = []
        self._watched: set[str] = set()
        self._warn_once = cache(lambda text: warn(f'the server "{name}": {text}'))

    def may_yet_offer(self, tool: str) -> bool:
        """Whether it has never told us its tools, and its configuration would allow one of this name."""
        return not self._has_listed and self._entry.offers(tool)

    async def run(self, newest_first: bool, patience: float) -> None:
        """Keep the server running until cancelled.

        It is spoken to as the client would have, since some features work in one protocol only.
        """
        while True:
            for mode in ("auto", "legacy") if newest_first else ("legacy", "auto"):
                if await self._attempt(mode, patience):
                    break
            self.started.set()
            if self._pause > _SHORT_PAUSE:
                self._settled.set()
            await anyio.sleep(self._pause)
            self._settled.clear()
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    async def _attempt(self, mode: str, patience: float) -> bool:
        """Connect, and stay until the connection ends. Return False if the other protocol is worth a try."""
        with anyio.move_on_after(patience) as starting:
            try:
                await self._connect(mode, starting)
            except Exception as error:
                self.problem = self._secrets.message(_cause(error))
        self._client = None
        if starting.cancel_called:
            self.problem = f"no answer within {patience:g} s"
        return starting.cancel_called or starting.deadline == float("inf")

    async def _connect(self, mode: str, starting: anyio.CancelScope) -> None:
        self._lost = asyncio.Event()
        options: dict[str, Any] = {"message_handler": self._hear, "elicitation_callback": self._elicit}
        options |= {"middleware": [mending(self._warn_once)], "cache": None, "validate_tool_results": False}
        async with Client(self._transport(), mode=mode, **options) as client, anyio.create_task_group() as self._tasks:
            self.capabilities, self.instructions = client.server_capabilities, client.instructions or ""
            if client.session.discover_result:
                changes = {f"{kind}_list_changed": True for kind in LISTS.values()}
                await self._tasks.start(self._listen, client, changes)
            self.lists["tools"] = await self._listed(client, "tools")
            self._has_listed, starting.deadline = True, float("inf")
            with contextlib.suppress(MCPError, ValueError), anyio.move_on_after(_PROMPTS):
                self.lists["prompts"] = await self._listed(client, "prompts")  # now, as they too may share a name
            if self.on_return:
                await self.on_return()  # so the guard has seen the new tools before one is called
            self._client, self.problem = client, ""
            for uri in self._watched:
                self._tasks.start_soon(self._subscribe, uri)
            self.started.set()
            self._settled.set()
            await self._lost.wait()
            self._drop(client)
            self._warn(f'the server "{self.name}" has ended, or lost our session; it is connected to again')
            self._tasks.cancel_scope.cancel()

    def _transport(self) -> Any:
        entry = self._entry
        if entry.url:
            return remote(entry.url, entry.headers, sse=entry.sse)
        environment = get_default_environment() | entry.env
        return local(entry.command, environment, entry.folder, self._log, self._lost.set)

    def _log(self, line: str) -> None:
        self._warn(f"{self.name}: {line}")

    def _drop(self, client: Client) -> None:
        """Give up this connection, unless a newer one has taken its place."""
        if client is self._client:
            self._client, self.problem = None, "it has ended, or closed the connection"
            self._settled.clear()
            self._lost.set()

    async def request[T](self, send: Callable[[Client], Awaitable[T]]) -> T:
        """Raises MCPError with the server's own refusal, and Failure where it gave no answer.

        A request is sent again only after a 404 for the session. After any other fault, it may have run.
        """
        job = current_job.get()
        self._jobs.append(job)
        try:
            with job.waiting():
                try:
                    return await self._send(send)
                except _SessionLost:
                    return await self._send(send)
        finally:
            self._jobs.remove(job)
        raise Failure(f'the server "{self.name}" failed: {job.why_unanswered}')

    async def _send[T](self, send: Callable[[Client], Awaitable[T]]) -> T:
        await self._settled.wait()
        with self._connected() as client:
            answer = await send(client)
        self._pause = _FIRST_PAUSE
        return answer

    async def refresh(self, kind: str) -> None:
        """Ask for a list again. On a fault the last list stands, so that its tools give errors and do not vanish."""
        with contextlib.suppress(Failure, MCPError), anyio.move_on_after(self._timeout), self._connected() as client:
            self.lists[kind] = await self._listed(client, kind)

    async def watch(self, uri: str) -> None:
        """From now on, hear of this resource's changes if the server tells them."""
        if uri not in self._watched and self.capabilities.resources and self.capabilities.resources.subscribe:
            await self._subscribe(uri)

    async def _subscribe(self, uri: str) -> None:
        with contextlib.suppress(Failure, MCPError), anyio.move_on_after(self._timeout), self._connected() as client:
            if client.session.discover_result and self._tasks:
                await self._tasks.start(self._listen, client, {"resource_subscriptions": [uri]})
            else:
                request = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
                await client.session.send_request(request, types.EmptyResult)
            self._watched.add(uri)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Client]:
        """Yield the client, and turn what goes wrong with it into an error that holds no secret."""
        client = self._client
        if client is None:
            raise Failure(f'the server "{self.name}" is not running: {self.problem}')
        try:
            yield client
        except SessionNotFoundError:
            self._drop(client)
            raise _SessionLost(f'the server "{self.name}" failed: it has lost our session') from None
        except Exception as error:
            if type(error) is MCPError:  # the SDK's own may quote the address
                message = Redactor(secrets_in_url(self._entry.url)).message(error.message)
                raise MCPError(error.code, message, None if too_deep(error.data) else error.data) from None
            if isinstance(error, ConnectionClosedError) and (self._entry.command or self._entry.sse):
                self._drop(client)  # the newer HTTP transport has a connection for each request
            raise Failure(f'the server "{self.name}" failed: {self._secrets.message(_cause(error))}') from None

    async def _listed(self, client: Client, kind: str) -> list[Any]:
        if not getattr(self.capabilities, LISTS[kind]):
            return []
        items = await all_pages(client, kind)
        if kind != "tools":
            return items
        self.doubts = self._entry.doubts(self.name, [tool.name for tool in items])
        if self.started.is_set():  # at the start, the proxy refuses to run instead
            for tool, doubt in self.doubts.items():
                self._warn_once(f'"{tool}" is left out: {doubt}')
        return [tool for tool in items if self._entry.offers(tool.name) and tool.name not in self.doubts]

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
            self._warn_once("it sent something that is not MCP, which is passed over")
        elif isinstance(message, types.LoggingMessageNotification):
            self._log(f"{message.params.level}: {message.params.data}")
        elif self.on_event:
            updated = isinstance(message, types.ResourceUpdatedNotification)
            if event := ResourceUpdated(message.params.uri) if updated else event_from_wire(message.method, None):
                await self.on_event(self, event)

    async def _elicit(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        """The older protocol does not say which request a question belongs to, and any open one can carry it."""
        job = current_job.get(None) or next(reversed(self._jobs), None)
        return await job.ask(params) if job else types.ElicitResult(action="cancel")


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, ValidationError):
        return "its answer is not valid MCP"
    if isinstance(error, ConnectionClosedError):
        return describe(error.__cause__) if error.__cause__ else "it has ended, or closed the connection"
    return describe(error)
