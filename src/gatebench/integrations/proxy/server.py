"""The MCP server that the client talks to."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from importlib import metadata
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared import subscriptions

from gatebench.errors import Failure
from gatebench.gate import Session
from gatebench.integrations.proxy.asking import Stopped, through
from gatebench.integrations.proxy.catalogue import GET_PROMPT, READ_RESOURCE, Catalogue, Route
from gatebench.integrations.proxy.downstream import Context, Jobs, current_job
from gatebench.integrations.proxy.upstream import Upstream
from gatebench.tools.mcp_lists import definition
from gatebench.tools.schema import as_an_mcp_server_reads
from gatebench.trace import BLOCKED

_REQUEST = "gatebench/request"
# What belongs to the client's connection, and is set anew on each server's.
_OWN_META = {_REQUEST, "progress_token", types.PROTOCOL_VERSION_META_KEY}
_OWN_META |= {types.CLIENT_INFO_META_KEY, types.CLIENT_CAPABILITIES_META_KEY}
_CHANGES: dict[subscriptions.ServerEvent, tuple[str, ...]] = {
    subscriptions.ToolsListChanged(): ("tools",),
    subscriptions.PromptsListChanged(): ("prompts",),
    subscriptions.ResourcesListChanged(): ("resources", "resource_templates"),
}


class Proxy:
    def __init__(self, catalogue: Catalogue, session: Session, jobs: Jobs, warn: Callable[[str], None]) -> None:
        self._catalogue, self._session, self._jobs, self._warn = catalogue, session, jobs, warn
        self._requests: set[str] = set()
        self._bus = InMemorySubscriptionBus()  # changes go here for a client on the newest protocol,
        self._older_client: ServerSession | None = None  # and here for one on the older
        self._subscribed: set[str] = set()
        for server in catalogue.servers:
            server.on_event = self._changed
            server.on_return = self._returned

    async def hear(self, request: str) -> None:
        """The user's words, which a client may repeat with every call."""
        if request not in self._requests:
            self._requests.add(request)
            await self._session.amessage("user", request)

    async def serve(self, reading: Any, writing: Any) -> None:
        handlers: dict[str, Any] = {
            "on_list_tools": partial(self._list, "tools", types.ListToolsResult),
            "on_call_tool": partial(self._as_job, self._call_tool),
            "on_subscriptions_listen": partial(self._listen, ListenHandler(self._bus)),
        }
        offered = [server.capabilities for server in self._catalogue.servers]
        if any(one.resources for one in offered):
            handlers |= {
                "on_list_resources": partial(self._list, "resources", types.ListResourcesResult),
                "on_list_resource_templates": partial(
                    self._list, "resource_templates", types.ListResourceTemplatesResult
                ),
                "on_read_resource": partial(self._as_job, self._read_resource),
                "on_subscribe_resource": self._subscribe,
                "on_unsubscribe_resource": self._unsubscribe,
            }
        if any(one.prompts for one in offered):
            handlers["on_list_prompts"] = partial(self._list, "prompts", types.ListPromptsResult)
            handlers["on_get_prompt"] = partial(self._as_job, self._get_prompt)
        if any(one.completions for one in offered):
            handlers["on_completion"] = partial(self._as_job, self._complete)
        version, instructions = metadata.version("gatebench"), self._catalogue.instructions
        server = Server("gatebench", version=version, instructions=instructions, **handlers)
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._initialized)
        await server.run(reading, writing, server.create_initialization_options(NotificationOptions(True, True, True)))

    async def _list(self, kind: str, result: Callable[..., Any], context: Context, params: Any) -> Any:
        await self._catalogue.refresh(kind)
        return result(**{kind: self._catalogue.shown[kind]})

    async def _as_job(self, work: Callable[..., Coroutine[Any, Any, Any]], context: Context, params: Any) -> Any:
        meta = params.meta or {}
        if not isinstance(request := meta.get(_REQUEST, ""), str):
            raise MCPError(types.INVALID_PARAMS, f'_meta["{_REQUEST}"] must be the user\'s words, as a string')

        async def job() -> Any:
            await self.hear(request)
            return await work(params, {key: value for key, value in meta.items() if key not in _OWN_META} or None)

        try:
            return await self._jobs.serve(context, params, job)
        except (Stopped, Failure) as error:
            text = BLOCKED if isinstance(error, Stopped) else str(error)
            if context.method == "tools/call":
                return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
            raise MCPError(types.INTERNAL_ERROR, text) from None

    async def _call_tool(self, params: types.CallToolRequestParams, meta: Any) -> types.CallToolResult:
        if not (route := await self._catalogue.find("tools", params.name)):
            raise Failure(f'no tool is named "{params.name}"')
        # A server may read "80" as a number, or "[...]" as a list. So both it and the guard get what that would give.
        name, arguments = route.item.name, as_an_mcp_server_reads(definition(route.item), params.arguments or {})
        progress = current_job.get().progress if "progress_token" in (params.meta or {}) else None
        send = partial(
            route.server.request, lambda client: client.call_tool(name, arguments, None, progress, meta=meta)
        )
        return await through(self._session, route.name, arguments, send, self._warn)

    async def _read_resource(self, params: types.ReadResourceRequestParams, meta: Any) -> types.ReadResourceResult:
        await self._catalogue.use(READ_RESOURCE)
        send = partial(
            _first, await self._owners(params.uri), lambda client: client.read_resource(params.uri, meta=meta)
        )
        return await through(self._session, READ_RESOURCE.name, {"uri": params.uri}, send, self._warn)

    async def _get_prompt(self, params: types.GetPromptRequestParams, meta: Any) -> types.GetPromptResult:
        route = await self._prompt(params.name)
        send = partial(
            route.server.request, lambda client: client.get_prompt(route.item.name, params.arguments, meta=meta)
        )
        arguments = {"name": route.name, "arguments": params.arguments or {}}
        return await through(self._session, GET_PROMPT.name, arguments, send, self._warn)

    async def _complete(self, params: types.CompleteRequestParams, meta: Any) -> types.CompleteResult:
        """Suggestions for a person who is typing, which no model sees."""
        ref, argument = params.ref, params.argument.model_dump()
        known = params.context.arguments if params.context else None
        if isinstance(ref, types.PromptReference):
            route = await self._prompt(ref.name)
            servers, ref.name = [route.server], route.item.name
        else:
            servers = await self._owners(ref.uri)
        return await _first(servers, lambda client: client.complete(ref, argument, known))

    async def _prompt(self, name: str) -> Route:
        if not (route := await self._catalogue.find("prompts", name)):
            raise MCPError(types.INVALID_PARAMS, f'no prompt is named "{name}"')
        return route

    async def _owners(self, uri: str) -> list[Upstream]:
        for kind in ("resources", "resource_templates"):
            if len(self._catalogue.owners(uri)) > 1:
                await self._catalogue.refresh(kind)
        return self._catalogue.owners(uri)

    async def _initialized(self, context: Context, params: Any) -> None:
        self._older_client = context.session

    async def _listen(
        self, listen: ListenHandler, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> Any:
        for uri in params.notifications.resource_subscriptions or ():
            await self._watch(uri)
        return await listen(context, params)

    async def _subscribe(self, context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        self._subscribed.add(params.uri)
        await self._watch(params.uri)
        return types.EmptyResult()

    async def _unsubscribe(self, context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        self._subscribed.discard(params.uri)
        return types.EmptyResult()

    async def _watch(self, uri: str) -> None:
        async with anyio.create_task_group() as tasks:
            for server in await self._owners(uri):
                tasks.start_soon(server.watch, uri)

    async def _changed(self, server: Upstream, event: subscriptions.ServerEvent) -> None:
        for kind in _CHANGES.get(event, ()):
            await self._catalogue.refresh_one(server, kind)
        await self._announce(event)

    async def _returned(self) -> None:
        before = self._catalogue.shown
        await self._catalogue.update()
        for event, kinds in _CHANGES.items():
            if any(before[kind] != self._catalogue.shown[kind] for kind in kinds):
                await self._announce(event)

    async def _announce(self, event: subscriptions.ServerEvent) -> None:
        await self._bus.publish(event)
        if self._older_client and (
            not isinstance(event, subscriptions.ResourceUpdated) or event.uri in self._subscribed
        ):
            await self._older_client.send_notification(subscriptions.event_to_notification(event, {}))


async def _first[T](servers: list[Upstream], send: Callable[[Client], Awaitable[T]]) -> T:
    """The first answer of any of them, or else the last one's error."""
    for server in servers[:-1]:
        try:
            return await server.request(send)
        except (MCPError, Failure):
            continue
    return await servers[-1].request(send)
