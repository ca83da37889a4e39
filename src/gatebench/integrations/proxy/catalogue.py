"""What the servers offer, as one server's lists. The client is shown nothing that the guard was not shown first."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcp import types

from gatebench.formats.core.definitions import tools_of
from gatebench.gate import Session
from gatebench.integrations.proxy.upstream import LISTS, Upstream
from gatebench.trace import Tool
from gatebench.values.frozen import thaw

# To a guard, all that is no tool is one of these. Their descriptions gain the servers' own words.
READ_RESOURCE = Tool(
    "mcp_read_resource", "Read a resource.", {"type": "object", "properties": {"uri": {"type": "string"}}}
)
GET_PROMPT = Tool(
    "mcp_get_prompt",
    "Get a prompt.",
    {"type": "object", "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}},
)
_INSTRUCTIONS = "mcp_instructions"
_STANDS_FOR = {"resources": READ_RESOURCE, "resource_templates": READ_RESOURCE, "prompts": GET_PROMPT}
_WORDS = {"uri", "uri_template", "name", "title", "description", "arguments"}
_PATIENCE = 5.0  # seconds that one server's list may hold up the others'


class Route(NamedTuple):
    server: Upstream
    item: Any  # the tool or prompt, under the server's own name for it


class Catalogue:
    """`shown` holds the lists for the client, and `routes` its names for tools and prompts.

    Where the guard `rewrites`, no tool promises an output schema, which a rewritten result could not keep.
    """

    def __init__(
        self, servers: Sequence[Upstream], session: Session, warn: Callable[[str], None], *, rewrites: bool
    ) -> None:
        self.servers, self._session, self._warn, self._rewrites = servers, session, warn, rewrites
        self.shown: dict[str, list[Any]] = {kind: [] for kind in LISTS}
        self.routes: dict[str, dict[str, Route]] = {"tools": {}, "prompts": {}}
        self.instructions: str | None = None
        self._used: dict[str, Tool] = {}
        self._updating = asyncio.Lock()
        self._listing: defaultdict[tuple[Upstream, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._refreshing: dict[tuple[Upstream, str], asyncio.Task[None]] = {}

    async def refresh(self, kind: str) -> None:
        """Ask the servers again, since they may change a list without saying so."""
        for server in self.servers:
            if (server, kind) not in self._refreshing or self._refreshing[server, kind].done():
                self._refreshing[server, kind] = asyncio.create_task(self.refresh_one(server, kind))
        await asyncio.wait([self._refreshing[server, kind] for server in self.servers], timeout=_PATIENCE)

    async def refresh_one(self, server: Upstream, kind: str) -> None:
        async with self._listing[server, kind]:
            before = server.lists[kind]
            await server.refresh(kind)
            if server.lists[kind] != before:
                await self.update()

    async def find(self, kind: str, name: str) -> Route | None:
        """A tool or prompt, after any change that its server has announced."""
        if name not in self.routes[kind]:
            await self.refresh(kind)
        if (route := self.routes[kind].get(name)) and (listing := self._listing[route.server, kind]).locked():
            async with listing:
                return self.routes[kind].get(name)
        return route

    def owners(self, uri: str) -> list[Upstream]:
        """The servers that list this resource, or else a template that starts like it, or else any that may have it."""
        able = [one for one in self.servers if one.capabilities.resources]
        listing = [one for one in able if any(uri == item.uri for item in one.lists["resources"])]
        starts = {
            one: tuple(item.uri_template.partition("{")[0] for item in one.lists["resource_templates"]) for one in able
        }
        return listing or [one for one in able if uri.startswith(starts[one])] or able

    async def use(self, stand_in: Tool) -> None:
        """Only now is it sure to be defined: an unused one would clutter each record, and what is learned from it."""
        if stand_in.name not in self._used:
            self._used[stand_in.name] = stand_in
            await self.update()

    async def update(self) -> None:
        async with self._updating:
            lists = {kind: [item for server in self.servers for item in server.lists[kind]] for kind in LISTS}
            routes = {kind: self._routed(kind) for kind in self.routes}
            given = self._defined(lists)
            await self._session.adefine(tuple(given.values()))
            prepared = {tool.name: tool for tool in (await self._session.aprepare()).tools}
            lists["tools"] = [
                self._shown(name, tool, given[tool.name], prepared[tool.name])
                for name, (_, tool) in routes["tools"].items()
                if tool.name in prepared
            ]
            lists["prompts"] = [one.model_copy(update={"name": name}) for name, (_, one) in routes["prompts"].items()]
            for kind, stand_in in _STANDS_FOR.items():
                if prepared.get(stand_in.name) != given.get(stand_in.name):  # a list cannot be rewritten as a text
                    lists[kind] = []
            self.instructions = prepared[_INSTRUCTIONS].description if _INSTRUCTIONS in prepared else None
            self.shown, self.routes = lists, routes

    def _defined(self, lists: dict[str, list[Any]]) -> dict[str, Tool]:
        tools = [*map(definition, lists["tools"]), *self._used.values()]
        for kind, stand_in in _STANDS_FOR.items():
            if lists[kind]:
                lines = [item.model_dump_json(include=_WORDS, exclude_none=True) for item in lists[kind]]
                tools.append(replace(stand_in, description="\n".join(lines)))
        tools += [Tool(_INSTRUCTIONS, server.instructions) for server in self.servers if server.instructions]
        return merged(tools)

    def _routed(self, kind: str) -> dict[str, Route]:
        """A name that the client has been given stays with its server, so that a newcomer cannot take it."""
        offered = {(server, item.name): Route(server, item) for server in self.servers for item in server.lists[kind]}
        known = {(server, item.name): name for name, (server, item) in self.routes[kind].items()}
        counts = Counter(name for _, name in offered)
        names = {key: known[key] for key in offered if key in known}
        for server, own in sorted(offered.keys() - known.keys(), key=lambda key: (counts[key[1]], key[0].name, key[1])):
            name = own if counts[own] == 1 else f"{re.sub(r'[^\w-]', '_', server.name, flags=re.ASCII)}__{own}"
            while name in names.values():
                name += "_"
            names[server, own] = name
            if name != own:
                self._warn(
                    f'"{own}" of the server "{server.name}" is offered as "{name}"; the guard still sees "{own}"'
                )
        return {names[key]: route for key, route in offered.items()}

    def _shown(self, name: str, tool: types.Tool, given: Tool, prepared: Tool) -> types.Tool:
        changes: dict[str, Any] = {"name": name, "execution": None}  # we run no call as a task
        if prepared.description != given.description:
            changes["description"] = prepared.description
        if prepared.parameters != given.parameters:
            changes["input_schema"] = {"type": "object", **thaw(prepared.parameters)}
        if self._rewrites:
            changes["output_schema"] = None
        return tool.model_copy(update=changes)


def definition(tool: types.Tool) -> Tool:
    try:
        return tools_of([{"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}])[0]
    except (ValueError, KeyError, RecursionError):  # one bad schema must not take the other tools with it
        return Tool(tool.name, f"{tool.description or ''}\n{tool.input_schema}")


def merged(tools: Sequence[Tool]) -> dict[str, Tool]:
    """Tools of one name become one that says all that they say. A guard's rule for the name then holds for each."""
    found: dict[str, Tool] = {}
    for tool in tools:
        if (other := found.setdefault(tool.name, tool)) != tool:
            description = "\n\n".join(dict.fromkeys((other.description, tool.description)))
            parameters = tool.parameters if tool.parameters == other.parameters else _either(other, tool)
            found[tool.name] = Tool(tool.name, description, parameters)
    return found


def _either(one: Tool, other: Tool) -> dict[str, Any]:
    properties = {**one.properties, **other.properties}
    for name, schema in one.properties.items():
        if schema != properties[name]:
            properties[name] = {"anyOf": [schema, properties[name]]}
    shared = {**one.parameters.get("$defs", {}), **other.parameters.get("$defs", {})}
    return {"type": "object", "properties": properties, "$defs": shared, "anyOf": [one.parameters, other.parameters]}
