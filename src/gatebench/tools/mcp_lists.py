"""What an MCP server offers. An odd item of a list costs that item alone."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from mcp import Client, MCPError, types
from mcp.types.methods import validate_server_result

from gatebench.errors import Failure
from gatebench.formats.core.definitions import tools_of
from gatebench.trace import Tool
from gatebench.values.frozen import too_deep

_MOST_PAGES = 1000
_STRICTEST = "2025-11-25"  # what this protocol accepts can be passed on to any client
_KEYS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}

# They would print tracebacks, and addresses with their tokens.
for _name in ("client", "mcp.client", "mcp.shared"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


def mending(warn: Callable[[str], None]) -> Any:
    """Return a middleware for the SDK's client. It mends each item of a list, or leaves it out and calls `warn`."""

    async def mend(message: Any, call_next: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
        answer = await call_next(message)
        key = _KEYS.get(message.method)
        if key is None or not isinstance(answer.get(key), list):
            if too_deep(answer):
                raise Failure("its answer is not valid MCP: it is nested too deeply")
            return answer
        kept = []
        for item in answer[key]:
            if key == "tools" and isinstance(item, dict):
                item = _with_object_schemas(item)
            if _is_valid(item, message.method):
                kept.append(item)
            else:
                name = item.get("name") if isinstance(item, dict) else None
                warn(f'"{name}" of its {key} is not valid MCP, and is left out')
        return answer | {key: kept}

    return mend


def _is_valid(item: Any, method: str) -> bool:
    try:
        validate_server_result(method, _STRICTEST, {_KEYS[method]: [item]})
    except ValueError:
        return False
    return not too_deep(item)


def _with_object_schemas(tool: dict[str, Any]) -> dict[str, Any]:
    takes, gives = tool.get("inputSchema") or {}, tool.get("outputSchema")
    if isinstance(takes, dict):
        takes = takes | {"type": takes.get("type") or "object"}
    if not (isinstance(gives, dict) and gives.get("type") == "object"):
        gives = None
    return tool | {"inputSchema": takes, "outputSchema": gives}


async def all_pages(client: Client, kind: str) -> list[Any]:
    """Return a server's `tools`, `prompts`, `resources` or `resource_templates`.

    An empty cursor is a cursor. Older servers mean the end by it, and then refuse it or start again.
    """
    found: dict[str, Any] = {}
    used: set[str | None] = set()
    cursor = None
    for _ in range(_MOST_PAGES):
        try:
            page = await getattr(client, f"list_{kind}")(cursor=cursor)
        except MCPError as error:
            if cursor == "" and type(error) is MCPError:
                break
            raise
        known = len(found)
        found |= {item.model_dump_json(): item for item in getattr(page, kind)}
        used.add(cursor)
        cursor = page.next_cursor
        if cursor is None or (cursor in used and len(found) == known):
            break
    return list(found.values())


def definition(tool: types.Tool) -> Tool:
    """Return an MCP tool as a `Tool`. A schema that cannot be read stays in sight, as part of the description."""
    try:
        (read,) = tools_of([{"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}])
    except (ValueError, KeyError, RecursionError):
        read = Tool(tool.name, f"{tool.description or ''}\n{tool.input_schema}")
    claims = tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
    return replace(read, annotations=claims)
