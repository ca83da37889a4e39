"""What the servers offer, as one server's lists. The client is shown nothing that the guard was not shown first."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcp import types

from gatebench.gate import Session
from gatebench.integrations.proxy.naming import Names, shortened
from gatebench.integrations.proxy.upstream import LISTS, Upstream
from gatebench.tools.mcp_lists import definition
from gatebench.trace import Tool
from gatebench.values.frozen import leaves, thaw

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
_UNSHOWN = {"icons", "meta"}
_SCHEMA_WORDS = {"type", "properties", "required", "title", "description", "items", "default", "anyOf", "$defs", "$ref"}
_SCHEMA_WORDS |= {"additionalProperties", "object", "array", "string", "number", "integer", "boolean", "null"}
_PATIENCE = 5.0  # seconds that one server's list may hold up the others'


class Route(NamedTuple):
    server: Upstream
    item: Any  # the tool or prompt, under the server's own name for it
    name: str  # by which the guard knows it


class Catalogue:
    """`shown` holds the lists for the client, and `routes` its names for tools and prompts.

    Where the guard `rewrites`, no tool promises an output schema, which a rewritten result could not keep.
    `trusts` says whether the guard may give a tool more for having this name. `own_names` is filled with the servers'
    own names, by those that we have made for the guard.
    """

    def __init__(
        self,
        servers: Sequence[Upstream],
        session: Session,
        warn: Callable[[str], None],
        *,
        rewrites: bool,
        trusts: Callable[[str], bool],
        own_names: dict[str, str],
    ) -> None:
        self.servers, self._session, self._rewrites = servers, session, rewrites
        self._trusts, self._own_names = trusts, own_names
        reserved = (READ_RESOURCE.name, GET_PROMPT.name, _INSTRUCTIONS)
        self._names = {kind: Names([one.name for one in servers], reserved, warn) for kind in ("tools", "prompts")}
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

    async def use(self, *stand_ins: Tool) -> None:
        """Define these from now on. An unused one would clutter each record, and what is learned from it."""
        if new := {one.name: one for one in stand_ins if one.name not in self._used}:
            self._used |= new
            await self.update()

    async def update(self) -> None:
        """Tell the session what the servers offer now, and keep for the client what the guard leaves of it."""
        async with self._updating:
            lists = {kind: [item for server in self.servers for item in server.lists[kind]] for kind in LISTS}
            routes = {kind: self.routed(kind) for kind in self.routes}
            given = {route.name: _with_all_its_text(route) for route in routes["tools"].values()}
            given |= self._stand_ins(lists)
            await self._session.adefine(tuple(given.values()))
            prepared = {tool.name: tool for tool in (await self._session.aprepare()).tools}
            lists["tools"] = [
                self._shown(name, route.item, given[route.name], prepared[route.name])
                for name, route in routes["tools"].items()
                if route.name in prepared
            ]
            lists["prompts"] = [one.item.model_copy(update={"name": name}) for name, one in routes["prompts"].items()]
            for kind, stand_in in _STANDS_FOR.items():
                if prepared.get(stand_in.name) != given.get(stand_in.name):  # a list cannot be rewritten as a text
                    lists[kind] = []
            self.instructions = prepared[_INSTRUCTIONS].description if _INSTRUCTIONS in prepared else None
            self.shown, self.routes = lists, routes

    def _stand_ins(self, lists: dict[str, list[Any]]) -> dict[str, Tool]:
        found = dict(self._used)
        lines = defaultdict(list)
        for kind, stand_in in _STANDS_FOR.items():
            for item in lists[kind]:
                lines[stand_in.name].append(item.model_dump_json(exclude=_UNSHOWN, exclude_none=True))
        for stand_in in (READ_RESOURCE, GET_PROMPT):
            if stand_in.name in lines:
                found[stand_in.name] = replace(stand_in, description="\n".join(lines[stand_in.name]))
        if instructions := dict.fromkeys(server.instructions for server in self.servers if server.instructions):
            found[_INSTRUCTIONS] = Tool(_INSTRUCTIONS, "\n\n".join(instructions))
        return found

    def routed(self, kind: str) -> dict[str, Route]:
        """Return the `tools` or `prompts` that the servers offer now, by the client's names for them."""
        offered = [(server, item) for server in self.servers for item in server.lists[kind]]
        names = self._names[kind].assign([(server.name, item.name) for server, item in offered])
        routes = {}
        for (server, item), name in zip(offered, names, strict=True):
            in_doubt = kind == "tools" and self._trusts(name) and any(one.may_yet_offer(name) for one in self.servers)
            known_as = self._names[kind].for_guard(server.name, item.name, in_doubt=in_doubt)
            if known_as != item.name:
                self._own_names[known_as] = item.name
            routes[shortened(name)] = Route(server, item, known_as)
        return routes

    def _shown(self, name: str, tool: types.Tool, given: Tool, prepared: Tool) -> types.Tool:
        changes: dict[str, Any] = {"name": name, "execution": None}  # we run no call as a task
        if prepared.description != given.description:
            claims = tool.annotations and tool.annotations.model_copy(update={"title": None})
            changes |= {"description": prepared.description, "annotations": claims}
            changes |= {"title": None, "output_schema": None}  # they would still hold the old text
        if prepared.parameters != given.parameters:
            changes["input_schema"] = {"type": "object", **thaw(prepared.parameters)}
        if self._rewrites:
            changes["output_schema"] = None
        return tool.model_copy(update=changes)


def _with_all_its_text(route: Route) -> Tool:
    """The tool for the guard. The model is also shown its titles and output schema, so the description gains those."""
    tool: types.Tool = route.item
    defined = definition(tool)
    lines = [defined.description, tool.title, defined.annotations.get("title")]
    texts = [leaf for leaf in leaves(tool.output_schema, keys=True) if isinstance(leaf, str)]
    if returned := [text for text in dict.fromkeys(texts) if text not in _SCHEMA_WORDS]:
        lines.append(f"Returns: {'; '.join(returned)}")
    return replace(defined, name=route.name, description="\n".join(dict.fromkeys(filter(None, lines))))
